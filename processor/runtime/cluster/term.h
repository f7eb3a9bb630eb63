/* processor/runtime/cluster/term.h: this instance's part in one term: the time for which the same
 * members run the same shards. Any trouble breaks the term for all, and the next goes on from the
 * ledger. A thread of its own waits for the charter, restores the shards and runs them. */
#pragma once

#include "processor/runtime/brokers.h"
#include "processor/runtime/cluster/echoes.h"
#include "processor/runtime/cluster/log/restore.h"
#include "processor/runtime/cluster/members/roster.h"
#include "processor/runtime/control/retries.h"

/* How long any wait lasts before it looks whether the term is broken. */
enum { TERM_POLL_US = 50 * 1000 };

typedef struct Ballot Ballot;
typedef struct Mailbox Mailbox;
typedef struct Meeting Meeting;
typedef struct Publisher Publisher;

/* All of it is borrowed. */
typedef struct {
    const Reporter *reporter;
    const InternalTopics *topics;
    Roster *roster;
    Appender *changelog, *exchange;
    uint64_t nonce;
    ShardRange shards;
    UpdateRetries retries;
    bool has_run_before; /* this process has, with the same SQL */
} TermSpec;

/* How its updates ended by themselves, if they did. */
typedef struct {
    bool is_reached, was_stopped;
    UpdateResult result;
    int64_t retry_in_us;
    UpdateRetries retries;
} Conclusion;

typedef struct Term {
    TermSpec spec;
    pthread_t thread;
    Arena arena;     /* its thread's */
    Brokers brokers; /* cancelled once it is broken */
    Broker *broker;
    RestoreProgress progress;
    _Atomic uint32_t restored_count;
    atomic_bool has_charter, has_begun, is_over;

    /* Fixed once it has a charter. */
    Charter charter;
    uint32_t member; /* this one */
    Mailbox *mailbox;
    Meeting *meeting;
    Ballot *ballot;
    Publisher *publisher;
    Shard *shards;

    pthread_mutex_t mutex; /* for the rest */
    Error cause;           /* of the break, if that has a class */
    Conclusion conclusion;
    Echoes printed;
} Term;

Term *term_start(const TermSpec *spec);
/* Any thread may call these. `cause` is NULL for a change of members, and only the first counts. */
void term_break(Term *term, const Error *cause);
static inline bool term_is_broken(const Term *term) {
    return atomic_load(&term->brokers.cancelled);
}
/* Sets the error that tells of a broken term, and returns false. */
bool term_has_ended(Error *err);
/* Once it `is_over`. */
void term_free(Term *term);
