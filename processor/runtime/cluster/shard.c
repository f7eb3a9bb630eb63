#include "processor/runtime/cluster/shard.h"

#include "core/thread.h"
#include "processor/runtime/cluster/lockstep/ballot.h"
#include "processor/runtime/cluster/lockstep/meeting.h"
#include "processor/runtime/cluster/publisher.h"
#include "processor/runtime/sources/source.h"
#include "state/replica.h"

#include <stddef.h>

/* An epoch costs a cluster more than it does one machine, so an instance reads this many times as
 * much in one. */
enum { EPOCH_FACTOR = 4 };

static Host *instance_host(const Host *host) {
    return host->shard->term->spec.reporter->host;
}

static void print(Host *host, const char *text) {
    Term *term = host->shard->term;
    pthread_mutex_lock(&term->mutex);
    bool is_news =
        !term_is_broken(term) && !echoes_hear(&term->printed, host->shard->index,
                                              report_without_time(text), host_monotonic_us(host));
    pthread_mutex_unlock(&term->mutex);
    if (is_news)
        instance_host(host)->print(instance_host(host), text);
}

static void reached(Host *host, CommitStep step) {
    host_reached(instance_host(host), step);
}

static void trim_changelog(Shard *shard) {
    const Term *term = shard->term;
    Error err;
    if (term->broker->vtable->delete_before(term->broker, term->spec.topics->changelog.name,
                                            (int32_t)shard->index, shard->log.place.start, &err) ||
        shard->cannot_trim)
        return;
    shard->cannot_trim = true;
    error_prefix(&err, "the changelog grows, since Weir ");
    report_warning(&(Reporter){&shard->host, &shard->settings}, &err);
}

static bool commit(Committer *committer, const Changes *changes, Error *err) {
    Shard *shard = (Shard *)((char *)committer - offsetof(Shard, committer));
    Term *term = shard->term;
    const LogPlace *place = &shard->log.place;
    int64_t start = place->start;
    bool ok = (!term_is_broken(term) || term_has_ended(err)) &&
              log_writer_append(&shard->log, shard->store, changes, err);
    if (ok)
        host_reached(&shard->host, STEP_BEFORE_LEDGER);
    ok = ok && ballot_commit(term->ballot, shard->index, place, changes->is_joint, err);
    if (ok)
        host_reached(&shard->host, STEP_AFTER_LEDGER);
    ReplicaMark mark = {.number = place->number, .end = place->end};
    memcpy(mark.cluster, term->charter.ledger.cluster, sizeof mark.cluster);
    ok = ok && replica_commit(shard->store, changes, &mark, err);
    if (!ok)
        term_break(term, err);
    else if (place->start != start)
        trim_changelog(shard);
    return ok;
}

static Committer *committer_of(Host *host, Committer *store) {
    (void)store;
    return &host->shard->committer;
}

void shard_init(Shard *shard, Term *term, uint32_t index) {
    const Host *host = term->spec.reporter->host;
    const Settings *settings = term->spec.reporter->settings;
    ShardRange own = term->spec.shards;
    *shard = (Shard){.host = {.clock = host->clock,
                              .files = host->files,
                              .print = print,
                              .monitor = index == own.first ? host->monitor : NULL,
                              .registry_transport = host->registry_transport,
                              .reached = reached,
                              .committer = committer_of,
                              .shard = shard,
                              .wakeup = WAKEUP_INIT},
                     .committer = {commit},
                     .term = term,
                     .index = index,
                     .count = settings->shards,
                     .settings = *settings,
                     .relay = {.shard = index}};
    size_t epoch_bytes = EPOCH_FACTOR * epoch_budget_of(settings) / own.count;
    shard->host.epoch_bytes =
        epoch_bytes < epoch_budget_of(settings) ? epoch_bytes : epoch_budget_of(settings);
    shard->settings.threads = shard->settings.shards = 1;
    shard->settings.state_memory_bytes /= own.count;
    shard->settings.state_disk_bytes /= own.count;
}

static bool restore(Shard *shard, Error *err) {
    Term *term = shard->term;
    RestoreSpec spec = {term->broker, term->spec.topics, &term->charter.ledger,
                        shard->settings.state_dir, .progress = &term->progress};
    shard->store = restore_shard(&spec, shard->index, err);
    term->restored_count += shard->store != NULL;
    wakeup_notify(&term->spec.reporter->host->wakeup);
    return shard->store != NULL;
}

static void *serve(void *argument) {
    Shard *shard = argument;
    Term *term = shard->term;
    Error err;
    if (restore(shard, &err) && publisher_await_id(term->publisher, &err)) {
        Arena arena = {0};
        shard->log = log_writer_of(&term->charter.ledger, shard->index, term->spec.changelog,
                                   &term->brokers.cancelled);
        UpdateOptions options = request_read(&arena, term->charter.request);
        UpdateRetries retries = term->spec.retries;
        int64_t told_by_conclusion = 0;
        (void)update_attempt(&shard->settings, &options, &shard->host, &retries,
                             &told_by_conclusion);
        arena_free(&arena);
        /* The first member must stay until all have made their last commits. */
        (void)!meeting_attend(term->meeting, shard, &(Agreement){.subject = "end"});
    } else {
        term_break(term, &err);
    }
    atomic_store(&shard->has_ended, true);
    wakeup_notify(&term->spec.reporter->host->wakeup);
    return NULL;
}

void shard_start(Shard *shard) {
    shard->thread = thread_start("weir-shard", serve, shard);
}

void shard_join(Shard *shard) {
    pthread_join(shard->thread, NULL);
}

void shard_free(Shard *shard) {
    log_writer_free(&shard->log);
    buffer_free(&shard->relay.outgoing);
    store_close(shard->store);
}

void shard_note_begun(Shard *shard) {
    atomic_store(&shard->term->has_begun, true);
    wakeup_notify(&instance_host(&shard->host)->wakeup);
}

void shard_conclude(Shard *shard, UpdateResult result, int64_t retry_in_us,
                    const UpdateRetries *retries) {
    Term *term = shard->term;
    pthread_mutex_lock(&term->mutex);
    if (!term_is_broken(term) && !term->conclusion.is_reached)
        term->conclusion = (Conclusion){true, atomic_load(&shard->host.stop_requested), result,
                                        retry_in_us, *retries};
    pthread_mutex_unlock(&term->mutex);
}

bool shard_has_last_word(const Shard *shard) {
    return shard->index == shard->term->spec.shards.first &&
           (!atomic_load(&shard->host.stop_requested) ||
            atomic_load(&instance_host(&shard->host)->stop_requested));
}
