/* processor/runtime/cluster/members/claim.h: what instances tell one another: each its claim, and
 * the owner of shard 0 the charter of a term. What is read lives in an arena. */
#pragma once

#include "processor/runtime/cluster/log/ledger.h"
#include "processor/runtime/update.h"

/* Sent: never renumber. */
typedef enum {
    PHASE_WAITING,
    PHASE_RESTORING,
    PHASE_RUNNING,
    PHASE_STANDING_BY,
    PHASE_GONE,
} Phase;

typedef struct {
    uint32_t first, count;
} ShardRange;

typedef struct {
    char instance[UUID_TEXT_SIZE + 1]; /* the id of its state folder */
    char host[64];
    uint64_t process; /* random */
    int64_t started_us;
    uint64_t definition;
    uint64_t last_term; /* in which it has run, or 0 */
    uint64_t nonce;     /* random, and good for one term */
    Phase phase;
    uint32_t restored_percent;
    ShardRange shards;
    Bytes request; /* its flags that have yet to be applied */
    Bytes failure; /* of one that has gone: an error that concerns all */
} Claim;

typedef struct {
    char instance[UUID_TEXT_SIZE + 1];
    uint64_t nonce;
    ShardRange shards;
    int64_t mailbox_offset;
} Member;

typedef struct {
    Ledger ledger;
    Member *members;    /* ledger.member_count, in the order of their shards */
    uint64_t requester; /* a process, or 0 */
    Bytes request;
} Charter;

const char *phase_name(Phase phase);
/* "shard 3" or "shards 0-7". */
const char *shard_range_text(Arena *arena, ShardRange shards);

void claim_write(Buffer *out, const Claim *claim);
Claim claim_read(WireReader *reader); /* borrows from the reader */
void charter_write(Buffer *out, const Charter *charter);
Charter charter_read(Arena *arena, WireReader *reader);

/* The flags of `weir run` that concern the whole cluster; empty if there are none. */
Bytes request_write(Arena *arena, const UpdateOptions *options);
UpdateOptions request_read(Arena *arena, Bytes request);
/* Whether it has flags that a term of that definition should apply. */
bool claim_asks(const Claim *claim, uint64_t definition, const Ledger *ledger);

/* The definition that most of them have. A tie goes to that which ran last, and then to that of
 * the one that started last. */
uint64_t claims_choose_definition(const Claim *claims, size_t count);
/* Fills the members if waiting claims of that definition cover each shard once. Earlier claims
 * outrank later ones that overlap them. Returns their number, or 0. */
uint32_t claims_cover(Arena *arena, const Claim *claims, size_t count, uint64_t definition,
                      uint32_t shard_count, Member **members);
