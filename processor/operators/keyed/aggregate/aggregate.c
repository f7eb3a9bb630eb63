#include "processor/operators/keyed/aggregate/aggregate.h"

#include "processor/operators/keyed/aggregate/combiner.h"
#include "processor/operators/keyed/aggregate/results.h"
#include "processor/operators/keyed/aggregate/value_sets.h"

enum { ROUND_SEND, ROUND_APPLY, ROUND_COUNT };
enum { RECORD_BATCH = 64, PREFETCH_GROUPS = 8 };
/* A batch of groups with bags ends at this many rows, since their results may list them all. */
enum { BATCH_BAG_ROWS = 1 << 20 };

/* The sets of one record. */
typedef struct SetChanges SetChanges;
struct SetChanges {
    SetChanges *next;
    Bytes bytes;
};

/* What an epoch adds to a group, from all workers. It is a payload in `deltas`. */
typedef struct {
    SetChanges *first, *last;
    bool has_state;
    _Alignas(8) char state[];
} Delta;

/* A group that is being changed or closed. */
typedef struct {
    Bytes stored_key;
    uint64_t hash;
    KeyedEntry *entry; /* NULL for a new group */
    char *state;
    int64_t due_us;
} Slot;

typedef struct {
    Combiner combiner;
    Arena shard_arena, batch_arena, turns_arena;
    Buffer scratch;
    GroupTable deltas;
    ValueSets sets;
    GroupList list;
    Slot slots[BATCH_ROWS];
    Results old, now;
} Workspace;

typedef struct {
    KeyedOperator base; /* must be first */
    GroupLayout layout;
    Exchange *exchange;
    Workspace *workspaces;
    /* Places among the states, after that of the groups; 0 for one that is not needed. */
    size_t seen_state, bag_state, slice_state;
} Aggregate;

/* One worker at one of its shards. */
typedef struct {
    const GroupLayout *layout;
    const AggregatePlan *plan;
    KeyedWorker *worker;
    Workspace *space;
    KeyedMap *groups, *slices;
    int64_t close_us;
} Shard;

static bool absorb(KeyedOperator *op, KeyedWorker *worker, size_t port, const Batch *batch,
                   Error *err) {
    (void)port;
    return combiner_absorb(&((Aggregate *)op)->workspaces[worker->index].combiner, worker, batch,
                           err);
}

/* A stored key starts with the group's time, if it has one, so that what closes lies together. */
static Bytes stored_key_of(const Shard *shard, Arena *arena, Bytes key, int64_t time_us) {
    if (shard->plan->time_kind == TIME_KEY_NONE)
        return key;
    char *stored = arena_chars(arena, sizeof time_us + key.size);
    bytes_write(sortable_write(stored, time_us), key);
    return (Bytes){stored, sizeof time_us + key.size};
}

static Bytes key_after_time(Bytes stored_key) {
    return (Bytes){stored_key.data + sizeof(int64_t), stored_key.size - sizeof(int64_t)};
}

static void store_state(const Shard *shard, KeyedMap *map, Slot *slot) {
    size_t size = state_packed_size(shard->layout, slot->state);
    if (!slot->entry) {
        slot->entry = keyed_map_add(map, slot->stored_key, slot->hash, size);
        if (slot->due_us != NEVER_DUE)
            keyed_map_set_due(map, slot->entry, slot->due_us);
    }
    state_pack(shard->layout, slot->state, keyed_map_edit(map, slot->entry, size));
}

/* Gathering: from records and slices to one delta for each group. */

static void add_delta(const Shard *shard, const ExchangeRecord *part, int64_t time_us) {
    const GroupLayout *layout = shard->layout;
    Workspace *space = shard->space;
    Delta *delta =
        (Delta *)entry_payload(group_table_get(&space->deltas, part->key, part->hash, time_us));
    const char *end = NULL;
    if (delta->has_state) {
        char *state = arena_raw(&space->batch_arena, layout->state_size, 1);
        end = state_unpack(layout, &space->batch_arena, part->value.data, state);
        state_merge(layout, &space->shard_arena, delta->state, state);
    } else {
        end = state_unpack(layout, &space->shard_arena, part->value.data, delta->state);
    }
    delta->has_state = true;
    if (layout->set_count) {
        SetChanges *changes = ARENA_NEW(&space->shard_arena, SetChanges);
        changes->bytes = (Bytes){end, (size_t)(part->value.data + part->value.size - end)};
        *(delta->last ? &delta->last->next : &delta->first) = changes;
        delta->last = changes;
    }
}

/* Adds a slice to each of its windows that is still open. */
static void spread_slice(const Shard *shard, const ExchangeRecord *part, int64_t slice_us) {
    const TimeWindow *window = &shard->plan->window;
    int64_t after_us = slice_us;
    if (shard->plan->expires && shard->worker->watermark.late_us > after_us)
        after_us = shard->worker->watermark.late_us;
    int64_t start_us = window->size_us == window->slide_us
                           ? slice_us
                           : window_floor(window, slice_us, window->slide_us);
    for (; start_us + window->size_us > after_us; start_us -= window->slide_us)
        add_delta(shard, part, start_us);
}

/* Until its first window closes, a slice costs one entry, and not one for each window. */
static bool hold_slice(const Shard *shard, const ExchangeRecord *part, int64_t slice_us) {
    const TimeWindow *window = &shard->plan->window;
    Arena *arena = &shard->space->batch_arena;
    int64_t first_end_us = window_floor(window, slice_us - window->size_us, window->slide_us) +
                           window->slide_us + window->size_us;
    if (first_end_us <= shard->close_us)
        return false;
    Slot slot = {.stored_key = stored_key_of(shard, arena, part->key, slice_us),
                 .state = state_load(shard->layout, arena, part->value.data),
                 .due_us = first_end_us};
    slot.hash = key_hash(slot.stored_key);
    slot.entry = keyed_map_find(shard->slices, slot.stored_key, slot.hash);
    if (slot.entry) {
        const char *added = slot.state;
        slot.state = state_load(shard->layout, arena, keyed_entry_value(slot.entry).data);
        state_merge(shard->layout, arena, slot.state, added);
    }
    store_state(shard, shard->slices, &slot);
    return true;
}

static void gather_due_slices(const Shard *shard) {
    for (KeyedEntry *entry; (entry = keyed_map_take_due(shard->slices, shard->close_us));) {
        Bytes key = key_after_time(keyed_entry_key(entry));
        spread_slice(shard, &(ExchangeRecord){key_hash(key), key, keyed_entry_value(entry)},
                     sortable_read(keyed_entry_key(entry).data));
        keyed_map_remove(shard->slices, entry);
        arena_reset(&shard->space->batch_arena);
    }
}

static void gather_records(const Shard *shard, ExchangeReader reader) {
    ExchangeRecord records[RECORD_BATCH];
    for (size_t count; (count = exchange_read(&reader, records, RECORD_BATCH));) {
        for (ExchangeRecord *part = records; part < records + count; part++) {
            int64_t time_us = ((const TimeSpan *)part->value.data)->start_us;
            part->value =
                (Bytes){part->value.data + sizeof(TimeSpan), part->value.size - sizeof(TimeSpan)};
            if (shard->plan->time_kind != TIME_KEY_WINDOWS)
                add_delta(shard, part, time_us);
            else if (!shard->slices || !hold_slice(shard, part, time_us))
                spread_slice(shard, part, time_us);
        }
        arena_reset(&shard->space->batch_arena);
    }
}

/* Applying: a batch of groups at a time. */

static Slot *add_slot(const Shard *shard, Bytes key, int64_t time_us) {
    Workspace *space = shard->space;
    uint32_t index = space->list.count++;
    TimeSpan span = {time_us, time_us + shard->plan->window.size_us};
    space->list.keys[index] = key;
    space->list.spans[index] = span;
    space->slots[index] =
        (Slot){.stored_key = stored_key_of(shard, &space->batch_arena, key, time_us),
               .due_us = shard->plan->expires ? span.end_us : NEVER_DUE};
    return &space->slots[index];
}

static bool finish(const Shard *shard, Results *results, Error *err) {
    const GroupLayout *layout = shard->layout;
    Workspace *space = shard->space;
    KeyedList **bags = ARENA_ARRAY(&space->batch_arena, KeyedList *, layout->set_count);
    for (size_t set = 0; set < layout->set_count; set++) {
        if (!layout->sets[set].bag)
            continue;
        bags[set] = arena_raw(&space->batch_arena, results->count, sizeof(KeyedList));
        for (uint32_t i = 0; i < results->count; i++)
            bags[set][i] =
                value_sets_open_bag(&space->sets, space->slots[results->groups[i]].stored_key, set);
    }
    return results_finish(results, layout, &space->batch_arena, bags, err);
}

static bool is_closed(const Shard *shard, const Slot *slot) {
    return slot->due_us <= shard->close_us;
}

static bool has_row(const Shard *shard, const Slot *slot) {
    return state_weight(slot->state) > 0 || !shard->plan->key_count;
}

/* With no aggregates and no rows to take back, a group's state is only that it exists. */
static bool needs_saving(const Shard *shard, const Slot *slot) {
    return !slot->entry || shard->layout->call_count || shard->layout->retracts;
}

/* Emits the listed groups, whose states are final for this epoch, and stores or frees them. */
static bool conclude(const Shard *shard, Error *err) {
    Workspace *space = shard->space;
    for (uint32_t i = 0; i < space->list.count; i++) {
        const Slot *slot = &space->slots[i];
        if (slot->state && has_row(shard, slot) && (!shard->plan->waits || is_closed(shard, slot)))
            results_add(&space->now, i, slot->state);
    }
    if (!finish(shard, &space->now, err))
        return false;
    for (Slot *slot = space->slots; slot < space->slots + space->list.count; slot++) {
        if (is_closed(shard, slot) || (!state_weight(slot->state) && shard->plan->key_count)) {
            value_sets_forget(&space->sets, slot->stored_key);
            if (slot->entry)
                keyed_map_remove(shard->groups, slot->entry);
        } else if (needs_saving(shard, slot)) {
            store_state(shard, shard->groups, slot);
        }
    }
    bool ok = results_emit(&space->list, &space->old, &space->now, shard->layout,
                           &space->batch_arena, shard->worker, err);
    arena_reset(&space->batch_arena);
    return ok;
}

/* Returns how many of them make the batch. */
static uint32_t load_groups(const Shard *shard, TableEntry *const *deltas, uint32_t count) {
    Workspace *space = shard->space;
    for (uint32_t i = 0; i < count; i++) {
        Slot *slot = add_slot(shard, group_table_key(&space->deltas, deltas[i]), deltas[i]->tag);
        slot->hash =
            shard->plan->time_kind == TIME_KEY_NONE ? deltas[i]->hash : key_hash(slot->stored_key);
    }
    int64_t bag_rows = 0;
    for (uint32_t i = 0; i < count; i++) {
        Slot *slot = &space->slots[i];
        if (space->sets.bags && bag_rows >= BATCH_BAG_ROWS)
            return space->list.count = i;
        if (i + PREFETCH_GROUPS < count)
            keyed_map_prefetch(shard->groups, slot[PREFETCH_GROUPS].hash);
        int64_t added = state_weight(((Delta *)entry_payload(deltas[i]))->state);
        bag_rows += added > 0 ? added : 0;
        slot->entry = keyed_map_find(shard->groups, slot->stored_key, slot->hash);
        if (!slot->entry)
            continue;
        slot->state =
            state_load(shard->layout, &space->batch_arena, keyed_entry_value(slot->entry).data);
        bag_rows += state_weight(slot->state);
        if (!shard->plan->waits && has_row(shard, slot))
            results_add(&space->old, i, slot->state);
    }
    return count;
}

/* Applies a batch of the deltas from *next on, and moves that past them. */
static bool apply_deltas(const Shard *shard, size_t *next, Error *err) {
    Workspace *space = shard->space;
    TableEntry *const *deltas = space->deltas.entries + *next;
    size_t left = space->deltas.count - *next;
    uint32_t count = load_groups(shard, deltas, left < BATCH_ROWS ? (uint32_t)left : BATCH_ROWS);
    *next += count;
    if (!finish(shard, &space->old, err))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        Slot *slot = &space->slots[i];
        Delta *delta = (Delta *)entry_payload(deltas[i]);
        if (slot->state)
            state_merge(shard->layout, &space->batch_arena, slot->state, delta->state);
        else
            slot->state = delta->state;
        SetOwner owner = {slot->stored_key, slot->state, slot->due_us};
        for (const SetChanges *changes = delta->first; changes; changes = changes->next)
            value_sets_apply(&space->sets, &owner, changes->bytes);
    }
    value_sets_settle(&space->sets);
    return conclude(shard, err);
}

/* Those that this epoch did not change. One that emitted early has no more to say. */
static bool close_groups(const Shard *shard, Error *err) {
    Workspace *space = shard->space;
    int64_t bag_rows = 0;
    for (KeyedEntry *entry; (entry = keyed_map_take_due(shard->groups, shard->close_us));) {
        Bytes stored_key = keyed_entry_key(entry);
        Slot *slot = add_slot(shard, arena_copy(&space->batch_arena, key_after_time(stored_key)),
                              sortable_read(stored_key.data));
        slot->entry = entry;
        if (shard->plan->waits)
            slot->state =
                state_load(shard->layout, &space->batch_arena, keyed_entry_value(entry).data);
        bag_rows += space->sets.bags ? state_weight(keyed_entry_value(entry).data) : 0;
        if (space->list.count < BATCH_ROWS && bag_rows < BATCH_BAG_ROWS)
            continue;
        bag_rows = 0;
        if (!conclude(shard, err))
            return false;
    }
    if (space->sets.seen)
        keyed_free_due(shard->worker, space->sets.seen);
    return !space->list.count || conclude(shard, err);
}

/* With no keys, there is a row before there is any input. */
static void ensure_only_group(const Shard *shard, const KeyedOperator *op, uint32_t index) {
    Bytes key = bytes_of("");
    uint64_t hash = key_hash(key);
    if (key_shard(hash, op->peer_count) == op->peer && key_shard(hash, op->shard_count) == index &&
        !keyed_map_find(shard->groups, key, hash))
        group_table_get(&shard->space->deltas, key, hash, 0);
}

static KeyedMap *optional_map(const Aggregate *self, size_t state, uint32_t shard) {
    return state ? keyed_state_shard(self->base.states[state], shard) : NULL;
}

static bool process_shard(Aggregate *self, KeyedWorker *worker, uint32_t index, Error *err) {
    const AggregatePlan *plan = self->layout.aggregate;
    Workspace *space = &self->workspaces[worker->index];
    Shard shard = {&self->layout,
                   plan,
                   worker,
                   space,
                   keyed_state_shard(self->base.states[0], index),
                   optional_map(self, self->slice_state, index),
                   plan->expires ? worker->watermark.close_us : NO_WATERMARK};
    space->sets.seen = optional_map(self, self->seen_state, index);
    space->sets.bags = optional_map(self, self->bag_state, index);
    if (shard.slices)
        gather_due_slices(&shard);
    gather_records(&shard, (ExchangeReader){.exchange = self->exchange, .shard = index});
    if (!plan->key_count)
        ensure_only_group(&shard, &self->base, index);
    for (size_t next = 0; next < space->deltas.count;)
        if (!apply_deltas(&shard, &next, err))
            return false;
    group_table_clear(&space->deltas);
    arena_reset(&space->shard_arena);
    exchange_clear(self->exchange, index);
    return !plan->expires || close_groups(&shard, err);
}

static bool process(KeyedOperator *op, KeyedWorker *worker, uint32_t round, Error *err) {
    Aggregate *self = (Aggregate *)op;
    if (round == ROUND_SEND) {
        combiner_flush(&self->workspaces[worker->index].combiner, self->exchange, worker->index);
        return true;
    }
    for (uint32_t shard = worker->index; shard < op->shard_count; shard += op->worker_count)
        if (!process_shard(self, worker, shard, err))
            return false;
    return true;
}

static void free_workspace(void *object) {
    Workspace *space = object;
    arena_free(&space->shard_arena);
    arena_free(&space->batch_arena);
    arena_free(&space->turns_arena);
    buffer_free(&space->scratch);
}

static size_t number_states(Aggregate *self) {
    const GroupLayout *layout = &self->layout;
    const AggregatePlan *plan = layout->aggregate;
    size_t count = 1;
    for (size_t i = 0; i < layout->set_count; i++) {
        size_t *state = layout->sets[i].bag ? &self->bag_state : &self->seen_state;
        if (!*state)
            *state = count++;
    }
    if (plan->waits && plan->window.slide_us < plan->window.size_us && !layout->set_count)
        self->slice_state = count++;
    return count;
}

KeyedOperator *aggregate_operator_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {.absorb = absorb, .process = process};
    Arena *arena = setup->arena;
    Aggregate *self = ARENA_NEW(arena, Aggregate);
    self->layout = group_layout_new(arena, plan);
    keyed_operator_init(&self->base, setup, plan, &vtable, ROUND_COUNT, number_states(self));
    self->exchange = keyed_exchange_new(&self->base, arena, ROUND_APPLY);
    self->workspaces = ARENA_ARRAY(arena, Workspace, setup->worker_count);
    for (Workspace *space = self->workspaces; space < self->workspaces + setup->worker_count;
         space++) {
        combiner_init(&space->combiner, arena, &self->layout);
        group_table_init(&space->deltas, arena, &space->shard_arena,
                         sizeof(Delta) + self->layout.state_size);
        space->sets.layout = &self->layout;
        space->sets.arena = &space->batch_arena;
        space->sets.turns = &space->turns_arena;
        space->sets.scratch = &space->scratch;
        arena_defer(arena, free_workspace, space);
    }
    return &self->base;
}
