#include "processor/runtime/cluster/lockstep/ballot.h"

#include "core/thread.h"

#include <stdlib.h>

typedef struct {
    bool is_cast, is_joint;
    LogPlace place;
} Vote;

struct Ballot {
    Term *term;
    Producer *holder;
    pthread_t thread;
    Wakeup voted, counted;
    bool seemed_damaged;
    pthread_mutex_t mutex;
    Ledger ledger; /* on other members, only the numbers of their own shards follow it */
    Vote *votes;
};

static void take_vote(Ballot *self, WireReader *mail) {
    uint64_t shard = wire_unsigned(mail);
    Vote vote = {.is_cast = true, .is_joint = wire_unsigned(mail)};
    vote.place = log_place_read(mail);
    ASSERT(shard < self->ledger.shard_count);
    self->votes[shard] = vote;
}

void ballot_deliver(Ballot *self, MailKind kind, Bytes mail) {
    WireReader reader = {.rest = mail};
    ShardRange own = self->term->spec.shards;
    pthread_mutex_lock(&self->mutex);
    if (kind == MAIL_WRITTEN)
        take_vote(self, &reader);
    for (uint32_t i = 0; kind == MAIL_COMMITTED && i < own.count; i++)
        self->ledger.places[own.first + i].number = wire_unsigned(&reader);
    pthread_mutex_unlock(&self->mutex);
    wakeup_notify(kind == MAIL_WRITTEN ? &self->voted : &self->counted);
}

/* Moves the votes that can be committed into `next`. Returns whether there were any. */
static bool count_votes(Ballot *self, Ledger *next) {
    bool are_all_joint = true, has_any = false;
    pthread_mutex_lock(&self->mutex);
    for (uint32_t i = 0; i < next->shard_count; i++)
        are_all_joint &= self->votes[i].is_cast && self->votes[i].is_joint;
    for (uint32_t i = 0; i < next->shard_count; i++) {
        Vote *vote = &self->votes[i];
        if (!vote->is_cast || (vote->is_joint && !are_all_joint))
            continue;
        next->places[i] = vote->place;
        vote->is_cast = false;
        has_any = true;
    }
    pthread_mutex_unlock(&self->mutex);
    const Term *term = self->term;
    if (are_all_joint)
        next->definition = term->spec.reporter->settings->cluster.definition;
    if (are_all_joint && term->charter.requester)
        next->served_request = term->charter.requester;
    return has_any;
}

static void announce(Ballot *self, const Ledger *next) {
    Buffer mail = {0};
    for (uint32_t member = next->member_count; member-- > 1;) {
        ShardRange shards = self->term->charter.members[member].shards;
        bool has_news = false;
        mail.size = 0;
        for (uint32_t i = shards.first; i < shards.first + shards.count; i++) {
            wire_put_unsigned(&mail, next->places[i].number);
            has_news |= next->places[i].number != self->ledger.places[i].number;
        }
        if (has_news)
            mailbox_send(self->term->mailbox, member, MAIL_COMMITTED, buffer_view(&mail));
    }
    buffer_free(&mail);
    pthread_mutex_lock(&self->mutex);
    memcpy(self->ledger.places, next->places, next->shard_count * sizeof(LogPlace));
    pthread_mutex_unlock(&self->mutex);
    wakeup_notify(&self->counted);
}

static Ledger copy_of(Arena *arena, const Ledger *ledger) {
    Ledger copy = *ledger;
    copy.places = memcpy(ARENA_ARRAY(arena, LogPlace, ledger->shard_count), ledger->places,
                         ledger->shard_count * sizeof(LogPlace));
    return copy;
}

static void *keep_ledger(void *argument) {
    Ballot *self = argument;
    Term *term = self->term;
    Arena arena = {0};
    Ledger next = copy_of(&arena, &term->charter.ledger);
    while (!term_is_broken(term)) {
        uint64_t seen = wakeup_count(&self->voted);
        Error err;
        if (!count_votes(self, &next))
            wakeup_wait(&self->voted, seen, MICROS_PER_SECOND);
        else if (ledger_commit(self->holder, term->spec.topics, &next, &err))
            announce(self, &next);
        else
            term_break(term, &err);
    }
    arena_free(&arena);
    return NULL;
}

Ballot *ballot_new(Term *term, Producer *holder) {
    Ballot *self = ARENA_NEW(&term->arena, Ballot);
    *self = (Ballot){term,
                     holder,
                     .voted = WAKEUP_INIT,
                     .counted = WAKEUP_INIT,
                     .mutex = PTHREAD_MUTEX_INITIALIZER,
                     .ledger = copy_of(&term->arena, &term->charter.ledger),
                     .votes = ARENA_ARRAY(&term->arena, Vote, term->charter.ledger.shard_count)};
    if (holder)
        self->thread = thread_start("weir-ledger", keep_ledger, self);
    return self;
}

bool ballot_commit(Ballot *self, uint32_t shard, const LogPlace *place, bool is_joint, Error *err) {
    Buffer mail = {0};
    wire_put_unsigned(&mail, shard);
    wire_put_unsigned(&mail, is_joint);
    log_place_write(&mail, place);
    mailbox_send(self->term->mailbox, 0, MAIL_WRITTEN, buffer_view(&mail));
    buffer_free(&mail);
    for (;;) {
        uint64_t seen = wakeup_count(&self->counted);
        pthread_mutex_lock(&self->mutex);
        bool is_committed = self->ledger.places[shard].number == place->number;
        pthread_mutex_unlock(&self->mutex);
        if (is_committed)
            return true;
        if (term_is_broken(self->term))
            return term_has_ended(err);
        wakeup_wait(&self->counted, seen, TERM_POLL_US);
    }
}

/* A sweep that ends between the two looks makes the changelog seem truncated, but not twice. */
void ballot_check_changelog(Ballot *self) {
    if (!self->holder)
        return;
    Arena arena = {0};
    Error err;
    pthread_mutex_lock(&self->mutex);
    Ledger ledger = copy_of(&arena, &self->ledger);
    pthread_mutex_unlock(&self->mutex);
    bool seems_damaged =
        !ledger_check_places(self->term->broker, self->term->spec.topics, &ledger, &err) &&
        error_is(&err, "CLUSTER_TOPIC_DAMAGED");
    arena_free(&arena);
    if (seems_damaged && self->seemed_damaged)
        term_break(self->term, NULL);
    self->seemed_damaged = seems_damaged;
}

void ballot_free(Ballot *self) {
    wakeup_notify(&self->voted);
    if (self->holder)
        pthread_join(self->thread, NULL);
}
