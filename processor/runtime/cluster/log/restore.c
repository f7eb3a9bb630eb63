#include "processor/runtime/cluster/log/restore.h"

#include "connectors/kafka/partition_scan.h"
#include "core/folder.h"
#include "processor/runtime/cluster/log/log_writer.h"
#include "state/block.h"
#include "state/key_hash.h"
#include "state/keyed/shelf.h"
#include "state/replica.h"
#include "state/stored_table.h"

enum { COMMIT_BYTES = 8 << 20 };

/* An instance that has lost its place may still write an entry. So an entry is held back until the
 * next number shows that it was committed, and gives way to one of a later term. */
typedef struct {
    const RestoreSpec *spec;
    uint32_t shard;
    Store *store;
    ReplicaMark mark; /* with `changes` */
    Changes changes;
    size_t change_bytes;
    PieceHead held; /* of its latest piece; the number is 0 if none is held */
    Buffer entry;
    int64_t entry_end;
} Replay;

static bool is_damaged(const Replay *self, Error *err) {
    return internal_topic_damaged(err, self->spec->topics->changelog.name,
                                  "lacks entry %lu of partition %u, or holds it damaged",
                                  self->mark.number + 1, self->shard);
}

static bool is_omitted(const RestoreSpec *spec, const Change *change) {
    if (change->kind != CHANGE_PUT)
        return false;
    switch (change->key.data[0]) {
    case SPACE_KEYED:
        return spec->omits_entries && shelf_part_of(change->key) != PART_SUMMARY;
    case SPACE_SEGMENTS:
        return spec->omits_rows &&
               change->key.size == stored_table_series_key(&(StoredTable){0}, 0, 0).size;
    default:
        return spec->omits_rows && change->key.data[0] == SPACE_OUTBOX;
    }
}

static void drop_omitted(const RestoreSpec *spec, Changes *changes) {
    size_t kept = 0;
    for (size_t i = 0; i < changes->count; i++)
        if (!is_omitted(spec, &changes->items[i]))
            changes->items[kept++] = changes->items[i];
    changes->count = kept;
}

static bool commit(Replay *self, Error *err) {
    drop_omitted(self->spec, &self->changes);
    bool ok = replica_commit(self->store, &self->changes, &self->mark, err);
    changes_free(&self->changes);
    self->change_bytes = 0;
    return ok;
}

static bool accept_entry(Replay *self, Error *err) {
    if (!self->held.is_last || !changes_decode(buffer_view(&self->entry), &self->changes))
        return is_damaged(self, err);
    self->change_bytes += self->entry.size;
    self->mark.number = self->held.number;
    self->mark.end = self->entry_end;
    return self->change_bytes < COMMIT_BYTES || commit(self, err);
}

static bool take_piece(void *context, const KafkaRecord *record, Error *err) {
    Replay *self = context;
    const RestoreSpec *spec = self->spec;
    spec->progress->records++;
    spec->progress->bytes += (int64_t)record->value.size;
    WireReader reader = {.rest = record->value};
    if (!cluster_stamp_read(&reader, spec->topics->changelog.name, err))
        return false;
    PieceHead head = piece_head_read(&reader);
    if (head.cluster_hash != key_hash(bytes_of(spec->ledger->cluster)))
        return internal_topic_damaged(err, spec->topics->changelog.name,
                                      "holds the state of another cluster");
    if (head.term < self->held.term || head.number <= self->mark.number)
        return true;
    bool goes_on = head.term == self->held.term && head.number == self->held.number;
    if (self->held.number && head.number > self->held.number && !accept_entry(self, err))
        return false;
    if (!goes_on)
        self->entry.size = 0;
    /* An entry that was never committed may lack any piece. It then never gets its last. */
    if (head.piece != (goes_on ? self->held.piece + 1 : 0))
        return true;
    if (head.number != self->mark.number + 1 ||
        !block_unpack(reader.rest, APPENDER_PIECE_BYTES, &self->entry))
        return is_damaged(self, err);
    self->held = head;
    self->entry_end = record->offset + 1;
    return true;
}

static bool replay(Replay *self, Error *err) {
    const RestoreSpec *spec = self->spec;
    const LogPlace *place = &spec->ledger->places[self->shard];
    if (self->mark.number > place->number)
        return internal_topic_damaged(err, spec->topics->ledger.name,
                                      "has lost commits that the state folder \"%s\" holds",
                                      store_folder(self->store));
    if (self->mark.number == place->number)
        return true;
    spec->progress->wanted_records += place->end - self->mark.end;
    PartitionScan scan = {spec->topics->changelog.name,
                          (int32_t)self->shard,
                          self->mark.end,
                          place->end,
                          take_piece,
                          .context = self};
    return partition_scan(spec->broker, &scan, err) &&
           (self->held.number == place->number || is_damaged(self, err)) &&
           accept_entry(self, err) && commit(self, err);
}

static bool open_store(Replay *self, const char *folder, Error *err) {
    self->store = store_open_replica(folder, self->spec->ledger->shard_count, err);
    return self->store && replica_mark_load(self->store, &self->mark, err);
}

static bool open_usable_store(Replay *self, const char *folder, Error *err) {
    const Ledger *ledger = self->spec->ledger;
    const LogPlace *place = &ledger->places[self->shard];
    bool is_open = open_store(self, folder, err);
    if (!is_open && !error_is(err, "CORRUPT_STATE"))
        return false;
    if (is_open && strcmp(self->mark.cluster, ledger->cluster) == 0 &&
        self->mark.number >= place->start_number)
        return true;
    if (!is_open || self->mark.cluster[0]) {
        store_close(self->store);
        folder_remove(folder);
        if (!open_store(self, folder, err))
            return false;
    }
    self->mark = (ReplicaMark){.number = place->start_number, .end = place->start};
    memcpy(self->mark.cluster, ledger->cluster, sizeof ledger->cluster);
    return true;
}

const char *shard_folder(Arena *arena, const char *folder, uint32_t shard) {
    return arena_printf(arena, "%s/shard-%u", folder, shard);
}

Store *restore_shard(const RestoreSpec *spec, uint32_t shard, Error *err) {
    Arena arena = {0};
    Replay self = {.spec = spec, .shard = shard};
    bool ok = open_usable_store(&self, shard_folder(&arena, spec->folder, shard), err) &&
              replay(&self, err);
    changes_free(&self.changes);
    buffer_free(&self.entry);
    arena_free(&arena);
    if (!ok)
        store_close(self.store);
    return ok ? self.store : NULL;
}
