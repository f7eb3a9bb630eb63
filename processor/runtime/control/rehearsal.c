#include "processor/runtime/control/rehearsal.h"

bool rehearsal_open(Rehearsal *rehearsal, DryRun *run, uint32_t shard, const UpdateOptions *options,
                    Error *err) {
    Host *host = run->reporter.host;
    Store *store = dry_run_store(run, shard);
    Update *update = &rehearsal->update;
    *rehearsal = (Rehearsal){.settings = *run->reporter.settings};
    rehearsal->settings.threads = 1;
    *update = (Update){.settings = &rehearsal->settings,
                       .asked = options,
                       .options = options,
                       .host = host,
                       .reporter = run->reporter,
                       .store = store,
                       .planned_us = host_wall_us(host),
                       .states.shard_count = store_identity(store)->shard_count};
    update->events = (EventLog){.settings = update->settings, .counters = &update->counters};
    rehearsal->snapshot = snapshot_open(store, err);
    if (!rehearsal->snapshot || !counters_load(rehearsal->snapshot, &update->counters, err) ||
        !table_load(&update->arena, rehearsal->snapshot, EVENT_LOG_TABLE,
                    &update->events.system.table, err) ||
        !table_load(&update->arena, rehearsal->snapshot, DEAD_LETTERS_TABLE,
                    &update->dead_letters.table, err))
        return false;
    if (dataflow_rehearse(&rehearsal->dataflow, update, &run->arena, run->graph,
                          rehearsal->snapshot, &rehearsal->refusal))
        rehearsal->refusal.error_class = NULL;
    changes_free(&update->changes);
    return true;
}

void rehearsal_close(Rehearsal *rehearsal) {
    dataflow_close(&rehearsal->dataflow);
    event_log_free(&rehearsal->update.events);
    changes_free(&rehearsal->update.changes);
    arena_free(&rehearsal->update.arena);
    snapshot_close(rehearsal->snapshot);
}
