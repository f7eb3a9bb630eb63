/* processor/runtime/cluster/lockstep/agreement.h: one point at which all shards wait for one
 * another. Each lists the same kinds of things in the same order, and each of those then takes the
 * value that they come to together. For one thread. */
#pragma once

#include "core/arena.h"
#include "core/buffer.h"

typedef enum { RULE_ANY, RULE_ALL, RULE_GREATEST, RULE_LEAST, RULE_SUM, RULE_OTHERS } AgreementRule;

typedef struct {
    AgreementRule rule;
    void *place;
    int64_t own;
} AgreedValue;

/* Starts with only its subject and round, which all shards must name alike. */
typedef struct {
    const char *subject;
    uint32_t round;
    Arena arena;
    AgreedValue *values;
    size_t value_count;
    Buffer **notes;
    size_t note_count;
    Buffer **parcels;
    size_t parcel_count;
} Agreement;

void agree_any(Agreement *self, bool *flag);
void agree_all(Agreement *self, bool *flag);
void agree_greatest(Agreement *self, int64_t *number);
void agree_least(Agreement *self, int64_t *number);
void agree_sum(Agreement *self, uint64_t *count);
/* Gives the sum of what the other shards have. */
void agree_others(Agreement *self, uint64_t own, uint64_t *others);
/* All get the first shard's that is not empty. */
void agree_note(Agreement *self, Buffer *note);
/* Takes a buffer for each shard, and puts in its place what that shard had for this one. */
void agree_trade(Agreement *self, Buffer *parcels);

/* For the meeting. */
int64_t agreed_value_combine(const AgreedValue *value, int64_t left, int64_t right);
void agreed_value_set(const AgreedValue *value, int64_t result);
/* Equal for two that list the same kinds of things. */
uint64_t agreement_shape(const Agreement *self);
