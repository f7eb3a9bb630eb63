#include "processor/runtime/state_check.h"

#include "state/stored_control.h"

/* State inside the pipeline's folder is its own, whatever the folder is called today. */
static bool state_is_in_folder(Arena *arena, const Settings *settings) {
    const char *folder = arena_printf(arena, "%s/", settings->folder);
    return strncmp(settings->state_dir, folder, strlen(folder)) == 0 &&
           !strstr(settings->state_dir, "/../");
}

static bool check_owner(const Settings *settings, Snapshot *snapshot, Error *err) {
    Bytes owner = {0};
    Arena arena = {0};
    bool ok = stored_owner_load(snapshot, &owner, err);
    if (ok && owner.size && !bytes_equal(owner, bytes_of(settings->id)) &&
        !state_is_in_folder(&arena, settings)) {
        error_set(err, "STATE_OF_ANOTHER_PIPELINE", NO_POS,
                  "the state in \"%s\" is that of pipeline \"%.*s\", and this is \"%s\"",
                  settings->state_dir, BYTES_ARGS(owner), settings->id);
        ok = error_hint(err, "Give each pipeline its own state.dir, or set name and prefix back.");
    }
    arena_free(&arena);
    return ok;
}

bool state_check_fits(const Settings *settings, Store *store, Snapshot *snapshot, Error *err) {
    uint32_t shard_count = store_identity(store)->shard_count;
    Bytes cluster = {0};
    if (shard_count != settings->shards) {
        error_set(err, "SHARD_COUNT_CHANGED", NO_POS,
                  "cluster.shards is %u, but the saved state has %u", settings->shards,
                  shard_count);
        return error_hint(err, "The number is fixed at the first run: set it back.");
    }
    if (!stored_cluster_load(snapshot, &cluster, err))
        return false;
    if (!cluster.size)
        return check_owner(settings, snapshot, err);
    error_set(err, "STATE_IS_IN_CLUSTER", NO_POS,
              "the state folder \"%s\" is part of a cluster, whose state is in Kafka",
              settings->state_dir);
    return error_hint(err, "Set cluster=true. One instance alone can run a cluster.");
}
