#include "processor/config/keys.h"

#include "core/suggest.h"
#include "processor/config/retention.h"
#include "processor/config/settings.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

const char *const pipeline_keys[] = {
    "name",
    "prefix",
    "catalog",
    "schema",
    "mode",
    "development",
    "threads",
    "state.dir",
    "state.memory",
    "state.disk",
    "cluster",
    "cluster.shards",
    "cluster.replication.factor",
    "cluster.commit.interval",
    "http.listen",
    "http.token",
    "http.sql.timeout",
    "http.stall.timeout",
    "log.format",
    "event_log.name",
    "pipelines.onError",
    TRIGGER_INTERVAL_KEY,
    RESET_ALLOWED_KEY,
    RESET_TOKEN_KEY,
    RESET_SINKS_KEY,
    SKIP_KEY,
    DROP_INACTIVE_KEY,
    FLOW_RETRIES_KEY,
    UPDATE_RETRIES_KEY,
    IDLE_TIMEOUT_KEY,
    FUTURE_SKEW_KEY,
    LATE_TABLE_KEY,
    RETENTION_KEY,
    LOG_RETENTION_KEY,
    EXPORT_PATH_KEY,
    EXPORT_INTERVAL_KEY,
    EXPORT_RETENTION_KEY,
    "spark.sql.session.timeZone",
    NULL,
};

const char *const key_families[] = {
    "kafka.",    "secrets.", "topics.", "spark.",   "pipelines.", "schema.registry.",
    "external.", "paths.",   "http.",   "webhook.", NULL,
};

const char *const topic_keys[] = {
    "dead.letter.topic",
    "topic",
    "key.format",
    "format",
    "schema.evolution",
    "schema",
    "subject.name.strategy",
    "envelope",
    "key",
    "start",
    "failOnDataLoss",
    "on.error",
    "publish",
    "partitions",
    "replication.factor",
    NULL,
};

typedef struct {
    const char *key;     /* a glob; earlier rows come first */
    const char *allowed; /* optional: the one value that is accepted */
    const char *hint;
} Refusal;

static const char changes_results[] = "Remove it: Weir gives the results of Spark's default.";

static const Refusal refusals[] = {
    {"pipelines.trigger", .hint = "For RealTime, set mode=realtime."},
    {"cluster.enabled", .hint = "That is the Helm chart's name for it. Set cluster=true."},
    {"pipelines.cdc.*", .hint = "Set it in the table's TBLPROPERTIES, or with SET."},

    {"spark.sql.ansi.enabled", "true", .hint = "Use try_cast, try_divide and the like."},
    {"spark.sql.ansi.*", "false", .hint = changes_results},
    {"spark.sql.caseSensitive", "false", .hint = changes_results},
    {"spark.sql.storeAssignmentPolicy", "ANSI", .hint = changes_results},
    {"spark.sql.legacy.timeParserPolicy", "CORRECTED", .hint = changes_results},
    {"spark.sql.legacy.*", .hint = changes_results},
    {"spark.sql.mapKeyDedupPolicy", "EXCEPTION", .hint = changes_results},
    {"spark.sql.timestampType", "TIMESTAMP_LTZ", .hint = changes_results},
    {"spark.sql.decimalOperations.allowPrecisionLoss", "true", .hint = changes_results},
    {"spark.sql.parser.escapedStringLiterals", "false", .hint = changes_results},
    {"spark.sql.parser.quotedRegexColumnNames", "false", .hint = changes_results},
    {"spark.sql.function.concatBinaryAsString", "false", .hint = changes_results},
    {"spark.sql.function.eltOutputAsString", "false", .hint = changes_results},
    {"spark.sql.chunkBase64String.enabled", "true", .hint = changes_results},
    {"spark.sql.jsonGenerator.ignoreNullFields", "true", .hint = changes_results},
    {"spark.sql.columnNameOfCorruptRecord", "_corrupt_record", .hint = changes_results},
    {"spark.sql.groupByOrdinal", "true", .hint = changes_results},
    {"spark.sql.groupByAliases", "true", .hint = changes_results},
    {"spark.sql.orderByOrdinal", "true", .hint = changes_results},
    {"spark.sql.variable.substitute", "true", .hint = changes_results},
    {"spark.sql.files.ignoreCorruptFiles", "false", .hint = changes_results},
    {"spark.sql.files.ignoreMissingFiles", "false", .hint = changes_results},
    {"spark.sql.session.collation.default", "UTF8_BINARY", .hint = changes_results},
    {"spark.sql.streaming.multipleWatermarkPolicy", "min", .hint = changes_results},
};

const char *key_after(const char *key, const char *prefix) {
    size_t size = strlen(prefix);
    return strncasecmp(key, prefix, size) == 0 ? key + size : NULL;
}

char *key_normalised(Arena *arena, const char *key) {
    char *normal = arena_chars(arena, strlen(key) + 1), *end = normal;
    for (; *key; key++)
        if (!ispunct((unsigned char)*key) && *key != ' ')
            *end++ = (char)tolower((unsigned char)*key);
    *end = '\0';
    return normal;
}

bool key_matches_any(const char *key, const char *const *globs) {
    while (*globs && fnmatch(*globs, key, FNM_CASEFOLD) != 0)
        globs++;
    return *globs != NULL;
}

bool key_is_pipeline_setting(const char *key) {
    for (size_t i = 0; pipeline_keys[i]; i++)
        if (strcasecmp(key, pipeline_keys[i]) == 0)
            return true;
    return false;
}

const char *key_of_topic(const char *name_and_key) {
    size_t size = strlen(name_and_key);
    for (size_t i = 0; topic_keys[i]; i++) {
        size_t key_size = strlen(topic_keys[i]);
        if (size < key_size + 2)
            continue;
        const char *key = name_and_key + size - key_size;
        if (key[-1] == '.' && strcasecmp(key, topic_keys[i]) == 0)
            return key;
    }
    const char *config = NULL;
    for (size_t i = 1; i < size; i++) {
        const char *rest = key_after(name_and_key + i, ".config.");
        if ((rest && rest[0]) ||
            fnmatch(".column.?*.encoding", name_and_key + i, FNM_CASEFOLD) == 0)
            config = name_and_key + i + 1;
    }
    return config;
}

static bool glob_matches(const char *glob, const char *text) {
    return fnmatch(glob, text, FNM_CASEFOLD) == 0;
}

bool key_check_supported(const Option *option, Error *err) {
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        const Refusal *row = &refusals[i];
        if (!glob_matches(row->key, option->key))
            continue;
        if (row->allowed && strcasecmp(row->allowed, option->value) == 0)
            return true;
        /* Other refused keys, such as a webhook's URL, may hold secrets. */
        bool names_value = row->allowed != NULL;
        error_set(err, "UNSUPPORTED_FEATURE", option->pos, "the setting %s%s%s is not supported",
                  option->key, names_value ? "=" : "", names_value ? option->value : "");
        return error_hint(err, "%s", row->hint ? row->hint : "Remove the setting.");
    }
    return true;
}

const char *key_refused_as(Arena *arena, const char *normal) {
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (!strchr(refusals[i].key, '*') &&
            strcmp(key_normalised(arena, refusals[i].key), normal) == 0)
            return refusals[i].key;
    return NULL;
}

/* Stricter than a suggestion, since any other key is a valid parameter. */
static const char *nearest(const char *wanted, const char *const *candidates) {
    Suggestion suggestion = {.wanted = wanted};
    for (size_t i = 0; candidates[i]; i++)
        suggestion_offer(&suggestion, candidates[i]);
    return suggestion.distance <= 1 + strlen(wanted) / 9 ? suggestion.best : NULL;
}

const char *key_near_miss(Arena *arena, const char *key) {
    static const char *const client_families[] = {"bootstrap.", "security.", "sasl.", "ssl."};
    static const char *const synonyms[][2] = {{"timezone", "spark.sql.session.timeZone"},
                                              {"onerror", "pipelines.onError"},
                                              {"continuous", "mode=continuous"},
                                              {"target", "schema"}};
    const char *normal = key_normalised(arena, key);
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (strcmp(normal, synonyms[i][0]) == 0)
            return synonyms[i][1];
    for (size_t i = 0; pipeline_keys[i]; i++) {
        const char *setting = key_normalised(arena, pipeline_keys[i]);
        if (strcmp(normal, setting) == 0)
            return pipeline_keys[i];
    }
    const char *setting = nearest(key, pipeline_keys), *dot = strchr(key, '.');
    if (setting || !dot)
        return setting;
    for (size_t i = 0; i < COUNT_OF(client_families); i++)
        if (key_after(key, client_families[i]))
            return arena_printf(arena, "kafka.%s", key);
    const char *family =
        nearest(arena_string(arena, (Bytes){key, (size_t)(dot + 1 - key)}), key_families);
    if (family)
        return key_after(key, family) ? NULL : arena_printf(arena, "%s%s", family, dot + 1);
    for (size_t i = 0; key_families[i]; i++)
        if (key_after(key, key_families[i]))
            return NULL;
    return key_of_topic(key) ? arena_printf(arena, "topics.%s", key) : NULL;
}
