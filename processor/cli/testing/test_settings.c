#include "processor/cli/testing/test_settings.h"

#include "connectors/formats/avro/avro_types.h"
#include "connectors/formats/json_schema.h"
#include "processor/cli/testing/given_records.h"
#include "processor/cli/testing/test_relation.h"

/* An empty value is a setting's default. */
static const Option forced[] = {
    {.key = "cluster", .value = "false"},
    {.key = "development", .value = "true"},
    {.key = "threads", .value = "1"},
    {.key = "pipelines.skip", .value = ""},
    {.key = "pipelines.reset.token", .value = ""},
    {.key = "pipelines.maxFlowRetryAttempts", .value = ""},
    {.key = "pipelines.numUpdateRetryAttempts", .value = ""},
};

static void add_options(Arena *arena, Options *all, const Option *items, size_t count) {
    for (size_t i = 0; i < count; i++)
        options_set(arena, all, items[i]);
}

static void declare(Arena *arena, TopicSettings *topic, const Type *columns) {
    Option *schema = ARENA_NEW(arena, Option);
    *schema = (Option){"schema", type_sql(arena, columns), topic->pos};
    topic->schema = schema;
}

void test_settings_declare(Arena *arena, Settings *settings, const char *topic_name,
                           const Type *columns) {
    TopicSettings *topic = settings->topics, *end = topic + settings->topic_count;
    while (topic < end && !names_equal(topic->name, topic_name))
        topic++;
    if (topic == end) {
        TopicSettings added = *settings_topic(arena, settings, topic_name);
        ARENA_PUSH(arena, settings->topics, settings->topic_count, added);
        topic = &settings->topics[settings->topic_count - 1];
    }
    declare(arena, topic, columns);
}

/* The columns of the plain rows that the test gives to the topic, or NULL if it gives none. */
static const Type *given_columns(Arena *arena, const TestCase *test, const TopicSettings *topic) {
    const Type *columns = NULL;
    Buffer text = {0};
    for (const RowFile *file = test->given; file < test->given + test->given_count; file++) {
        for (size_t i = 0; names_equal(test_topic_name(file), topic->name) && i < file->row_count;
             i++) {
            if (given_row_is_event(&file->rows[i]))
                continue;
            text.size = 0;
            given_row_write_payload(&text, &file->rows[i], topic);
            const Type *type = json_schema_infer(arena, arena_copy(arena, buffer_view(&text)));
            columns = columns && type ? json_schema_merge(arena, columns, type)
                      : type          ? type
                                      : columns;
        }
    }
    buffer_free(&text);
    return columns && columns->field_count ? json_schema_finish(arena, columns) : NULL;
}

static const Type *avro_columns(Arena *arena, const TopicSettings *topic, Error *err) {
    const AvroSchema *schema =
        avro_schema_parse(arena, bytes_of(topic->avro_schema->value), NULL, err);
    AvroTypeOptions options = {.connect_types = true,
                               .is_debezium = topic->envelope == ENVELOPE_DEBEZIUM};
    const Type *type = schema ? avro_sql_type(arena, schema, &options, err) : NULL;
    if (!type) {
        err->pos = topic->avro_schema->pos;
        return NULL;
    }
    if (type->id != TYPE_STRUCT)
        return type_struct(arena, &(Field){"value", type}, 1);
    ptrdiff_t after = type_find_field(type, "after");
    bool is_envelope =
        topic->envelope == ENVELOPE_DEBEZIUM && after >= 0 && type_find_field(type, "op") >= 0;
    return is_envelope ? type_child(type, (size_t)after) : type;
}

static bool gives_events(const TestCase *test, const TopicSettings *topic) {
    for (const RowFile *file = test->given; file < test->given + test->given_count; file++)
        if (names_equal(test_topic_name(file), topic->name) && file->row_count &&
            given_row_is_event(&file->rows[0]))
            return true;
    return false;
}

static bool adapt_topic(Arena *arena, const TestCase *test, TopicSettings *topic, Error *err) {
    bool is_avro = topic->format == FORMAT_AVRO;
    topic->start = OFFSET_EARLIEST;
    if (topic->avro_schema) {
        const Type *columns = avro_columns(arena, topic, err);
        if (!columns)
            return false;
        declare(arena, topic, columns);
        topic->avro_schema = NULL;
    }
    if (is_avro)
        topic->format = FORMAT_JSON;
    if (topic->key_format == FORMAT_AVRO)
        topic->key_format = FORMAT_JSON;
    if (!gives_events(test, topic))
        topic->encoding_count = 0;
    if (!is_avro && topic->envelope != ENVELOPE_DEBEZIUM)
        return true;
    /* The columns that a registry or the events' own schemas would have told. */
    const Type *columns =
        topic->schema || topic->publish ? NULL : given_columns(arena, test, topic);
    if (columns)
        declare(arena, topic, columns);
    if (topic->schema)
        topic->evolution = EVOLUTION_NONE;
    return true;
}

Settings *test_settings_load(Arena *arena, SettingsRequest request, const TestCase *test,
                             const char *state_folder, Diagnostics *diagnostics) {
    Options overrides = {0};
    add_options(arena, &overrides, test->overrides.items, test->overrides.count);
    add_options(arena, &overrides, request.overrides.items, request.overrides.count);
    add_options(arena, &overrides, forced, COUNT_OF(forced));
    request.overrides = overrides;
    request.offline = true;
    const Settings *loaded = settings_load(arena, &request, diagnostics);
    if (!loaded)
        return NULL;
    Settings *settings = ARENA_NEW(arena, Settings);
    *settings = *loaded;
    settings->is_test = true;
    settings->state_dir = state_folder;
    settings->http = (HttpSettings){0};
    settings->logs_json = settings->has_registry = false;
    settings->registry = (RegistryConfig){0};
    for (const RowFile *file = test->given; file < test->given + test->given_count; file++) {
        const Type *columns = given_columns(arena, test, &(TopicSettings){.name = file->relation});
        if (columns)
            options_set(arena, &settings->given_columns,
                        (Option){file->relation, type_sql(arena, columns), NO_POS});
    }
    settings->topics = NULL;
    settings->topic_count = 0;
    for (size_t i = 0; i < loaded->topic_count; i++) {
        TopicSettings topic = loaded->topics[i];
        Error err;
        if (!adapt_topic(arena, test, &topic, &err)) {
            diagnostics_error(diagnostics, &err);
            return NULL;
        }
        ARENA_PUSH(arena, settings->topics, settings->topic_count, topic);
    }
    return settings;
}
