/* state/stored_table.h: what the store knows of a table. Its rows are a log of numbered segments,
 * whose start compaction replaces. */
#pragma once

#include "core/options.h"
#include "state/commit_log.h"
#include "state/table_layout.h"

typedef struct {
    uint64_t generation;       /* a full refresh starts the next */
    uint64_t segment_count;    /* ever appended, and so the number of the next */
    uint64_t row_count;        /* the sum of the weights */
    bool has_changes;          /* some weight is not 1 */
    uint64_t freed_rows;       /* by retention, from the start of this generation */
    bool may_change;           /* its SQL can take rows back */
    bool is_private;           /* no other pipeline may read it */
    uint64_t identities_drawn; /* by its identity columns */
} TableExtent;

typedef struct {
    const char *name;
    uint64_t id;          /* 0 when the store has no such table */
    const char *schema;   /* a STRUCT, as DDL */
    uint32_t *column_ids; /* one for each field; never reused */
    size_t column_count;
    uint32_t next_column_id;
    const char *comment, *clustering; /* empty when absent */
    Options properties;
    const size_t *keys; /* the columns that identify a row, if any do */
    size_t key_count;
    TableExtent extent;
    TableLayout layout;
} StoredTable;

/* A segment as the store holds it. Borrows the value. */
typedef struct {
    Bytes note; /* of the commit that ends it */
    Bytes rows; /* for segment_decode */
    uint64_t version, row_count;
} StoredSegment;

/* Where a new reader starts. It goes on up to `extent.segment_count`. */
static inline uint64_t stored_table_first(const StoredTable *table) {
    return layout_first(&table->layout);
}

/* The result lives in the arena. */
MUST_CHECK bool stored_table_load(Arena *arena, Snapshot *snapshot, const char *name,
                                  StoredTable *table, Error *err);
/* The names of all tables, in the arena. */
MUST_CHECK bool stored_table_names(Arena *arena, Snapshot *snapshot, const char ***names,
                                   size_t *count, Error *err);
void stored_table_save(Changes *changes, const StoredTable *table);

/* Takes the segment. Follow the last of a commit with stored_table_save_extent. */
void stored_table_append(Changes *changes, StoredTable *table, Buffer *segment, int64_t weight,
                         const CommitNote *note);
void stored_table_save_extent(Changes *changes, const StoredTable *table);
/* Drops all rows, and starts a new generation. */
void stored_table_clear(Changes *changes, StoredTable *table);
/* Forgets the table altogether. */
void stored_table_drop(Changes *changes, const StoredTable *table);
Key stored_table_segment_key(const StoredTable *table, uint64_t number);

/* For compaction. */
Key stored_table_series_key(const StoredTable *table, uint64_t series, uint64_t index);
void stored_table_save_layout(Changes *changes, const StoredTable *table);
/* Takes `rows`. */
void stored_segment_save(Changes *changes, Key key, Bytes note, Buffer *rows);

MUST_CHECK bool stored_segment_parse(Bytes value, StoredSegment *segment, Error *err);
/* Borrows from the snapshot. Without `verifies` it touches only the first bytes, for planning. */
MUST_CHECK bool stored_segment_load(Snapshot *snapshot, const StoredTable *table, uint64_t number,
                                    bool verifies, StoredSegment *segment, Error *err);
/* Whether the segments up to and including this one are the table as of some commit. */
MUST_CHECK bool stored_segment_ends_commit(Snapshot *snapshot, const StoredTable *table,
                                           uint64_t number, bool *ends, Error *err);
/* Whether a reader may end an epoch after this one: where a commit ends, or inside a netted part
 * that starts and ends with one. Each row there has the weight that it had at one of the two. */
MUST_CHECK bool stored_segment_allows_pause(Snapshot *snapshot, const StoredTable *table,
                                            uint64_t number, bool *may_pause, Error *err);
