#include "processor/runtime/epochs/stride.h"

#include "processor/runtime/flows/flow_worker.h"

/* The longest that an epoch of the least size goes on reading. */
#define EPOCH_US (100 * INT64_C(1000))

/* In units of epoch_budget. A commit of keyed state gains more from being large. */
enum { LONGEST_STRIDE = 8, KEYED_COMMIT_FACTOR = 2 };
enum { GROWTH = 4 }; /* from one epoch to the next */

static size_t commit_goal(const Dataflow *dataflow) {
    for (size_t i = 0; i < dataflow->flow_count; i++)
        if (dataflow->flows[i].step_count)
            return KEYED_COMMIT_FACTOR * epoch_budget(dataflow);
    return epoch_budget(dataflow);
}

void stride_plan(const Dataflow *dataflow, Epoch *epoch) {
    size_t budget = epoch_budget(dataflow);
    epoch->topic_bytes = budget + dataflow->stride_extra_bytes;
    epoch->output_bytes = 2 * commit_goal(dataflow);
    epoch->deadline_us = host_monotonic_us(dataflow->update->host) +
                         EPOCH_US * (int64_t)epoch->topic_bytes / (int64_t)budget;
}

static size_t output_of(const Dataflow *dataflow, const Worker *worker) {
    size_t bytes = 0;
    for (size_t i = 0; i < dataflow->flow_count; i++)
        bytes += dataflow->flows[i].workers[worker->index]->output.byte_count;
    return bytes;
}

bool stride_is_spent(const Dataflow *dataflow, const Epoch *epoch, const Worker *worker) {
    size_t bytes = worker->bytes_read * dataflow->worker_count;
    /* A filter that has dropped most rows so far may start to keep them all. */
    bool is_flooded = bytes >= epoch_budget(dataflow) &&
                      output_of(dataflow, worker) * dataflow->worker_count >= epoch->output_bytes;
    return bytes >= epoch->topic_bytes || is_flooded ||
           host_monotonic_us(dataflow->update->host) >= epoch->deadline_us;
}

void stride_adapt(Dataflow *dataflow) {
    const Update *update = dataflow->update;
    size_t budget = epoch_budget(dataflow), most_read = 0;
    for (uint32_t i = 0; i < dataflow->worker_count; i++)
        if (dataflow->workers[i].bytes_read > most_read)
            most_read = dataflow->workers[i].bytes_read;
    size_t read = most_read * dataflow->worker_count;
    dataflow->stride_extra_bytes = 0;
    /* A host's own budget is exact, and the shards of a cluster keep in step. */
    if (update->host->epoch_bytes || update->options->is_realtime || !update->progress.backlog)
        return;
    size_t next = (size_t)((UInt128)read * commit_goal(dataflow) /
                           (changes_byte_count(&update->changes) + 1));
    next = next < GROWTH * read ? next : GROWTH * read;
    next = next < LONGEST_STRIDE * budget ? next : LONGEST_STRIDE * budget;
    dataflow->stride_extra_bytes = next > budget ? next - budget : 0;
}
