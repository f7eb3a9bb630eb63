/* processor/runtime/cluster/members/roster.h: the partition on which instances post claims and
 * charters. A thread follows it, and repeats this instance's claim. Any thread may call these. */
#pragma once

#include "connectors/kafka/appender.h"
#include "core/wakeup.h"
#include "processor/runtime/cluster/members/claim.h"

/* An instance repeats its claim this often, and counts as gone once that is this old. */
enum { CLAIM_EVERY_US = 1000 * 1000, CLAIM_LIFE_US = 4 * CLAIM_EVERY_US };

typedef struct Roster Roster;

/* What has become of this instance's request, or of an equal one. */
typedef struct {
    uint32_t offer_count; /* charters that have had it */
    bool is_served;
} RequestFate;

/* Borrows all. Notifies `news` when something has changed. Only cancelling the broker ends it. */
Roster *roster_open(Broker *broker, const InternalTopics *topics, Appender *exchange, Wakeup *news,
                    Error *err);
/* Posts it now, if it differs from the last. */
void roster_claim(Roster *self, const Claim *claim);
void roster_announce(Roster *self, const Charter *charter);

/* The live ones, this instance's too, in the arena. That which changed last comes first. */
Claim *roster_claims(Roster *self, Arena *arena, size_t *count);
/* The first charter that has named the nonce of this instance's claim, if one has. */
bool roster_find_charter(Roster *self, Arena *arena, Charter *charter);
uint64_t roster_latest_term(Roster *self);
RequestFate roster_request_fate(Roster *self);
/* Rises each time that it may have missed posts. */
uint64_t roster_gap_count(Roster *self);
/* How long this instance's own claim has not come back. */
int64_t roster_silence_us(Roster *self);
/* Waits until its latest claim has come back, or for that long. */
void roster_await_echo(Roster *self, int64_t patience_us);
/* Fails once the partition cannot be read for a reason that will not pass. */
MUST_CHECK bool roster_check(Roster *self, Error *err);
void roster_free(Roster *self); /* accepts NULL */

/* For another process: the claims of the last seconds, in the order of their shards. */
MUST_CHECK bool roster_recent_claims(Broker *broker, const InternalTopics *topics, Arena *arena,
                                     Claim **claims, size_t *count, Error *err);
