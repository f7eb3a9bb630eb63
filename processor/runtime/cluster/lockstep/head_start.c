#include "processor/runtime/cluster/lockstep/head_start.h"

#include "processor/runtime/cluster/shard.h"
#include "processor/runtime/sources/source.h"

static bool is_stream_of_table(const Input *input) {
    return input->table && input->leaf->streaming;
}

static bool awaits_old_rows(const Dataflow *dataflow, const Flow *flow, const Input *input) {
    for (const Flow *feeder = dataflow->flows; feeder != flow; feeder++)
        if (feeder->table == input->table && flow_is_running(feeder) && !feeder->head_start.is_over)
            return true;
    SourceStatus status = {0};
    input->source->vtable->status(input->source, &status);
    return status.backlog > 0;
}

bool head_start_lasts(const Dataflow *dataflow, Flow *flow) {
    const Shard *shard = dataflow->update->shard;
    HeadStart *self = &flow->head_start;
    if (shard->index || !shard->term->charter.ledger.was_adopted || self->is_over)
        return false;
    for (size_t i = 0; i < flow->input_count && !self->has_caught_up; i++)
        if (is_stream_of_table(&flow->inputs[i]) &&
            awaits_old_rows(dataflow, flow, &flow->inputs[i]))
            return true;
    if (!self->has_caught_up && flow->sink)
        self->outbox_end = flow->sink->outbox.end;
    self->has_caught_up = true;
    self->is_over = !flow->sink || flow->sink->status.sent_blocks >= self->outbox_end;
    return !self->is_over;
}

bool head_start_pauses(const Update *update, const Input *input) {
    return input->flow->agreed.awaits_first_shard && update->shard->index &&
           is_stream_of_table(input);
}
