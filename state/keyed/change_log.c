#include "state/keyed/change_log.h"
#include "state/block.h"

#include <endian.h>
#include <stdlib.h>

enum {
    BLOCK_BYTES = 60 << 10,      /* before compression */
    BLOCK_SLACK_BYTES = 4 << 10, /* for the record that fills it */
    RECORD_WEIGHT = 32,
    BLOCK_WEIGHT = 256,
};

void log_mark_put(Buffer *out, LogMark mark) {
    wire_put_unsigned(out, mark.save);
    wire_put_unsigned(out, mark.block_count);
    wire_put_unsigned(out, mark.stored_bytes);
    wire_put_unsigned(out, mark.weight);
}

LogMark log_mark_read(WireReader *reader) {
    LogMark mark;
    mark.save = wire_unsigned(reader);
    mark.block_count = wire_unsigned(reader);
    mark.stored_bytes = wire_unsigned(reader);
    mark.weight = wire_unsigned(reader);
    return mark;
}

static void end_block(ChangeLog *log) {
    LogBlock block = {.bytes = log->records, .plain_size = log->records.size};
    if (compression_is_worth_trying(&log->odds)) {
        Buffer packed = {0};
        buffer_reserve(&packed, WIRE_VARINT_MAX + block.plain_size);
        block_pack(&packed, buffer_view(&log->records));
        compression_note(&log->odds, block.plain_size, packed.size);
        block = (LogBlock){{heap_resize(packed.data, 1, packed.size), packed.size, packed.size}, 0};
        log->records.size = 0;
    } else {
        log->records = (Buffer){0};
    }
    log->blocks = heap_resize(log->blocks, log->block_count + 1, sizeof *log->blocks);
    log->blocks[log->block_count++] = block;
}

void change_log_add(ChangeLog *log, const KeyedRecord *record) {
    if (!log->records.data && log->block_count)
        buffer_reserve(&log->records, BLOCK_BYTES + BLOCK_SLACK_BYTES - 1);
    keyed_record_put(&log->records, record);
    log->unsaved_weight += RECORD_WEIGHT + record->key.size + record->value.size;
    if (log->records.size >= BLOCK_BYTES)
        end_block(log);
}

void change_log_save(ChangeLog *log, const Shelf *shelf, Changes *changes) {
    if (log->records.size)
        end_block(log);
    buffer_free(&log->records);
    Key key = key_with_number(shelf_key(shelf, PART_LOG), ++log->end.save);
    for (size_t i = 0; i < log->block_count; i++) {
        LogBlock *block = &log->blocks[i];
        char size[WIRE_VARINT_MAX];
        Bytes head = block->plain_size ? block_plain_head(size, block->plain_size) : (Bytes){0};
        log->end.stored_bytes += head.size + block->bytes.size;
        changes_put_take(changes, key_with_number(key, i), head, &block->bytes);
    }
    log->end.block_count += log->block_count;
    log->end.weight += log->unsaved_weight + log->block_count * BLOCK_WEIGHT;
    log->block_count = log->unsaved_weight = 0;
}

void change_log_cut(ChangeLog *log, const Shelf *shelf, LogMark mark, Changes *changes) {
    if (mark.block_count <= log->start.block_count)
        return;
    Key key = shelf_key(shelf, PART_LOG);
    changes_delete_range(changes, key, key_with_number(key, mark.save + 1));
    log->start = mark;
}

void change_log_free(ChangeLog *log) {
    for (size_t i = 0; i < log->block_count; i++)
        buffer_free(&log->blocks[i].bytes);
    free(log->blocks);
    buffer_free(&log->records);
}

typedef struct {
    LogVisitor *visit;
    void *context;
    Buffer plain;
    uint64_t block_count;
} Replay;

static WireReader decompress(Bytes block, Buffer *plain) {
    plain->size = 0;
    bool ok = block_unpack(block, UINT32_MAX, plain);
    return (WireReader){buffer_view(plain), !ok};
}

static bool damaged(Error *err) {
    return store_damaged(err, "the log of keyed state");
}

static bool replay_block(void *context, Bytes key, Bytes block, Error *err) {
    Replay *replay = context;
    uint64_t save;
    memcpy(&save, key.data + key.size - 2 * sizeof save, sizeof save);
    WireReader records = decompress(block, &replay->plain);
    replay->visit(replay->context, be64toh(save), &records);
    replay->block_count++;
    return !records.failed || damaged(err);
}

bool change_log_replay(const ChangeLog *log, const Shelf *shelf, Snapshot *snapshot,
                       LogVisitor *visit, void *context, Error *err) {
    Replay replay = {.visit = visit, .context = context};
    bool ok = snapshot_scan(snapshot, shelf_key(shelf, PART_LOG), replay_block, &replay, err);
    buffer_free(&replay.plain);
    return ok &&
           (replay.block_count == log->end.block_count - log->start.block_count || damaged(err));
}
