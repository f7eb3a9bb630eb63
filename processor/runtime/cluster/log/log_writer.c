#include "processor/runtime/cluster/log/log_writer.h"

#include "state/block.h"
#include "state/key_hash.h"
#include "state/replica.h"

enum {
    /* A sweep begins when the log has this many times the store's bytes, and some to spare. */
    LOG_FACTOR = 2,
    SPARE_BYTES = 8 << 20,
    SLICE_BYTES = 2 << 20, /* and twice what the commit itself has */
};

LogWriter log_writer_of(const Ledger *ledger, uint32_t shard, Appender *appender,
                        const atomic_bool *cancelled) {
    return (LogWriter){
        appender,
        appender_era(appender),
        cancelled,
        shard,
        ledger->places[shard],
        .head = {.cluster_hash = key_hash(bytes_of(ledger->cluster)), .term = ledger->term}};
}

PieceHead piece_head_read(WireReader *reader) {
    PieceHead head;
    head.cluster_hash = wire_unsigned(reader);
    head.term = wire_unsigned(reader);
    head.number = wire_unsigned(reader);
    head.piece = wire_unsigned(reader);
    head.is_last = wire_unsigned(reader);
    return head;
}

static void post_piece(LogWriter *self, bool is_last) {
    Buffer *record = &self->record;
    record->size = 0;
    cluster_stamp_write(record);
    wire_put_unsigned(record, self->head.cluster_hash);
    wire_put_unsigned(record, self->head.term);
    wire_put_unsigned(record, self->head.number);
    wire_put_unsigned(record, self->head.piece++);
    wire_put_unsigned(record, is_last);
    block_pack(record, buffer_view(&self->plain));
    appender_post(self->appender, (int32_t)self->shard, buffer_view(record));
    self->place.byte_count += self->plain.size;
    self->plain.size = 0;
}

static void write_part(void *context, Bytes part) {
    LogWriter *self = context;
    for (WireReader rest = {.rest = part}; rest.rest.size;) {
        size_t room = APPENDER_PIECE_BYTES - self->plain.size;
        buffer_append(&self->plain, wire_raw(&rest, room < rest.rest.size ? room : rest.rest.size));
        if (self->plain.size == APPENDER_PIECE_BYTES)
            post_piece(self, false);
    }
}

static size_t size_of(const Changes *changes) {
    size_t size = 0;
    for (size_t i = 0; i < changes->count; i++)
        size += changes->items[i].head.size + changes->items[i].body.size;
    return size;
}

static bool sweep(LogWriter *self, Store *store, size_t budget_bytes, Error *err) {
    uint64_t used_bytes = 0;
    if (!store_used_bytes(store, &used_bytes, err))
        return false;
    if (!self->sweep_next.size) {
        if (self->place.byte_count <= LOG_FACTOR * used_bytes + SPARE_BYTES)
            return true;
        self->sweep_next = replica_first_key();
        self->sweep_from = self->place;
    }
    Changes slice = {0};
    bool ok = replica_copy(store, &self->sweep_next, budget_bytes, &slice, err);
    changes_encode(&slice, write_part, self);
    changes_free(&slice);
    if (!self->sweep_next.size) {
        self->place.start_number = self->sweep_from.number;
        self->place.start = self->sweep_from.end;
        self->place.byte_count -= self->sweep_from.byte_count;
    }
    return ok;
}

bool log_writer_append(LogWriter *self, Store *store, const Changes *changes, Error *err) {
    self->head.number = self->place.number + 1;
    self->head.piece = 0;
    if (store && !sweep(self, store, SLICE_BYTES + 2 * size_of(changes), err))
        return false;
    changes_encode(changes, write_part, self);
    post_piece(self, true);
    int64_t end = 0;
    if (!appender_await(self->appender, self->era, (int32_t)self->shard, self->cancelled, &end,
                        err))
        return false;
    if (end <= self->place.end)
        return error_set(err, "KAFKA_RETRY", NO_POS, "the changelog of shard %u has become shorter",
                         self->shard);
    self->place.number = self->head.number;
    self->place.end = end;
    return true;
}

void log_writer_free(LogWriter *self) {
    buffer_free(&self->plain);
    buffer_free(&self->record);
}
