/* processor/runtime/cluster/in_parallel.h: runs numbered tasks that mostly wait for Kafka. */
#pragma once

#include "core/error.h"

typedef bool ParallelTask(void *context, uint32_t number, Error *err);

/* On up to `thread_limit` new threads. After a failure, no further task begins. */
MUST_CHECK bool in_parallel(uint32_t task_count, uint32_t thread_limit, ParallelTask *task,
                            void *context, Error *err);
