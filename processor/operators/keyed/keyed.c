#include "processor/operators/keyed/keyed.h"

#include "processor/operators/keyed/aggregate/aggregate.h"
#include "processor/operators/keyed/cdc/cdc.h"
#include "processor/operators/keyed/cdc/snapshot.h"
#include "processor/operators/keyed/first_row.h"
#include "processor/operators/keyed/join/join_operator.h"
#include "processor/operators/keyed/key_changes/key_changes.h"
#include "processor/operators/keyed/net.h"
#include "processor/operators/keyed/over/over.h"
#include "processor/operators/keyed/over/top_n.h"
#include "processor/operators/keyed/upsert.h"
#include "processor/plan/aggregate.h"

KeyedOperator *keyed_operator_new(const KeyedSetup *setup, const Plan *plan) {
    ASSERT(plan_is_keyed(plan));
    switch (plan->kind) {
    case PLAN_FIRST_ROW:
        return first_row_new(setup, plan);
    case PLAN_JOIN:
        return join_operator_new(setup, plan);
    case PLAN_AGGREGATE:
        return aggregate_plan_of(plan)->time_kind == TIME_KEY_SESSION
                   ? session_operator_new(setup, plan)
                   : aggregate_operator_new(setup, plan);
    case PLAN_SESSIONS:
        return session_rows_operator_new(setup, plan);
    case PLAN_OVER:
        return over_new(setup, plan);
    case PLAN_TOP_N:
        return top_n_new(setup, plan);
    case PLAN_NET:
        return net_new(setup, plan);
    case PLAN_UPSERT:
        return upsert_new(setup, plan);
    case PLAN_KEY_CHANGES:
        return key_changes_new(setup, plan);
    case PLAN_LATEST_ROWS:
    case PLAN_CDC:
        return cdc_new(setup, plan);
    case PLAN_SNAPSHOT:
        return snapshot_operator_new(setup, plan);
    default:
        return NULL;
    }
}

void keyed_operator_init(KeyedOperator *op, const KeyedSetup *setup, const Plan *plan,
                         const KeyedVtable *vtable, uint32_t round_count, size_t state_count) {
    *op = (KeyedOperator){.vtable = vtable,
                          .plan = plan,
                          .round_count = round_count,
                          .worker_count = setup->worker_count,
                          .shard_count = setup->shard_count,
                          .peer = setup->peer,
                          .peer_count = setup->peer_count,
                          .state_count = state_count,
                          .states = ARENA_ARRAY(setup->arena, KeyedState *, state_count)};
}

Exchange *keyed_exchange_new(KeyedOperator *op, Arena *arena, uint32_t round) {
    Exchange *exchange =
        exchange_new(arena, op->worker_count, op->peer_count ? op->peer_count : op->shard_count);
    exchange->round = round;
    if (op->peer_count)
        ARENA_PUSH(arena, op->traded, op->traded_count, exchange);
    return exchange;
}

bool keyed_operator_check(const KeyedOperator *op, uint32_t worker, Error *err) {
    for (size_t i = 0; i < op->state_count; i++)
        for (uint32_t shard = worker; shard < op->shard_count; shard += op->worker_count)
            if (!keyed_map_check(keyed_state_shard(op->states[i], shard), err))
                return false;
    return true;
}

void keyed_free_until(KeyedWorker *worker, KeyedMap *map, int64_t time_us) {
    for (size_t quota = keyed_free_quota(worker, map); quota; quota--) {
        KeyedEntry *entry = keyed_map_take_due(map, time_us);
        if (!entry)
            return;
        keyed_map_remove(map, entry);
    }
    worker->has_more_to_free = true;
}
