#include "processor/runtime/flows/flow_resume.h"

#include "processor/runtime/control/repeats.h"
#include "processor/runtime/stages/flow_steps.h"
#include "processor/runtime/views/recompute.h"

typedef struct {
    Dataflow *dataflow;
    Update *update;
    Flow *flow;
    const StoredFlow *stored;
    bool *input_is_kept; /* for each stored one */
} Resuming;

void step_forget(Update *update, const StoredStep *step) {
    for (size_t i = 0; i < step->state_count; i++) {
        open_states_close(&update->states, step->state_ids[i]);
        keyed_state_delete(&update->changes, step->state_ids[i]);
    }
}

static void forget_own_state(Update *update, const StoredFlow *stored) {
    for (size_t i = 0; i < stored->step_count; i++)
        if (stored->steps[i].role != STEP_OF_TARGET)
            step_forget(update, &stored->steps[i]);
}

void flow_forget(Update *update, const StoredFlow *stored) {
    stored_flow_delete(&update->changes, stored);
    forget_own_state(update, stored);
    changes_delete(&update->changes, status_key(stored->name));
}

/* Gives each input of this kind the id of a saved one with its source. Returns whether they pair
 * off. */
static bool match_inputs(const Resuming *resuming, bool is_batch) {
    const StoredFlow *stored = resuming->stored;
    bool all_match = true;
    for (size_t i = 0; i < resuming->flow->input_count; i++) {
        Input *input = &resuming->flow->inputs[i];
        if (input->leaf->streaming == is_batch)
            continue;
        for (size_t j = 0; j < stored->input_count && !input->id; j++) {
            if (!resuming->input_is_kept[j] && stored->inputs[j].is_batch == is_batch &&
                strcmp(stored->inputs[j].source, input->relation->name) == 0) {
                input->id = stored->inputs[j].id;
                resuming->input_is_kept[j] = true;
            }
        }
        all_match &= input->id != 0;
    }
    for (size_t j = 0; j < stored->input_count; j++)
        all_match &= resuming->input_is_kept[j] || stored->inputs[j].is_batch != is_batch;
    return all_match;
}

/* The first pair of steps of one role that differ. Either is NULL where the other has no match. */
typedef struct {
    const StoredStep *was, *is;
} StepChange;

static const StoredStep *next_stored(const StoredFlow *stored, StepRole role, size_t *index) {
    while (*index < stored->step_count)
        if (stored->steps[(*index)++].role == role)
            return &stored->steps[*index - 1];
    return NULL;
}

static StepChange compare_steps(const Resuming *resuming, StepRole role) {
    size_t next = 0;
    for (size_t i = 0; i < resuming->flow->step_count; i++) {
        const StoredStep *is = &resuming->flow->steps[i].stored;
        const StoredStep *was = is->role == role ? next_stored(resuming->stored, role, &next) : is;
        if (!was || strcmp(was->signature, is->signature) != 0 ||
            was->state_count != is->state_count)
            return (StepChange){was, is};
    }
    return (StepChange){next_stored(resuming->stored, role, &next), NULL};
}

static bool steps_match(const Resuming *resuming, StepRole role) {
    StepChange change = compare_steps(resuming, role);
    return !change.was && !change.is;
}

/* Gives the steps of one role their saved state, or else deletes it and gives them empty state. */
static void give_states(const Resuming *resuming, StepRole role, bool keeps) {
    size_t next = 0;
    for (size_t i = 0; i < resuming->flow->step_count; i++) {
        const StoredStep *step = &resuming->flow->steps[i].stored;
        if (step->role != role)
            continue;
        const StoredStep *was = keeps ? next_stored(resuming->stored, role, &next) : NULL;
        for (size_t j = 0; j < step->state_count; j++)
            step->state_ids[j] = was ? was->state_ids[j] : ++resuming->update->counters.id;
    }
    for (const StoredStep *was; (was = next_stored(resuming->stored, role, &next));)
        step_forget(resuming->update, was);
}

const char *flow_refresh_name(Arena *arena, const Flow *flow) {
    const char *name = flow->table ? flow->def->table->name : flow->def->name;
    return strpbrk(name, "()` ") ? arena_printf(arena, "'%s'", name) : name;
}

static bool refuse_new_kind(const Resuming *resuming, Error *err) {
    const Flow *flow = resuming->flow;
    error_set(err, "FLOW_CHANGED", flow->def->pos,
              "\"%s\" has been a streaming table, and is now a materialized view", flow->def->name);
    return error_hint(err, "Rebuild it with --full-refresh=%s, or give the view a new name.",
                      flow_refresh_name(resuming->dataflow->arena, flow));
}

static bool refuse_new_sources(const Resuming *resuming, Error *err) {
    const Flow *flow = resuming->flow;
    const StoredFlow *stored = resuming->stored;
    bool same_target = strcmp(stored->target, flow->stored.target) == 0;
    Buffer sources = {0};
    for (size_t i = 0; i < stored->input_count; i++)
        buffer_printf(&sources, "%s%s", i ? ", " : "", stored->inputs[i].source);
    error_set(err, "FLOW_CHANGED", flow->def->pos,
              "flow \"%s\" has been reading %s into %s, and its %s changed", flow->def->name,
              buffer_string(&sources), stored->target, same_target ? "sources have" : "target has");
    buffer_free(&sources);
    return error_hint(err, "Start it over with --full-refresh=%s, or %s.",
                      flow_refresh_name(resuming->dataflow->arena, flow),
                      same_target
                          ? "keep the rows and read the new source in a flow with a new name"
                          : "put its target back");
}

Bytes step_difference(const StoredStep *step, const StoredStep *other) {
    if (!step)
        return bytes_of("nothing");
    const char *line = step->signature, *difference = line;
    for (const char *theirs = other ? other->signature : ""; *difference && *difference == *theirs;
         difference++, theirs++)
        if (*difference == '\n')
            line = difference + 1;
    difference += *difference == ';';
    const char *end = difference + strcspn(difference, ";\n");
    line += strspn(line, " ");
    return line < end ? (Bytes){line, (size_t)(end - line)} : bytes_of("nothing");
}

static bool refuse_new_steps(const Resuming *resuming, Error *err) {
    const Flow *flow = resuming->flow;
    StepChange change = compare_steps(resuming, STEP_OF_STREAM);
    Bytes was = step_difference(change.was, change.is), is = step_difference(change.is, change.was);
    error_set(
        err, "STATE_INCOMPATIBLE", flow->def->pos,
        "the saved state of flow \"%s\" cannot serve its query: where it had \"%.*s\", it now "
        "has \"%.*s\"",
        flow->def->name, BYTES_ARGS(was), BYTES_ARGS(is));
    return error_hint(err,
                      "Undo that change, or start over with a full refresh: --full-refresh=%s.",
                      flow_refresh_name(resuming->dataflow->arena, flow));
}

static bool refuse_resend(const Flow *flow, Error *err) {
    error_set(err, "OUTPUT_ALREADY_SENT", NO_POS,
              "a full refresh would send %s \"%s\" the rows of flow \"%s\" again",
              flow->def->topic->webhook ? "webhook" : "topic", flow->def->topic->written_topic,
              flow->def->name);
    return error_hint(err, SINK_CHOICE_HINT);
}

/* Sets *goes_on to whether the flow keeps what it has made of its streams. */
static bool resume_streams(const Resuming *resuming, bool is_refreshed, bool *goes_on, Error *err) {
    Flow *flow = resuming->flow;
    const StoredFlow *stored = resuming->stored;
    bool same_target = strcmp(stored->target, flow->stored.target) == 0;
    bool same_sources = match_inputs(resuming, false) && same_target;
    bool has_progress = stored->has_output || stored->has_state;
    *goes_on = same_sources && steps_match(resuming, STEP_OF_STREAM) && !is_refreshed;
    if (!*goes_on && has_progress && !is_refreshed && flow_is_view(flow) && same_target)
        return refuse_new_kind(resuming, err);
    if (!*goes_on && has_progress && !is_refreshed)
        return same_sources ? refuse_new_steps(resuming, err) : refuse_new_sources(resuming, err);
    flow->repeats_output = !*goes_on && stored->has_output && !flow->table &&
                           flow->def->plan->streaming && same_target;
    if (flow->repeats_output && !flow_sink_choice(resuming->update, flow))
        return refuse_resend(flow, err);
    give_states(resuming, STEP_OF_STREAM, *goes_on);
    give_states(resuming, STEP_OF_OUTPUT,
                same_target && !flow->repeats_output && steps_match(resuming, STEP_OF_OUTPUT));
    flow->stored.has_output = *goes_on && stored->has_output;
    flow->stored.has_state = *goes_on && stored->has_state;
    for (size_t i = 0; i < flow->input_count && !*goes_on; i++) {
        Input *input = &flow->inputs[i];
        if (input->leaf->streaming && input->id) {
            changes_delete_prefix(&resuming->update->changes, cursor_key(input->id));
            input->id_before_refresh = has_progress ? input->id : 0;
            input->id = 0;
        }
    }
    if (!*goes_on)
        changes_delete(&resuming->update->changes, watermark_key(flow->def->name));
    return true;
}

static RecomputeCause recompute_cause(const Resuming *resuming, bool goes_on, bool same_inputs) {
    const Flow *flow = resuming->flow;
    const BatchProgress *was = &resuming->stored->batch;
    if (!goes_on)
        return CAUSE_FIRST_RUN;
    if (!same_inputs || was->fingerprint != flow->stored.batch.fingerprint ||
        !steps_match(resuming, STEP_OF_BATCH))
        return CAUSE_DEFINITION;
    if (flow->totals->recompute_cause || !flow_is_running(flow))
        return flow->totals->recompute_cause;
    if (flow->def->recompute == RECOMPUTE_ALWAYS && !flow->totals->recomputed_at_us)
        return CAUSE_VOLATILE;
    return CAUSE_NONE;
}

static void start_pass(const Resuming *resuming, RecomputeCause cause) {
    Flow *flow = resuming->flow;
    Update *update = resuming->update;
    const StoredFlow *stored = resuming->stored;
    bool has_rows = flow->table && flow_is_view(flow) && flow->table->stored.extent.segment_count;
    flow->stored.batch =
        (BatchProgress){.fingerprint = flow->stored.batch.fingerprint,
                        .pass = stored->batch.pass + (stored->batch.fingerprint != 0),
                        .is_recomputing = has_rows || flow_never_follows_changes(flow)};
    if (has_rows)
        flow->stored.batch.undone_segments = stored_table_first(&flow->table->stored);
    flow->totals->recompute_cause = CAUSE_NONE;
    flow->totals->recomputed_at_us = host_monotonic_us(update->host);
    flow->totals->pass_began_us = update->planned_us;
    /* One that is recomputed time and again can only show what its sources still hold. */
    bool must_lose_nothing = stored->has_output && !flow_never_follows_changes(flow);
    for (size_t i = 0; i < flow->input_count; i++) {
        Input *input = &flow->inputs[i];
        if (input->leaf->streaming || !input->id)
            continue;
        changes_delete_prefix(&update->changes, cursor_key(input->id));
        input->is_rewound = true;
        input->id_before_refresh = must_lose_nothing ? input->id : 0;
    }
    if (flow_is_view(flow))
        view_log_technique(update, flow->totals, TECHNIQUE_RECOMPUTE, cause);
}

static bool resume_batches(const Resuming *resuming, bool goes_on, Error *err) {
    Flow *flow = resuming->flow;
    flow->stored.batch.fingerprint = flow_batch_fingerprint(resuming->dataflow, flow);
    RecomputeCause cause = recompute_cause(resuming, goes_on, match_inputs(resuming, true));
    if (!recompute_is_allowed(flow, cause, err))
        return false;
    give_states(resuming, STEP_OF_BATCH, cause == CAUSE_NONE);
    if (cause)
        start_pass(resuming, cause);
    else
        flow->stored.batch = resuming->stored->batch;
    flow->is_resting = flow_never_follows_changes(flow) && !flow->stored.batch.is_recomputing;
    return true;
}

static bool list_parts(const Resuming *resuming, Error *err) {
    Flow *flow = resuming->flow;
    Arena *arena = resuming->dataflow->arena;
    for (size_t i = 0; i < flow->input_count; i++) {
        Input *input = &flow->inputs[i];
        if (!input->id)
            input->id = ++resuming->update->counters.input_id;
        if (input->id >= LANE_MAX_INPUTS - 1)
            return error_set(err, "LIMIT_EXCEEDED", flow->def->pos,
                             "this state folder has started %d inputs, which is its limit",
                             LANE_MAX_INPUTS);
        ARENA_PUSH(arena, flow->stored.inputs, flow->stored.input_count,
                   (StoredInput){input->relation->name, input->id, !input->leaf->streaming});
    }
    for (size_t i = 0; i < flow->step_count; i++)
        ARENA_PUSH(arena, flow->stored.steps, flow->stored.step_count, flow->steps[i].stored);
    return true;
}

/* Its counts go on from the last update's, but its state and error are this one's. */
static bool resume_status(const Resuming *resuming, Snapshot *snapshot, bool goes_on, Error *err) {
    StoredStatus *status = &resuming->flow->totals->status.stored, saved = {.due_us = NEVER_DUE};
    if (resuming->update->has_begun)
        return true;
    if (goes_on && !stored_status_load(resuming->dataflow->arena, snapshot,
                                       resuming->flow->def->name, &saved, err))
        return false;
    status->late_count = saved.late_count;
    status->due_us = saved.due_us;
    return true;
}

/* It keeps its cursors, by which a full refresh learns what it could not read again, and the name
 * of its target's state. With no inputs it needs no source. */
static bool stay_done(Dataflow *dataflow, Flow *flow, Snapshot *snapshot, const StoredFlow *stored,
                      Error *err) {
    Update *update = dataflow->update;
    if (!flow->def->is_once || strcmp(stored->target, flow->stored.target) != 0) {
        error_set(err, "FLOW_CHANGED", flow->def->pos, "flow \"%s\" has already run ONCE into %s",
                  flow->def->name, stored->target);
        return error_hint(err, "Give it a new name, or start it over with --full-refresh=%s.",
                          flow_refresh_name(dataflow->arena, flow));
    }
    forget_own_state(update, stored);
    changes_delete(&update->changes, watermark_key(stored->name));
    flow->stored.inputs = stored->inputs;
    flow->stored.input_count = stored->input_count;
    flow->stored.is_done = true;
    flow->stored.has_output = stored->has_output;
    flow->stored.has_state = stored->has_state;
    if (flow_is_cdc(flow))
        ARENA_PUSH(dataflow->arena, flow->stored.steps, flow->stored.step_count,
                   flow->steps[flow->step_count - 1].stored);
    stored_flow_save(&update->changes, &flow->stored);
    flow->totals->state = FLOW_DONE;
    flow->input_count = 0;
    return event_clock_open(flow, dataflow->arena, snapshot, true, host_wall_us(update->host), err);
}

bool flow_resume(Dataflow *dataflow, Flow *flow, Snapshot *snapshot, const StoredFlow *stored,
                 bool is_refreshed, Error *err) {
    Arena *arena = dataflow->arena;
    Update *update = dataflow->update;
    const char *target =
        flow->table ? flow->def->table->name : topic_target_name(arena, flow->def->topic);
    flow->stored = (StoredFlow){.name = flow->def->name, .target = target};
    if (stored && stored->is_done && !is_refreshed)
        return stay_done(dataflow, flow, snapshot, stored, err);
    StoredFlow none = {.target = ""};
    stored = stored ? stored : &none;
    Resuming resuming = {dataflow, update, flow, stored,
                         ARENA_ARRAY(arena, bool, stored->input_count)};
    bool goes_on = false;
    if (!resume_streams(&resuming, is_refreshed, &goes_on, err) ||
        !resume_batches(&resuming, goes_on, err) || !list_parts(&resuming, err) ||
        !resume_status(&resuming, snapshot, goes_on, err))
        return false;
    for (size_t i = 0; i < stored->input_count; i++)
        if (!resuming.input_is_kept[i])
            changes_delete_prefix(&update->changes, cursor_key(stored->inputs[i].id));
    stored_flow_save(&update->changes, &flow->stored);
    return event_clock_open(flow, arena, snapshot, !goes_on, host_wall_us(update->host), err);
}
