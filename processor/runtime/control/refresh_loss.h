/* processor/runtime/control/refresh_loss.h: whether the sources still hold what a flow that starts
 * over had read. Each check fails with REFRESH_WOULD_LOSE_DATA, and says what is gone. */
#pragma once

#include "processor/runtime/flows/dataflow.h"

/* For all flows' streams of files. A topic's source checks its own as it starts. */
MUST_CHECK bool refresh_check_stored(Dataflow *dataflow, Snapshot *snapshot, Error *err);
/* For one flow's files and topics, where no source is started. It only reads from Kafka. */
MUST_CHECK bool refresh_check_sources(Dataflow *dataflow, const Flow *flow, Snapshot *snapshot,
                                      Brokers *brokers, Error *err);
