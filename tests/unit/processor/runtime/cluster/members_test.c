#include "processor/runtime/cluster/members/claim.h"
#include "processor/runtime/cluster/placement.h"

#include <criterion/criterion.h>

enum { OLD = 11, NEW = 13 };

static Arena arena;

static void tear_down(void) {
    arena_free(&arena);
}

TestSuite(members, .fini = tear_down);

/* The nonces of the members, in the order of their shards. */
static const char *cover(const Claim *claims, size_t count) {
    Member *members = NULL;
    const char *text = "";
    uint32_t member_count = claims_cover(&arena, claims, count, OLD, 4, &members);
    for (uint32_t i = 0; i < member_count; i++)
        text = arena_printf(&arena, "%s%lu", text, members[i].nonce);
    return text;
}

Test(members, the_definition_of_most_wins_and_on_a_tie_that_which_ran_last) {
    Claim claims[] = {{.definition = OLD, .started_us = 1},
                      {.definition = NEW, .started_us = 3},
                      {.definition = OLD, .started_us = 2}};
    cr_expect_eq(claims_choose_definition(claims, 3), OLD);
    claims[0].phase = PHASE_GONE;
    cr_expect_eq(claims_choose_definition(claims, 3), NEW);
    claims[2].last_term = 1;
    cr_expect_eq(claims_choose_definition(claims, 3), OLD);
    cr_expect_eq(claims_choose_definition(claims, 1), 0);
}

Test(members, a_term_needs_one_waiting_owner_for_each_shard) {
    Claim claims[] = {{.definition = OLD, .nonce = 1, .shards = {2, 2}},
                      {.definition = OLD, .nonce = 2, .shards = {0, 2}},
                      {.definition = OLD, .nonce = 3, .shards = {0, 4}}};
    cr_expect_str_eq(cover(claims, 3), "21");
    cr_expect_str_eq(cover(claims, 1), "");
    cr_expect_str_eq(cover(claims + 1, 2), "");
    claims[0].phase = PHASE_RUNNING;
    claims[1].definition = NEW;
    cr_expect_str_eq(cover(claims, 3), "3");
    claims[2].shards.count = 5;
    cr_expect_str_eq(cover(claims, 3), "");
}

Test(members, partitions_spread_over_all_shards) {
    for (uint32_t count = 1; count <= 40; count++) {
        uint64_t taken = 0;
        for (int32_t partition = 0; partition < (int32_t)count; partition++)
            taken |= UINT64_C(1) << shard_of_partition("orders", partition, count);
        cr_expect_eq(taken, (UINT64_C(1) << count) - 1, "%u shards", count);
    }
}

Test(members, a_partition_keeps_the_shard_that_stored_cursors_expect) {
    const char *text = "";
    for (int32_t partition = 0; partition < 7; partition++)
        text = arena_printf(&arena, "%s%u", text, shard_of_partition("orders", partition, 6));
    cr_expect_str_eq(text, "3154203", "%s", text);
}
