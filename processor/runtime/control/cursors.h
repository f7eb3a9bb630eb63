/* processor/runtime/control/cursors.h: an input's saved cursor, read without starting its source.
 * One that was never saved reads as empty. */
#pragma once

#include "processor/runtime/flows/dataflow.h"
#include "processor/runtime/sources/kafka/cursor.h"
#include "state/table_cursor.h"

typedef struct {
    FileInfo info;
    uint64_t done;
} ReadFile;

MUST_CHECK bool cursor_load_files(Arena *arena, Snapshot *snapshot, const FilesInput *options,
                                  uint64_t id, ReadFile **files, size_t *count, Error *err);
/* The caller frees the cursor. */
MUST_CHECK bool cursor_load_offsets(Arena *arena, Snapshot *snapshot, uint64_t id,
                                    KafkaCursor *cursor, Error *err);
/* An empty one stands at the start of `table`. */
MUST_CHECK bool cursor_load_segment(Snapshot *snapshot, uint64_t id, const StoredTable *table,
                                    TableCursor *cursor, Error *err);
