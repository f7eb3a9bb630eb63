/* processor/config/machine_limits.h: how many cores, and how much memory, it may use. */
#pragma once

#include "core/base.h"

/* The fewest that CPU affinity and the process's control groups allow; at least 1. */
uint32_t cpu_limit_cores(void);
/* The least cpu.max, rounded up, of the control group `group` and those above it, all under the
 * folder `mount`. UINT32_MAX when none has a limit. */
uint32_t cpu_limit_of_group(const char *mount, const char *group);
/* The least memory.max, in bytes, of the process's control groups; UINT64_MAX without one. */
uint64_t memory_limit_bytes(void);
