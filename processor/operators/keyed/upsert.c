#include "processor/operators/keyed/upsert.h"

#include "connectors/kafka/record_columns.h"
#include "core/utf8.h"
#include "processor/operators/keyed/exchange.h"
#include "processor/operators/keyed/upsert_output.h"

#include <ctype.h>
#include <stdlib.h>

enum { STATE_KEYS, STATE_MARKS, STATE_COUNT };
enum { QUOTED_KEY_CHARACTERS = 200, PREFETCH_DISTANCE = 8 };

/* A row, or a count of equal ones. Its bytes follow, padded to 8, unless it only takes back. */
typedef struct {
    uint64_t digest;
    int64_t weight;
    uint32_t size;
    uint32_t has_null_key;
} Row;

/* A key's state. With Debezium's envelope the sent Row follows it, which may have no bytes, and
 * then any that conflict. */
typedef struct {
    uint64_t digest; /* of the record that the topic has; 0 if it has none */
    int64_t weight;  /* how many rows equal that record */
    uint64_t pass;
} Sent;

typedef struct {
    ExchangeRecord record;
    uint32_t next;  /* the key's next change, or 0 */
    bool is_repeat; /* an earlier change has its key */
} RowChange;

typedef struct {
    Row row;
    const char *bytes;
} Candidate;

/* One worker's scratch space. */
typedef struct {
    Buffer changes, slots, candidates, state;
    UpsertOutput output;
    Bytes last_row; /* of the key being settled, as upsert_output_add takes `before` */
} Desk;

typedef struct {
    KeyedOperator base; /* must be first */
    Exchange *exchange;
    const UpsertPlan *spec;
    Desk *desks;
} Upsert;

static size_t padded(size_t size) {
    return (size + 7) & ~(size_t)7;
}

static bool absorb(KeyedOperator *op, KeyedWorker *worker, size_t port, const Batch *batch,
                   Error *err) {
    (void)port;
    (void)err;
    Upsert *upsert = (Upsert *)op;
    const Bytes *rows = upsert_rows_of(worker->eval->arena, batch);
    bool keeps_all = upsert->spec->events && !upsert->spec->keeps_rows;
    const Vector *keys = batch->columns[RECORD_KEY];
    for (uint32_t i = 0; i < batch->row_count; i++) {
        Bytes key = keys->nulls[i] ? bytes_of("") : keys->bytes[i];
        int64_t weight = batch->weights ? batch->weights[i] : 1;
        Row row = {(key_hash(rows[i]) ^ (uint64_t)keys->nulls[i] << 1) | 1, weight,
                   weight > 0 || keeps_all ? (uint32_t)rows[i].size : 0, keys->nulls[i]};
        char *value = exchange_add(upsert->exchange, worker->index, key_hash(key), key,
                                   sizeof row + row.size);
        *(Row *)value = row;
        bytes_write(value + sizeof row, (Bytes){rows[i].data, row.size});
    }
    return true;
}

/* Lists the shard's changes, and links those of one key. Returns their number. */
static uint32_t gather(const Upsert *upsert, Desk *desk, uint32_t shard) {
    ExchangeReader reader = {upsert->exchange, .shard = shard};
    RowChange change = {0};
    for (desk->changes.size = 0; exchange_read(&reader, &change.record, 1);)
        buffer_append(&desk->changes, (Bytes){(const char *)&change, sizeof change});
    RowChange *changes = (RowChange *)desk->changes.data;
    uint32_t count = (uint32_t)(desk->changes.size / sizeof change);
    size_t slot_count = 2;
    while (slot_count < 2 * (size_t)count)
        slot_count *= 2;
    uint32_t *slots = (uint32_t *)buffer_reserve(&desk->slots, slot_count * sizeof *slots);
    memset(slots, 0, slot_count * sizeof *slots);
    for (uint32_t i = 0; i < count; i++) {
        const ExchangeRecord *record = &changes[i].record;
        size_t slot = record->hash & (slot_count - 1);
        while (slots[slot] && (changes[slots[slot] - 1].record.hash != record->hash ||
                               !bytes_equal(changes[slots[slot] - 1].record.key, record->key)))
            slot = (slot + 1) & (slot_count - 1);
        changes[i].is_repeat = slots[slot] != 0;
        if (slots[slot])
            changes[slots[slot] - 1].next = i;
        slots[slot] = i + 1;
    }
    return count;
}

static void add_candidate(Desk *desk, Sent *sent, const Row *row) {
    Candidate candidate = {*row, (const char *)(row + 1)};
    if (row->digest != sent->digest) {
        buffer_append(&desk->candidates, (Bytes){(const char *)&candidate, sizeof candidate});
        return;
    }
    sent->weight += row->weight;
    if (desk->last_row.data && row->size)
        desk->last_row = (Bytes){candidate.bytes, row->size};
}

static int compare_digests(const void *left, const void *right) {
    uint64_t a = ((const Candidate *)left)->row.digest, b = ((const Candidate *)right)->row.digest;
    return (a > b) - (a < b);
}

/* Adds up equal rows, and keeps those that are there. Returns their number. With `finds_last`, one
 * that is taken back is the last that was sent. */
static size_t net_candidates(Desk *desk, bool finds_last) {
    Candidate *all = (Candidate *)desk->candidates.data;
    size_t count = desk->candidates.size / sizeof *all, kept = 0;
    if (count > 1)
        qsort(all, count, sizeof *all, compare_digests);
    for (size_t i = 0; i < count;) {
        Candidate sum = all[i];
        int64_t weight = 0;
        for (; i < count && all[i].row.digest == sum.row.digest; i++) {
            weight += all[i].row.weight;
            sum = all[i].row.size ? all[i] : sum;
        }
        sum.row.weight = weight;
        if (weight > 0)
            all[kept++] = sum;
        else if (weight < 0 && finds_last)
            desk->last_row = (Bytes){sum.bytes, sum.row.size};
    }
    return kept;
}

static void append_row(Buffer *value, Row row, const char *bytes) {
    buffer_append(value, (Bytes){(const char *)&row, sizeof row});
    buffer_append(value, (Bytes){bytes, row.size});
    while (value->size % 8)
        buffer_put(value, 0);
}

/* Saves `sent`, and the desk's last row and first `conflict_count` candidates. */
static void save_key(const Upsert *upsert, Desk *desk, KeyedMap *map, KeyedEntry *entry, Sent sent,
                     size_t conflict_count) {
    const Candidate *rows = (const Candidate *)desk->candidates.data;
    Buffer *value = &desk->state;
    value->size = 0;
    buffer_append(value, (Bytes){(const char *)&sent, sizeof sent});
    if (upsert->spec->events)
        append_row(value, (Row){.size = (uint32_t)desk->last_row.size}, desk->last_row.data);
    for (size_t i = 0; i < conflict_count; i++)
        append_row(value, rows[i].row, rows[i].bytes);
    bytes_write(keyed_map_edit(map, entry, value->size), buffer_view(value));
}

/* Where the rows that conflict start in a key's state. */
static size_t conflicts_offset(const Upsert *upsert, Bytes value) {
    if (!upsert->spec->events)
        return sizeof(Sent);
    return sizeof(Sent) + sizeof(Row) + padded(((const Row *)(value.data + sizeof(Sent)))->size);
}

static void append_key_text(Buffer *text, Bytes key, bool is_avro) {
    buffer_puts(text, is_avro ? "whose Avro is " : "");
    if (!is_avro)
        buffer_append(text, key);
    for (size_t i = WIRE_FRAME_BYTES; is_avro && i < key.size; i++)
        buffer_printf(text, isgraph((uint8_t)key.data[i]) ? "%c" : "\\x%02x", (uint8_t)key.data[i]);
}

static void describe_conflict(const Upsert *upsert, Bytes key, bool is_null, Error *err) {
    const Plan *plan = upsert->base.plan;
    const UpsertPlan *target = upsert->spec;
    const char *topic = target->topic_name;
    Buffer text = {0};
    append_key_text(&text, key, upsert->spec->avro.key != NULL);
    key = buffer_view(&text);
    if (is_null)
        error_set(err, "UPSERT_KEY_IS_NULL", plan->pos, "a row for topics.%s has a NULL key",
                  topic);
    else
        error_set(err, "UPSERT_KEY_NOT_UNIQUE", plan->pos,
                  "more than one row for %s.%s has the key %.*s",
                  target->is_for_webhook ? "webhooks" : "topics", topic,
                  (int)utf8_skip(key, QUOTED_KEY_CHARACTERS), key.data);
    buffer_free(&text);
    error_hint(err,
               "Make %s%s.key identify each row, or correct the rows. Meanwhile the %s keeps "
               "that key's last record.",
               target->is_for_webhook ? "webhook." : "", topic,
               target->is_for_webhook ? "receiver" : "topic");
}

/* Starts from what the key's entry, which may be NULL, holds. */
static Sent load_key(const Upsert *upsert, Desk *desk, const KeyedEntry *entry, uint64_t pass) {
    desk->candidates.size = 0;
    desk->last_row = (Bytes){0};
    if (!entry)
        return (Sent){.pass = pass};
    Bytes value = keyed_entry_value(entry);
    Sent sent = *(const Sent *)value.data;
    if (upsert->spec->events && sent.digest) {
        const Row *last = (const Row *)(value.data + sizeof sent);
        desk->last_row = (Bytes){(const char *)(last + 1), last->size};
    }
    if (sent.pass != pass)
        return (Sent){sent.digest, 0, pass};
    for (size_t at = conflicts_offset(upsert, value); at < value.size;) {
        const Row *row = (const Row *)(value.data + at);
        add_candidate(desk, &sent, row);
        at += sizeof *row + padded(row->size);
    }
    return sent;
}

/* `first` starts the key's changes. One with no value only has the key looked at again. */
static bool settle_key(const Upsert *upsert, KeyedWorker *worker, KeyedMap *map,
                       const RowChange *first, bool must_wait, Error *err) {
    Desk *desk = &upsert->desks[worker->index];
    const ExchangeRecord *record = &first->record;
    bool is_stream = upsert->base.plan->streaming;
    KeyedEntry *entry = is_stream ? NULL : keyed_map_find(map, record->key, record->hash);
    bool had_conflict = entry && keyed_entry_due(entry) != NEVER_DUE;
    Sent sent = load_key(upsert, desk, entry, worker->pass);
    int64_t growth = 0;
    for (const RowChange *change = first; change && change->record.value.data;
         change = change->next ? (const RowChange *)desk->changes.data + change->next : NULL) {
        const Row *row = (const Row *)change->record.value.data;
        add_candidate(desk, &sent, row);
        growth += row->weight;
    }
    size_t count = net_candidates(desk, is_stream && upsert->spec->events);
    const Candidate *only = count ? (const Candidate *)desk->candidates.data : NULL;
    bool has_null_key = only && only->row.has_null_key;
    if ((must_wait && (count || sent.weight != 1)) || has_null_key || count > 1 ||
        (sent.weight + (only ? only->row.weight : 0) > 1 && !upsert->spec->keys_are_rows)) {
        if (is_stream) {
            describe_conflict(upsert, record->key, has_null_key, err);
            return false;
        }
        entry = entry ? entry : keyed_map_add(map, record->key, record->hash, sizeof sent);
        save_key(upsert, desk, map, entry, sent, count);
        keyed_map_set_due(map, entry, 0); /* so that report_conflict finds it */
        return true;
    }
    /* Saving the key moves whatever lies in its entry. */
    Arena *arena = worker->eval->arena;
    Bytes before = desk->last_row.size   ? arena_copy(arena, desk->last_row)
                   : desk->last_row.data ? UNKNOWN_ROW
                                         : (Bytes){0};
    if (only) {
        Bytes row = {only->bytes, only->row.size};
        desk->last_row = had_conflict ? arena_copy(arena, row) : row;
        upsert_output_add(&desk->output, record->key, before, desk->last_row);
        sent = (Sent){only->row.digest, only->row.weight, worker->pass};
    } else if (is_stream ? growth < 0 : sent.digest && sent.weight <= 0) {
        upsert_output_add(&desk->output, record->key, before, (Bytes){0});
    }
    if (sent.weight > 0 && !is_stream) {
        entry = entry ? entry : keyed_map_add(map, record->key, record->hash, sizeof sent);
        if (!upsert->spec->keeps_rows)
            desk->last_row.size = 0;
        save_key(upsert, desk, map, entry, sent, 0);
        if (had_conflict)
            keyed_map_set_due(map, entry, NEVER_DUE);
    } else if (entry) {
        keyed_map_remove(map, entry);
    }
    return true;
}

static bool apply_changes(const Upsert *upsert, KeyedWorker *worker, uint32_t shard, bool must_wait,
                          Error *err) {
    Desk *desk = &upsert->desks[worker->index];
    KeyedMap *map = keyed_state_shard(upsert->base.states[STATE_KEYS], shard);
    uint32_t count = gather(upsert, desk, shard);
    const RowChange *changes = (const RowChange *)desk->changes.data;
    for (uint32_t i = 0; i < count; i++) {
        if (i + 2 * PREFETCH_DISTANCE < count) {
            keyed_map_prefetch(map, changes[i + 2 * PREFETCH_DISTANCE].record.hash);
            keyed_map_prefetch_entry(map, changes[i + PREFETCH_DISTANCE].record.hash);
        }
        if ((!changes[i].is_repeat &&
             !settle_key(upsert, worker, map, &changes[i], must_wait, err)) ||
            !upsert_output_make_room(&desk->output, err))
            return false;
    }
    bool ok = upsert_output_flush(&desk->output, err);
    exchange_clear(upsert->exchange, shard);
    return ok;
}

/* Rows that are never taken back need no netting: each is an event of its own. */
static bool pass_on(const Upsert *upsert, KeyedWorker *worker, uint32_t shard, Error *err) {
    UpsertOutput *output = &upsert->desks[worker->index].output;
    ExchangeReader reader = {upsert->exchange, .shard = shard};
    for (ExchangeRecord record; exchange_read(&reader, &record, 1);) {
        const Row *row = (const Row *)record.value.data;
        upsert_output_add(output, record.key, (Bytes){0},
                          (Bytes){(const char *)(row + 1), row->size});
        if (!upsert_output_make_room(output, err))
            return false;
    }
    bool ok = upsert_output_flush(output, err);
    exchange_clear(upsert->exchange, shard);
    return ok;
}

typedef struct {
    const Upsert *upsert;
    Arena arena;
    uint64_t pass;
    Bytes *keys;
    size_t count;
} StaleKeys;

static bool note_if_stale(void *context, Bytes key, Bytes value) {
    StaleKeys *stale = context;
    const Sent *sent = (const Sent *)value.data;
    if (sent->pass != stale->pass || sent->weight != 1 ||
        value.size > conflicts_offset(stale->upsert, value))
        ARENA_PUSH(&stale->arena, stale->keys, stale->count, arena_copy(&stale->arena, key));
    return true;
}

/* Ends a pass: sends what waited for that, and deletes the keys that it has not brought back. */
static bool sweep(const Upsert *upsert, KeyedWorker *worker, uint32_t shard, Error *err) {
    Desk *desk = &upsert->desks[worker->index];
    KeyedMap *map = keyed_state_shard(upsert->base.states[STATE_KEYS], shard);
    StaleKeys stale = {upsert, .pass = worker->pass};
    keyed_map_visit(map, note_if_stale, &stale);
    bool ok = true;
    for (size_t i = 0; ok && i < stale.count; i++) {
        RowChange none = {.record = {key_hash(stale.keys[i]), .key = stale.keys[i]}};
        ok = settle_key(upsert, worker, map, &none, false, err) &&
             upsert_output_make_room(&desk->output, err);
    }
    ok = ok && upsert_output_flush(&desk->output, err);
    arena_free(&stale.arena);
    return ok;
}

static void report_conflict(const Upsert *upsert, KeyedWorker *worker, uint32_t shard) {
    KeyedMap *map = keyed_state_shard(upsert->base.states[STATE_KEYS], shard);
    KeyedEntry *entry = keyed_map_take_due(map, 0);
    if (!entry)
        return;
    keyed_map_set_due(map, entry, 0);
    Bytes value = keyed_entry_value(entry);
    size_t offset = conflicts_offset(upsert, value);
    bool is_null = value.size > offset && ((const Row *)(value.data + offset))->has_null_key;
    Error fault;
    describe_conflict(upsert, keyed_entry_key(entry), is_null, &fault);
    worker->report_fault(worker, &fault);
}

static bool process_shard(const Upsert *upsert, KeyedWorker *worker, uint32_t shard, Error *err) {
    const Plan *plan = upsert->base.plan;
    KeyedMap *marks = keyed_state_shard(upsert->base.states[STATE_MARKS], shard);
    UpsertOutput *output = &upsert->desks[worker->index].output;
    if (!upsert_output_begin(output, plan, worker, marks, err))
        return false;
    bool is_redoing = !plan->streaming && upsert_mark(marks, MARK_SWEPT_PASS) != worker->pass;
    bool only_appends = plan->streaming && !plan->inputs[0]->retracts;
    if (!(only_appends ? pass_on(upsert, worker, shard, err)
                       : apply_changes(upsert, worker, shard, is_redoing, err)))
        return false;
    if (is_redoing && worker->is_level) {
        upsert_set_mark(marks, MARK_SWEPT_PASS, worker->pass);
        if (!sweep(upsert, worker, shard, err))
            return false;
    }
    upsert_output_end(output, marks);
    if (worker->is_level)
        report_conflict(upsert, worker, shard);
    return true;
}

static bool process(KeyedOperator *op, KeyedWorker *worker, uint32_t round, Error *err) {
    (void)round;
    for (uint32_t shard = worker->index; shard < op->shard_count; shard += op->worker_count)
        if (!process_shard((const Upsert *)op, worker, shard, err))
            return false;
    return true;
}

static void free_desk(void *object) {
    Desk *desk = object;
    buffer_free(&desk->changes);
    buffer_free(&desk->slots);
    buffer_free(&desk->candidates);
    buffer_free(&desk->state);
}

KeyedOperator *upsert_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {absorb, process};
    Upsert *upsert = ARENA_NEW(setup->arena, Upsert);
    keyed_operator_init(&upsert->base, setup, plan, &vtable, 1, STATE_COUNT);
    upsert->exchange = keyed_exchange_new(&upsert->base, setup->arena, 0);
    upsert->spec = (const UpsertPlan *)plan->keyed;
    upsert->desks = ARENA_ARRAY(setup->arena, Desk, setup->worker_count);
    for (uint32_t i = 0; i < setup->worker_count; i++)
        arena_defer(setup->arena, free_desk, &upsert->desks[i]);
    return &upsert->base;
}
