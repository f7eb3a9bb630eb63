/* processor/operators/keyed/keyed.h: an operator with state, which all workers share.
 *
 * In each epoch, workers first absorb its input, at any time and all at once. Then, for each round,
 * all of them wait for one another and run `process` on the shards that they own. An ad hoc query
 * is one such epoch, or several. It keeps lasting data only in the states that it asks for, and
 * knows nothing of commits. After a failure it is not used again. */
#pragma once

#include "processor/functions/eval.h"
#include "processor/operators/keyed/exchange.h"
#include "processor/plan/plan.h"
#include "state/keyed/keyed_pool.h"

#define NO_WATERMARK INT64_MIN

/* As this operator sees it: less what the operators before it hold back. */
typedef struct {
    int64_t late_us;  /* from before this epoch: it judges rows late */
    int64_t close_us; /* after this epoch's rows: it closes windows and frees state */
} Watermark;

/* One worker's side of one keyed operator. */
typedef struct KeyedWorker KeyedWorker;
struct KeyedWorker {
    uint32_t index;
    EvalContext *eval;
    Watermark watermark;    /* `close_us` is known only in `process` */
    bool is_level;          /* in `process`: the flow has read all that its inputs hold */
    uint64_t pass;          /* changes when the flow starts over with its batch inputs */
    size_t spare_frees;     /* see keyed_free_quota */
    bool has_more_to_free;  /* `process` sets it to be run again, even with no rows */
    uint64_t deleted_count; /* `process` adds the keys that AUTO CDC has deleted */

    /* From `process`: says that the result is wrong as it stands. Later input may put it right. */
    void (*report_fault)(KeyedWorker *worker, const Error *fault);
    /* From `process`, and only in a view: counts failures as rows are counted, so that a negative
     * weight takes them back. The view keeps its last good rows while any stands. Else NULL. */
    void (*weigh_fault)(KeyedWorker *worker, const Error *fault, int64_t weight);
    /* From `process`: passes rows on, and then resets eval->arena. The batch may be empty. */
    bool (*emit)(KeyedWorker *worker, const Batch *batch, Error *err);
    /* From `absorb`: says that these rows of its batch were dropped as late. */
    void (*drop_late)(KeyedWorker *worker, const Batch *batch, const uint32_t *rows,
                      uint32_t count);
};

/* How many entries that emit nothing may be freed from a map in this epoch. A freed key stays in
 * memory until the commit, so a leap of the watermark is spread over many. Call it after the
 * epoch's changes, which it outpaces. */
static inline size_t keyed_free_quota(const KeyedWorker *worker, const KeyedMap *map) {
    return worker->spare_frees + 2 * keyed_map_change_count(map);
}

typedef struct KeyedOperator KeyedOperator;
typedef struct {
    /* Copies what it needs of a batch from input `port`. It evaluates nothing that can fail for
     * one row: the plan puts that in a projection before it. */
    bool (*absorb)(KeyedOperator *op, KeyedWorker *worker, size_t port, const Batch *batch,
                   Error *err);
    /* Runs in every epoch that has rows or a new watermark, and in a flow's first. Reports the
     * failure of an expression in `err`. The caller checks the maps afterwards. */
    bool (*process)(KeyedOperator *op, KeyedWorker *worker, uint32_t round, Error *err);
} KeyedVtable;

/* Lives until the setup's arena is freed. */
struct KeyedOperator {
    const KeyedVtable *vtable;
    const Plan *plan;
    uint32_t round_count;
    uint32_t worker_count, shard_count;
    uint32_t peer, peer_count; /* as in its setup */
    Exchange **traded;         /* with its peers */
    size_t traded_count;
    /* Set by its constructor. The caller opens that many before the first epoch. */
    size_t state_count;
    KeyedState **states;
    /* Optional, for a step that leaves most rows as they are. Returns those, which go straight on,
     * and cuts `batch` down to the rows to absorb. It changes no state. */
    Batch (*bypass)(const KeyedOperator *op, Arena *arena, Batch *batch);
};

typedef struct {
    Arena *arena;
    uint32_t worker_count, shard_count;
    /* In a cluster: which shard it is, and of how many. Else both are 0. See exchange.h. */
    uint32_t peer, peer_count;
} KeyedSetup;

/* For a plan step of which plan_is_keyed holds. */
KeyedOperator *keyed_operator_new(const KeyedSetup *setup, const Plan *plan);
/* Removes the entries that are due by then, up to keyed_free_quota. */
void keyed_free_until(KeyedWorker *worker, KeyedMap *map, int64_t time_us);

/* Likewise, those that the watermark has passed. */
static inline void keyed_free_due(KeyedWorker *worker, KeyedMap *map) {
    keyed_free_until(worker, map, worker->watermark.close_us);
}

/* Fills what all kinds share, with room for the states. */
void keyed_operator_init(KeyedOperator *op, const KeyedSetup *setup, const Plan *plan,
                         const KeyedVtable *vtable, uint32_t round_count, size_t state_count);
/* After keyed_operator_init: an exchange that is read in that round. */
Exchange *keyed_exchange_new(KeyedOperator *op, Arena *arena, uint32_t round);
/* keyed_map_check for all of its maps that the worker owns: those of the shards from its index
 * on, in steps of worker_count. */
MUST_CHECK bool keyed_operator_check(const KeyedOperator *op, uint32_t worker, Error *err);
