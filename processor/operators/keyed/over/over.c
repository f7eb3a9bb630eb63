/* Each copy of a row is an item of its partition's list: the row's bytes, and the copy's number in
 * 4 bytes, high first. The value is `sort key's size, "results", checkpoint…`. A second list holds
 * debts: the ±count of each row that was taken back before it came. */
#include "processor/operators/keyed/over/over.h"

#include "processor/operators/keyed/over/outlet.h"
#include "processor/operators/keyed/over/window_values.h"
#include "state/key_hash.h"
#include "state/keyed/keyed_list.h"

#include <stdlib.h>

enum { STATE_ROWS, STATE_DEBTS, STATE_COUNT };
enum { ROW_WORK_BYTES = 128 }; /* about what computing a row takes, beside its own bytes */
typedef uint32_t CopyNumber;

typedef struct {
    KeyedOperator base; /* must be first */
    Inboxes inboxes;
    WindowReach reach;
} Over;

/* One worker's round. */
typedef struct {
    const Over *over;
    Outlet *outlet;
    Arena arena;         /* until the slices are settled */
    Arena changes_arena; /* for one partition */
    Arena scratch;
    Buffer rows, slices; /* of SliceRow and Slice */
    Buffer changes;      /* of OrderedRow: one for each copy that comes or goes */
    Buffer value;
    size_t slice_bytes;
} Work;

static KeyedList open_list(const Work *work, size_t state, const Partition *partition) {
    const KeyedOperator *op = &work->over->base;
    KeyedMap *map =
        keyed_state_shard(op->states[state], key_shard(partition->hash, op->shard_count));
    return keyed_list_open(map, partition->key, partition->hash);
}

static SliceRow *rows_of(const Work *work) {
    return (SliceRow *)work->rows.data;
}

static uint32_t row_count(const Work *work) {
    return (uint32_t)(work->rows.size / sizeof(SliceRow));
}

static bool is_too_large(const Work *work) {
    return work->slice_bytes > OVER_MAX_SLICE_BYTES;
}

static bool refuse_size(const Work *work) {
    Error *err = work->outlet->err;
    error_set(err, "STATE_MEMORY_EXCEEDED", work->over->base.plan->pos,
              "a window function must read more than %zu MB of one partition at once",
              OVER_MAX_SLICE_BYTES >> 20);
    return error_hint(err, "Add PARTITION BY, or join the rows with a GROUP BY of them.");
}

/* Copies. */

static OrderedRow numbered_copy(Arena *arena, const OrderedRow *row, int64_t number,
                                int64_t weight) {
    CopyNumber high_first = __builtin_bswap32((CopyNumber)number);
    char *data = arena_chars(arena, row->size + sizeof high_first);
    memcpy(bytes_write(data, ordered_bytes(row)), &high_first, sizeof high_first);
    return (OrderedRow){data, row->size + (uint32_t)sizeof high_first, row->order_size, weight};
}

typedef struct {
    Bytes row;
    int64_t count;
} CopyCount;

static bool count_copies(void *context, KeyedItem last) {
    CopyCount *copies = context;
    CopyNumber high_first;
    if (bytes_equal((Bytes){last.sort.data, last.sort.size - sizeof high_first}, copies->row)) {
        memcpy(&high_first, last.sort.data + copies->row.size, sizeof high_first);
        copies->count = (int64_t)__builtin_bswap32(high_first) + 1;
    }
    return false;
}

/* Returns how many copies of the row there are after the change, given those before. */
static int64_t settle_debt(Work *work, KeyedList *debts, const OrderedRow *row, int64_t copies) {
    WireReader debt = {0};
    bool has_debt = keyed_list_get(debts, ordered_bytes(row), &debt.rest);
    int64_t total = copies + row->weight + wire_signed(&debt);
    if (total < 0) {
        work->value.size = 0;
        wire_put_signed(&work->value, total);
        keyed_list_put(debts, ordered_bytes(row), buffer_view(&work->value));
    } else if (has_debt) {
        keyed_list_remove(debts, ordered_bytes(row));
    }
    return total < 0 ? 0 : total;
}

static bool list_changes(Work *work, const Partition *partition) {
    KeyedList list = open_list(work, STATE_ROWS, partition);
    KeyedList debts = open_list(work, STATE_DEBTS, partition);
    Arena *arena = &work->changes_arena;
    arena_reset(arena);
    work->changes.size = 0;
    size_t bytes = 0;
    for (const OrderedRow *row = partition->rows; row < partition->rows + partition->count; row++) {
        CopyCount before = {ordered_bytes(row), 0};
        if (list.head) {
            OrderedRow last = numbered_copy(arena, row, UINT32_MAX, 0);
            keyed_list_visit(&list, ordered_bytes(&last), LIST_DESCENDING, count_copies, &before);
        }
        int64_t after = settle_debt(work, &debts, row, before.count);
        bool adds = after > before.count;
        for (int64_t i = adds ? before.count : after; i < (adds ? after : before.count); i++) {
            OrderedRow copy = numbered_copy(arena, row, i, adds ? 1 : -1);
            buffer_append(&work->changes, (Bytes){(const char *)&copy, sizeof copy});
            bytes += copy.size + ROW_WORK_BYTES;
            if (bytes > OVER_MAX_SLICE_BYTES)
                return refuse_size(work);
        }
    }
    return true;
}

/* Reading a slice. Each way from the changes come the rows that reach them, which are the targets,
 * and then the rows that those reach. */

typedef enum { AMONG_TARGETS, AMONG_CONTEXT, PAST_CONTEXT } Zone;

typedef struct {
    Work *work;
    Slice slice;
    const OrderedRow *change, *end; /* those not yet reached */
    Zone zone;
    Bytes anchor_key, latest_key; /* sort keys: where the zone began, and of its last row */
    int64_t steps;                /* since the anchor */
    uint32_t context_count;
} Walk;

static SliceRow read_item(KeyedItem item) {
    WireReader value = {.rest = item.value};
    uint32_t order_size = (uint32_t)wire_unsigned(&value);
    Bytes results = wire_bytes(&value);
    results.data = results.data ? results.data : "";
    return (SliceRow){
        {item.sort.data, (uint32_t)item.sort.size, order_size, 1}, results, value.rest};
}

static SliceRow copy_row(Work *work, SliceRow row) {
    row.row.data = arena_copy(&work->arena, ordered_bytes(&row.row)).data;
    if (row.results.data)
        row.results = arena_copy(&work->arena, row.results);
    if (row.checkpoint.size)
        row.checkpoint = arena_copy(&work->arena, row.checkpoint);
    return row;
}

static void take_row(Walk *walk, SliceRow row) {
    Work *work = walk->work;
    row = copy_row(work, row);
    buffer_append(&work->rows, (Bytes){(const char *)&row, sizeof row});
    work->slice_bytes += row.row.size + row.results.size + ROW_WORK_BYTES;
    walk->latest_key = ordered_key(&row.row);
    walk->context_count += walk->zone != AMONG_TARGETS;
}

static void start_at_change(Walk *walk) {
    walk->zone = AMONG_TARGETS;
    walk->anchor_key = walk->latest_key = ordered_key(walk->change);
    walk->steps = 0;
    walk->context_count = 0;
}

/* Moves on to the zone of the next stored row. `reaches` are those of the first two zones. */
static void enter_zone(Walk *walk, const Reach *const reaches[2], const SliceRow *row) {
    Work *work = walk->work;
    while (walk->zone != PAST_CONTEXT &&
           !reach_covers(&work->over->reach, reaches[walk->zone], walk->anchor_key,
                         ordered_key(&row->row), ++walk->steps, &work->scratch)) {
        walk->zone++;
        walk->anchor_key = walk->latest_key;
        walk->steps = 0;
    }
}

static bool visit_earlier(void *context, KeyedItem item) {
    Walk *walk = context;
    Work *work = walk->work;
    const WindowReach *reach = &work->over->reach;
    if (bytes_equal(item.sort, ordered_bytes(walk->change)))
        return true;
    SliceRow row = read_item(item);
    enter_zone(walk, (const Reach *[]){&reach->ahead, &reach->behind}, &row);
    if (walk->zone == PAST_CONTEXT) {
        bool has_seed = walk->context_count && rows_of(work)[row_count(work) - 1].checkpoint.size;
        if (has_seed || !reach->is_running)
            return false;
    }
    take_row(walk, row);
    return !is_too_large(work);
}

static void emit(Outlet *outlet, const OrderedRow *row, Bytes results, int64_t weight) {
    outlet->results[outlet->count] = results;
    outlet_add(outlet, ordered_values(row), weight);
}

/* Takes in the changes that come before `item`, or all of them. Returns whether one removes it. */
static bool take_changes(Walk *walk, const KeyedItem *item) {
    for (; walk->change < walk->end; walk->change++) {
        int order = item ? bytes_compare(ordered_bytes(walk->change), item->sort) : -1;
        if (order > 0)
            break;
        start_at_change(walk);
        if (order == 0) {
            SliceRow gone = copy_row(walk->work, read_item(*item));
            emit(walk->work->outlet, &gone.row, gone.results, -1);
            walk->change++;
            return true;
        }
        take_row(walk, (SliceRow){.row = *walk->change});
    }
    return false;
}

static bool visit_later(void *context, KeyedItem item) {
    static const Reach to_the_end = {.is_unbounded = true};
    Walk *walk = context;
    const WindowReach *reach = &walk->work->over->reach;
    if (take_changes(walk, &item))
        return true;
    SliceRow row = read_item(item);
    const Reach *affected = reach->is_running ? &to_the_end : &reach->behind;
    enter_zone(walk, (const Reach *[]){affected, &reach->ahead}, &row);
    if (walk->zone != PAST_CONTEXT)
        take_row(walk, row);
    return walk->zone != PAST_CONTEXT && !is_too_large(walk->work);
}

static void reverse(SliceRow *rows, uint32_t count) {
    for (uint32_t i = 0; i < count / 2; i++) {
        SliceRow row = rows[i];
        rows[i] = rows[count - 1 - i];
        rows[count - 1 - i] = row;
    }
}

/* Adds the slice around `change` and those near it, and removes the rows that go. Returns the first
 * change that is left. */
static const OrderedRow *read_slice(Work *work, const Partition *partition,
                                    const OrderedRow *change, const OrderedRow *end) {
    KeyedList list = open_list(work, STATE_ROWS, partition);
    Walk walk = {work, {partition, .first = row_count(work)}, change, .end = end};
    Slice *slice = &walk.slice;
    start_at_change(&walk);
    keyed_list_visit(&list, ordered_bytes(change), LIST_DESCENDING, visit_earlier, &walk);
    slice->target_first = slice->first + walk.context_count;
    if (row_count(work) > slice->first)
        reverse(rows_of(work) + slice->first, row_count(work) - slice->first);
    if (walk.context_count)
        slice->seeds.rest = rows_of(work)[slice->first].checkpoint;

    start_at_change(&walk);
    keyed_list_visit(&list, ordered_bytes(change), LIST_ASCENDING, visit_later, &walk);
    if (walk.zone != PAST_CONTEXT && !is_too_large(work))
        take_changes(&walk, NULL);
    slice->end = row_count(work);
    slice->target_end = slice->end - walk.context_count;
    buffer_append(&work->slices, (Bytes){(const char *)slice, sizeof *slice});
    for (; change < walk.change; change++)
        if (change->weight < 0)
            keyed_list_remove(&list, ordered_bytes(change));
    return walk.change;
}

/* Computing the slices, and storing and emitting what differs. */

static void store_slice(Work *work, const Slices *all, const Slice *slice, const Bytes *results) {
    KeyedList list = open_list(work, STATE_ROWS, slice->partition);
    for (uint32_t i = slice->target_first; i < slice->target_end; i++) {
        const SliceRow *old = &all->rows[i];
        Bytes checkpoint = all->checkpoints ? all->checkpoints[i] : (Bytes){0};
        bool is_same = old->results.data && bytes_equal(old->results, results[i]);
        if (is_same && bytes_equal(old->checkpoint, checkpoint))
            continue;
        work->value.size = 0;
        wire_put_unsigned(&work->value, old->row.order_size);
        wire_put_bytes(&work->value, results[i]);
        buffer_append(&work->value, checkpoint);
        keyed_list_put(&list, ordered_bytes(&old->row), buffer_view(&work->value));
        if (!is_same && old->results.data)
            emit(work->outlet, &old->row, old->results, -1);
        if (!is_same)
            emit(work->outlet, &old->row, results[i], 1);
    }
}

static bool settle_slices(Work *work) {
    const Over *over = work->over;
    const Inboxes *inboxes = &over->inboxes;
    Slices all = {&work->arena,
                  &work->value,
                  rows_of(work),
                  row_count(work),
                  (Slice *)work->slices.data,
                  work->slices.size / sizeof(Slice),
                  .columns = ARENA_ARRAY(&work->arena, const Vector *, inboxes->column_count)};
    if (all.row_count) {
        Bytes *values = arena_raw(all.arena, all.row_count, sizeof *values);
        for (uint32_t i = 0; i < all.row_count; i++)
            values[i] = ordered_values(&all.rows[i].row);
        rows_decode(all.arena, values, all.row_count, inboxes->row_types, inboxes->column_count,
                    all.columns);
        const Bytes *results =
            window_values(over->base.plan, &over->reach, &all, work->outlet->err);
        if (!results)
            return false;
        for (size_t i = 0; i < all.slice_count; i++)
            store_slice(work, &all, &all.slices[i], results);
    }
    bool ok = outlet_flush(work->outlet);
    work->rows.size = work->slices.size = work->slice_bytes = 0;
    arena_reset(&work->arena);
    return ok;
}

static bool update_partition(Work *work, Partition *partition) {
    partition_net(partition);
    if (!list_changes(work, partition))
        return false;
    if (!work->changes.size)
        return true;
    const OrderedRow *change = (const OrderedRow *)work->changes.data;
    const OrderedRow *end = change + work->changes.size / sizeof *change;
    while (change < end) {
        change = read_slice(work, partition, change, end);
        if (work->outlet->has_failed)
            return false;
        if (is_too_large(work))
            return refuse_size(work);
        /* Short slices are computed together, but a partition's next must see what this one did. */
        if ((change < end || row_count(work) >= BATCH_ROWS) && !settle_slices(work))
            return false;
    }
    return true;
}

static bool process(KeyedOperator *op, KeyedWorker *worker, uint32_t round, Error *err) {
    Over *over = (Over *)op;
    if (inboxes_forward(&over->inboxes, round))
        return true;
    const Inbox *inbox = inboxes_collect(&over->inboxes, worker->index);
    Work work = {.over = over, .outlet = outlet_new(&over->inboxes, worker, err)};
    bool ok = true;
    for (size_t i = 0; ok && i < inbox->count; i++)
        ok = update_partition(&work, inbox->partitions[i]);
    ok = ok && settle_slices(&work);
    inboxes_clear(&over->inboxes, worker->index);
    free(work.outlet);
    arena_free(&work.arena);
    arena_free(&work.changes_arena);
    arena_free(&work.scratch);
    buffer_free(&work.rows);
    buffer_free(&work.slices);
    buffer_free(&work.changes);
    buffer_free(&work.value);
    return ok;
}

static bool absorb(KeyedOperator *op, KeyedWorker *worker, size_t port, const Batch *batch,
                   Error *err) {
    (void)port;
    Over *over = (Over *)op;
    Arrivals arrivals = inboxes_route(&over->inboxes, worker, batch);
    return inboxes_add(&over->inboxes, worker, &arrivals, NULL, batch->row_count, err);
}

KeyedOperator *over_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {absorb, process};
    const OverPlan *described = over_plan_of(plan);
    size_t width = described->base.width;
    Over *over = ARENA_NEW(setup->arena, Over);
    keyed_operator_init(&over->base, setup, plan, &vtable, 1, STATE_COUNT);
    over->reach = window_reach(plan);
    bool *kept = ARENA_ARRAY(setup->arena, bool, plan->inputs[0]->schema->field_count);
    memcpy(kept, plan->needed, width * sizeof *kept);
    for (size_t i = 0; i < described->call_count; i++)
        if (plan->needed[width + i])
            window_call_mark_columns(&described->calls[i], kept);
    inboxes_init(&over->inboxes, setup->arena, &over->base, kept);
    return &over->base;
}
