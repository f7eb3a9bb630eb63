#include "processor/runtime/cluster/term.h"

#include "core/folder.h"
#include "core/thread.h"
#include "processor/runtime/cluster/lockstep/ballot.h"
#include "processor/runtime/cluster/lockstep/mailbox.h"
#include "processor/runtime/cluster/lockstep/meeting.h"
#include "processor/runtime/cluster/publisher.h"
#include "processor/runtime/cluster/shard.h"

#include <stdlib.h>

#define CHECK_EVERY_US (10 * MICROS_PER_SECOND)
/* How long the stores of shards that have moved away are kept, in case they come back. */
#define SPARE_STORES_US MICROS_PER_HOUR

void term_break(Term *term, const Error *cause) {
    pthread_mutex_lock(&term->mutex);
    if (!term_is_broken(term) && cause)
        term->cause = *cause;
    atomic_store(&term->brokers.cancelled, true);
    pthread_mutex_unlock(&term->mutex);
    wakeup_notify(&term->spec.reporter->host->wakeup);
}

bool term_has_ended(Error *err) {
    return error_set(err, "KAFKA_CANCELLED", NO_POS, "the cluster's members have changed");
}

static void choose_request(Term *term, Charter *charter, const Claim *claims, size_t count) {
    for (const Claim *claim = claims; claim != claims + count; claim++) {
        if (claim_asks(claim, term->spec.reporter->settings->cluster.definition,
                       &charter->ledger)) {
            charter->requester = claim->process;
            charter->request = claim->request;
        }
    }
}

static bool find_mailboxes(Term *term, Charter *charter, Error *err) {
    const TopicSpec *topic = &term->spec.topics->exchange;
    int64_t ends[SETTINGS_MAX_SHARDS + 1];
    if (!term->broker->vtable->offsets(term->broker, topic->name, topic->partition_count,
                                       OFFSET_LATEST_UNCOMMITTED, ends, err))
        return false;
    for (uint32_t i = 0; i < charter->ledger.member_count; i++)
        charter->members[i].mailbox_offset = ends[charter->members[i].shards.first];
    return true;
}

static bool refuse_while_adopting(const Ledger *ledger, Error *err) {
    return !ledger->is_adopting ||
           error_set(err, "KAFKA_RETRY", NO_POS,
                     "the instance that has the pipeline's state has yet to move it into Kafka");
}

static uint32_t find_members(Term *term, Arena *arena, Charter *charter) {
    size_t count = 0;
    const Claim *claims = roster_claims(term->spec.roster, arena, &count);
    uint32_t member_count =
        claims_cover(arena, claims, count, term->spec.reporter->settings->cluster.definition,
                     term->spec.topics->shard_count, &charter->members);
    choose_request(term, charter, claims, count);
    return member_count && charter->members[0].nonce == term->spec.nonce ? member_count : 0;
}

static Producer *take_ledger(Term *term, Arena *arena, Ledger *ledger, Error *err) {
    const InternalTopics *topics = term->spec.topics;
    /* Taking it would fence an adoption, which can only precede the first term. */
    if (!roster_latest_term(term->spec.roster) &&
        !(ledger_peek(term->broker, topics, arena, ledger, err) &&
          refuse_while_adopting(ledger, err)))
        return NULL;
    return ledger_take(term->broker, topics, arena, ledger, err);
}

/* The members are found anew, since fencing takes time. The term is committed before any hears of
 * it, so that the next one knows whom to fence. */
static bool issue_charter(Term *term, Arena *arena, Producer *holder, const Ledger *ledger,
                          Error *err) {
    Charter charter = {.ledger = *ledger};
    charter.ledger.member_count = find_members(term, arena, &charter);
    if (!charter.ledger.member_count)
        return term_has_ended(err);
    if (!find_mailboxes(term, &charter, err) ||
        !ledger_commit(holder, term->spec.topics, &charter.ledger, err))
        return false;
    roster_announce(term->spec.roster, &charter);
    return true;
}

/* For the owner of shard 0. Leaves *holder NULL while some shard has no owner. */
static bool call_members(Term *term, Producer **holder, Error *err) {
    Arena arena = {0};
    bool ok = true;
    if (find_members(term, &arena, &(Charter){0})) {
        Ledger ledger;
        *holder = take_ledger(term, &arena, &ledger, err);
        ok = *holder && refuse_while_adopting(&ledger, err) &&
             issue_charter(term, &arena, *holder, &ledger, err);
    }
    arena_free(&arena);
    return ok;
}

static bool await_charter(Term *term, Producer **holder, Error *err) {
    Wakeup *news = &term->spec.reporter->host->wakeup;
    uint64_t era = appender_era(term->spec.exchange);
    for (;;) {
        uint64_t seen = wakeup_count(news);
        if (term_is_broken(term))
            return term_has_ended(err);
        if (roster_find_charter(term->spec.roster, &term->arena, &term->charter))
            break;
        if (*holder ? !appender_check(term->spec.exchange, era, err)
                    : term->spec.shards.first == 0 && !call_members(term, holder, err))
            return false;
        wakeup_wait(news, seen, CLAIM_EVERY_US);
    }
    while (term->charter.members[term->member].nonce != term->spec.nonce)
        term->member++;
    return true;
}

static void deliver(void *context, uint32_t member, MailKind kind, Buffer *mail) {
    Term *term = context;
    if (kind == MAIL_AGREEMENT)
        meeting_deliver(term->meeting, member, mail);
    else
        ballot_deliver(term->ballot, kind, buffer_view(mail));
}

static void remove_spare_stores(Term *term) {
    ShardRange own = term->spec.shards;
    for (uint32_t i = 0; i < term->spec.topics->shard_count; i++)
        if (i < own.first || i >= own.first + own.count)
            folder_remove(shard_folder(&term->arena, term->spec.reporter->settings->state_dir, i));
}

static bool shards_have_ended(const Term *term) {
    for (uint32_t i = 0; i < term->spec.shards.count; i++)
        if (!atomic_load(&term->shards[i].has_ended))
            return false;
    return true;
}

static void watch_over_shards(Term *term) {
    Host *host = term->spec.reporter->host;
    int64_t began_us = host_monotonic_us(host), checked_us = began_us;
    for (bool has_tidied = false;;) {
        uint64_t seen = wakeup_count(&host->wakeup);
        int64_t now_us = host_monotonic_us(host);
        if (term_is_broken(term) || shards_have_ended(term))
            return;
        for (uint32_t i = 0; i < term->spec.shards.count && host->stop_requested; i++)
            wakeup_notify(&term->shards[i].host.wakeup);
        if (now_us - checked_us >= CHECK_EVERY_US) {
            ballot_check_changelog(term->ballot);
            checked_us = now_us;
        }
        if (!has_tidied && now_us - began_us >= SPARE_STORES_US) {
            remove_spare_stores(term);
            has_tidied = true;
        }
        wakeup_wait(&host->wakeup, seen, MICROS_PER_SECOND);
    }
}

static void run_shards(Term *term, Producer *holder) {
    uint32_t count = term->spec.shards.count;
    term->shards = ARENA_ARRAY(&term->arena, Shard, count);
    for (uint32_t i = 0; i < count; i++)
        shard_init(&term->shards[i], term, term->spec.shards.first + i);
    term->meeting = meeting_new(term);
    term->mailbox = mailbox_new(term, deliver, term);
    term->ballot = ballot_new(term, holder);
    term->publisher = publisher_start(term);
    mailbox_start(term->mailbox);
    for (uint32_t i = 0; i < count; i++)
        shard_start(&term->shards[i]);
    atomic_store(&term->has_charter, true);
    wakeup_notify(&term->spec.reporter->host->wakeup);

    watch_over_shards(term);
    term_break(term, NULL);
    for (uint32_t i = 0; i < count; i++)
        host_request_stop(&term->shards[i].host);
    for (uint32_t i = 0; i < count; i++)
        shard_join(&term->shards[i]);
    publisher_free(term->publisher);
    mailbox_stop(term->mailbox);
    ballot_free(term->ballot);
    mailbox_free(term->mailbox);
    meeting_free(term->meeting);
    for (uint32_t i = 0; i < count; i++)
        shard_free(&term->shards[i]);
}

static void *serve(void *argument) {
    Term *term = argument;
    Producer *holder = NULL;
    Error err;
    term->broker = brokers_get(&term->brokers, &term->spec.reporter->settings->kafka, &err);
    if (term->broker && await_charter(term, &holder, &err))
        run_shards(term, holder);
    else
        term_break(term, &err);
    if (holder)
        holder->vtable->free(holder);
    brokers_close(&term->brokers);
    atomic_store(&term->is_over, true);
    wakeup_notify(&term->spec.reporter->host->wakeup);
    return NULL;
}

Term *term_start(const TermSpec *spec) {
    Term *term = heap_zeroed(1, sizeof *term);
    term->spec = *spec;
    term->brokers.reporter = spec->reporter;
    pthread_mutex_init(&term->brokers.sharing, NULL);
    pthread_mutex_init(&term->mutex, NULL);
    term->thread = thread_start("weir-term", serve, term);
    return term;
}

void term_free(Term *term) {
    pthread_join(term->thread, NULL);
    pthread_mutex_destroy(&term->mutex);
    arena_free(&term->arena);
    free(term);
}
