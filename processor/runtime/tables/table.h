/* processor/runtime/tables/table.h: a stored table, with its columns as the running plan has them.
 */
#pragma once

#include "processor/plan/graph.h"
#include "processor/runtime/stages/backlog.h"
#include "state/commit_log.h"
#include "state/segment.h"
#include "state/stored_table.h"

typedef struct Input Input;

typedef struct {
    StoredTable stored; /* with what the next commit adds */
    const Type *schema;
    Input **live; /* inputs that take this epoch's rows straight from memory */
    size_t live_count;
    const TableDef *def; /* in a dataflow, unless it is the event log or the dead letters */
    size_t feeder_count;
    uint64_t rows_elsewhere;   /* on the other shards */
    uint64_t written_version;  /* the latest commit of this plan that gave it rows */
    Backlog backlog;           /* of its feeders, in this epoch */
    int64_t held_from_us;      /* see event_clock_note_held */
    const Expr **cluster_keys; /* in a dataflow: those in use */
    size_t cluster_key_count;
    Store *foreign_store;   /* set if it is another pipeline's */
    Backlog stream_backlog; /* of that: what its writer has yet to give it, as far as is known */
} Table;

static inline Store *table_store(const Table *table, Store *own) {
    return table->foreign_store ? table->foreign_store : own;
}

static inline SegmentSchema table_segment_schema(const Table *table) {
    return (SegmentSchema){table->schema, table->stored.column_ids};
}

/* Leaves `schema` NULL if the store has no such table. The result lives in the arena. */
MUST_CHECK bool table_load(Arena *arena, Snapshot *snapshot, const char *name, Table *table,
                           Error *err);
/* Gives a loaded table these columns, or creates it. Columns that it had keep their ids.
 * Fails if the rows that it holds could not be read that way. The caller saves it. */
MUST_CHECK bool table_set_schema(Arena *arena, Table *table, const Type *schema, Counters *counters,
                                 Error *err);
/* Its check, for a table that has a schema, whether or not it has rows. */
MUST_CHECK bool table_check_rows_fit(Arena *arena, const Table *table, const Type *schema,
                                     Error *err);
/* Reads one committed segment into the arena. `storage` is scratch space. */
MUST_CHECK bool table_read_segment(Store *store, const Table *table, uint64_t number,
                                   const bool *needed, Arena *arena, Buffer *storage,
                                   Segment *segment, Error *err);
/* For a reader outside the pipeline, after table_read_segment has failed: a segment that has gone
 * since the table was loaded is no damage, so this says what happened instead. Returns false. */
bool table_explain_missing(Store *store, const Table *table, uint64_t number, Error *err);
