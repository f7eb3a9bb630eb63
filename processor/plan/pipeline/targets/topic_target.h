/* processor/plan/pipeline/targets/topic_target.h: turns a flow's rows into Kafka records. */
#pragma once

#include "processor/plan/pipeline/analysis.h"

/* Needs its flows bound. Makes each give the columns of record_schema. */
void build_topic(Analysis *analysis, Dataset *topic);
