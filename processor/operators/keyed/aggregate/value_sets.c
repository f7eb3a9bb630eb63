#include "processor/operators/keyed/aggregate/value_sets.h"

#include "core/wire.h"
#include "processor/functions/aggregates/items.h"
#include "state/key_hash.h"

/* The values that have come to be in one lane, or have left it. */
typedef struct {
    uint32_t count;
    char *states[SEEN_BATCH];
    Bytes items[SEEN_BATCH];
    int64_t weights[SEEN_BATCH];
    uint32_t rows[SEEN_BATCH];
} Turns;

static Bytes set_key(Arena *arena, Bytes stored_key, size_t set, Bytes item) {
    size_t room = stored_key.size + WIRE_VARINT_MAX + item.size;
    char *key = arena_chars(arena, room);
    size_t size =
        (size_t)(bytes_write(wire_write_unsigned(bytes_write(key, stored_key), set), item) - key);
    arena_trim(arena, key, room, size);
    return (Bytes){key, size};
}

KeyedList value_sets_open_bag(const ValueSets *sets, Bytes stored_key, size_t set) {
    Bytes key = set_key(sets->arena, stored_key, set, (Bytes){0});
    return keyed_list_open(sets->bags, key, key_hash(key));
}

static void apply_to_bag(const ValueSets *sets, const SetOwner *owner, size_t set,
                         WireReader *reader) {
    const GroupLayout *layout = sets->layout;
    uint64_t left = wire_unsigned(reader);
    if (!left)
        return;
    KeyedList bag = value_sets_open_bag(sets, owner->stored_key, set);
    while (left--) {
        Bytes item = wire_bytes(reader);
        int64_t count = wire_signed(reader);
        if (!count)
            continue;
        BagChange change = bag_add(&bag, layout->sets[set].bag, item, count, sets->scratch);
        for (const LaidCall *laid = layout->calls; laid < layout->calls + layout->call_count;
             laid++)
            if (laid->set == set && laid->accumulator->follow)
                laid->accumulator->follow(laid->call, sets->arena, owner->state + laid->offset,
                                          &change);
    }
}

static void queue_seen(ValueSets *sets, const SetOwner *owner, size_t set, WireReader *reader) {
    for (uint64_t left = wire_unsigned(reader); left; left--) {
        Bytes item = wire_bytes(reader);
        Bytes counts = reader->rest;
        for (size_t lane = 0; lane < sets->layout->sets[set].lane_count; lane++)
            wire_unsigned(reader);
        Bytes key = set_key(sets->arena, owner->stored_key, set, item);
        uint64_t hash = key_hash(key);
        keyed_map_prefetch(sets->seen, hash);
        sets->pending[sets->pending_count++] =
            (SeenChange){key, item, hash, counts, set, owner->state, owner->due_us};
        if (sets->pending_count == SEEN_BATCH)
            value_sets_settle(sets);
    }
}

void value_sets_apply(ValueSets *sets, const SetOwner *owner, Bytes changes) {
    WireReader reader = {.rest = changes};
    for (size_t set = 0; set < sets->layout->set_count; set++) {
        if (sets->layout->sets[set].bag)
            apply_to_bag(sets, owner, set, &reader);
        else
            queue_seen(sets, owner, set, &reader);
    }
}

static void add_turn(Turns *turns, const SeenChange *change, int64_t weight) {
    uint32_t row = turns->count++;
    turns->states[row] = change->state;
    turns->items[row] = change->item;
    turns->weights[row] = weight;
    turns->rows[row] = row;
}

/* An entry has a varint count for each lane. While rows only come, no count passes 1, so a value
 * that was seen before changes nothing that must be saved. */
static void apply_seen(const ValueSets *sets, const SeenChange *change, Turns *turns) {
    KeyedEntry *entry = keyed_map_find(sets->seen, change->key, change->hash);
    Bytes stored = entry ? keyed_entry_value(entry) : (Bytes){0};
    WireReader old = {.rest = stored};
    WireReader added = {.rest = change->counts};
    bool is_changed = false;
    bool is_empty = true;
    sets->scratch->size = 0;
    for (size_t lane = 0; lane < sets->layout->sets[change->set].lane_count; lane++) {
        int64_t before = entry ? wire_signed(&old) : 0;
        int64_t after = before + wire_signed(&added);
        if (!sets->layout->retracts)
            after = after > 0;
        if ((before > 0) != (after > 0))
            add_turn(&turns[lane], change, after > 0 ? 1 : -1);
        is_changed |= before != after;
        is_empty &= after == 0;
        wire_put_signed(sets->scratch, after);
    }
    if (!is_changed)
        return;
    if (is_empty) {
        keyed_map_remove(sets->seen, entry);
        return;
    }
    if (!entry) {
        entry = keyed_map_add(sets->seen, change->key, change->hash, sets->scratch->size);
        if (change->due_us != NEVER_DUE)
            keyed_map_set_due(sets->seen, entry, change->due_us);
    }
    bytes_write(keyed_map_edit(sets->seen, entry, sets->scratch->size), buffer_view(sets->scratch));
}

static void feed_turns(Arena *arena, Arena *scratch, const LaidCall *laid, const Turns *turns) {
    const AggregateCall *call = laid->call;
    const Vector **args = NULL;
    if (laid->accumulator != &count_accumulator) {
        const Type **types = ARENA_ARRAY(scratch, const Type *, call->arg_count);
        args = ARENA_ARRAY(scratch, const Vector *, call->arg_count);
        for (size_t i = 0; i < call->arg_count; i++)
            types[i] = call->args[i]->type;
        keys_decode(scratch, turns->items, turns->count, types, NULL, call->arg_count, args);
    }
    laid->accumulator->update(&(AggregateInput){call, arena, scratch, laid->offset, turns->rows,
                                                turns->count, turns->states, turns->weights, args,
                                                .is_one_group = false});
}

void value_sets_settle(ValueSets *sets) {
    for (uint32_t i = 0; i < sets->pending_count; i++)
        keyed_map_prefetch_entry(sets->seen, sets->pending[i].hash);
    for (size_t index = 0; sets->pending_count && index < sets->layout->set_count; index++) {
        const ValueSet *set = &sets->layout->sets[index];
        if (set->bag)
            continue;
        Turns *turns = arena_raw(sets->turns, set->lane_count, sizeof *turns);
        for (size_t lane = 0; lane < set->lane_count; lane++)
            turns[lane].count = 0;
        for (uint32_t i = 0; i < sets->pending_count; i++)
            if (sets->pending[i].set == index)
                apply_seen(sets, &sets->pending[i], turns);
        for (size_t lane = 0; lane < set->lane_count; lane++)
            if (turns[lane].count)
                feed_turns(sets->arena, sets->turns, set->lanes[lane], &turns[lane]);
        arena_reset(sets->turns);
    }
    sets->pending_count = 0;
}

void value_sets_forget(const ValueSets *sets, Bytes stored_key) {
    for (size_t set = 0; set < sets->layout->set_count; set++) {
        if (sets->layout->sets[set].bag) {
            KeyedList bag = value_sets_open_bag(sets, stored_key, set);
            keyed_list_clear(&bag);
        }
    }
}
