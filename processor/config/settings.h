/* processor/config/settings.h: a pipeline folder's property files, merged, expanded and checked.
 * Lives in the caller's arena, and is immutable once loaded. */
#pragma once

#include "connectors/registry/registry_config.h"
#include "core/diagnostics.h"
#include "core/options.h"
#include "core/time_zone.h"
#include "processor/config/operation_settings.h"

enum { SETTINGS_MAX_THREADS = 256, SETTINGS_MAX_SHARDS = 1024 };

typedef enum { MODE_TRIGGERED, MODE_CONTINUOUS } RunMode;
typedef enum { FORMAT_JSON, FORMAT_STRING, FORMAT_BYTES, FORMAT_AVRO } PayloadFormat;
typedef enum { ENVELOPE_APPEND, ENVELOPE_UPSERT, ENVELOPE_DEBEZIUM } Envelope;
/* A schema's subject in the registry: TOPIC-value, the record's full name, or TOPIC-RECORD. */
typedef enum { SUBJECT_TOPIC, SUBJECT_RECORD, SUBJECT_TOPIC_RECORD } SubjectStrategy;
typedef enum { ON_ERROR_FAIL, ON_ERROR_DEAD_LETTER } ErrorPolicy;

typedef enum {
    EVOLUTION_NONE,
    EVOLUTION_ADD_COLUMNS,
    EVOLUTION_ADD_AND_WIDEN,
    EVOLUTION_RESCUE,
    EVOLUTION_FAIL,
} SchemaEvolution;

#define IDLE_TIMEOUT_KEY "pipelines.watermark.idleTimeout"
#define FUTURE_SKEW_KEY "pipelines.watermark.maxFutureSkew"
#define LATE_TABLE_KEY "pipelines.watermark.lateTable"

typedef struct {
    int64_t idle_timeout_us, max_future_skew_us; /* 0 for none */
    const Option *late_table;                    /* optional */
} WatermarkSettings;

/* How JSON that has no schema spells a column. */
typedef enum {
    ENCODING_DECIMAL_BYTES,
    ENCODING_DAYS,
    ENCODING_MILLIS,
    ENCODING_MICROS,
    ENCODING_NANOS,
} ColumnEncoding;

typedef struct {
    const char *column;
    ColumnEncoding encoding;
    SourcePos pos;
} EncodedColumn;

typedef struct WebhookSettings WebhookSettings;

typedef struct {
    const char *name;          /* as in topics.NAME */
    SourcePos pos;             /* of its first key */
    const char *topic;         /* in Kafka, when it is only read */
    const char *written_topic; /* the same with the prefix, when this pipeline writes it */
    PayloadFormat format, key_format;
    Envelope envelope;
    const Option *schema;      /* DDL; NULL to infer it, or if it is an Avro schema */
    const Option *avro_schema; /* optional: the key is an .avsc file's name, the value its text */
    SubjectStrategy subject_strategy;
    EncodedColumn *encodings;
    size_t encoding_count;
    SchemaEvolution evolution;
    const char **key_columns;
    size_t key_column_count;
    int64_t start; /* OFFSET_EARLIEST, OFFSET_LATEST, or milliseconds since 1970 */
    bool fail_on_data_loss;
    ErrorPolicy on_error;
    const char *dead_letter_topic; /* with the prefix; always set, by default TOPIC.dead-letters */
    const Option *publish;         /* NULL, or a table's name */
    int32_t partition_count, replication_factor; /* -1 for the broker's default */
    Options config;
    const WebhookSettings *webhook; /* if set, it is no topic in Kafka, but stands for this */
} TopicSettings;

typedef struct {
    const char *host; /* NULL unless http.listen is set */
    uint16_t port;
    const char *token; /* optional */
    int64_t sql_timeout_us, stall_timeout_us;
} HttpSettings;

typedef struct {
    const Option *path; /* optional */
    int64_t interval_us, retention_us;
} ExportSettings;

typedef struct {
    bool is_on;
    int32_t replication_factor; /* -1 for the broker's default */
    int32_t session_timeout_ms;
    int64_t commit_interval_us;
    uint64_t definition; /* a digest of the SQL and the settings that all instances must share */
} ClusterSettings;

/* Where tables lie that the pipeline does not define. Just one of the three places is set. */
typedef struct {
    const char *name; /* folded: CATALOG.SCHEMA, for all of its tables, or CATALOG.SCHEMA.TABLE */
    SourcePos pos;
    const char *pipeline; /* absolute: its folder, or its state's */
    const char *target;   /* optional, of that */
    const char *topic;    /* as in topics.NAME */
    const char *path;
    Options options; /* with `path`, for read_files */
} External;

typedef struct {
    const char *path; /* as messages show it */
    const char *text; /* NUL-terminated, with no byte order mark */
} SqlFile;

typedef struct {
    const char *folder; /* absolute; NULL when there is no pipeline */
    const char *name, *target /* or NULL */, *prefix;
    const char *id; /* prefix, name and target: names the group, transactions and internal topics */
    const char *catalog, *schema;
    RunMode mode;
    OperationSettings operation;
    ErrorPolicy on_error;
    WatermarkSettings watermark;
    int64_t retention_us, log_retention_us; /* 0 keeps rows for ever */
    const char *log_name; /* optional: in full, the table that the event log is to queries */
    const TimeZone *zone;
    const char *state_dir; /* absolute, and this target's own */
    size_t state_memory_bytes;
    uint64_t state_disk_bytes; /* 0 for no limit */
    ExportSettings export;
    External *externals;
    size_t external_count;
    const char *const *environment; /* as in the request */
    uint32_t threads, shards;
    ClusterSettings cluster;
    bool has_registry;       /* a URL is set, even if it is not known offline */
    RegistryConfig registry; /* has no server in that case */
    Options kafka;           /* without "kafka."; paths of files are absolute */
    Options parameters;      /* every pipeline key, for ${key} in SQL */
    Options paths;           /* without "paths."; the values are absolute */
    Options secrets;         /* without "secrets." */
    HttpSettings http;
    bool logs_json;
    bool reads_only_tables;      /* for a guest's query: no topic, file or other system is opened */
    bool identity_is_unset;      /* offline, `id` or `state_dir` lacks a variable or file */
    const char *unset_kafka_key; /* offline, one that lacks a variable or file; or NULL */
    bool is_test;                /* every source starts at its beginning */
    Options
        given_columns; /* for a test: relations as it names them, and their rows' columns as DDL */
    Options stand_ins; /* for a test: tables by qualified name, and the queries that feed them */
    TopicSettings *topics;
    size_t topic_count;
    WebhookSettings **webhooks;
    size_t webhook_count;
    SqlFile *sql_files; /* sorted by path */
    size_t sql_file_count;
    SqlFile
        *definitions; /* the CREATE FUNCTION statements that weir sql has been given, in order */
    size_t definition_count;
    const char **secret_values; /* what settings_redact hides */
    size_t secret_value_count;
} Settings;

typedef struct {
    const char *folder;             /* NULL gives the defaults, with overrides and environment */
    const char *target;             /* optional */
    Options overrides;              /* --set */
    const char *const *environment; /* NAME=value, ending in NULL */
    bool offline;                   /* a missing ${env:} or ${file:} is no error */
    bool skips_sql;
    bool *logs_json; /* optional: set from log.format, even if loading fails */
} SettingsRequest;

/* Reports every problem that it finds. Returns NULL if any is an error. */
const Settings *settings_load(Arena *arena, const SettingsRequest *request,
                              Diagnostics *diagnostics);
/* Letter case aside. A topic that no key mentions gets the defaults, in the arena. */
const TopicSettings *settings_topic(Arena *arena, const Settings *settings, const char *name);
/* As SQL names it: topics.NAME or webhooks.NAME. */
const char *topic_sql_name(Arena *arena, const TopicSettings *topic);
/* As the store and messages name it: topic NAME_IN_KAFKA, or webhook NAME. */
const char *topic_target_name(Arena *arena, const TopicSettings *topic);
bool target_is_webhook(const char *target_name);
/* Appends `text` with every secret replaced. */
void settings_redact(const Settings *settings, Buffer *out, Bytes text);
void settings_redact_error(const Settings *settings, Error *err);
