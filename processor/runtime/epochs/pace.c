#include "processor/runtime/epochs/pace.h"

#include "processor/runtime/flows/flow_worker.h"

static uint64_t count_kept_rows(const Dataflow *dataflow, const Worker *worker) {
    uint64_t rows = 0;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        const FlowWorker *share = dataflow->flows[i].workers[worker->index];
        rows += share->absorbed_rows + share->counts.rows + share->counts.dead_letters +
                share->counts.late;
    }
    return rows;
}

bool pace_ends_reading(const Dataflow *dataflow, const Epoch *epoch, Worker *worker) {
    worker->kept_rows = count_kept_rows(dataflow, worker);
    return epoch_size_is_reached(epoch_budget(dataflow), dataflow->epoch_size,
                                 worker->bytes_read * dataflow->worker_count, worker->kept_rows) ||
           host_monotonic_us(dataflow->update->host) >= epoch->deadline_us;
}

void pace_note_epoch(Dataflow *dataflow, int64_t started_us) {
    const Update *update = dataflow->update;
    /* A host's own budget is exact, and the shards of a cluster keep in step. */
    if (update->host->epoch_bytes || update->shard || update->options->is_realtime)
        return;
    /* Each worker is held to its share, so the busiest stands for all. */
    EpochOutcome last = {.commit_bytes = changes_byte_count(&update->changes)};
    for (uint32_t i = 0; i < dataflow->worker_count; i++) {
        const Worker *worker = &dataflow->workers[i];
        size_t bytes = worker->bytes_read * dataflow->worker_count;
        last.read_bytes = bytes > last.read_bytes ? bytes : last.read_bytes;
        last.kept_rows = worker->kept_rows > last.kept_rows ? worker->kept_rows : last.kept_rows;
    }
    for (size_t i = 0; i < dataflow->flow_count; i++)
        last.is_keyed |= dataflow->flows[i].step_count > 0;
    dataflow->epoch_size = epoch_size_after(epoch_budget(dataflow), last);
    dataflow->last_epoch_us = started_us;
}

void pace_leave_gap(Dataflow *dataflow) {
    int64_t left_us = dataflow->last_epoch_us + dataflow->epoch_size.gap_us -
                      host_monotonic_us(dataflow->update->host);
    Wakeup never = WAKEUP_INIT;
    if (dataflow->epoch_size.gap_us && left_us > 0)
        wakeup_wait(&never, 0, left_us);
}
