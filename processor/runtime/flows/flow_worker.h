/* processor/runtime/flows/flow_worker.h: one worker's share of one flow. It runs batches through
 * the plan and the expectations, keeps the output, and passes it on to flows that read it from
 * memory. */
#pragma once

#include "processor/runtime/flows/dataflow.h"
#include "processor/runtime/flows/expectations.h"
#include "processor/runtime/flows/flow_output.h"

/* Names where each row of a batch came from. It is asked only about rows that fail or are late. */
typedef struct Place Place;
struct Place {
    const char *(*describe)(Place *place, Arena *arena, uint32_t row);
};

/* A batch that enters the plan, from a source or from a keyed step. Origins count its rows. */
typedef struct {
    const Batch *batch;
    const Plan *step; /* that gives it */
    size_t number;    /* among the flow's inputs, and then its steps */
    const char *source;
    size_t visible_count;
    Place *place;
} Entering;

typedef struct {
    Verdict verdict;
    const KafkaRecord *records; /* for a sink */
    bool is_of_events;          /* it only counts what AUTO CDC's expectations have judged */
} FlowResult;

struct FlowWorker {
    Operator collector; /* must be first: the end of the tree */
    StageHost host;
    Update *update;
    Flow *flow;
    Worker *worker;
    Arena *plan_arena;
    OperatorTree tree;
    Stage *view_net; /* of a view: where its changes wait */

    /* Of the batch being run, held back until all of it has passed. */
    const Entering *entering;
    FlowResult *results;
    size_t result_count;
    StageInput *held;
    size_t held_count;

    /* Of this epoch. */
    FlowOutput output, late_rows;
    FlowCounts counts;
    uint64_t absorbed_rows; /* by its keyed steps */
    bool has_input;
    Buffer dead_letters; /* rows for SystemTable */
    Buffer faults;       /* a view's list */
    Error *fault;        /* why the result is wrong as it stands */
    char fault_class[128];
    Error *failure;      /* set once the flow's epoch is lost */
    bool needs_new_plan; /* with that: it does not fail, but goes on under another plan */
};

/* Lives in the arena. The flow's steps have been planned. */
FlowWorker *flow_worker_new(Arena *arena, Update *update, Flow *flow, Worker *worker);
/* Readies it for an epoch, on the update's own thread. */
void flow_worker_begin(FlowWorker *self);
/* Forgets the epoch. */
void flow_worker_clear(FlowWorker *self);
/* Discards all that the flow does in this epoch, and stops it. */
void flow_worker_fail(FlowWorker *self, const Error *err);
void flow_worker_note_fault(FlowWorker *self, const Error *fault);
bool flow_has_failure(const Flow *flow);
/* Whether its steps do in this epoch. A shard that has failed goes along until the others know. */
bool flow_goes_on(const Flow *flow);

/* Runs a batch of the input's relation, with no origins, through its flow and those that follow. */
void flow_push(Worker *worker, const Input *input, const Batch *batch, Place *place);
/* flow_worker_fail, for a source. */
void flow_abort(Worker *worker, const Input *input, const Error *err);
/* Runs all rounds of a keyed step on all workers, from the update's own thread. */
void flow_run_step(Dataflow *dataflow, Flow *flow, size_t step, bool is_level);
/* Frees the memory of the batch that a source has just pushed. */
void worker_end_batch(Worker *worker);
