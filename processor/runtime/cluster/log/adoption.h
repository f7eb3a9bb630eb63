/* processor/runtime/cluster/log/adoption.h: makes the state of a pipeline that has run on one
 * machine the first commit of its cluster. */
#pragma once

#include "connectors/kafka/appender.h"
#include "processor/runtime/cluster/log/ledger.h"
#include "processor/runtime/report.h"
#include "state/store.h"

/* The cluster takes the store's id. It may be tried again after a failure. */
MUST_CHECK bool adoption_run(const Reporter *reporter, Broker *broker, const InternalTopics *topics,
                             Appender *changelog, Store *store, Error *err);
