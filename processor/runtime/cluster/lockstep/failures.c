#include "processor/runtime/cluster/lockstep/failures.h"

#include "processor/runtime/cluster/error_wire.h"
#include "processor/runtime/flows/flow_events.h"

void lockstep_propose_failure(Flow *flow, const Error *err) {
    flow->totals->state = FLOW_FAILING;
    error_write(&flow->totals->failure, err);
}

void lockstep_take_failures(Dataflow *dataflow) {
    for (Flow *flow = dataflow->flows; flow < dataflow->flows + dataflow->flow_count; flow++) {
        Buffer *failure = &flow->totals->failure;
        if (!failure->size)
            continue;
        Error err =
            error_read(&dataflow->update->arena, &(WireReader){.rest = buffer_view(failure)});
        buffer_free(failure);
        flow_note_failure(dataflow->update, flow, &err);
    }
}
