#include "processor/plan/pipeline/records/record_value.h"

#include "processor/plan/pipeline/records/record_encoding.h"
#include "processor/plan/pipeline/targets/columns.h"

static bool build_structured_value(RecordBuilder *record, const Type *declared) {
    if (declared) {
        record->values = columns_assigned(record->analysis, record->target, record->flow,
                                          record->columns, declared, record->err);
        record->columns = declared;
    }
    if (!record->values ||
        !columns_check_typed(record->analysis, record->target, record->columns, record->err))
        return false;
    const Expr *row = expr_struct(&record->builder, record->columns, record->values);
    record->parts[RECORD_VALUE] = record->topic->format == FORMAT_AVRO
                                      ? encode_as_avro(record, row, RECORD_VALUE)
                                      : encode_as_json(record, row);
    return record->parts[RECORD_VALUE] != NULL;
}

static bool is_key_column(const RecordBuilder *record, const char *name) {
    for (size_t i = 0; i < record->key_column_count; i++)
        if (names_equal(record->key_columns[i], name))
            return true;
    return false;
}

static bool build_plain_value(RecordBuilder *record) {
    const Type *columns = record->columns;
    const char *name = record->topic->name;
    ASSERT(columns);
    ptrdiff_t index = columns->field_count == 1 ? 0 : type_find_field(columns, "value");
    for (size_t i = 0; i < columns->field_count; i++) {
        if ((ptrdiff_t)i == index || is_key_column(record, columns->fields[i].name))
            continue;
        if (index < 0) {
            index = (ptrdiff_t)i;
            continue;
        }
        error_set(record->err, "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS", record->flow->pos,
                  "the value of topics.%s is one column, so \"%s\" has no place in its records",
                  name, columns->fields[i].name);
        return error_hint(record->err,
                          "Select value, and optionally key, headers and partition; or set "
                          "%s.format=json.",
                          name);
    }
    if (index < 0) {
        error_set(record->err, "UNRESOLVED_COLUMN", record->flow->pos,
                  "the query gives no column for the value of topics.%s", name);
        return error_hint(record->err, "Select one AS value.");
    }
    const Field *column = &columns->fields[index];
    if (column->type->id == TYPE_VOID)
        return true;
    record->parts[RECORD_VALUE] = record->values[index];
    if (is_text(column->type))
        return true;
    error_set(record->err, "DATATYPE_MISMATCH", record->flow->pos,
              "the value of topics.%s must be STRING or BINARY, but \"%s\" is %s", name,
              column->name, type_sql(record->builder.arena, column->type));
    return error_hint(record->err, "Use CAST(... AS STRING) or to_json(...).");
}

bool build_value(RecordBuilder *record, const Type *declared) {
    const TopicSettings *topic = record->topic;
    if (has_structured_values(topic))
        return build_structured_value(record, declared);
    if (topic->envelope != ENVELOPE_DEBEZIUM)
        return build_plain_value(record);
    error_set(record->err, "INVALID_OPTION_VALUE", topic->pos,
              "topics.%s has the debezium envelope, which its format cannot hold", topic->name);
    return error_hint(record->err, "Set %s.format to json or avro.", topic->name);
}
