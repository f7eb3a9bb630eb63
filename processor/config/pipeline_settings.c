#include "processor/config/pipeline_settings.h"

#include "connectors/kafka/broker.h"
#include "core/calendar.h"
#include "core/type.h"
#include "processor/config/expansion.h"
#include "processor/config/externals.h"
#include "processor/config/keys.h"
#include "processor/config/machine_limits.h"
#include "processor/config/option_values.h"
#include "processor/config/registry_settings.h"
#include "processor/config/retention.h"
#include "processor/config/secrets.h"
#include "processor/config/topic_settings.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

enum {
    ID_MAX_BYTES = 200, /* leaves room in a topic's name for what follows the id */
    DEFAULT_STATE_BYTES = 512 << 20,
    CONTAINER_SHARE = 3, /* by default, state takes at most one part in this many */
};

/* The folder's name, made fit for a topic's. Hex keeps names in other scripts apart. */
static const char *default_name(const Loader *loader) {
    const char *folder = loader->settings->folder;
    Buffer name = {0};
    for (const char *at = folder ? strrchr(folder, '/') + 1 : ""; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte >= 0x80)
            buffer_printf(&name, "%02x", byte);
        else
            buffer_put(&name, (char)(isalnum(byte) || byte == '.' || byte == '-' ? byte : '_'));
    }
    const char *result = name.size ? arena_string(loader->arena, buffer_view(&name)) : "weir";
    buffer_free(&name);
    return result;
}

void pipeline_settings_add_defaults(Loader *loader) {
    Settings *settings = loader->settings;
    settings->name = default_name(loader);
    settings->prefix = "";
    settings->catalog = "main";
    settings->schema = "default";
    loader_set(loader, (Option){"name", settings->name, NO_POS});
    loader_set(loader, (Option){"prefix", settings->prefix, NO_POS});
    loader_set(loader, (Option){"catalog", settings->catalog, NO_POS});
    loader_set(loader, (Option){"schema", settings->schema, NO_POS});
}

static const char *text_setting(Loader *loader, const char *key, const char *fallback) {
    const Option *option = loader_setting(loader, key);
    return option ? option->value : fallback;
}

static const char *id_part(Loader *loader, const char *key, const char *fallback) {
    const Option *option = loader_setting(loader, key);
    if (option && topic_name_is_valid(option->value))
        return option->value;
    if (option)
        loader_bad_value(loader, option, topic_name_rules);
    return fallback;
}

static void read_identity(Loader *loader) {
    Settings *settings = loader->settings;
    const char *target = settings->target;
    settings->name = id_part(loader, "name", settings->name);
    settings->prefix = id_part(loader, "prefix", settings->prefix);
    settings->id = arena_printf(loader->arena, "%s%s%s%s", settings->prefix, settings->name,
                                target ? "." : "", target ? target : "");
    if (strlen(settings->id) > ID_MAX_BYTES)
        loader_error(loader, loader_find(loader, "name")->option.pos, "Set a shorter name.",
                     "prefix, name and target together pass the limit of %d characters",
                     ID_MAX_BYTES);
    static const char *const identity_keys[] = {"name", "prefix", "state.dir"};
    for (size_t i = 0; i < COUNT_OF(identity_keys); i++) {
        const Entry *entry = loader_find(loader, identity_keys[i]);
        settings->identity_is_unset |= entry && entry->is_incomplete;
    }
    settings->catalog = text_setting(loader, "catalog", settings->catalog);
    settings->schema = text_setting(loader, "schema", settings->schema);
    settings->state_dir = arena_printf(
        loader->arena, "%s/%s", loader_path(loader, text_setting(loader, "state.dir", ".weir")),
        target ? target : "default");
}

static int64_t read_duration(Loader *loader, const char *key, int64_t fallback_us) {
    return loader_duration(loader, loader_setting(loader, key), 0, fallback_us);
}

static int64_t read_retention(Loader *loader, const char *key, int64_t fallback_us) {
    const Option *option = loader_setting(loader, key);
    Error err;
    if (!option_retention(option, &fallback_us, &err))
        loader_bad_value(loader, option, RETENTION_FORMS);
    return fallback_us;
}

static size_t read_size(Loader *loader, const char *key, int64_t bytes) {
    const Option *option = loader_setting(loader, key);
    Error err;
    if (!option_size(option, &bytes, &err))
        loader_bad_value(loader, option, "a size such as 512 MB or 4g");
    return (size_t)bytes;
}

static void read_storage(Loader *loader) {
    Settings *settings = loader->settings;
    uint64_t share = memory_limit_bytes() / CONTAINER_SHARE;
    settings->state_memory_bytes = read_size(
        loader, "state.memory", share < DEFAULT_STATE_BYTES ? (int64_t)share : DEFAULT_STATE_BYTES);
    settings->state_disk_bytes = read_size(loader, "state.disk", 0);
    const Option *export_path = loader_setting(loader, EXPORT_PATH_KEY);
    settings->export = (ExportSettings){
        export_path && !loader_refuse_quotes(loader, export_path) ? export_path : NULL,
        read_duration(loader, EXPORT_INTERVAL_KEY, MICROS_PER_MINUTE),
        read_duration(loader, EXPORT_RETENTION_KEY, MICROS_PER_HOUR)};
}

static const TimeZone *read_zone(Loader *loader, const Option *option) {
    const TimeZone *zone = option ? time_zone_find(bytes_of(option->value)) : NULL;
    if (option && !zone)
        loader_bad_value(loader, option, "a time zone such as UTC, Europe/Paris or +02:00");
    return zone ? zone : time_zone_utc();
}

static void read_operation(Loader *loader) {
    enum { TRIGGERED, CONTINUOUS, REALTIME, DEFAULT_FLOW_RETRIES = 2 };
    static const char *const modes[] = {"triggered", "continuous", "realtime", NULL};
    static const char *const flow_keys[] = {RESET_TOKEN_KEY, RESET_SINKS_KEY, SKIP_KEY};
    OperationSettings *operation = &loader->settings->operation;
    int mode = loader_choice(loader, loader_setting(loader, "mode"), modes, TRIGGERED);
    loader->settings->mode = mode == TRIGGERED ? MODE_TRIGGERED : MODE_CONTINUOUS;
    operation->is_realtime = mode == REALTIME;
    operation->flows.trigger_interval_us = read_duration(loader, TRIGGER_INTERVAL_KEY, 0);
    Error err;
    for (size_t i = 0; i < COUNT_OF(flow_keys); i++)
        if (!flow_operation_set(loader->arena, &operation->flows,
                                loader_setting(loader, flow_keys[i]), &err))
            diagnostics_error(loader->diagnostics, &err);
    operation->forbids_reset =
        !loader_boolean(loader, loader_setting(loader, RESET_ALLOWED_KEY), true);
    operation->drops_inactive_tables =
        loader_boolean(loader, loader_setting(loader, DROP_INACTIVE_KEY), false);
    operation->flow_retries = loader_integer(loader, loader_setting(loader, FLOW_RETRIES_KEY), 0,
                                             INT32_MAX, DEFAULT_FLOW_RETRIES);
    operation->update_retries = loader_integer(loader, loader_setting(loader, UPDATE_RETRIES_KEY),
                                               0, INT32_MAX, RETRIES_BY_MODE);
    if (loader_boolean(loader, loader_setting(loader, "development"), false))
        operation->flow_retries = operation->update_retries = 0;
}

static const char *read_log_name(Loader *loader) {
    const Settings *settings = loader->settings;
    const Option *option = loader_setting(loader, "event_log.name");
    if (!option)
        return NULL;
    const char *name = option->value;
    size_t dot_count = 0;
    for (const char *at = name; *at; at++)
        dot_count += *at == '.';
    if (dot_count < 2)
        name = arena_printf(loader->arena, "%s.%s%s%s", settings->catalog,
                            dot_count ? "" : settings->schema, dot_count ? "" : ".", name);
    if (dot_count > 2 || strpbrk(option->value, "`'\" ") || strstr(name, "..") || name[0] == '.' ||
        name[strlen(name) - 1] == '.')
        loader_bad_value(loader, option, "a name such as event_log_raw or ops.events");
    return name_folded(loader->arena, name);
}

static void read_execution(Loader *loader) {
    Settings *settings = loader->settings;
    read_operation(loader);
    settings->on_error = loader_error_policy(loader, loader_setting(loader, "pipelines.onError"));
    settings->watermark = (WatermarkSettings){read_duration(loader, IDLE_TIMEOUT_KEY, 0),
                                              read_duration(loader, FUTURE_SKEW_KEY, 0),
                                              loader_setting(loader, LATE_TABLE_KEY)};
    settings->retention_us = read_retention(loader, RETENTION_KEY, 0);
    settings->log_retention_us = read_retention(loader, LOG_RETENTION_KEY, settings->retention_us);
    settings->log_name = read_log_name(loader);
    read_storage(loader);
    settings->zone = read_zone(loader, loader_setting(loader, "spark.sql.session.timeZone"));

    uint32_t cores = cpu_limit_cores();
    settings->threads = (uint32_t)loader_integer(
        loader, loader_setting(loader, "threads"), 1, SETTINGS_MAX_THREADS,
        cores < SETTINGS_MAX_THREADS ? (int32_t)cores : SETTINGS_MAX_THREADS);
}

static void add_kafka_option(Loader *loader, const Entry *entry) {
    const Option *option = &entry->option;
    if (entry->is_incomplete)
        loader->settings->unset_kafka_key = option->key;
    Option client = {key_after(option->key, "kafka."), option->value, option->pos};
    /* A password may really start and end with a quote. */
    bool is_password =
        secrets_key_is_secret(loader->arena, option->key) && !strcasestr(option->key, "jaas");
    if (!is_password && loader_refuse_quotes(loader, option))
        return;
    /* librdkafka's ssl.ca.location=probe searches the system's usual places. */
    if (fnmatch("*.location", client.key, FNM_CASEFOLD) == 0 && client.value[0] &&
        strcmp(client.value, "probe") != 0)
        client.value = loader_path(loader, client.value);
    options_set(loader->arena, &loader->settings->kafka, client);
}

static void add_path(Loader *loader, const Option *option) {
    const char *prefix = key_after(option->key, PATHS_FAMILY);
    if (!*prefix)
        loader_error(loader, option->pos, "Write paths./Volumes/raw=FOLDER.",
                     "this key lacks the path that it maps");
    else if (option->value[0] && !loader_refuse_quotes(loader, option))
        options_set(loader->arena, &loader->settings->paths,
                    (Option){prefix, loader_path(loader, option->value), option->pos});
}

static void check_kafka(Loader *loader) {
    Error err;
    if (loader->settings->kafka.count == 0 || kafka_settings_check(&loader->settings->kafka, &err))
        return;
    for (size_t i = 0; i < loader->entry_count; i++) {
        const Entry *entry = &loader->entries[i];
        SourcePos pos = entry->option.pos;
        if (entry->is_incomplete && pos.file == err.pos.file && pos.line == err.pos.line)
            return;
    }
    diagnostics_error(loader->diagnostics, &err);
}

static void warn_of_near_miss(Loader *loader, const Option *option) {
    if (key_is_pipeline_setting(option->key) || registry_setting_name(option->key) ||
        expansion_is_referenced(loader, option->key))
        return;
    const char *setting = key_near_miss(loader->arena, option->key);
    if (setting)
        loader_warning(
            loader, option->pos, arena_printf(loader->arena, "Did you mean \"%s\"?", setting),
            "\"%s\" is not a setting, so it is only a parameter for the SQL", option->key);
    else if (key_after(option->key, "pipelines.") &&
             !key_refused_as(loader->arena, key_normalised(loader->arena, option->key)))
        loader_warning(loader, option->pos, NULL,
                       "\"%s\" is not a setting that Weir knows, so it has no effect", option->key);
}

static void sort_entry(Loader *loader, Entry *entry) {
    Settings *settings = loader->settings;
    const Option *option = &entry->option;
    Error err;
    if (!entry->is_incomplete && option->value[0] && !key_check_supported(option, &err)) {
        diagnostics_error(loader->diagnostics, &err);
        entry->state = ENTRY_BROKEN;
        return;
    }
    if (key_after(option->key, "topics."))
        return;
    ARENA_PUSH(loader->arena, settings->parameters.items, settings->parameters.count, *option);
    if (key_after(option->key, "kafka."))
        add_kafka_option(loader, entry);
    else if (key_after(option->key, "secrets."))
        options_set(loader->arena, &settings->secrets,
                    (Option){key_after(option->key, "secrets."), option->value, option->pos});
    else if (key_after(option->key, PATHS_FAMILY))
        add_path(loader, option);
    else if (key_after(option->key, EXTERNAL_FAMILY))
        externals_add_setting(loader, option);
    else
        warn_of_near_miss(loader, option);
}

void pipeline_settings_load(Loader *loader) {
    bool kafka_is_whole = true;
    for (size_t i = 0; i < loader->entry_count; i++) {
        Entry *entry = &loader->entries[i];
        size_t earlier_errors = loader->diagnostics->error_count;
        if (entry->state == ENTRY_EXPANDED)
            sort_entry(loader, entry);
        if (key_after(entry->option.key, "kafka.") &&
            (entry->state == ENTRY_BROKEN || loader->diagnostics->error_count > earlier_errors))
            kafka_is_whole = false;
    }
    loader->settings->environment = loader->request->environment;
    externals_check(loader);
    read_identity(loader);
    read_execution(loader);
    if (kafka_is_whole)
        check_kafka(loader);
    registry_settings_load(loader);
}
