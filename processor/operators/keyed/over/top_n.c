/* A stored row is an item of its partition's list: its bytes, with `sort key's size, ±count` as the
 * value. A few winners are one entry instead: `"bytes" sort key's size, ±count` for each. */
#include "processor/operators/keyed/over/top_n.h"

#include "core/wire.h"
#include "processor/operators/keyed/over/outlet.h"
#include "processor/plan/over/top_n.h"
#include "state/key_hash.h"
#include "state/keyed/keyed_list.h"

#include <stdlib.h>

enum { PACKED_MAX_ROWS = 32, PREFETCH_PARTITIONS = 8 };

typedef struct {
    KeyedOperator base; /* must be first */
    Inboxes inboxes;
    WindowFunction ranking;
    RankRange ranks;
    bool keeps_all, is_packed, shows_rank;
} TopN;

/* Ranks rows as they pass in order. */
typedef struct {
    int64_t row_count, rank;
    bool has_peer; /* a row with the current sort key has been counted */
} Ranker;

static inline int64_t lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* The least rank that the next row can have. */
static inline int64_t next_rank(const Ranker *ranker, WindowFunction ranking) {
    if (ranking != WINDOW_ROW_NUMBER && ranker->has_peer)
        return ranker->rank;
    return (ranking == WINDOW_DENSE_RANK ? ranker->rank : ranker->row_count) + 1;
}

/* Some copies of one row. With row_number their ranks rise from `rank`; otherwise they share it. */
typedef struct {
    int64_t rank, count;
} Copies;

/* Counts the copies of a row, and returns those that are not past the last rank. */
static inline Copies rank_copies(const TopN *top, Ranker *ranker, int64_t count) {
    if (count <= 0)
        return (Copies){0};
    int64_t rank = next_rank(ranker, top->ranking);
    *ranker = (Ranker){ranker->row_count + count, rank, true};
    if (rank > top->ranks.last)
        return (Copies){0};
    if (top->ranking == WINDOW_ROW_NUMBER)
        count = lesser(count, top->ranks.last - rank + 1);
    return (Copies){rank, count};
}

/* Absorbing. */

/* Drops the rows that lose to others of this epoch, and notes the sort key to beat. */
static void trim(const TopN *top, Partition *partition) {
    partition_net(partition);
    OrderedRow *rows = partition->rows;
    Ranker ranker = {0};
    uint32_t kept = 0;
    for (; kept < partition->count; kept++) {
        if (top->ranking != WINDOW_ROW_NUMBER && kept)
            ranker.has_peer = bytes_equal(ordered_key(&rows[kept - 1]), ordered_key(&rows[kept]));
        if (!rank_copies(top, &ranker, rows[kept].weight).count)
            break;
    }
    ranker.has_peer = false;
    partition->count = kept;
    if (kept && next_rank(&ranker, top->ranking) > top->ranks.last)
        partition->cutoff = ordered_key(&rows[kept - 1]);
}

static uint32_t select_contenders(const TopN *top, const Arrivals *arrivals, uint32_t *rows) {
    uint32_t count = 0;
    for (uint32_t row = 0; row < arrivals->batch->row_count; row++) {
        Partition *partition = arrivals->partitions[row];
        Bytes key = arrivals->sort_keys[row];
        if (partition->cutoff.data && bytes_compare(key, partition->cutoff) > 0)
            continue;
        rows[count++] = row;
        if (top->ranks.last == 1) /* borrowed from the batch until its row is added */
            partition->cutoff = key;
    }
    if (top->ranks.last != 1)
        return count;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        Bytes key = arrivals->sort_keys[rows[i]];
        Bytes best = arrivals->partitions[rows[i]]->cutoff;
        if (key.data == best.data || bytes_equal(key, best))
            rows[kept++] = rows[i];
    }
    return kept;
}

static bool absorb(KeyedOperator *op, KeyedWorker *worker, size_t port, const Batch *batch,
                   Error *err) {
    (void)port;
    TopN *top = (TopN *)op;
    if (top->ranks.last < top->ranks.first)
        return true;
    Arrivals arrivals = inboxes_route(&top->inboxes, worker, batch);
    if (top->keeps_all)
        return inboxes_add(&top->inboxes, worker, &arrivals, NULL, batch->row_count, err);
    uint32_t *rows = arena_raw(worker->eval->arena, batch->row_count, sizeof *rows);
    uint32_t count = select_contenders(top, &arrivals, rows);
    if (!inboxes_add(&top->inboxes, worker, &arrivals, rows, count, err))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        Partition *partition = arrivals.partitions[rows[i]];
        if (top->ranks.last == 1 && partition->cutoff.data == arrivals.sort_keys[rows[i]].data)
            partition->cutoff = ordered_key(&partition->rows[partition->count - 1]);
        /* Waiting for the count to double keeps a flood of ties from being sorted over and over. */
        if (partition->count / 2 >= greater(top->ranks.last, partition->trimmed_count)) {
            trim(top, partition);
            partition->trimmed_count = partition->count;
        }
    }
    return true;
}

/* Merging a partition's changes with its stored rows. */

typedef struct {
    const TopN *top;
    Outlet *outlet;
    const OrderedRow *change, *end; /* those not yet reached */
    Ranker before, after;
    Bytes sort_key; /* of the latest row */
    bool has_changed;
    Buffer *kept; /* packed rows: all the winners, or else those whose count in the list changes */
} Merge;

static inline void pack_row(Buffer *out, const OrderedRow *row, int64_t count) {
    wire_put_bytes(out, ordered_bytes(row));
    wire_put_unsigned(out, row->order_size);
    wire_put_signed(out, count);
}

static inline OrderedRow read_row(Bytes bytes, WireReader *value) {
    uint32_t order_size = (uint32_t)wire_unsigned(value);
    return (OrderedRow){bytes.data, (uint32_t)bytes.size, order_size, wire_signed(value)};
}

static void emit_copies(const Merge *merge, const OrderedRow *row, Copies copies, int64_t weight) {
    Outlet *outlet = merge->outlet;
    for (int64_t i = 0; i < copies.count && !outlet->has_failed; i++) {
        Bytes values = ordered_values(row);
        if (row != merge->change) /* a stored row may move before the flush */
            values = arena_copy(outlet->worker->eval->arena, values);
        outlet->ranks[outlet->count] = copies.rank + (merge->top->ranking == WINDOW_ROW_NUMBER) * i;
        outlet_add(outlet, values, weight);
    }
}

static inline Copies from_first_rank(const TopN *top, Copies copies) {
    int64_t skipped = top->ranks.first - copies.rank;
    if (skipped <= 0)
        return copies;
    bool some_remain = top->ranking == WINDOW_ROW_NUMBER && skipped < copies.count;
    return some_remain ? (Copies){top->ranks.first, copies.count - skipped} : (Copies){0};
}

/* Emits the copies in `these` that `others` lacks. */
static inline void emit_surplus(const Merge *merge, const OrderedRow *row, Copies these,
                                Copies others, int64_t weight) {
    const TopN *top = merge->top;
    if (!these.count)
        return;
    if (top->shows_rank && top->ranking == WINDOW_ROW_NUMBER) {
        int64_t end = these.rank + these.count;
        int64_t resumed = greater(these.rank, others.rank + others.count);
        emit_copies(merge, row, (Copies){these.rank, lesser(end, others.rank) - these.rank},
                    weight);
        these = (Copies){resumed, end - resumed};
    } else if (!top->shows_rank || these.rank == others.rank) {
        these.count -= others.count;
    }
    emit_copies(merge, row, these, weight);
}

/* Returns whether later rows still matter. */
static inline bool merge_row(Merge *merge, const OrderedRow *row, int64_t stored, int64_t added) {
    const TopN *top = merge->top;
    if (top->ranking != WINDOW_ROW_NUMBER && !bytes_equal(merge->sort_key, ordered_key(row))) {
        merge->sort_key = ordered_key(row);
        merge->before.has_peer = merge->after.has_peer = false;
    }
    if (next_rank(&merge->before, top->ranking) > top->ranks.last &&
        next_rank(&merge->after, top->ranking) > top->ranks.last)
        return false;
    Copies before = rank_copies(top, &merge->before, stored);
    Copies after = rank_copies(top, &merge->after, stored + added);
    merge->has_changed |= after.count != stored;
    if (top->is_packed ? after.count > 0 : !top->keeps_all && after.count != stored)
        pack_row(merge->kept, row, after.count);
    before = from_first_rank(top, before);
    after = from_first_rank(top, after);
    if (before.rank != after.rank || before.count != after.count) {
        emit_surplus(merge, row, before, after, -1);
        emit_surplus(merge, row, after, before, 1);
    }
    return true;
}

static inline bool merge_change(Merge *merge, int64_t stored) {
    bool goes_on = merge_row(merge, merge->change, stored, merge->change->weight);
    merge->change++;
    return goes_on;
}

static inline bool merge_stored(Merge *merge, const OrderedRow *stored) {
    while (merge->change < merge->end) {
        int order = bytes_compare(ordered_bytes(merge->change), ordered_bytes(stored));
        if (order > 0)
            break;
        if (order == 0)
            return merge_change(merge, stored->weight);
        if (!merge_change(merge, 0))
            return false;
    }
    return merge_row(merge, stored, stored->weight, 0);
}

static void merge_rest(Merge *merge) {
    while (merge->change < merge->end && merge_change(merge, 0))
        continue;
}

static void update_packed(Merge *merge, KeyedMap *map, const Partition *partition) {
    KeyedEntry *entry = keyed_map_find(map, partition->key, partition->hash);
    WireReader stored = {.rest = entry ? keyed_entry_value(entry) : (Bytes){0}};
    bool goes_on = true;
    while (goes_on && stored.rest.size) {
        OrderedRow row = read_row(wire_bytes(&stored), &stored);
        goes_on = merge_stored(merge, &row);
    }
    merge_rest(merge);
    if (!merge->has_changed)
        return;
    if (!entry)
        entry = keyed_map_add(map, partition->key, partition->hash, merge->kept->size);
    bytes_write(keyed_map_edit(map, entry, merge->kept->size), buffer_view(merge->kept));
}

static bool visit_stored(void *context, KeyedItem item) {
    Merge *merge = context;
    OrderedRow row = read_row(item.sort, &(WireReader){.rest = item.value});
    bool goes_on = merge_stored(merge, &row);
    if (!goes_on)
        merge->change = merge->end;
    /* Past the last change, rows that have not shifted stay as they are. */
    bool is_settled = merge->change == merge->end && merge->top->ranking == WINDOW_ROW_NUMBER &&
                      merge->before.row_count == merge->after.row_count;
    return goes_on && !is_settled;
}

static void store_row(KeyedList *list, const OrderedRow *row, int64_t count, Buffer *scratch) {
    scratch->size = 0;
    wire_put_unsigned(scratch, row->order_size);
    wire_put_signed(scratch, count);
    if (count)
        keyed_list_put(list, ordered_bytes(row), buffer_view(scratch));
    else
        keyed_list_remove(list, ordered_bytes(row));
}

static void update_list(Merge *merge, KeyedMap *map, const Partition *partition) {
    Buffer *scratch = merge->outlet->worker->eval->scratch;
    KeyedList list = keyed_list_open(map, partition->key, partition->hash);
    keyed_list_visit(&list, (Bytes){0}, LIST_ASCENDING, visit_stored, merge);
    merge_rest(merge);
    for (WireReader changed = {.rest = buffer_view(merge->kept)}; changed.rest.size;) {
        OrderedRow row = read_row(wire_bytes(&changed), &changed);
        store_row(&list, &row, row.weight, scratch);
    }
    for (uint32_t i = 0; merge->top->keeps_all && i < partition->count; i++) {
        const OrderedRow *row = &partition->rows[i];
        WireReader old = {0};
        bool is_stored = keyed_list_get(&list, ordered_bytes(row), &old.rest);
        int64_t stored = is_stored ? read_row(ordered_bytes(row), &old).weight : 0;
        store_row(&list, row, stored + row->weight, scratch);
    }
}

static KeyedMap *map_of(const KeyedOperator *op, const Partition *partition) {
    return keyed_state_shard(op->states[0], key_shard(partition->hash, op->shard_count));
}

static bool process(KeyedOperator *op, KeyedWorker *worker, uint32_t round, Error *err) {
    TopN *top = (TopN *)op;
    if (inboxes_forward(&top->inboxes, round))
        return true;
    const Inbox *inbox = inboxes_collect(&top->inboxes, worker->index);
    Outlet *outlet = outlet_new(&top->inboxes, worker, err);
    Buffer kept = {0};
    for (size_t i = 0; i < inbox->count && !outlet->has_failed; i++) {
        if (i + 2 * PREFETCH_PARTITIONS < inbox->count) {
            const Partition *soon = inbox->partitions[i + PREFETCH_PARTITIONS];
            __builtin_prefetch(inbox->partitions[i + 2 * PREFETCH_PARTITIONS]);
            __builtin_prefetch(soon->rows[0].data);
            keyed_map_prefetch(map_of(op, soon), soon->hash);
        }
        Partition *partition = inbox->partitions[i];
        partition_net(partition);
        kept.size = 0;
        Merge merge = {top, outlet, partition->rows, partition->rows + partition->count,
                       .kept = &kept};
        if (partition->count && top->is_packed)
            update_packed(&merge, map_of(op, partition), partition);
        else if (partition->count)
            update_list(&merge, map_of(op, partition), partition);
    }
    bool ok = outlet_flush(outlet);
    inboxes_clear(&top->inboxes, worker->index);
    buffer_free(&kept);
    free(outlet);
    return ok;
}

KeyedOperator *top_n_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {absorb, process};
    const TopNPlan *described = top_n_plan_of(plan);
    const Plan *input = plan->inputs[0];
    TopN *top = ARENA_NEW(setup->arena, TopN);
    keyed_operator_init(&top->base, setup, plan, &vtable, 1, 1);
    top->ranking = described->ranking;
    top->ranks = described->ranks;
    top->keeps_all = input->retracts;
    top->is_packed =
        !top->keeps_all && top->ranking == WINDOW_ROW_NUMBER && top->ranks.last <= PACKED_MAX_ROWS;
    top->shows_rank = top_n_shows_rank(plan);
    bool *kept = ARENA_ARRAY(setup->arena, bool, input->schema->field_count);
    memcpy(kept, plan->needed, described->base.width * sizeof *kept);
    inboxes_init(&top->inboxes, setup->arena, &top->base, kept);
    return &top->base;
}
