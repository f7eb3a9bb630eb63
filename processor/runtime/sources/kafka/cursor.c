#include "processor/runtime/sources/kafka/cursor.h"

#include "core/wire.h"
#include "state/store.h"

#include <stdlib.h>

CursorEntry *kafka_cursor_add(KafkaCursor *cursor, CursorEntry entry) {
    cursor->entries = heap_resize(cursor->entries, cursor->count + 1, sizeof entry);
    cursor->entries[cursor->count] = entry;
    return &cursor->entries[cursor->count++];
}

static bool is_partition(const CursorEntry *entry, const char *topic, int32_t partition) {
    return entry->partition == partition && strcmp(entry->topic, topic) == 0;
}

CursorEntry *kafka_cursor_find(const KafkaCursor *cursor, const char *topic, int32_t partition) {
    for (size_t i = 0; i < cursor->count; i++)
        if (is_partition(&cursor->entries[i], topic, partition))
            return &cursor->entries[i];
    return NULL;
}

CursorEntry *kafka_cursor_match(const KafkaCursor *cursor, const KafkaCursor *other, size_t index) {
    const CursorEntry *wanted = &other->entries[index];
    if (index < cursor->count &&
        is_partition(&cursor->entries[index], wanted->topic, wanted->partition))
        return &cursor->entries[index];
    return kafka_cursor_find(cursor, wanted->topic, wanted->partition);
}

void kafka_cursor_copy(KafkaCursor *to, const KafkaCursor *from) {
    if (to->count != from->count)
        to->entries = heap_resize(to->entries, from->count, sizeof(CursorEntry));
    to->count = from->count;
    for (size_t i = 0; i < from->count; i++)
        to->entries[i] = from->entries[i];
}

static bool same_topic(const CursorEntry *a, const CursorEntry *b) {
    return strcmp(a->topic, b->topic) == 0 && strcmp(a->topic_id, b->topic_id) == 0;
}

bool kafka_cursor_equal(const KafkaCursor *a, const KafkaCursor *b) {
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->entries[i].next != b->entries[i].next ||
            a->entries[i].partition != b->entries[i].partition ||
            !same_topic(&a->entries[i], &b->entries[i]))
            return false;
    return true;
}

void kafka_cursor_free(KafkaCursor *cursor) {
    free(cursor->entries);
    *cursor = (KafkaCursor){0};
}

/* These follow the entries, and only if there are any. */
enum { HISTORIES_VERSION = 1 };

static void encode_histories(const KafkaCursor *cursor, Buffer *out) {
    bool has_any = false;
    for (size_t i = 0; i < cursor->count; i++)
        has_any |= memcmp(&cursor->entries[i].history, &(PartitionHistory){0},
                          sizeof(PartitionHistory)) != 0;
    if (has_any)
        wire_put_unsigned(out, HISTORIES_VERSION);
    for (size_t i = 0; has_any && i < cursor->count; i++) {
        const PartitionHistory *history = &cursor->entries[i].history;
        wire_put_signed(out, history->log.greatest.log);
        wire_put_signed(out, history->log.greatest.position);
        wire_put_signed(out, history->log.greatest.step);
        wire_put_signed(out, history->log.snapshot_lsn);
        wire_put_unsigned(out, history->deleted_key);
    }
}

static void decode_histories(WireReader *reader, KafkaCursor *cursor) {
    reader->failed = wire_unsigned(reader) != HISTORIES_VERSION;
    for (size_t i = 0; i < cursor->count; i++) {
        PartitionHistory *history = &cursor->entries[i].history;
        history->log.greatest.log = wire_signed(reader);
        history->log.greatest.position = wire_signed(reader);
        history->log.greatest.step = wire_signed(reader);
        history->log.snapshot_lsn = wire_signed(reader);
        history->deleted_key = wire_unsigned(reader);
    }
}

Buffer kafka_cursor_encode(const KafkaCursor *cursor) {
    Buffer out = {0};
    wire_put_unsigned(&out, cursor->count);
    for (size_t i = 0; i < cursor->count; i++) {
        const CursorEntry *entry = &cursor->entries[i];
        bool repeats_topic = i > 0 && same_topic(entry, entry - 1);
        wire_put_bytes(&out, repeats_topic ? (Bytes){0} : bytes_of(entry->topic));
        if (!repeats_topic)
            wire_put_bytes(&out, bytes_of(entry->topic_id));
        wire_put_signed(&out, entry->partition);
        wire_put_signed(&out, entry->first);
        wire_put_signed(&out, entry->next);
    }
    encode_histories(cursor, &out);
    return out;
}

bool kafka_cursor_decode(Arena *arena, Bytes stored, KafkaCursor *cursor, Error *err) {
    WireReader reader = {.rest = stored};
    CursorEntry entry = {0};
    for (uint64_t left = wire_unsigned(&reader); left && !reader.failed; left--) {
        Bytes topic = wire_bytes(&reader);
        if (topic.size) {
            Bytes id = wire_bytes(&reader);
            entry.topic = arena_string(arena, topic);
            if (id.size >= TOPIC_ID_SIZE)
                return store_damaged(err, "a cursor");
            *bytes_write(entry.topic_id, id) = '\0';
        }
        entry.partition = (int32_t)wire_signed(&reader);
        entry.first = wire_signed(&reader);
        entry.next = entry.end = wire_signed(&reader);
        if (!entry.topic)
            return store_damaged(err, "a cursor");
        kafka_cursor_add(cursor, entry);
    }
    if (reader.rest.size)
        decode_histories(&reader, cursor);
    return !reader.failed || store_damaged(err, "a cursor");
}

bool kafka_cursor_commit_group(const KafkaCursor *cursor, Arena *arena, Broker *broker,
                               Error *err) {
    /* One call for each run of entries of one topic, whose partitions rise. */
    for (size_t first = 0, end = 0; first < cursor->count; first = end) {
        const CursorEntry *entries = cursor->entries;
        end = first + 1;
        while (end < cursor->count && same_topic(&entries[end], &entries[first]) &&
               entries[end].partition > entries[end - 1].partition)
            end++;
        int32_t count = entries[end - 1].partition + 1;
        int64_t *offsets = arena_raw(arena, (size_t)count, sizeof *offsets);
        for (int32_t i = 0; i < count; i++)
            offsets[i] = -1;
        for (size_t i = first; i < end; i++)
            offsets[entries[i].partition] = entries[i].is_elsewhere ? -1 : entries[i].next;
        if (!broker->vtable->commit_group(broker, entries[first].topic, count, offsets, err))
            return false;
    }
    return true;
}
