#include "processor/runtime/cluster/lockstep/agreement.h"

#include "state/key_hash.h"

static void add(Agreement *self, AgreementRule rule, void *place, int64_t own) {
    ARENA_PUSH(&self->arena, self->values, self->value_count, (AgreedValue){rule, place, own});
}

void agree_any(Agreement *self, bool *flag) {
    add(self, RULE_ANY, flag, *flag);
}

void agree_all(Agreement *self, bool *flag) {
    add(self, RULE_ALL, flag, *flag);
}

void agree_greatest(Agreement *self, int64_t *number) {
    add(self, RULE_GREATEST, number, *number);
}

void agree_least(Agreement *self, int64_t *number) {
    add(self, RULE_LEAST, number, *number);
}

void agree_sum(Agreement *self, uint64_t *count) {
    add(self, RULE_SUM, count, (int64_t)*count);
}

void agree_others(Agreement *self, uint64_t own, uint64_t *others) {
    add(self, RULE_OTHERS, others, (int64_t)own);
}

void agree_note(Agreement *self, Buffer *note) {
    ARENA_PUSH(&self->arena, self->notes, self->note_count, note);
}

void agree_trade(Agreement *self, Buffer *parcels) {
    ARENA_PUSH(&self->arena, self->parcels, self->parcel_count, parcels);
}

int64_t agreed_value_combine(const AgreedValue *value, int64_t left, int64_t right) {
    if (value->rule == RULE_SUM || value->rule == RULE_OTHERS)
        return (int64_t)((uint64_t)left + (uint64_t)right);
    return (left > right) == (value->rule == RULE_ANY || value->rule == RULE_GREATEST) ? left
                                                                                       : right;
}

void agreed_value_set(const AgreedValue *value, int64_t result) {
    if (value->rule == RULE_ANY || value->rule == RULE_ALL)
        *(bool *)value->place = result;
    else if (value->rule == RULE_OTHERS)
        *(uint64_t *)value->place = (uint64_t)result - (uint64_t)value->own;
    else
        *(int64_t *)value->place = result;
}

uint64_t agreement_shape(const Agreement *self) {
    uint64_t parts[] = {key_hash(bytes_of(self->subject)), self->round, self->value_count,
                        self->note_count, self->parcel_count};
    return key_hash((Bytes){(const char *)parts, sizeof parts});
}
