/* An epoch's changes are netted, and then applied to each shard in four passes: the left's
 * deletions, the right's, the left's insertions and the right's. Each row meets the other side as
 * it then is. So every pair that is looked at existed before the epoch or exists after it, and no
 * expression can fail on a pair that never was. A pass reads one side and writes the other, which
 * lets it borrow the partners that it finds.
 *
 * Rows that come out by themselves, padded or as a semi join's, are settled last, from how each
 * touched row stood before and stands now. Nothing is given only to be taken back. */
#include "processor/operators/keyed/join/change_set.h"
#include "processor/operators/keyed/join/join_operator.h"
#include "processor/operators/keyed/join/pair_buffer.h"

#include <stdlib.h>

enum { FAULTS_STATE = 2 }; /* after those of the two sides */

/* Whose partner counts a candidate adds to, if it matches. */
typedef struct {
    RowChange *seeker; /* NULL for a further copy of the pair */
    Bytes partner_body;
    RowCounts partner;
} Tally;

typedef struct SymmetricJoin SymmetricJoin;

/* One worker, on one shard at a time. */
typedef struct {
    PairBuffer pairs; /* must be first */
    const SymmetricJoin *op;
    KeyedMap *maps[2];
    ChangeSet changes[2];
    ChangeSet changed_keys;
    JoinFaults faults;
    Tally tallies[BATCH_ROWS];
    Arena expired; /* rows that have left the state, until they are passed on */

    size_t side;       /* of the row at hand */
    RowChange *change; /* the row at hand */
    Bytes columns;     /* its own */
    int64_t last_rank;
} Pass;

struct SymmetricJoin {
    KeyedOperator base; /* must be first */
    JoinFormat format;
    /* Tracked rows count their partners. Otherwise any row of the same key is one. */
    bool counts_partners;
    bool nets[2];
    Exchange *exchanges[2];
    Pass **passes;
};

static KeyedList open_list(const Pass *pass, size_t side, const JoinRow *row) {
    return keyed_list_open(pass->maps[side], row->key, row->hash);
}

static bool has_rows(const Pass *pass, size_t side, const JoinRow *row) {
    KeyedList list = open_list(pass, side, row);
    return keyed_list_count(&list) > 0;
}

static void note_matches(PairBuffer *buffer, const uint32_t *rows, uint32_t count) {
    Pass *pass = (Pass *)buffer;
    bool tracks_partners = buffer->format->sides[!pass->side].is_tracked;
    for (uint32_t i = 0; i < count; i++) {
        const Tally *tally = &pass->tallies[rows[i]];
        RowChange *seeker = tally->seeker;
        if (!seeker)
            continue;
        /* A row that was stored before has counted these already. */
        if (seeker->before.weight == 0)
            seeker->partners_won += tally->partner.weight;
        bool is_new;
        if (tracks_partners)
            change_set_find_stored(&pass->changes[!pass->side], &seeker->row, tally->partner_body,
                                   tally->partner, &is_new)
                ->partners_won += seeker->row.weight;
    }
}

static bool meet_partner(void *context, KeyedItem item) {
    Pass *pass = context;
    const JoinFormat *format = &pass->op->format;
    const SideFormat *other = &format->sides[!pass->side];
    const JoinRow *row = &pass->change->row;
    if (other->rank_size && sortable_read(item.sort.data) > row->search.high)
        return false;
    StoredRow partner = join_store_read(other, item);
    int64_t weight = row->weight * partner.counts.weight;
    int64_t copies = join_gives_pairs(format->join->type) ? llabs(weight) : 1;
    if (copies > 1)
        weight /= copies;
    for (int64_t copy = 0; copy < copies && !pass->pairs.failed; copy++) {
        uint32_t index =
            pair_buffer_add(&pass->pairs, pass->side, pass->columns, partner.columns, weight);
        if (pass->op->counts_partners)
            pass->tallies[index] = (Tally){copy ? NULL : pass->change, item.sort, partner.counts};
    }
    return !pass->pairs.failed;
}

static int64_t due_time(const JoinSide *side, const char *rank) {
    return rank_add(sortable_read(rank), side->reach_us + 1);
}

static void apply(Pass *pass, RowChange *change) {
    const JoinFormat *format = &pass->op->format;
    const JoinSide *own = &format->join->sides[pass->side];
    const JoinRow *row = &change->row;
    if (row->search.fate == FATE_ALONE)
        return;
    KeyedList list = open_list(pass, pass->side, row);
    change->before = join_store_add(&format->sides[pass->side], &list, row);
    if (own->expires && due_time(own, row->body.data) < keyed_list_due(&list))
        keyed_list_set_due(&list, due_time(own, row->body.data));

    if (row->search.fate != FATE_SEEKS ||
        !(pass->op->counts_partners || join_gives_pairs(format->join->type)))
        return;
    char low[RANK_BYTES];
    pass->change = change;
    pass->columns = join_body_columns(&format->sides[pass->side], row->body);
    KeyedList partners = open_list(pass, !pass->side, row);
    keyed_list_visit(&partners, search_start(&row->search, low), LIST_ASCENDING, meet_partner,
                     pass);
}

static void prefetch(const Pass *pass, uint64_t hash) {
    keyed_map_prefetch(pass->maps[LEFT_SIDE], hash);
    keyed_map_prefetch(pass->maps[RIGHT_SIDE], hash);
}

static ExchangeReader reader_of(const Pass *pass, size_t side, uint32_t shard) {
    return (ExchangeReader){.exchange = pass->op->exchanges[side], .shard = shard};
}

/* Insertions into an inner join go straight from the exchange. */
static void apply_unnetted(Pass *pass, uint32_t shard) {
    ExchangeReader reader = reader_of(pass, pass->side, shard);
    JoinRow rows[JOIN_READ_ROWS];
    for (size_t count; !pass->pairs.failed && (count = join_receive(&reader, rows));) {
        for (size_t i = 0; i < count; i++)
            prefetch(pass, rows[i].hash);
        for (size_t side = 0; side < 2; side++)
            for (size_t i = 0; i < count; i++)
                keyed_map_prefetch_entry(pass->maps[side], rows[i].hash);
        for (size_t i = 0; i < count; i++)
            keyed_map_prefetch_value_end(pass->maps[pass->side], rows[i].hash);
        for (size_t i = 0; i < count; i++)
            apply(pass, &(RowChange){.row = rows[i]});
    }
    pass->change = NULL;
}

static void apply_netted(Pass *pass, bool insertions) {
    ChangeSet *set = &pass->changes[pass->side];
    for (size_t i = 0; i < set->count && !pass->pairs.failed; i++) {
        if (i + JOIN_READ_ROWS < set->count)
            prefetch(pass, set->items[i + JOIN_READ_ROWS].row.hash);
        int64_t weight = set->items[i].row.weight;
        if (insertions ? weight > 0 : weight < 0)
            apply(pass, &set->items[i]);
    }
}

static void net_changes(Pass *pass, size_t side, uint32_t shard) {
    ExchangeReader reader = reader_of(pass, side, shard);
    JoinRow rows[JOIN_READ_ROWS];
    bool is_new;
    for (size_t count; (count = join_receive(&reader, rows));)
        for (size_t i = 0; i < count; i++)
            change_set_find(&pass->changes[side], &rows[i], &is_new)->row.weight += rows[i].weight;
}

/* Where keys alone decide, notes whether the other side has rows of each touched key. */
static void note_key_partners(Pass *pass, size_t side) {
    ChangeSet *own = &pass->changes[side];
    for (size_t i = 0; i < own->count; i++)
        own->items[i].had_key_partners = has_rows(pass, !side, &own->items[i].row);
}

/* Lists each key on which the side has changes, with whether it has rows now. The one set serves
 * both sides: an entry's body says which. */
static void note_changed_keys(Pass *pass, size_t side) {
    const ChangeSet *own = &pass->changes[side];
    for (size_t i = 0; i < own->count; i++) {
        JoinRow key = own->items[i].row;
        if (key.search.fate != FATE_SEEKS || key.weight == 0)
            continue;
        key.body = (Bytes){"r", side};
        bool is_new;
        RowChange *noted = change_set_find(&pass->changed_keys, &key, &is_new);
        if (is_new)
            noted->had_key_partners = has_rows(pass, side, &key);
    }
}

static bool touch_row(void *context, KeyedItem item) {
    Pass *pass = context;
    bool is_new;
    change_set_find_stored(&pass->changes[pass->side], &pass->change->row, item.sort,
                           join_store_counts(item.value), &is_new)
        ->had_key_partners = pass->change->had_key_partners;
    return true;
}

/* A key that has won its first row, or lost its last, touches all of the other side's. */
static void touch_flipped_keys(Pass *pass) {
    for (size_t i = 0; i < pass->changed_keys.count; i++) {
        RowChange *key = pass->change = &pass->changed_keys.items[i];
        pass->side = !key->row.body.size;
        if (has_rows(pass, !pass->side, &key->row) == key->had_key_partners)
            continue;
        KeyedList list = open_list(pass, pass->side, &key->row);
        keyed_list_visit(&list, (Bytes){0}, LIST_ASCENDING, touch_row, pass);
    }
}

/* Stores the row's new count of partners. */
static void keep_partner_count(Pass *pass, size_t side, const RowChange *change, RowCounts now) {
    const JoinFormat *format = &pass->op->format;
    if (!change->partners_won || !now.weight)
        return;
    /* A stream's semi join has nothing more to say of a row that it has given. */
    if (format->plan->streaming && format->join->type == JOIN_TYPE_SEMI)
        now.weight = 0;
    KeyedList list = open_list(pass, side, &change->row);
    join_store_set(&list, change->row.body, now);
}

static void weigh_second_partners(Pass *pass, RowCounts before, RowCounts now) {
    int64_t weight =
        (now.partner_count > 1 ? now.weight : 0) - (before.partner_count > 1 ? before.weight : 0);
    if (weight) {
        Error fault;
        join_refuse_second_partner(&pass->op->format, &fault);
        join_faults_add(&pass->faults, pass->pairs.worker, &fault, weight);
    }
}

static void settle(Pass *pass, size_t side, const RowChange *change) {
    const JoinFormat *format = &pass->op->format;
    const JoinRow *row = &change->row;
    RowCounts now = {change->before.weight + row->weight,
                     change->before.partner_count + change->partners_won};
    bool had_partner = change->before.partner_count > 0, has_partner = now.partner_count > 0;
    if (format->join->type == JOIN_TYPE_SINGLE)
        weigh_second_partners(pass, change->before, now);
    if (pass->op->counts_partners) {
        keep_partner_count(pass, side, change, now);
    } else if (row->search.fate == FATE_SEEKS) {
        had_partner = change->had_key_partners;
        has_partner = has_rows(pass, !side, row);
    }
    for (int matched = 0; matched < 2; matched++) {
        /* A stream's stored row is padded only when it expires. */
        if (!join_gives_row(format->join->type, matched) ||
            (format->plan->streaming && !matched && row->search.fate != FATE_ALONE))
            continue;
        int64_t weight = (has_partner == matched ? now.weight : 0) -
                         (had_partner == matched ? change->before.weight : 0);
        pair_buffer_add_alone(&pass->pairs, side,
                              join_body_columns(&format->sides[side], row->body), weight, matched);
    }
}

static bool expire_row(void *context, KeyedItem item) {
    Pass *pass = context;
    const JoinFormat *format = &pass->op->format;
    if (sortable_read(item.sort.data) > pass->last_rank)
        return false;
    StoredRow row = join_store_read(&format->sides[pass->side], item);
    if (row.counts.partner_count == 0)
        pair_buffer_add_alone(&pass->pairs, pass->side, arena_copy(&pass->expired, row.columns),
                              row.counts.weight, false);
    return !pass->pairs.failed;
}

static bool read_first_rank(void *rank, KeyedItem item) {
    memcpy(rank, item.sort.data, RANK_BYTES);
    return false;
}

static void expire(Pass *pass, size_t side, int64_t watermark_us) {
    const JoinFormat *format = &pass->op->format;
    const JoinSide *own = &format->join->sides[side];
    bool pads = format->sides[side].is_tracked && join_gives_row(format->join->type, false);
    pass->side = side;
    pass->last_rank = rank_add(watermark_us, -own->reach_us - 1);
    char end[RANK_BYTES], first[RANK_BYTES];
    sortable_write(end, rank_add(pass->last_rank, 1));
    /* A row that is padded cannot wait, or it would be late for the steps after this. */
    size_t quota = pads ? SIZE_MAX : keyed_free_quota(pass->pairs.worker, pass->maps[side]);
    KeyedList list;
    for (size_t count = 1;
         !pass->pairs.failed && count <= quota &&
         keyed_list_take_due(pass->maps[side], watermark_us, &pass->expired, &list);
         count++) {
        pass->pairs.worker->has_more_to_free |= count == quota;
        if (pads)
            keyed_list_visit(&list, (Bytes){0}, LIST_ASCENDING, expire_row, pass);
        keyed_list_remove_before(&list, (Bytes){end, RANK_BYTES});
        if (keyed_list_count(&list)) {
            keyed_list_visit(&list, (Bytes){0}, LIST_ASCENDING, read_first_rank, first);
            int64_t due = due_time(own, first);
            if (due > watermark_us) /* all but a row at the very end of time */
                keyed_list_set_due(&list, due);
        }
        if (count % BATCH_ROWS == 0) {
            pair_buffer_flush(&pass->pairs);
            arena_reset(&pass->expired);
        }
    }
}

static void apply_changes(Pass *pass, uint32_t shard) {
    const SymmetricJoin *op = pass->op;
    for (size_t side = 0; side < 2; side++)
        if (op->nets[side])
            net_changes(pass, side, shard);
    for (size_t side = 0; side < 2; side++) {
        if (op->format.sides[side].is_tracked && !op->counts_partners) {
            note_key_partners(pass, side);
            note_changed_keys(pass, !side);
        }
    }
    pass->pairs.holds_candidates = true;
    for (int insertions = 0; insertions < 2; insertions++) {
        for (pass->side = 0; pass->side < 2; pass->side++) {
            if (op->nets[pass->side])
                apply_netted(pass, insertions);
            else if (insertions)
                apply_unnetted(pass, shard);
            pair_buffer_flush(&pass->pairs);
        }
    }
    pass->pairs.holds_candidates = false;
}

static void process_shard(Pass *pass, uint32_t shard, int64_t watermark_us) {
    const SymmetricJoin *op = pass->op;
    for (size_t side = 0; side < 2; side++)
        pass->maps[side] = keyed_state_shard(op->base.states[side], shard);
    if (pass->pairs.faults)
        pass->faults.map = keyed_state_shard(op->base.states[FAULTS_STATE], shard);
    apply_changes(pass, shard);
    touch_flipped_keys(pass);
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; op->format.sides[side].is_tracked && i < pass->changes[side].count; i++)
            settle(pass, side, &pass->changes[side].items[i]);
        if (op->format.join->sides[side].expires && watermark_us != NO_WATERMARK)
            expire(pass, side, watermark_us);
    }
    pair_buffer_flush(&pass->pairs);
    if (pass->pairs.faults && pass->pairs.worker->is_level && !pass->pairs.failed)
        pass->pairs.failed = !join_faults_check(&pass->faults, op->base.plan->pos, pass->pairs.err);
    arena_reset(&pass->expired);
    change_set_clear(&pass->changed_keys);
    for (size_t side = 0; side < 2; side++) {
        change_set_clear(&pass->changes[side]);
        exchange_clear(op->exchanges[side], shard);
    }
}

static bool symmetric_process(KeyedOperator *base, KeyedWorker *worker, uint32_t round,
                              Error *err) {
    (void)round;
    Pass *pass = ((SymmetricJoin *)base)->passes[worker->index];
    pass->pairs.worker = worker;
    pass->pairs.err = err;
    for (uint32_t shard = worker->index; shard < base->shard_count && !pass->pairs.failed;
         shard += base->worker_count)
        process_shard(pass, shard, worker->watermark.close_us);
    return !pass->pairs.failed;
}

static bool symmetric_absorb(KeyedOperator *base, KeyedWorker *worker, size_t port,
                             const Batch *batch, Error *err) {
    (void)err;
    const SymmetricJoin *op = (SymmetricJoin *)base;
    join_send(&op->format, port, worker, batch, op->exchanges[port]);
    return true;
}

static void pass_free(void *object) {
    Pass *pass = object;
    change_set_free(&pass->changes[LEFT_SIDE]);
    change_set_free(&pass->changes[RIGHT_SIDE]);
    change_set_free(&pass->changed_keys);
    arena_free(&pass->expired);
}

KeyedOperator *symmetric_join_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {.absorb = symmetric_absorb, .process = symmetric_process};
    Arena *arena = setup->arena;
    const JoinPlan *join = join_of(plan);
    SymmetricJoin *op = ARENA_NEW(arena, SymmetricJoin);
    op->format = join_format_of(arena, plan);
    bool is_inner = join->type == JOIN_TYPE_INNER;
    op->counts_partners =
        !is_inner && (join->residual.count || plan->streaming || join->type == JOIN_TYPE_SINGLE);
    bool weighs_faults = op->counts_partners && !plan->streaming;
    keyed_operator_init(&op->base, setup, plan, &vtable, 1, FAULTS_STATE + (size_t)weighs_faults);
    for (size_t side = 0; side < 2; side++) {
        op->nets[side] = !is_inner || plan->inputs[side]->retracts;
        op->exchanges[side] = keyed_exchange_new(&op->base, arena, 0);
    }
    op->passes = ARENA_ARRAY(arena, Pass *, setup->worker_count);
    for (uint32_t i = 0; i < setup->worker_count; i++) {
        Pass *pass = op->passes[i] = ARENA_NEW(arena, Pass);
        pass->op = op;
        pass->pairs.format = &op->format;
        pass->pairs.faults = weighs_faults ? &pass->faults : NULL;
        pass->pairs.note_matches = op->counts_partners ? note_matches : NULL;
        arena_defer(arena, pass_free, pass);
    }
    return &op->base;
}
