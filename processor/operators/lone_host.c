#include "processor/operators/lone_host.h"

static KeyedOperator *new_operator(StageHost *host, const Plan *plan) {
    LoneHost *self = (LoneHost *)host;
    KeyedOperator *keyed =
        keyed_operator_new(&(KeyedSetup){self->arena, .worker_count = 1, .shard_count = 1}, plan);
    for (size_t i = 0; i < keyed->state_count; i++) {
        Error err;
        keyed->states[i] = keyed_state_open(self->pool, ++self->state_count, &err);
        ASSERT(keyed->states[i]);
    }
    return keyed;
}

static bool hold(StageHost *host, StageInput input, Error *err) {
    (void)host;
    return stage_absorb(&input, err);
}

static bool emit(StageHost *host, Stage *stage, const Batch *batch, Error *err) {
    (void)host;
    return operator_push(stage->base.next, batch, err);
}

LoneHost lone_host_of(Arena *arena, KeyedPool *pool) {
    return (LoneHost){{.find = new_operator, .hold = hold, .emit = emit}, arena, pool, 0};
}
