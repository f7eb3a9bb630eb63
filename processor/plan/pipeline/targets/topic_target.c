#include "processor/plan/pipeline/targets/topic_target.h"

#include "processor/functions/cast/cast.h"
#include "processor/functions/record_codec.h"
#include "processor/plan/aggregate.h"
#include "processor/plan/changes.h"
#include "processor/plan/pipeline/flow_binding.h"
#include "processor/plan/pipeline/records/record_key.h"
#include "processor/plan/pipeline/records/record_value.h"
#include "processor/plan/pipeline/targets/columns.h"
#include "processor/plan/sources/scan.h"
#include "processor/plan/sources/topic_source.h"

/* The columns that set a part of the record other than its value. */
static const struct {
    RecordPart part;
    const char *name;
    const char *sink_name; /* Lakeflow's, which holds where the value is one column */
} part_columns[] = {
    {RECORD_KEY, "_key", "key"},
    {RECORD_HEADERS, "_headers", "headers"},
    {RECORD_PARTITION, "_partition", "partition"},
    {RECORD_TIMESTAMP, "_timestamp", "_timestamp"},
};

/* A RecordPart, or RECORD_VALUE. */
static RecordPart part_named(const RecordBuilder *record, const char *name) {
    bool is_sink =
        !has_structured_values(record->topic) && record->flow->plan->schema->field_count > 1;
    for (size_t i = 0; i < COUNT_OF(part_columns); i++)
        if (names_equal(name, part_columns[i].name) ||
            (is_sink && names_equal(name, part_columns[i].sink_name)))
            return part_columns[i].part;
    return RECORD_VALUE;
}

static bool split_columns(RecordBuilder *record) {
    Arena *arena = record->builder.arena;
    const Type *schema = record->flow->plan->schema;
    Field *fields = ARENA_ARRAY(arena, Field, schema->field_count);
    record->values = ARENA_ARRAY(arena, const Expr *, schema->field_count);
    size_t count = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        const Field *column = &schema->fields[i];
        const Expr *value = expr_column(arena, i, column->type, record->flow->pos);
        RecordPart part = part_named(record, column->name);
        if (part == RECORD_VALUE) {
            fields[count] = *column;
            record->values[count++] = value;
        } else if (record->parts[part]) {
            error_set(record->err, "COLUMN_ALREADY_EXISTS", record->flow->pos,
                      "two columns set the record's %s", record_schema()->fields[part].name);
            return error_hint(record->err, "Leave \"%s\" out.", column->name);
        } else {
            record->parts[part] = value;
        }
    }
    record->columns = type_struct(arena, fields, count);
    return true;
}

/* A query written for Lakeflow's Kafka sink would lose its key, and have its value wrapped. */
static void warn_of_sink_columns(const RecordBuilder *record) {
    const Type *columns = record->columns;
    ptrdiff_t value = type_find_field(columns, "value");
    size_t sink_count = 1;
    for (size_t i = 0; i < COUNT_OF(part_columns); i++)
        sink_count += type_find_field(columns, part_columns[i].sink_name) >= 0;
    if (value < 0 || !is_text(type_child(columns, (size_t)value)) ||
        sink_count != columns->field_count)
        return;
    const char *name = record->topic->name;
    Error warning;
    error_set(&warning, "VALUE_WRAPPED_IN_JSON", record->flow->pos,
              "topics.%s is JSON, so \"value\" becomes a field of each record's value", name);
    error_hint(&warning,
               "To send key and value as they are, set %s.format=string. If the field is meant, "
               "declare %s.schema.",
               name, name);
    diagnostics_warning(record->analysis->diagnostics, &warning);
}

static bool holds_headers(const Type *type) {
    const Type *pair = type->id == TYPE_ARRAY ? type_child(type, 0) : type;
    bool is_entry = type->id == TYPE_ARRAY && pair->id == TYPE_STRUCT && pair->field_count == 2 &&
                    names_equal(pair->fields[0].name, "key") &&
                    names_equal(pair->fields[1].name, "value");
    return (is_entry || type->id == TYPE_MAP) && type_child(pair, 0)->id == TYPE_STRING &&
           (is_text(type_child(pair, 1)) || type_child(pair, 1)->id == TYPE_VOID);
}

static bool build_headers(RecordBuilder *record) {
    const Expr *headers = record->parts[RECORD_HEADERS];
    if (!headers)
        return true;
    if (headers->type->id != TYPE_VOID && !holds_headers(headers->type)) {
        error_set(record->err, "DATATYPE_MISMATCH", record->flow->pos,
                  "a record's headers cannot be %s",
                  type_sql(record->builder.arena, headers->type));
        return error_hint(record->err, "Give a MAP<STRING, STRING>, a MAP<STRING, BINARY> or an "
                                       "ARRAY<STRUCT<key: STRING, value: BINARY>>.");
    }
    if (headers->type->id == TYPE_MAP)
        headers =
            expr_call(&record->builder, "map_entries", &headers, 1, record->flow->pos, record->err);
    const Type *type = type_child(record_schema(), RECORD_HEADERS);
    record->parts[RECORD_HEADERS] =
        headers ? expr_cast(&record->builder, headers, type, record->err) : NULL;
    return record->parts[RECORD_HEADERS] != NULL;
}

static bool assign_part(RecordBuilder *record, RecordPart part) {
    const Field *field = &record_schema()->fields[part];
    if (!record->parts[part])
        return true;
    record->parts[part] = column_assigned(&record->builder, record->parts[part], field->type,
                                          field->name, record->flow->pos, record->err);
    return record->parts[part] != NULL;
}

static bool rows_change(const Plan *plan) {
    return plan->retracts || !plan->streaming;
}

static bool needs_keyed_step(const RecordBuilder *record) {
    return rows_change(record->flow->plan) || record->topic->envelope == ENVELOPE_DEBEZIUM;
}

static bool check_envelope(const RecordBuilder *record) {
    const char *name = record->topic->name;
    const Flow *flow = record->flow;
    if (rows_change(flow->plan) && record->topic->envelope == ENVELOPE_APPEND) {
        error_set(record->err, "CHANGING_ROWS_NEED_UPSERT", flow->pos,
                  "the rows for topics.%s can change or go, but its records are only appended",
                  name);
        return error_hint(record->err,
                          "Set %s.envelope=upsert and %s.key in topics.properties, or aggregate "
                          "by a time window with a WATERMARK.",
                          name, name);
    }
    if (record->topic->envelope != ENVELOPE_APPEND && !record->parts[RECORD_KEY]) {
        error_set(record->err, "UPSERT_NEEDS_KEY", flow->pos,
                  "topics.%s has the %s envelope, but its records have no key", name,
                  record->topic->envelope == ENVELOPE_UPSERT ? "upsert" : "debezium");
        return error_hint(record->err,
                          "Name the columns that identify a row as %s.key, or give a published "
                          "table a PRIMARY KEY.",
                          name);
    }
    if (needs_keyed_step(record) && record->parts[RECORD_PARTITION]) {
        error_set(record->err, "UNSUPPORTED_FEATURE", flow->pos,
                  "choosing the partition of changes is not supported");
        return error_hint(record->err, "Leave it to the key, so that its records stay in order.");
    }
    return true;
}

/* Names the origin of its changes: the published table, or else the flow. */
static const ChangeEventWriter *event_writer(const RecordBuilder *record) {
    if (record->topic->envelope != ENVELOPE_DEBEZIUM)
        return NULL;
    const char *table = record->published ? record->published->name : record->flow->name;
    return change_event_writer_new(record->builder.arena, record->analysis->settings->id, table,
                                   record->flow->avro.value);
}

static UpsertPlan upsert_spec(const RecordBuilder *record) {
    UpsertPlan spec = {.topic_name = record->topic->name,
                       .events = event_writer(record),
                       .avro = record->flow->avro};
    /* A table with keys has its rows in keyed state already, so a copy would double that. */
    bool has_keys = record->published && record->published->table->key_count;
    spec.keeps_rows = spec.events && !has_keys && !record->flow->plan->streaming;
    return spec;
}

static void add_steps(RecordBuilder *record) {
    Arena *arena = record->builder.arena;
    Flow *flow = record->flow;
    const char *name = record->topic->name;
    /* Among changing rows a NULL key may be taken back, so the keyed step judges it. */
    if (record->topic->envelope != ENVELOPE_APPEND && !rows_change(flow->plan))
        record->parts[RECORD_KEY] =
            expr_required_key(&record->builder, record->parts[RECORD_KEY], name, flow->pos);
    for (size_t i = 0; i < RECORD_PART_COUNT; i++)
        if (!record->parts[i])
            record->parts[i] = expr_null(arena, type_child(record_schema(), i));
    flow->plan = plan_project(arena, flow->plan, record_schema(), record->parts);
    if (needs_keyed_step(record))
        flow->plan = plan_upsert(arena, flow->plan, upsert_spec(record));
}

static const Dataset *published_table(const Dataset *target, const Flow *flow) {
    const Plan *scan = flow->plan;
    while (scan->kind == PLAN_PROJECT)
        scan = scan->inputs[0];
    if (flow->statement || scan->kind != PLAN_SCAN)
        return NULL;
    for (size_t i = 0; i < target->input_count; i++) {
        const Dataset *input = target->inputs[i];
        if (input->table && strcmp(input->name, scan->relation->name) == 0)
            return input;
    }
    return NULL;
}

/* Returns the columns of the value. */
static const Type *build_records(const Analysis *analysis, const Dataset *target, Flow *flow,
                                 const Type *declared, Error *err) {
    RecordBuilder record = {.analysis = analysis,
                            .builder = analysis_builder(analysis),
                            .target = target,
                            .topic = target->topic,
                            .flow = flow,
                            .published = published_table(target, flow),
                            .parts = ARENA_ARRAY(analysis->arena, const Expr *, RECORD_PART_COUNT),
                            .err = err};
    if (target->topic->envelope != ENVELOPE_APPEND && flow->plan->streaming)
        plan_emit_early(flow->plan);
    if (!split_columns(&record))
        return NULL;
    if (!declared && target->topic->format == FORMAT_JSON)
        warn_of_sink_columns(&record);
    choose_key_columns(&record);
    if (!build_value(&record, declared) || !build_key(&record) || !build_headers(&record) ||
        !assign_part(&record, RECORD_PARTITION) || !assign_part(&record, RECORD_TIMESTAMP) ||
        !check_envelope(&record))
        return NULL;
    add_steps(&record);
    return record.columns;
}

void build_topic(Analysis *analysis, Dataset *topic) {
    const Option *ddl = topic->topic->schema;
    Error err;
    bool is_sound = topic_check(topic->topic, topic->pos, &err);
    const Type *declared = is_sound && ddl ? payload_parse(analysis->arena, ddl, &err) : NULL;
    if (!is_sound || (ddl && !declared)) {
        analysis_report(analysis, topic, &err);
        return;
    }
    /* JSON may mix types, so flows that disagree only leave readers to infer the columns. */
    bool flows_agree = true;
    for (size_t i = 0; i < topic->flow_count; i++) {
        Flow *flow = &topic->flows[i];
        const Type *columns = build_records(analysis, topic, flow, declared, &err);
        if (!columns) {
            hint_at_empty_topic(topic, &err);
            analysis_report(analysis, topic, &err);
        } else if (flows_agree) {
            topic->schema = columns_merged(analysis, flow, topic->schema, columns, &err);
            flows_agree = topic->schema != NULL;
        }
    }
}
