#include "processor/operators/keyed/key_changes/key_changes.h"

#include "connectors/formats/connect/placeholder.h"
#include "core/row_codec.h"
#include "processor/operators/keyed/exchange.h"
#include "processor/operators/keyed/key_changes/large_values.h"
#include "processor/plan/sources/topic_columns.h"

/* PostgreSQL stores values apart only in a row of over 2,000 bytes, and none of fewer than 24. The
 * first bound is halved, for the columns that are not counted here. */
enum { LARGE_ROW_BYTES = 1000, LARGE_VALUE_BYTES = 24, ELEMENT_BYTES = 8, READ_RECORDS = 32 };

/* A change of key joins two keys, so one shard has all the state. */
enum { SHARD = 0, HASH_OF_SHARD = 0 };

typedef struct {
    KeyedOperator base; /* must be first */
    const Relation *relation;
    bool is_idle;
    bool *can_lack; /* for each of the payload's columns: it is read, and may hold a placeholder */
    Bytes *type_texts; /* for each column */
    Exchange *exchange;
    Arena arena; /* of one `process` */
} KeyChanges;

/* What comes before an event's large values, and a create's row, in the exchange. */
typedef struct {
    int64_t lsn; /* 0 unless it is of a change of key */
    size_t values_size;
    bool deletes;
} EventHead;

static const Vector *envelope(const KeyChanges *op, const Batch *batch, EnvelopeColumn column) {
    return batch->columns[envelope_column(op->relation, column)];
}

static size_t stored_size(const Vector *column, uint32_t row) {
    if (column->nulls[row] || !placeholder_fits(column->type))
        return column->nulls[row] ? 0 : ELEMENT_BYTES;
    if (type_layout(column->type) == LAYOUT_BYTES)
        return column->bytes[row].size;
    Span span = column->spans[row];
    size_t size = LARGE_VALUE_BYTES;
    for (size_t i = 0; i < column->type->field_count; i++)
        for (uint32_t element = span.offset; element < span.offset + span.length; element++)
            size += stored_size(column->children[i], element) + ELEMENT_BYTES / 2;
    return size;
}

static bool lacks_values(const KeyChanges *op, const Batch *batch, uint32_t row) {
    return envelope(op, batch, ENVELOPE_COLUMNS)->spans[row].length <
           envelope_column(op->relation, ENVELOPE_OP);
}

static char op_of(const KeyChanges *op, const Batch *batch, uint32_t row) {
    return envelope(op, batch, ENVELOPE_OP)->bytes[row].data[0];
}

/* 0 for an event that is not of a change of key. */
static int64_t change_lsn(const KeyChanges *op, const Batch *batch, uint32_t row) {
    return envelope(op, batch, ENVELOPE_KEY_CHANGE)->bools[row]
               ? envelope(op, batch, ENVELOPE_SEQUENCE)->children[SEQUENCE_STEP]->i64[row]
               : 0;
}

static bool is_incomplete_create(const KeyChanges *op, const Batch *batch, uint32_t row) {
    return change_lsn(op, batch, row) && op_of(op, batch, row) == 'c' &&
           lacks_values(op, batch, row);
}

static size_t *row_sizes(const KeyChanges *op, Arena *arena, const Batch *batch) {
    size_t *sizes = ARENA_ARRAY(arena, size_t, batch->row_count);
    for (size_t i = 0; i < op->relation->payload->field_count; i++) {
        const Vector *column = op->can_lack[i] ? batch->columns[i] : NULL;
        bool is_text = column && type_layout(column->type) == LAYOUT_BYTES;
        for (uint32_t row = 0; column && row < batch->row_count; row++)
            sizes[row] += is_text ? column->bytes[row].size : stored_size(column, row);
    }
    return sizes;
}

static Batch bypass(const KeyedOperator *base, Arena *arena, Batch *batch) {
    const KeyChanges *op = (const KeyChanges *)base;
    Batch all = *batch;
    batch->row_count = 0;
    if (op->is_idle)
        return all;
    const size_t *sizes = row_sizes(op, arena, &all);
    const uint8_t *is_other_source = envelope(op, &all, ENVELOPE_KEY_CHANGE)->nulls;
    const uint8_t *has_no_key = envelope(op, &all, ENVELOPE_KEY)->nulls;
    uint32_t *kept = arena_raw(arena, all.row_count, sizeof *kept), kept_count = 0;
    uint32_t *passed = arena_raw(arena, all.row_count, sizeof *passed), passed_count = 0;
    for (uint32_t row = 0; row < all.row_count; row++) {
        bool is_kept = !is_other_source[row] && !has_no_key[row] &&
                       (sizes[row] >= LARGE_ROW_BYTES || op_of(op, &all, row) == 'd' ||
                        lacks_values(op, &all, row));
        if (is_kept)
            kept[kept_count++] = row;
        if (!is_kept || !is_incomplete_create(op, &all, row))
            passed[passed_count++] = row;
    }
    if (kept_count)
        *batch = batch_take(arena, &all, kept, kept_count);
    return passed_count == all.row_count ? all : batch_take(arena, &all, passed, passed_count);
}

static NamedValue value_at(const KeyChanges *op, Arena *arena, const Batch *batch, size_t column,
                           uint32_t row) {
    const Vector *value = vector_take(arena, batch->columns[column], &row, 1);
    return (NamedValue){bytes_of(op->relation->schema->fields[column].name), op->type_texts[column],
                        rows_encode(arena, &value, 1, 1)[0], 0};
}

static void put_large_values(const KeyChanges *op, Arena *arena, const Batch *batch, uint32_t row,
                             Buffer *list) {
    const Type *payload = op->relation->payload;
    for (size_t i = 0; i < payload->field_count; i++) {
        if (!op->can_lack[i])
            continue;
        if (placeholder_is_at(batch->columns[i], row))
            named_value_append(list, (NamedValue){.name = bytes_of(payload->fields[i].name),
                                                  .awaits = change_lsn(op, batch, row)});
        else if (stored_size(batch->columns[i], row) >= LARGE_VALUE_BYTES)
            named_value_append(list, value_at(op, arena, batch, i, row));
    }
}

static bool absorb(KeyedOperator *base, KeyedWorker *worker, size_t port, const Batch *batch,
                   Error *err) {
    (void)port, (void)err;
    const KeyChanges *op = (KeyChanges *)base;
    Arena *arena = worker->eval->arena;
    Buffer lists = {0};
    for (uint32_t row = 0; row < batch->row_count; row++) {
        EventHead head = {change_lsn(op, batch, row), 0, op_of(op, batch, row) == 'd'};
        lists.size = 0;
        if (!head.deletes)
            put_large_values(op, arena, batch, row, &lists);
        head.values_size = lists.size;
        for (size_t i = 0; is_incomplete_create(op, batch, row) && i < batch->column_count; i++)
            if (base->plan->needed[i])
                named_value_append(&lists, value_at(op, arena, batch, i, row));
        char *to =
            exchange_add(op->exchange, worker->index, HASH_OF_SHARD,
                         envelope(op, batch, ENVELOPE_KEY)->bytes[row], sizeof head + lists.size);
        *(EventHead *)to = head;
        bytes_write(to + sizeof head, buffer_view(&lists));
    }
    buffer_free(&lists);
    return true;
}

static bool is_listed(const Vector *list, const char *name) {
    for (uint32_t i = 0; !list->nulls[0] && i < list->spans[0].length; i++)
        if (bytes_equal(list->children[0]->bytes[list->spans[0].offset + i], bytes_of(name)))
            return true;
    return false;
}

static const Vector *list_with(const KeyChanges *op, Arena *arena, const Vector *list,
                               const bool *is_found) {
    Vector *longer = vector_new(arena, list->type, 1), *names = longer->children[0];
    for (size_t i = 0; i < envelope_column(op->relation, ENVELOPE_OP); i++) {
        const char *name = op->relation->schema->fields[i].name;
        if (!is_found[i] && !is_listed(list, name))
            continue;
        vector_resize(arena, names, names->count + 1);
        names->bytes[names->count - 1] = bytes_of(name);
    }
    longer->spans[0] = (Span){0, names->count};
    return longer;
}

/* One that has waited has gone on before, so it goes again only if it has gained something. */
static bool emit_create(const KeyChanges *op, KeyedWorker *worker, const LargeValues *state,
                        KeyCreate create, bool has_waited, Error *err) {
    Arena *arena = worker->eval->arena;
    const Type *schema = op->relation->schema;
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, schema->field_count);
    bool *is_found = ARENA_ARRAY(arena, bool, schema->field_count), has_gained = false;
    int64_t awaited = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        const Field *field = &schema->fields[i];
        Bytes name = bytes_of(field->name);
        if (!op->base.plan->needed[i])
            continue;
        columns[i] = named_value_decode(arena, named_value_find(create.row, name), field->type);
        columns[i] = columns[i] ? columns[i] : vector_new_null(arena, field->type, 1);
        if (i >= op->relation->payload->field_count || !placeholder_is_at(columns[i], 0))
            continue;
        NamedValue value = large_values_find(state, create.lsn, name);
        const Vector *found = named_value_decode(arena, value, field->type);
        awaited = value.awaits > awaited ? value.awaits : awaited;
        has_gained |= is_found[i] = found != NULL;
        columns[i] = found ? found : columns[i];
    }
    large_values_settle(state, create.key);
    if (awaited)
        large_values_wait(state, awaited, create);
    size_t lists = envelope_column(op->relation, ENVELOPE_COLUMNS);
    if (columns[lists])
        columns[lists] = list_with(op, arena, columns[lists], is_found);
    Batch batch = {.row_count = 1, .column_count = schema->field_count, .columns = columns};
    return (has_waited && !has_gained) || worker->emit(worker, &batch, err);
}

static bool process(KeyedOperator *base, KeyedWorker *worker, uint32_t round, Error *err) {
    (void)round;
    KeyChanges *op = (KeyChanges *)base;
    if (worker->index != SHARD)
        return true;
    LargeValues state = {keyed_state_shard(base->states[0], SHARD), &op->arena,
                         worker->eval->now_us};
    KeyCreate *creates = NULL, *woken = NULL;
    size_t create_count = 0, woken_count = 0;
    ExchangeReader reader = {.exchange = op->exchange, .shard = SHARD};
    ExchangeRecord records[READ_RECORDS];
    for (size_t count; (count = exchange_read(&reader, records, READ_RECORDS));) {
        for (const ExchangeRecord *record = records; record < records + count; record++) {
            const EventHead *head = (const EventHead *)record->value.data;
            Bytes values = {(const char *)(head + 1), head->values_size};
            Bytes row = {values.data + values.size,
                         record->value.size - sizeof *head - values.size};
            if (head->deletes)
                large_values_delete(&state, record->key, head->lsn);
            else
                large_values_set(&state, record->key, values);
            if (head->deletes && head->lsn)
                large_values_wake(&state, head->lsn, &woken, &woken_count);
            if (row.size)
                ARENA_PUSH(&op->arena, creates, create_count,
                           (KeyCreate){record->key, row, head->lsn});
        }
    }
    bool ok = true;
    for (size_t i = 0; ok && i < woken_count; i++)
        ok = emit_create(op, worker, &state, woken[i], true, err);
    for (size_t i = 0; ok && i < create_count; i++)
        ok = emit_create(op, worker, &state, creates[i], false, err);
    exchange_clear(op->exchange, SHARD);
    arena_reset(&op->arena);
    keyed_free_until(worker, state.map, state.now_us);
    return ok;
}

static void free_arena(void *arena) {
    arena_free(arena);
}

KeyedOperator *key_changes_new(const KeyedSetup *setup, const Plan *plan) {
    static const KeyedVtable vtable = {absorb, process};
    Arena *arena = setup->arena;
    const Plan *scan = plan->inputs[0];
    KeyChanges *op = ARENA_NEW(arena, KeyChanges);
    keyed_operator_init(&op->base, setup, plan, &vtable, 1, 1);
    op->base.bypass = bypass;
    op->relation = scan->relation;
    op->can_lack = ARENA_ARRAY(arena, bool, plan->schema->field_count);
    op->type_texts = ARENA_ARRAY(arena, Bytes, plan->schema->field_count);
    bool can_lack_any = false;
    for (size_t i = 0; i < plan->schema->field_count; i++) {
        const Type *type = type_child(plan->schema, i);
        op->can_lack[i] =
            i < op->relation->payload->field_count && plan->needed[i] && placeholder_fits(type);
        op->type_texts[i] = bytes_of(type_sql(arena, type));
        can_lack_any |= op->can_lack[i];
    }
    op->is_idle = !can_lack_any || !plan->needed[envelope_column(op->relation, ENVELOPE_COLUMNS)];
    op->exchange = keyed_exchange_new(&op->base, arena, 0);
    arena_defer(arena, free_arena, &op->arena);
    return &op->base;
}
