/* processor/runtime/epochs/epoch_size.h: how much of its topics an epoch reads, and how soon.
 * Each commit costs a sync and a Kafka transaction, and saves again every key that it touched. So
 * epochs grow with a backlog while their commits stay small, and a brisk stream is taken in sips
 * of some milliseconds. Arithmetic only: pace.h applies it. */
#pragma once

#include "core/base.h"

enum { EPOCH_GROWTH_MAX = 8 };

/* What an epoch did. */
typedef struct {
    size_t read_bytes, commit_bytes;
    uint64_t kept_rows; /* that the reading left in memory, as output or for keyed steps */
    bool is_keyed;
} EpochOutcome;

/* Zeroed, it is that of an epoch that has not grown. */
typedef struct {
    size_t extra_bytes; /* beyond the budget */
    uint64_t kept_rows; /* at which the extra bytes are given up */
    int64_t gap_us;     /* from the start of the last epoch, if that left nothing waiting */
} EpochSize;

EpochSize epoch_size_after(size_t budget, EpochOutcome last);
/* The longest that it goes on reading. */
int64_t epoch_size_time_us(size_t budget, EpochSize size);
bool epoch_size_is_reached(size_t budget, EpochSize size, size_t read_bytes, uint64_t kept_rows);
