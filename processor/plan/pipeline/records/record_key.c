#include "processor/plan/pipeline/records/record_key.h"

#include "processor/functions/cast/cast.h"
#include "processor/plan/pipeline/records/record_encoding.h"
#include "processor/plan/pipeline/targets/columns.h"

void choose_key_columns(RecordBuilder *record) {
    const TopicSettings *topic = record->topic;
    record->key_columns = topic->key_columns;
    record->key_column_count = topic->key_column_count;
    const Dataset *source = record->published;
    if (!source || topic->key_column_count || record->parts[RECORD_KEY] ||
        topic->envelope == ENVELOPE_APPEND)
        return;
    Arena *arena = record->builder.arena;
    const TableDef *table = source->table;
    record->key_columns = NULL;
    for (size_t i = 0; i < table->key_count; i++)
        ARENA_PUSH(arena, record->key_columns, record->key_column_count,
                   table->schema->fields[table->keys[i]].name);
    if (table->key_count || !source->statement)
        return;
    AstExprs declared = source->statement->primary_key;
    for (size_t i = 0; i < declared.count; i++)
        ARENA_PUSH(arena, record->key_columns, record->key_column_count,
                   declared.items[i]->names.items[0]);
}

static const Expr *plain_key(const RecordBuilder *record, const Expr *value) {
    if (record->topic->key_format == FORMAT_AVRO)
        return encode_as_avro(record, value, RECORD_KEY);
    if (is_text(value->type))
        return value;
    if (record->topic->key_format == FORMAT_BYTES && value->type->id != TYPE_VOID) {
        error_set(record->err, "DATATYPE_MISMATCH", record->flow->pos,
                  "with key.format=bytes the key of topics.%s must be BINARY or STRING, not %s",
                  record->topic->name, type_sql(record->builder.arena, value->type));
        error_hint(record->err, "CAST it, or set %s.key.format=string.", record->topic->name);
        return NULL;
    }
    if (type_is_nested(value->type))
        return encode_as_json(record, value);
    return expr_cast(&record->builder, value, type_of(TYPE_STRING), record->err);
}

static const Expr *key_from_columns(const RecordBuilder *record) {
    const TopicSettings *topic = record->topic;
    Arena *arena = record->builder.arena;
    size_t count = record->key_column_count;
    Field *fields = ARENA_ARRAY(arena, Field, count);
    const Expr **values = ARENA_ARRAY(arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t index = type_find_field(record->columns, record->key_columns[i]);
        if (index < 0) {
            error_set(record->err, "UNRESOLVED_COLUMN", record->flow->pos,
                      "%s.key names column \"%s\", which the records of topics.%s do not have",
                      topic->name, record->key_columns[i], topic->name);
            hint_at_column(record->columns, record->key_columns[i],
                           "Select that column, or change the key in topics.properties.",
                           record->err);
            return NULL;
        }
        fields[i] = record->columns->fields[index];
        values[i] = record->values[index];
    }
    const Expr *whole = expr_struct(&record->builder, type_struct(arena, fields, count), values);
    if (topic->key_format == FORMAT_AVRO)
        return encode_as_avro(record, whole, RECORD_KEY);
    bool is_json = topic->key_format == FORMAT_JSON;
    if (count == 1 &&
        (!is_json || fields[0].type->id == TYPE_STRING || type_is_integer(fields[0].type)))
        return plain_key(record, values[0]);
    if (is_json)
        return encode_as_json(record, whole);
    error_set(record->err, "INVALID_OPTION_VALUE", topic->pos,
              "the key of topics.%s has %zu columns, but its key.format holds only one",
              topic->name, count);
    error_hint(record->err, "Name one column, or set %s.key.format=json.", topic->name);
    return NULL;
}

bool build_key(RecordBuilder *record) {
    const Expr *column = record->parts[RECORD_KEY];
    bool has_setting = record->key_column_count > 0;
    if (column && has_setting) {
        error_set(record->err, "COLUMN_ALREADY_EXISTS", record->flow->pos,
                  "both a column of the query and %s.key set the record's key",
                  record->topic->name);
        return error_hint(record->err, "Remove one of them.");
    }
    if (!column && !has_setting)
        return true;
    record->parts[RECORD_KEY] = column ? plain_key(record, column) : key_from_columns(record);
    return record->parts[RECORD_KEY] != NULL;
}
