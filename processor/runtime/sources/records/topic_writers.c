#include "processor/runtime/sources/records/topic_writers.h"

#include "connectors/formats/json_schema.h"
#include "connectors/formats/type_evolution.h"
#include "state/segment.h"

static bool are_a_wrapper(const Type *columns) {
    size_t count = 0;
    for (size_t i = 0; i < columns->field_count; i++)
        count += names_equal(columns->fields[i].name, "schema") ||
                 names_equal(columns->fields[i].name, "payload");
    return count && count == columns->field_count;
}

bool topic_writer_rules(const TopicSettings *topic, const Type *columns, bool is_key,
                        Brokers *brokers, WriterRules *rules, Error *err) {
    bool is_avro = (is_key ? topic->key_format : topic->format) == FORMAT_AVRO;
    const char *key_column = topic->key_column_count == 1 ? topic->key_columns[0] : "";
    *rules = (WriterRules){.is_key = is_key,
                           .is_debezium = topic->envelope == ENVELOPE_DEBEZIUM,
                           .requires_frames = is_avro,
                           .keeps_wrappers = topic->envelope == ENVELOPE_APPEND && columns &&
                                             are_a_wrapper(columns),
                           .lone_field = is_key ? key_column : "value"};
    /* Beside Avro values, a framed key is taken for what the registry says that it is. */
    if (is_avro || topic->format == FORMAT_AVRO)
        return (rules->registry = brokers_registry(brokers, err)) != NULL;
    return true;
}

const Type *topic_plain_columns(Arena *arena, const TopicSettings *topic, Bytes body) {
    const Type *type = json_schema_infer(arena, body);
    if (type && type->id == TYPE_STRUCT && topic->envelope == ENVELOPE_DEBEZIUM) {
        ptrdiff_t after = type_find_field(type, "after");
        type = after < 0 ? NULL : type_child(type, (size_t)after);
    }
    return type && type->id == TYPE_STRUCT ? type : NULL;
}

/* A writer's wider number is followed unasked wherever stored rows still fit. */
const Type *topic_columns_evolve(Arena *arena, const TopicSettings *topic, const Type *known,
                                 TopicColumns added) {
    bool widens = topic->evolution == EVOLUTION_ADD_AND_WIDEN;
    if (!added.is_exact)
        return json_schema_evolve(arena, known, added.type, widens);
    const Type *wide = type_evolve(arena, known, added.type, true);
    if (widens || wide == known)
        return wide;
    const Type *narrow = type_evolve(arena, known, added.type, false);
    Field *fields = ARENA_ARRAY(arena, Field, wide->field_count);
    bool has_changed = wide->field_count != known->field_count;
    for (size_t i = 0; i < wide->field_count; i++) {
        bool follows = topic->evolution == EVOLUTION_ADD_COLUMNS &&
                       segment_type_extends(type_child(narrow, i), type_child(wide, i));
        fields[i] = follows ? wide->fields[i] : narrow->fields[i];
        has_changed = has_changed || fields[i].type != type_child(known, i);
    }
    return has_changed ? type_struct(arena, fields, wide->field_count) : known;
}
