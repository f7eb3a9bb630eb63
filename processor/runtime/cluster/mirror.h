/* processor/runtime/cluster/mirror.h: a copy of a cluster's stores as of its latest commit, for
 * those who only read. It is kept in the state folder, so that the next reader fetches only what is
 * new. One reader at a time has it, and the others wait. */
#pragma once

#include "processor/runtime/cluster/members/claim.h"
#include "processor/runtime/report.h"
#include "state/store.h"

/* An outline has no rows, and so takes little disk. */
typedef enum {
    MIRROR_FIRST_SHARD,
    MIRROR_OUTLINE,
    MIRROR_ALL_SHARDS,
    MIRROR_WITH_CLAIMS
} MirrorExtent;

/* Starts zeroed. */
typedef struct {
    Arena arena;
    Store **stores;
    uint32_t count;
    Claim *claims; /* of the instances that are alive */
    size_t claim_count;
    int lock;
    bool is_locked;
} Mirror;

/* Fails with STATE_NOT_FOUND where no cluster has run. Close it either way. */
MUST_CHECK bool mirror_open(Mirror *self, const Reporter *reporter, MirrorExtent extent,
                            Error *err);
void mirror_close(Mirror *self);
const char *mirror_folder(Arena *arena, const Settings *settings);
