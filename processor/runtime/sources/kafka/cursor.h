/* processor/runtime/sources/kafka/cursor.h: how far an input has read in each partition. */
#pragma once

#include "connectors/kafka/broker.h"
#include "core/buffer.h"
#include "processor/runtime/sources/records/partition_history.h"

/* In place of the offsets of a partition whose topic was deleted. */
enum { OFFSET_GONE = -1 };

typedef struct {
    const char *topic; /* borrowed */
    char topic_id[TOPIC_ID_SIZE];
    int32_t partition;
    int64_t first, next; /* the offsets read so far */
    int64_t end;         /* the latest known end; not saved */
    bool is_elsewhere;   /* another shard of the cluster reads it; not saved */
    PartitionHistory history;
} CursorEntry;

/* Entries are only ever added, since an entry's index numbers its lane. Starts zeroed. */
typedef struct {
    CursorEntry *entries;
    size_t count;
} KafkaCursor;

CursorEntry *kafka_cursor_add(KafkaCursor *cursor, CursorEntry entry);
CursorEntry *kafka_cursor_find(const KafkaCursor *cursor, const char *topic, int32_t partition);
/* Finds the partition of `other`'s entry `index`: at once, if both list it in the same place. */
CursorEntry *kafka_cursor_match(const KafkaCursor *cursor, const KafkaCursor *other, size_t index);
void kafka_cursor_copy(KafkaCursor *to, const KafkaCursor *from);
/* Whether both would read the same records next. */
bool kafka_cursor_equal(const KafkaCursor *a, const KafkaCursor *b);
void kafka_cursor_free(KafkaCursor *cursor);

Buffer kafka_cursor_encode(const KafkaCursor *cursor);
/* The topics' names go in the arena. */
MUST_CHECK bool kafka_cursor_decode(Arena *arena, Bytes stored, KafkaCursor *cursor, Error *err);

/* Gives the broker's consumer group these offsets. The arena is scratch space. */
MUST_CHECK bool kafka_cursor_commit_group(const KafkaCursor *cursor, Arena *arena, Broker *broker,
                                          Error *err);
