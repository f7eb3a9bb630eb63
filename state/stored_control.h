/* state/stored_control.h: what the user has asked of a pipeline, where that outlasts a run: the
 * reset tokens that were used, the rows to skip, and output that is being rebuilt. */
#pragma once

#include "state/store.h"

/* `scope` is a table's or flow's name, or empty for the whole pipeline. */
MUST_CHECK bool stored_token_is_used(Snapshot *snapshot, const char *scope, const char *token,
                                     bool *is_used, Error *err);
void stored_token_save(Changes *changes, const char *scope, const char *token);

/* Whether the state comes from a backup, and no update has begun on it since. */
MUST_CHECK bool stored_restore_is_pending(Snapshot *snapshot, bool *is_pending, Error *err);
void stored_restore_set_pending(Changes *changes, bool is_pending);

/* The id of the pipeline that last ran on the state, borrowed from the snapshot; or empty. */
MUST_CHECK bool stored_owner_load(Snapshot *snapshot, Bytes *pipeline, Error *err);
void stored_owner_save(Changes *changes, const char *pipeline);

/* The id of the cluster that the folder has become part of; empty if none. */
MUST_CHECK bool stored_cluster_load(Snapshot *snapshot, Bytes *cluster, Error *err);
void stored_cluster_save(Changes *changes, const char *cluster);

/* The names of a flow's skipped rows, with commas between them, in the arena. */
MUST_CHECK bool stored_skips_load(Arena *arena, Snapshot *snapshot, const char *flow,
                                  const char **list, Error *err);
void stored_skips_save(Changes *changes, const char *flow, const char *list);
/* How many rows of that name a flow has passed since it was given this input id. */
MUST_CHECK bool stored_skip_uses_load(Snapshot *snapshot, uint64_t input_id, const char *row,
                                      uint32_t *count, Error *err);
void stored_skip_uses_save(Changes *changes, uint64_t input_id, const char *row, uint32_t count);

/* How far a flow had come in one place, such as a partition. */
typedef struct {
    const char *place, *flow;
    int64_t value;
} Mark;

/* Stored: never renumber. */
typedef enum {
    REBUILD_UNCHOSEN = 0,     /* a replay, for which --sinks has yet to be given */
    REBUILD_SILENTLY = 1,     /* its flows send nothing until their sources reach the marks */
    REBUILD_RESTART_KEYS = 2, /* its flows must forget what they have sent, and then go on as: */
    REBUILD_KEYS = 3,         /* keys that get no record past the marks are to be deleted */
} RebuildKind;

typedef struct {
    const char *target; /* as a StoredFlow's */
    RebuildKind kind;
    int64_t time_us; /* that the marks stand for */
    const char **flows;
    size_t flow_count;
    Mark *marks;
    size_t mark_count;
} StoredRebuild;

/* All of them, in the arena. */
MUST_CHECK bool stored_rebuilds_load(Arena *arena, Snapshot *snapshot, StoredRebuild **rebuilds,
                                     size_t *count, Error *err);
void stored_rebuild_save(Changes *changes, const StoredRebuild *rebuild);
void stored_rebuild_delete(Changes *changes, const char *target);
