#include "processor/runtime/control/retries.h"

#include "processor/runtime/flows/flow_events.h"

#define FIRST_BACK_OFF_US MICROS_PER_SECOND
#define LONGEST_BACK_OFF_US (60 * MICROS_PER_SECOND)
/* A retried flow that lasts this long is said to be running, which resolves its alert. */
#define TRIAL_US (10 * MICROS_PER_SECOND)
/* A failure that comes this long after the last retry is a new one, with all its retries. */
#define RECOVERED_US (600 * MICROS_PER_SECOND)

enum { TRIGGERED_RETRIES = 5, TRIGGERED_START_RETRIES = 1 };

static const char *const passing_faults[] = {"KAFKA_UNAVAILABLE",
                                             "KAFKA_RETRY",
                                             "KAFKA_ERROR",
                                             "KAFKA_OPEN_TRANSACTION",
                                             "SCHEMA_REGISTRY_UNAVAILABLE",
                                             "SCHEMA_REGISTRY_BAD_REPLY",
                                             NULL};
/* Someone may put these right, but not while a triggered run waits. */
static const char *const missing_things[] = {"KAFKA_TOPIC_NOT_FOUND",
                                             "KAFKA_AUTHORIZATION",
                                             "KAFKA_AUTHENTICATION",
                                             "PATH_NOT_FOUND",
                                             "SCHEMA_NOT_FOUND",
                                             "SCHEMA_REGISTRY_ACCESS_DENIED",
                                             NULL};
static const char *const file_faults[] = {"FAILED_READ_FILE", FILE_HAS_GONE, FILE_IO_FAILED, NULL};

static bool is_among(const Status *status, const char *const *classes) {
    for (; *classes; classes++)
        if (strcmp(status->error_class, *classes) == 0)
            return true;
    return false;
}

static int64_t back_off_us(uint64_t earlier_retries) {
    int64_t wait_us = FIRST_BACK_OFF_US;
    for (; earlier_retries && wait_us < LONGEST_BACK_OFF_US; earlier_retries--)
        wait_us *= 2;
    return wait_us < LONGEST_BACK_OFF_US ? wait_us : LONGEST_BACK_OFF_US;
}

static void announce(Update *update, const FlowTotals *flow, uint64_t attempt, int64_t wait_us) {
    Error notice;
    error_set(&notice, "WILL_RETRY", NO_POS, "%s%s%s will be tried again in %ld s (retry %lu)",
              flow ? "flow \"" : "the update", flow ? flow->name : "", flow ? "\"" : "",
              wait_us / MICROS_PER_SECOND, attempt);
    if (update->writer)
        update_note_flow_warning(update, flow, &notice);
    else
        report_warning(&update->reporter, &notice);
}

static uint64_t flow_retry_limit(const Update *update, const Flow *flow) {
    const OperationSettings *settings = &update->settings->operation;
    const Status *status = &flow->totals->status;
    bool is_continuous = update->asked->mode == MODE_CONTINUOUS;
    uint64_t own = (uint64_t)settings->flow_retries;
    /* A sender lasts as long as its update, so only the next update has a new one. */
    if (flow->sink && flow->sink->failure_is_reported)
        return 0;
    if (!is_among(status, passing_faults))
        return is_among(status, file_faults) || (is_continuous && is_among(status, missing_things))
                   ? own
                   : 0;
    if (!is_continuous)
        return own;
    /* The update goes on with its other flows, so its own retries are spent on this one. */
    return settings->update_retries == RETRIES_BY_MODE
               ? UINT64_MAX
               : (own + 1) * ((uint64_t)settings->update_retries + 1) - 1;
}

static void plan_flow_retry(Update *update, const Flow *flow, int64_t now_us) {
    FlowRetries *retries = &flow->totals->retries;
    if (now_us - retries->latest_us > RECOVERED_US)
        retries->count = 0;
    retries->due_us = NO_RETRY;
    if (retries->count >= flow_retry_limit(update, flow))
        return;
    int64_t wait_us = back_off_us(retries->count++);
    retries->due_us = now_us + wait_us;
    announce(update, flow->totals, retries->count, wait_us);
}

static void restart_flow(Dataflow *dataflow, FlowTotals *flow, int64_t now_us) {
    Update *update = dataflow->update;
    flow->retries =
        (FlowRetries){.count = flow->retries.count, .latest_us = now_us, .is_on_trial = true};
    flow->restart_count++;
    flow->state = FLOW_RUNNING;
    flow->status.error[0] = flow->status.error_class[0] = '\0';
    flow->status.stored.error = flow->status.stored.error_class = NULL;
    flow_note_status(update, flow, "STARTING");
    update->has_failed = update->status.error[0] != '\0';
    for (size_t i = 0; i < update->total_count; i++)
        update->has_failed |= update->totals[i]->state == FLOW_FAILED;
    flows_resume_dependants(dataflow);
    dataflow->needs_new_plan = true;
}

static void judge_trial(Update *update, FlowTotals *flow, int64_t now_us) {
    if (!flow->retries.is_on_trial || now_us - flow->retries.latest_us < TRIAL_US ||
        flow->has_fault || flow->registry_wait.since_us)
        return;
    flow->retries.is_on_trial = false;
    flow_note_recovery(update, flow);
}

int64_t retries_poll_flows(Dataflow *dataflow, int64_t now_us) {
    Update *update = dataflow->update;
    int64_t next_us = NO_RETRY;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        FlowTotals *flow = dataflow->flows[i].totals;
        if (flow->state == FLOW_RUNNING)
            judge_trial(update, flow, now_us);
        if (flow->state != FLOW_FAILED)
            continue;
        if (!flow->retries.due_us)
            plan_flow_retry(update, &dataflow->flows[i], now_us);
        if (update->shard ? flow->retries.is_due : flow->retries.due_us <= now_us)
            restart_flow(dataflow, flow, now_us);
        else if (flow->retries.due_us < next_us)
            next_us = flow->retries.due_us;
    }
    return next_us == NO_RETRY ? 0 : next_us;
}

static bool may_succeed_later(const Update *update) {
    bool may_succeed = is_among(&update->status, passing_faults);
    for (size_t i = 0; i < update->total_count && !update->status.error[0]; i++) {
        const FlowTotals *flow = update->totals[i];
        /* A continuous update has spent its retries on any flow that it could restart. */
        bool is_spent = update->asked->mode == MODE_CONTINUOUS && flow->retries.count;
        may_succeed |=
            flow->state == FLOW_FAILED && !is_spent && is_among(&flow->status, passing_faults);
    }
    return may_succeed;
}

static uint64_t update_retry_limit(const UpdateRetries *retries, const Update *update) {
    int32_t given = update->settings->operation.update_retries;
    if (given != RETRIES_BY_MODE)
        return (uint64_t)given;
    if (update->asked->mode == MODE_CONTINUOUS)
        return UINT64_MAX;
    /* A wrong address is the likeliest cause, and someone is waiting to hear of it. */
    return retries->has_ever_begun ? TRIGGERED_RETRIES : TRIGGERED_START_RETRIES;
}

int64_t retries_plan_update(UpdateRetries *retries, Update *update) {
    retries->has_ever_begun |= update->has_begun;
    if (update->asked->mode == MODE_CONTINUOUS &&
        host_monotonic_us(update->host) - update->started_us > RECOVERED_US)
        retries->count = 0;
    if (atomic_load(&update->host->stop_requested) || !may_succeed_later(update) ||
        retries->count >= update_retry_limit(retries, update))
        return 0;
    int64_t wait_us = back_off_us(retries->count++);
    announce(update, NULL, retries->count, wait_us);
    return wait_us;
}

bool retries_wait(Host *host, int64_t duration_us) {
    int64_t end_us = host_monotonic_us(host) + duration_us;
    for (;;) {
        uint64_t seen = wakeup_count(&host->wakeup);
        int64_t left_us = end_us - host_monotonic_us(host);
        if (atomic_load(&host->stop_requested) || left_us <= 0)
            return !atomic_load(&host->stop_requested);
        wakeup_wait(&host->wakeup, seen, left_us);
    }
}
