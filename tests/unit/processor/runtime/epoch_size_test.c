#include "processor/runtime/epochs/epoch_size.h"

#include <criterion/criterion.h>

#define BUDGET ((size_t)12 << 20)

enum { RECORD_BYTES = 256 };

/* Epochs that read all they may, each committing that many hundredths of it. */
static EpochSize settle(int epochs, size_t commit_percent, bool is_keyed) {
    EpochSize size = {0};
    for (int i = 0; i < epochs; i++) {
        size_t read = BUDGET + size.extra_bytes;
        size = epoch_size_after(BUDGET, (EpochOutcome){read, read * commit_percent / 100,
                                                       read / RECORD_BYTES * commit_percent / 100,
                                                       is_keyed});
    }
    return size;
}

Test(epoch_size, grows_in_steps_to_its_limit_while_commits_are_small) {
    cr_expect_eq(settle(1, 1, false).extra_bytes, 3 * BUDGET);
    cr_expect_eq(settle(2, 1, false).extra_bytes, (EPOCH_GROWTH_MAX - 1) * BUDGET);
    cr_expect_eq(settle(9, 0, true).extra_bytes, (EPOCH_GROWTH_MAX - 1) * BUDGET);
    cr_expect_eq(epoch_size_time_us(BUDGET, settle(9, 1, false)),
                 EPOCH_GROWTH_MAX * epoch_size_time_us(BUDGET, (EpochSize){0}));
}

Test(epoch_size, holds_a_commit_to_the_budget_or_with_keyed_state_to_twice_that) {
    cr_expect_eq(settle(9, 100, false).extra_bytes, 0);
    cr_expect_eq(settle(9, 300, true).extra_bytes, 0);
    cr_expect_float_eq((double)settle(9, 50, false).extra_bytes / (double)BUDGET, 1, 0.01);
    cr_expect_float_eq((double)settle(9, 50, true).extra_bytes / (double)BUDGET, 3, 0.01);
}

Test(epoch_size, falls_back_once_little_is_waiting) {
    cr_expect_eq(epoch_size_after(BUDGET, (EpochOutcome){.read_bytes = BUDGET / 4}).extra_bytes, 0);
    cr_expect_eq(epoch_size_after(BUDGET, (EpochOutcome){0}).extra_bytes, 0);
}

Test(epoch_size, gives_up_its_growth_when_a_filter_starts_to_keep_every_row) {
    EpochSize size = settle(9, 1, true);
    size_t nearly_all = (EPOCH_GROWTH_MAX * BUDGET) - 1;
    cr_expect_not(epoch_size_is_reached(BUDGET, size, nearly_all, nearly_all / RECORD_BYTES / 100));
    cr_expect(epoch_size_is_reached(BUDGET, size, nearly_all + 1, 0));
    cr_expect(epoch_size_is_reached(BUDGET, size, BUDGET, BUDGET / RECORD_BYTES));
    cr_expect_not(epoch_size_is_reached(BUDGET, size, BUDGET - 1, BUDGET / RECORD_BYTES));
}

Test(epoch_size, leaves_a_gap_after_a_brisk_epoch_and_none_after_a_lone_record) {
    cr_expect_gt(epoch_size_after(BUDGET, (EpochOutcome){.read_bytes = 100 << 10}).gap_us, 0);
    cr_expect_eq(epoch_size_after(BUDGET, (EpochOutcome){.read_bytes = RECORD_BYTES}).gap_us, 0);
}
