/* processor/runtime/cluster/instance_state.h: what the parts of an instance share. For its own
 * thread, unless noted. */
#pragma once

#include "processor/runtime/cluster/term.h"

typedef struct {
    ShardRange shards;
    uint64_t number; /* rises with each change */
} Assignment;

typedef struct {
    Reporter reporter;
    const UpdateOptions *options;
    Arena arena;
    Random random;
    Store *home; /* the state folder's own: its lock, its id, and the cluster that it is part of */
    char cluster[UUID_TEXT_SIZE + 1];
    Brokers brokers;
    Broker *broker;
    InternalTopics topics;
    Appender *changelog, *exchange;
    Roster *roster;
    Claim claim;
    bool is_admitted;         /* its definition has met the cluster's state */
    int64_t listens_until_us; /* monotonic: before that, it does not know who else is there */

    GroupSpec group;
    GroupMember *member;
    pthread_mutex_t mutex; /* for these two, which the member's thread writes */
    Assignment assignment;
    Error group_failure;

    Term *term;
    uint64_t term_assignment, term_gap_count; /* when it began */
    UpdateRetries retries;
    int64_t retry_at_us, back_off_us, stop_noticed_us, check_at_us;
    bool has_led; /* it had shard 0 last, and so speaks for the pipeline */
    bool is_in_outage, is_outvoted;

    Phase told_phase;
    int64_t told_us;
} Instance;

/* Opens all but the group, and tries again while Kafka is away. Prints its errors. */
UpdateResult instance_prepare(Instance *self);
/* Notes in the state folder which cluster it is part of. */
MUST_CHECK bool instance_note_cluster(Instance *self, const char *cluster, Error *err);
/* Whether it should try again after that failure. If so, warns and sets `retry_at_us`. */
bool instance_will_retry(Instance *self, const Error *failure);
/* Prints it and, if `pages`, gives it to the event hooks. */
void instance_tell_failure(Instance *self, const Error *failure, bool pages);
/* Brings its claim, its health and its user up to date. */
void instance_tell_phase(Instance *self, Phase phase);
