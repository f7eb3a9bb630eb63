#include "processor/config/topic_settings.h"

#include "connectors/kafka/broker.h"
#include "core/number_text.h"
#include "core/suggest.h"
#include "core/time_text.h"
#include "processor/config/keys.h"
#include "processor/config/text_file.h"
#include "processor/config/webhook_settings.h"

#include <ctype.h>
#include <strings.h>

enum { TOPIC_MAX_PARTITIONS = 100000, AVRO_SCHEMA_MAX_BYTES = 16 << 20 };

const char topic_name_rules[] = "up to 249 ASCII letters, digits, dots, dashes and underscores";

bool topic_name_is_valid(const char *name) {
    size_t size = 0;
    for (; name[size]; size++)
        if (!isalnum((unsigned char)name[size]) && !strchr("._-", name[size]))
            return false;
    return size > 0 && size <= TOPIC_NAME_MAX && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static void set_kafka_names(Arena *arena, TopicSettings *topic, const char *prefix,
                            const char *kafka_name) {
    topic->topic = kafka_name;
    topic->written_topic = arena_printf(arena, "%s%s", prefix, kafka_name);
    topic->dead_letter_topic = arena_printf(arena, "%s.dead-letters", topic->written_topic);
}

static TopicSettings default_topic(Arena *arena, const Settings *settings, const char *name) {
    TopicSettings topic = {
        .name = name,
        .evolution = EVOLUTION_ADD_COLUMNS,
        .start = OFFSET_EARLIEST,
        .fail_on_data_loss = true,
        .partition_count = -1,
        .replication_factor = -1,
    };
    set_kafka_names(arena, &topic, settings->prefix, name);
    return topic;
}

static TopicSettings *find_topic(const Settings *settings, const char *name) {
    for (size_t i = 0; i < settings->topic_count; i++)
        if (strcasecmp(settings->topics[i].name, name) == 0)
            return &settings->topics[i];
    return NULL;
}

const TopicSettings *settings_topic(Arena *arena, const Settings *settings, const char *name) {
    TopicSettings *topic = find_topic(settings, name);
    if (!topic) {
        topic = ARENA_NEW(arena, TopicSettings);
        *topic = default_topic(arena, settings, arena_string(arena, bytes_of(name)));
    }
    return topic;
}

static const Option *topic_option(Loader *loader, const TopicSettings *topic, const char *key) {
    return loader_setting(loader, arena_printf(loader->arena, "topics.%s.%s", topic->name, key));
}

static void check_kafka_name(Loader *loader, const char *name, const Option *option,
                             const TopicSettings *topic) {
    if (!topic_name_is_valid(name))
        loader_error(loader, option ? option->pos : topic->pos,
                     arena_printf(loader->arena, "Use %s.", topic_name_rules),
                     "\"%s\" is not a valid name for a Kafka topic", name);
}

static void read_kafka_names(Loader *loader, TopicSettings *topic) {
    const char *prefix = loader->settings->prefix;
    const Option *name = topic_option(loader, topic, "topic");
    if (name)
        set_kafka_names(loader->arena, topic, prefix, name->value);
    check_kafka_name(loader, topic->written_topic, name, topic);

    const Option *dead_letters = topic_option(loader, topic, "dead.letter.topic");
    if (dead_letters)
        topic->dead_letter_topic = arena_printf(loader->arena, "%s%s", prefix, dead_letters->value);
    if (dead_letters || topic->on_error == ON_ERROR_DEAD_LETTER)
        check_kafka_name(loader, topic->dead_letter_topic, dead_letters, topic);
    if (dead_letters && strcmp(topic->dead_letter_topic, topic->topic) == 0)
        loader_error(loader, dead_letters->pos, "Name another topic.",
                     "topic \"%s\" cannot receive its own dead letters", topic->topic);
    else if (dead_letters && topic->on_error != ON_ERROR_DEAD_LETTER)
        loader_warning(loader, dead_letters->pos,
                       arena_printf(loader->arena, "Set %s.on.error=dead-letter.", topic->name),
                       "\"%s\" has no effect, because a bad record fails the flow",
                       dead_letters->key);
}

static int64_t read_start(Loader *loader, const Option *option) {
    enum { MILLISECOND_DIGITS = 12 }; /* fewer would be seconds, or a date with no dashes */
    if (!option || strcasecmp(option->value, "earliest") == 0)
        return OFFSET_EARLIEST;
    if (strcasecmp(option->value, "latest") == 0)
        return OFFSET_LATEST;
    Bytes text = bytes_of(option->value);
    int64_t time;
    if (integer_parse(text, &time)) {
        if (time > 0 && text.size >= MILLISECOND_DIGITS)
            return time;
    } else if (timestamp_parse(text, loader->settings->zone, &time) && strchr(text.data, '-')) {
        return time < 0 ? 0 : time / 1000;
    }
    loader_bad_value(loader, option,
                     "earliest, latest, a timestamp such as 2025-01-31T09:00:00Z, or milliseconds "
                     "since 1970");
    return OFFSET_EARLIEST;
}

/* Names apart by commas, each in backticks or not. */
static void read_key_columns(Loader *loader, const Option *option, TopicSettings *topic) {
    for (const char *at = option->value;; at++) {
        at += strspn(at, " \t");
        bool quoted = *at == '`';
        Bytes name = {at + quoted, strcspn(at + quoted, quoted ? "`" : ",")};
        at = name.data + name.size;
        bool closed = !quoted || *at == '`';
        at += quoted && closed;
        at += strspn(at, " \t");
        while (!quoted && name.size > 0 && isblank((unsigned char)name.data[name.size - 1]))
            name.size--;
        if (name.size == 0 || !closed || (*at && *at != ',')) {
            loader_bad_value(loader, option, "column names with commas between them");
            return;
        }
        ARENA_PUSH(loader->arena, topic->key_columns, topic->key_column_count,
                   arena_string(loader->arena, name));
        if (!*at)
            return;
    }
}

/* Kafka's own tools take -1 for the broker's default. */
static int32_t read_count(Loader *loader, const Option *option, int32_t most) {
    return option && strcmp(option->value, "-1") != 0 ? loader_integer(loader, option, 1, most, -1)
                                                      : -1;
}

static void read_schema(Loader *loader, const Option *option, TopicSettings *topic) {
    const char *extension = option ? strrchr(option->value, '.') : NULL;
    if (!extension || strcasecmp(extension, ".avsc") != 0) {
        topic->schema = option;
        return;
    }
    Error err;
    const char *text = text_file_read(loader->arena, loader_path(loader, option->value),
                                      option->value, AVRO_SCHEMA_MAX_BYTES, &err);
    if (!text) {
        loader_error(loader, option->pos, "The path starts at the pipeline's folder.", "%s",
                     err.message);
        return;
    }
    Option *file = ARENA_NEW(loader->arena, Option);
    *file = (Option){option->value, text, option->pos};
    topic->avro_schema = file;
}

static void read_encoding(Loader *loader, const Entry *entry, const char *column_key,
                          TopicSettings *topic) {
    static const char *const encodings[] = {"decimal-bytes", "days",  "millis",
                                            "micros",        "nanos", NULL};
    const Option *option = loader_setting(loader, entry->option.key);
    if (!option)
        return;
    Bytes column = {column_key, strlen(column_key) - strlen(".encoding")};
    EncodedColumn encoded = {arena_string(loader->arena, column),
                             (ColumnEncoding)loader_choice(loader, option, encodings, 0),
                             option->pos};
    ARENA_PUSH(loader->arena, topic->encodings, topic->encoding_count, encoded);
}

/* Also by the name of Confluent's class, with or without its package. */
static SubjectStrategy read_subject_strategy(Loader *loader, const Option *option) {
    static const char *const words[] = {"topic", "record", "topic-record", NULL};
    static const char *const classes[] = {"TopicNameStrategy", "RecordNameStrategy",
                                          "TopicRecordNameStrategy"};
    const char *name = option ? option->value : "";
    const char *short_name = key_after(name, "io.confluent.kafka.serializers.subject.");
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (strcasecmp(short_name ? short_name : name, classes[i]) == 0)
            return (SubjectStrategy)i;
    return (SubjectStrategy)loader_choice(loader, option, words, SUBJECT_TOPIC);
}

static void read_topic(Loader *loader, TopicSettings *topic) {
    static const char *const formats[] = {"json", "string", "bytes", "avro", NULL};
    static const char *const envelopes[] = {"append", "upsert", "debezium", NULL};
    static const char *const evolutions[] = {
        "none",   "addNewColumns",    "addNewColumnsWithTypeWidening",
        "rescue", "failOnNewColumns", NULL};

    topic->format = (PayloadFormat)loader_choice(loader, topic_option(loader, topic, "format"),
                                                 formats, FORMAT_JSON);
    topic->key_format = (PayloadFormat)loader_choice(
        loader, topic_option(loader, topic, "key.format"), formats, FORMAT_JSON);
    topic->envelope = (Envelope)loader_choice(loader, topic_option(loader, topic, "envelope"),
                                              envelopes, ENVELOPE_APPEND);
    topic->subject_strategy =
        read_subject_strategy(loader, topic_option(loader, topic, "subject.name.strategy"));
    read_schema(loader, topic_option(loader, topic, "schema"), topic);
    topic->evolution = (SchemaEvolution)loader_choice(
        loader, topic_option(loader, topic, "schema.evolution"), evolutions,
        topic->schema || topic->avro_schema ? EVOLUTION_NONE : EVOLUTION_ADD_COLUMNS);
    const Option *key = topic_option(loader, topic, "key");
    if (key)
        read_key_columns(loader, key, topic);
    topic->start = read_start(loader, topic_option(loader, topic, "start"));
    topic->fail_on_data_loss =
        loader_boolean(loader, topic_option(loader, topic, "failOnDataLoss"), true);
    topic->on_error = loader_error_policy(loader, topic_option(loader, topic, "on.error"));
    topic->publish = topic_option(loader, topic, "publish");
    topic->partition_count =
        read_count(loader, topic_option(loader, topic, "partitions"), TOPIC_MAX_PARTITIONS);
    topic->replication_factor =
        read_count(loader, topic_option(loader, topic, "replication.factor"), INT16_MAX);
    read_kafka_names(loader, topic);
}

/* NAME.KEY with the KEY corrected, trying each dot before `limit` as the end of NAME. */
static const char *corrected_key(Arena *arena, const char *written, const char *limit) {
    const char *hint = NULL;
    size_t fewest_edits = SIZE_MAX;
    for (const char *dot = strchr(written, '.'); dot && dot < limit; dot = strchr(dot + 1, '.')) {
        Suggestion suggestion = {.wanted = dot + 1};
        for (size_t i = 0; topic_keys[i]; i++)
            suggestion_offer(&suggestion, topic_keys[i]);
        if (key_after(dot, ".value.") && key_of_topic(dot + 1) == dot + strlen(".value."))
            suggestion = (Suggestion){.best = dot + strlen(".value.")};
        /* NAME.eu.format is a topic named NAME.eu, not a slip for NAME.format. */
        bool is_plausible = !*limit || suggestion.distance <= 1;
        if (suggestion.best && is_plausible && suggestion.distance < fewest_edits) {
            fewest_edits = suggestion.distance;
            hint = arena_printf(arena, "Did you mean \"%.*s.%s\"?", (int)(dot - written), written,
                                suggestion.best);
        }
    }
    return hint;
}

static void report_unknown_key(Loader *loader, const Option *option, const char *written) {
    const char *hint = corrected_key(loader->arena, written, written + strlen(written));
    if (key_after(written, "kafka."))
        hint = "Kafka's client settings belong in pipeline.properties.";
    if (!hint) {
        hint = "Write NAME.KEY, where KEY is config.*, column.COL.encoding";
        for (size_t i = 0; topic_keys[i]; i++)
            hint = arena_printf(loader->arena, "%s, %s", hint, topic_keys[i]);
    }
    loader_error(loader, option->pos, hint, "\"%s\" is not a topic's setting", written);
}

static void add_entry(Loader *loader, const Entry *entry, const char *written) {
    Settings *settings = loader->settings;
    const char *key = key_of_topic(written);
    if (!key) {
        report_unknown_key(loader, &entry->option, written);
        return;
    }
    const char *name = arena_string(loader->arena, (Bytes){written, (size_t)(key - 1 - written)});
    TopicSettings *topic = find_topic(settings, name);
    if (!topic) {
        ARENA_PUSH(loader->arena, settings->topics, settings->topic_count,
                   default_topic(loader->arena, settings, name));
        topic = &settings->topics[settings->topic_count - 1];
        topic->pos = entry->option.pos;
        /* Since NAME may hold dots, a slip such as orders.deadletter.topic names a new topic. */
        const char *hint = key_after(name, "topics.")
                               ? "Leave out \"topics.\" in topics.properties."
                               : corrected_key(loader->arena, written, key - 1);
        if (hint)
            loader_warning(loader, topic->pos, hint, "\"%s\" is read as a setting of topic \"%s\"",
                           written, name);
    }
    if (key_after(key, "column."))
        read_encoding(loader, entry, key_after(key, "column."), topic);
    const Option *config =
        key_after(key, "config.") ? loader_setting(loader, entry->option.key) : NULL;
    if (config)
        options_set(loader->arena, &topic->config,
                    (Option){key_after(key, "config."), config->value, config->pos});
}

void topic_settings_load(Loader *loader) {
    for (size_t i = 0; i < loader->entry_count; i++) {
        const char *written = key_after(loader->entries[i].option.key, "topics.");
        if (written && loader->entries[i].state == ENTRY_EXPANDED)
            add_entry(loader, &loader->entries[i], written);
    }
    for (size_t i = 0; i < loader->settings->topic_count; i++)
        read_topic(loader, &loader->settings->topics[i]);
}

const char *topic_sql_name(Arena *arena, const TopicSettings *topic) {
    return topic->webhook ? topic->name : arena_printf(arena, "topics.%s", topic->name);
}

const char *topic_target_name(Arena *arena, const TopicSettings *topic) {
    return topic->webhook ? arena_printf(arena, "webhook %s", topic->webhook->name)
                          : arena_printf(arena, "topic %s", topic->written_topic);
}

bool target_is_webhook(const char *target_name) {
    return strchr(target_name, ' ') != NULL; /* no topic has a space in its name */
}
