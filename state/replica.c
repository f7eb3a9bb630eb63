#include "state/replica.h"

#include "core/wire.h"

bool replica_mark_load(Store *store, ReplicaMark *mark, Error *err) {
    *mark = (ReplicaMark){0};
    WireReader reader = {0};
    Snapshot *snapshot = snapshot_open(store, err);
    bool ok = snapshot && snapshot_get(snapshot, key_of(SPACE_REPLICA), &reader.rest, err);
    if (ok && reader.rest.data) {
        bytes_write(mark->cluster, wire_raw(&reader, UUID_TEXT_SIZE));
        mark->number = wire_unsigned(&reader);
        mark->end = wire_signed(&reader);
        ok = !reader.failed || store_damaged(err, "its place in the changelog");
    }
    snapshot_close(snapshot);
    return ok;
}

bool replica_commit(Store *store, const Changes *changes, const ReplicaMark *mark, Error *err) {
    Changes marked = {0}; /* borrows the values */
    for (size_t i = 0; i < changes->count; i++)
        ARENA_PUSH(&marked.arena, marked.items, marked.count, changes->items[i]);
    char record[UUID_TEXT_SIZE + 2 * WIRE_VARINT_MAX];
    char *end = bytes_write(record, (Bytes){mark->cluster, UUID_TEXT_SIZE});
    end = wire_write_signed(wire_write_unsigned(end, mark->number), mark->end);
    changes_put(&marked, key_of(SPACE_REPLICA), (Bytes){record, (size_t)(end - record)});
    Committer *committer = store_committer(store);
    bool ok = committer->commit(committer, &marked, err);
    arena_free(&marked.arena);
    return ok;
}

void changes_encode(const Changes *changes, void (*write)(void *context, Bytes part),
                    void *context) {
    for (size_t i = 0; i < changes->count; i++) {
        const Change *change = &changes->items[i];
        char head[sizeof(Key) + 3 * WIRE_VARINT_MAX];
        char *end = wire_write_unsigned(wire_write_unsigned(head, change->kind), change->key.size);
        end = wire_write_unsigned(bytes_write(end, change->key),
                                  change->head.size + change->body.size);
        write(context, (Bytes){head, (size_t)(end - head)});
        write(context, change->head);
        write(context, buffer_view(&change->body));
    }
}

bool changes_decode(Bytes encoded, Changes *changes) {
    for (WireReader reader = {.rest = encoded}; reader.rest.size;) {
        uint64_t kind = wire_unsigned(&reader);
        Key key;
        if (kind > CHANGE_DELETE_RANGE || !key_from_bytes(wire_bytes(&reader), &key))
            return false;
        changes_put(changes, key, wire_bytes(&reader));
        changes->items[changes->count - 1].kind = (ChangeKind)kind;
        if (reader.failed)
            return false;
    }
    return true;
}

Key replica_first_key(void) {
    return key_of(SPACE_COUNTERS);
}

typedef struct {
    Changes *changes;
    size_t budget_bytes, copied_bytes;
    Key next;
} Copying;

static bool copy_value(void *context, Bytes key_bytes, Bytes value, Error *err) {
    Copying *copying = context;
    Key key;
    if (!key_from_bytes(key_bytes, &key))
        return store_damaged(err, "a key");
    if (copying->copied_bytes >= copying->budget_bytes) {
        copying->next = key;
        return false;
    }
    if (key.bytes[0] != SPACE_REPLICA)
        changes_put(copying->changes, key, value);
    copying->copied_bytes += key.size + value.size;
    return true;
}

bool replica_copy(Store *store, Key *next, size_t budget_bytes, Changes *changes, Error *err) {
    Copying copying = {changes, .budget_bytes = budget_bytes};
    Snapshot *snapshot = snapshot_open(store, err);
    bool ok = snapshot &&
              (snapshot_scan_from(snapshot, *next, copy_value, &copying, err) || copying.next.size);
    snapshot_close(snapshot);
    *next = copying.next;
    return ok;
}
