#include "processor/runtime/cluster/instance.h"

#include "processor/runtime/cluster/admission.h"
#include "processor/runtime/cluster/error_wire.h"
#include "processor/runtime/cluster/instance_state.h"

#define LOOK_EVERY_US (MICROS_PER_SECOND / 4)
/* How long a term that is asked to stop may take to commit. */
#define STOP_PATIENCE_US (8 * MICROS_PER_SECOND)
#define FAREWELL_US MICROS_PER_SECOND
#define CHECK_EVERY_US (5 * MICROS_PER_SECOND)
/* One with no shards takes its request as refused once this many terms have failed to apply it. */
enum { MOST_OFFERS = 4 };

typedef struct {
    Arena arena;
    Claim *claims;
    size_t claim_count;
    Assignment assignment;
    bool is_stopping;
    int64_t now_us;
} Situation;

/* How the instance ends, once `is_over`. */
typedef struct {
    bool is_over;
    UpdateResult result;
} Ending;

static void on_assignment(void *context, int32_t first, int32_t count) {
    Instance *self = context;
    pthread_mutex_lock(&self->mutex);
    self->assignment =
        (Assignment){{(uint32_t)first, (uint32_t)count}, self->assignment.number + 1};
    pthread_mutex_unlock(&self->mutex);
    wakeup_notify(&self->reporter.host->wakeup);
}

static void on_group_failure(void *context, const Error *failure) {
    Instance *self = context;
    pthread_mutex_lock(&self->mutex);
    self->group_failure = *failure;
    pthread_mutex_unlock(&self->mutex);
    wakeup_notify(&self->reporter.host->wakeup);
}

static void leave_group(Instance *self) {
    if (self->member)
        self->member->free(self->member);
    self->member = NULL;
    self->assignment.shards = (ShardRange){0};
}

static Ending end_in_failure(Instance *self, const Error *failure, bool pages) {
    instance_tell_failure(self, failure, pages);
    return (Ending){true, UPDATE_FAILED};
}

/* An instance with no shards has no term, so only a later charter tells it of its request. */
static bool follow_request(Instance *self, Error *err) {
    RequestFate fate = roster_request_fate(self->roster);
    if (fate.is_served)
        self->claim.request = (Bytes){0};
    if (!self->claim.request.size || self->term_assignment || fate.offer_count <= MOST_OFFERS)
        return true;
    error_set(err, "INVALID_REFRESH", NO_POS, "the cluster has refused this instance's flags");
    return error_hint(err, "The instances that run its shards have printed why.");
}

/* A changelog that is deleted or widened keeps the group from ever covering the shards. */
static bool check_while_waiting(Instance *self, int64_t now_us, Error *err) {
    if (self->claim.phase != PHASE_WAITING || !self->check_at_us)
        self->check_at_us = now_us + CHECK_EVERY_US;
    if (now_us < self->check_at_us || roster_silence_us(self->roster) > CLAIM_LIFE_US / 2)
        return true;
    self->check_at_us = now_us + CHECK_EVERY_US;
    TopicInfo info;
    return internal_topic_check(self->broker, &self->topics.changelog, &info, err) ||
           !error_is(err, "CLUSTER_TOPIC_DAMAGED");
}

static bool look_around(Instance *self, Situation *now, Error *err) {
    Host *host = self->reporter.host;
    now->now_us = host_monotonic_us(host);
    now->is_stopping = atomic_load(&host->stop_requested);
    now->claims = roster_claims(self->roster, &now->arena, &now->claim_count);
    uint64_t chosen = claims_choose_definition(now->claims, now->claim_count);
    self->is_outvoted = chosen && chosen != self->claim.definition;
    pthread_mutex_lock(&self->mutex);
    now->assignment = self->assignment;
    *err = self->group_failure;
    pthread_mutex_unlock(&self->mutex);
    for (size_t i = 0; i < now->claim_count && !err->error_class; i++)
        if (now->claims[i].failure.size)
            *err = error_read(&self->arena, &(WireReader){.rest = now->claims[i].failure});
    return !err->error_class && roster_check(self->roster, err);
}

static bool has_lost_touch(const Instance *self, const Situation *now) {
    const Term *term = self->term;
    if (!atomic_load(&term->has_charter))
        return roster_gap_count(self->roster) != self->term_gap_count;
    const Charter *charter = &term->charter;
    for (const Claim *claim = now->claims; claim != now->claims + now->claim_count; claim++)
        for (uint32_t i = 0; i < charter->ledger.member_count; i++)
            if (claim->nonce != charter->members[i].nonce &&
                strcmp(claim->instance, charter->members[i].instance) == 0)
                return true;
    return roster_latest_term(self->roster) > charter->ledger.term;
}

/* A term applies one request, and another must not lie in wait for some later failover. */
static bool keeps_a_request_waiting(const Instance *self, const Situation *now) {
    if (!atomic_load(&self->term->has_begun))
        return false;
    const Charter *charter = &self->term->charter;
    for (const Claim *claim = now->claims; claim != now->claims + now->claim_count; claim++)
        if (claim_asks(claim, self->claim.definition, &charter->ledger) &&
            !bytes_equal(claim->request, charter->request))
            return true;
    return false;
}

static bool must_break(Instance *self, const Situation *now) {
    if (now->is_stopping && !self->stop_noticed_us)
        self->stop_noticed_us = now->now_us;
    bool cannot_commit = !atomic_load(&self->term->has_begun) ||
                         now->now_us - self->stop_noticed_us > STOP_PATIENCE_US;
    return (now->is_stopping && cannot_commit) || self->is_outvoted ||
           now->assignment.number != self->term_assignment || has_lost_touch(self, now) ||
           keeps_a_request_waiting(self, now);
}

static bool note_progress(Instance *self, Error *err) {
    const Term *term = self->term;
    if (!atomic_load(&term->has_begun))
        return true;
    const Charter *charter = &term->charter;
    /* The term may serve an equal request of another, which the ledger would not credit to it. */
    if (bytes_equal(charter->request, self->claim.request))
        self->claim.request = (Bytes){0};
    self->back_off_us = 0;
    self->is_admitted = true;
    self->claim.last_term = charter->ledger.term;
    return instance_note_cluster(self, charter->ledger.cluster, err);
}

static Ending follow_conclusion(Instance *self, const Situation *now) {
    const Term *term = self->term;
    const Conclusion *conclusion = &term->conclusion;
    uint64_t requester = term->charter.requester;
    bool has_refused_another = !term->has_begun && requester && requester != self->claim.process;
    self->retries = conclusion->retries;
    self->retry_at_us =
        now->now_us + (has_refused_another ? CLAIM_EVERY_US : conclusion->retry_in_us);
    bool goes_on = conclusion->was_stopped || conclusion->retry_in_us || has_refused_another;
    return (Ending){now->is_stopping || !goes_on, conclusion->result};
}

static Ending follow_break(Instance *self, const Situation *now) {
    const Error *cause = &self->term->cause;
    if (!cause->error_class || error_is(cause, "KAFKA_CANCELLED") ||
        instance_will_retry(self, cause))
        return (Ending){now->is_stopping, UPDATE_DONE};
    /* The others would each meet it in turn, and page again. */
    if (error_is(cause, "CLUSTER_TOPIC_DAMAGED")) {
        Buffer failure = {0};
        error_write(&failure, cause);
        self->claim.failure = arena_copy(&self->arena, buffer_view(&failure));
        buffer_free(&failure);
    }
    return end_in_failure(self, cause, true);
}

static Ending tend_term(Instance *self, const Situation *now) {
    bool is_over = atomic_load(&self->term->is_over);
    Error err;
    if (!note_progress(self, &err))
        return end_in_failure(self, &err, true);
    if (!is_over) {
        if (!term_is_broken(self->term) && must_break(self, now))
            term_break(self->term, NULL);
        return (Ending){0};
    }
    Ending ending =
        self->term->conclusion.is_reached ? follow_conclusion(self, now) : follow_break(self, now);
    term_free(self->term);
    self->term = NULL;
    self->claim.nonce = 0;
    return ending;
}

static void start_term(Instance *self, const Situation *now) {
    self->claim.nonce = random_next(&self->random) | 1;
    self->claim.phase = PHASE_WAITING;
    self->claim.shards = now->assignment.shards;
    roster_claim(self->roster, &self->claim);
    self->term_assignment = now->assignment.number;
    self->term_gap_count = roster_gap_count(self->roster);
    self->has_led = now->assignment.shards.first == 0;
    self->term = term_start(&(TermSpec){.reporter = &self->reporter,
                                        .topics = &self->topics,
                                        .roster = self->roster,
                                        .changelog = self->changelog,
                                        .exchange = self->exchange,
                                        .nonce = self->claim.nonce,
                                        .shards = now->assignment.shards,
                                        .retries = self->retries,
                                        .has_run_before = self->claim.last_term != 0});
}

/* One that started along with the cluster could not check its SQL against any state then. */
static Ending seek_admission(Instance *self, const Situation *now) {
    for (size_t i = 0; i < now->claim_count && !self->is_admitted; i++) {
        if (now->claims[i].phase != PHASE_RUNNING)
            continue;
        self->is_admitted = true;
        UpdateResult result =
            admission_rehearse(self->reporter.settings, self->options, self->reporter.host, true);
        return (Ending){result != UPDATE_DONE, result};
    }
    return (Ending){0};
}

static Ending look_for_work(Instance *self, const Situation *now) {
    Error err;
    if (now->is_stopping)
        return (Ending){true, UPDATE_DONE};
    if (self->is_outvoted) {
        leave_group(self);
        return seek_admission(self, now);
    }
    if (now->now_us < self->listens_until_us)
        return (Ending){0};
    if (!self->member) {
        self->member = self->broker->vtable->join_group(self->broker, &self->group, &err);
        return self->member ? (Ending){0} : end_in_failure(self, &err, false);
    }
    if (now->assignment.shards.count && now->now_us >= self->retry_at_us)
        start_term(self, now);
    return (Ending){0};
}

static Phase phase_of(const Instance *self, const Situation *now) {
    const Term *term = self->term;
    if (term && term->has_charter)
        return term->has_begun ? PHASE_RUNNING : PHASE_RESTORING;
    if (term || self->is_outvoted)
        return term ? PHASE_WAITING : PHASE_STANDING_BY;
    uint32_t running_shards = 0;
    for (size_t i = 0; i < now->claim_count; i++)
        if (now->claims[i].phase == PHASE_RUNNING && now->claims[i].process != self->claim.process)
            running_shards += now->claims[i].shards.count;
    bool is_spare = now->assignment.number && !now->assignment.shards.count &&
                    running_shards == self->topics.shard_count;
    return is_spare ? PHASE_STANDING_BY : PHASE_WAITING;
}

/* No event can be committed without Kafka, so the hooks hear of it directly. */
static void notice_outage(Instance *self) {
    bool was_in_outage = self->is_in_outage;
    self->is_in_outage = roster_silence_us(self->roster) >= OUTAGE_AFTER_US;
    if (!self->is_in_outage || was_in_outage)
        return;
    Error outage;
    error_set(&outage, "KAFKA_UNAVAILABLE", NO_POS,
              "Kafka has not answered for %d seconds, and the cluster waits for it",
              (int)(OUTAGE_AFTER_US / MICROS_PER_SECOND));
    instance_tell_failure(self, &outage, self->has_led);
}

static UpdateResult take_part(Instance *self) {
    Wakeup *wakeup = &self->reporter.host->wakeup;
    for (;;) {
        uint64_t seen = wakeup_count(wakeup);
        Situation now = {0};
        Error err;
        bool had_term = self->term != NULL;
        Ending ending;
        if (!look_around(self, &now, &err) || !follow_request(self, &err))
            ending = end_in_failure(self, &err,
                                    self->has_led && !error_is(&err, "CLUSTER_TOPIC_DAMAGED"));
        else if (!check_while_waiting(self, now.now_us, &err))
            ending = end_in_failure(self, &err, self->has_led);
        else
            ending = had_term ? tend_term(self, &now) : look_for_work(self, &now);
        if (!ending.is_over) {
            instance_tell_phase(self, phase_of(self, &now));
            notice_outage(self);
        }
        arena_free(&now.arena);
        if (ending.is_over)
            return ending.result;
        if (self->term || !had_term)
            wakeup_wait(wakeup, seen, LOOK_EVERY_US);
    }
}

static void say_farewell(Instance *self) {
    if (self->term) {
        term_break(self->term, NULL);
        term_free(self->term);
        self->term = NULL;
    }
    self->claim.nonce = 0;
    instance_tell_phase(self, PHASE_GONE);
    leave_group(self);
    roster_await_echo(self->roster, FAREWELL_US);
}

UpdateResult instance_run(const Settings *settings, const UpdateOptions *options, Host *host) {
    Instance self = {{host, settings},
                     options,
                     .random = random_from_system(),
                     .mutex = PTHREAD_MUTEX_INITIALIZER};
    self.brokers.reporter = &self.reporter;
    self.topics = internal_topics_of(&self.arena, settings);
    UpdateResult result = instance_prepare(&self);
    if (self.roster) {
        self.group = (GroupSpec){self.topics.group,
                                 self.topics.changelog.name,
                                 self.claim.instance,
                                 settings->cluster.session_timeout_ms,
                                 on_assignment,
                                 on_group_failure,
                                 &self};
        result = take_part(&self);
        say_farewell(&self);
    }
    atomic_store(&self.brokers.cancelled, true);
    roster_free(self.roster);
    appender_free(self.exchange);
    appender_free(self.changelog);
    brokers_close(&self.brokers);
    store_close(self.home);
    arena_free(&self.arena);
    return result;
}
