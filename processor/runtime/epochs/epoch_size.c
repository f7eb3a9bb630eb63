#include "processor/runtime/epochs/epoch_size.h"

#define BUDGET_US (100 * INT64_C(1000))
#define GAP_US (20 * INT64_C(1000))

enum {
    GROWTH_STEP = 4,         /* from one epoch to the next */
    KEYED_COMMIT_FACTOR = 2, /* a commit of keyed state gains more from being large */
    FLOOD_FACTOR = 2,
    BRISK_BYTES = 32 << 10,
};

static size_t lesser(size_t a, size_t b) {
    return a < b ? a : b;
}

EpochSize epoch_size_after(size_t budget, EpochOutcome last) {
    EpochSize size = {.gap_us = last.read_bytes >= BRISK_BYTES ? GAP_US : 0};
    size_t commit_goal = last.is_keyed ? KEYED_COMMIT_FACTOR * budget : budget;
    size_t bytes = lesser(last.read_bytes * commit_goal / (last.commit_bytes + 1),
                          lesser(GROWTH_STEP * last.read_bytes, EPOCH_GROWTH_MAX * budget));
    if (bytes <= budget)
        return size;
    size.extra_bytes = bytes - budget;
    /* A filter that has dropped most rows so far may start to keep them all. */
    size.kept_rows = FLOOD_FACTOR * (last.kept_rows + 1) * bytes / last.read_bytes;
    return size;
}

int64_t epoch_size_time_us(size_t budget, EpochSize size) {
    return BUDGET_US + (BUDGET_US * (int64_t)size.extra_bytes / (int64_t)budget);
}

bool epoch_size_is_reached(size_t budget, EpochSize size, size_t read_bytes, uint64_t kept_rows) {
    return read_bytes >= budget + (kept_rows < size.kept_rows ? size.extra_bytes : 0);
}
