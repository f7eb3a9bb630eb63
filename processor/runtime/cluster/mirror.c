#include "processor/runtime/cluster/mirror.h"

#include "core/folder.h"
#include "processor/runtime/brokers.h"
#include "processor/runtime/cluster/in_parallel.h"
#include "processor/runtime/cluster/log/restore.h"
#include "processor/runtime/cluster/members/roster.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* A changelog may be cut under a reader, which then begins again from a later commit. */
enum { SHARDS_AT_ONCE = 16, ATTEMPTS = 5 };

typedef struct {
    Mirror *mirror;
    RestoreSpec spec;
} Mirroring;

static bool lock(Mirror *self, const char *folder, Error *err) {
    self->is_locked =
        folder_make(folder) && (self->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0;
    if (self->is_locked && TEMP_FAILURE_RETRY(flock(self->lock, LOCK_EX)) == 0)
        return true;
    error_set(err, "STATE_UNAVAILABLE", NO_POS,
              "cannot keep a copy of the cluster's tables in \"%s\": %s", folder, strerror(errno));
    return error_hint(err, "Check that this user may write there, or set state.dir.");
}

static bool mirror_shard(void *context, uint32_t shard, Error *err) {
    const Mirroring *self = context;
    return (self->mirror->stores[shard] = restore_shard(&self->spec, shard, err)) != NULL;
}

static void close_stores(Mirror *self) {
    for (uint32_t i = 0; i < self->count; i++) {
        store_close(self->stores[i]);
        self->stores[i] = NULL;
    }
}

static bool catch_up(Mirror *self, RestoreSpec spec, Error *err) {
    Ledger ledger;
    spec.ledger = &ledger;
    close_stores(self);
    if (!ledger_peek(spec.broker, spec.topics, &self->arena, &ledger, err))
        return false;
    if (ledger.cluster[0] && !ledger.is_adopting)
        return ledger_check_topic(spec.broker, spec.topics, &ledger, err) &&
               in_parallel(self->count, SHARDS_AT_ONCE, mirror_shard, &(Mirroring){self, spec},
                           err);
    error_set(err, "STATE_NOT_FOUND", NO_POS, "the cluster \"%s\" has no state in Kafka",
              spec.topics->pipeline);
    return error_hint(err, "Run it first, with the same --target.");
}

const char *mirror_folder(Arena *arena, const Settings *settings) {
    return arena_printf(arena, "%s/mirror", settings->state_dir);
}

bool mirror_open(Mirror *self, const Reporter *reporter, MirrorExtent extent, Error *err) {
    const Settings *settings = reporter->settings;
    InternalTopics topics = internal_topics_of(&self->arena, settings);
    Brokers brokers = {.reporter = reporter, .cancelled_by = &reporter->host->stop_requested};
    RestoreSpec spec = {
        brokers_get(&brokers, &settings->kafka, err),    &topics,
        .folder = mirror_folder(&self->arena, settings), .omits_entries = true,
        .omits_rows = extent == MIRROR_OUTLINE,          .progress = &(RestoreProgress){0}};
    if (spec.omits_rows)
        spec.folder = arena_printf(&self->arena, "%s/outline", settings->state_dir);
    self->count = extent == MIRROR_FIRST_SHARD ? 1 : settings->shards;
    self->stores = ARENA_ARRAY(&self->arena, Store *, self->count);
    bool ok = spec.broker && lock(self, spec.folder, err);
    for (int attempt = 1; ok && !catch_up(self, spec, err); attempt++)
        ok = attempt < ATTEMPTS && error_is(err, "KAFKA_OFFSET_OUT_OF_RANGE");
    if (ok && extent == MIRROR_WITH_CLAIMS)
        ok = roster_recent_claims(spec.broker, &topics, &self->arena, &self->claims,
                                  &self->claim_count, err);
    brokers_close(&brokers);
    return ok;
}

void mirror_close(Mirror *self) {
    close_stores(self);
    if (self->is_locked)
        close(self->lock);
    arena_free(&self->arena);
    *self = (Mirror){0};
}
