/* processor/cli/commands/demo_traffic.h: a thread that sends made-up orders and visits for
 * examples/shop. */
#pragma once

#include "processor/runtime/report.h"

typedef struct DemoTraffic DemoTraffic;

/* Creates the topics first. Borrows both. If sending fails, it says so and stops the host. */
DemoTraffic *demo_traffic_start(Broker *broker, const Reporter *reporter, Error *err);
void demo_traffic_stop(DemoTraffic *traffic); /* accepts NULL */
