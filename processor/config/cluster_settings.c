#include "processor/config/cluster_settings.h"

#include "processor/config/expansion.h"
#include "processor/config/keys.h"
#include "processor/config/option_values.h"
#include "processor/config/secrets.h"
#include "state/key_hash.h"

enum {
    DEFAULT_SHARDS = 16,
    DEFAULT_COMMIT_INTERVAL_US = 100 * 1000,
    DEFAULT_SESSION_MS = 10000,
    MOST_SESSION_MS = 300 * 1000, /* librdkafka allows no more than max.poll.interval.ms */
};

static bool is_in_sql(const Settings *settings, const char *key) {
    for (size_t i = 0; i < settings->sql_file_count; i++)
        if (strcasestr(settings->sql_files[i].text, key))
            return true;
    return false;
}

/* Places, addresses and secrets may differ from one instance to the next. */
static bool decides_results(const Loader *loader, const char *key) {
    static const char *const always[] = {
        "catalog",       "schema",           "development",       "event_log.name",
        "pipelines.*",   "spark.*",          "webhook.*when",     "webhook.*.publish",
        "webhook.*.key", "webhook.*.format", "webhook.*.enabled", NULL};
    static const char *const unless_secret[] = {"topics.*", "external.*", NULL};
    static const char *const never[] = {"state.*", "http.*", "kafka.*",   "paths.*",
                                        "threads", "log.*",  "secrets.*", "schema.registry.*",
                                        NULL};
    if (key_matches_any(key, always))
        return true;
    if (key_matches_any(key, never))
        return false;
    /* A parameter of the SQL counts even if its name sounds secret. */
    if (is_in_sql(loader->settings, arena_printf(loader->arena, ":%s", key)) ||
        is_in_sql(loader->settings, arena_printf(loader->arena, "{%s", key)))
        return true;
    return !secrets_key_is_secret(loader->arena, key) &&
           (key_matches_any(key, unless_secret) || expansion_is_referenced(loader, key));
}

static uint64_t digest_definition(const Loader *loader) {
    const Settings *settings = loader->settings;
    uint64_t digest = 0;
    for (size_t i = 0; i < settings->sql_file_count; i++)
        digest += key_hash(bytes_of(settings->sql_files[i].text));
    for (size_t i = 0; i < loader->entry_count; i++) {
        const Option *option = &loader->entries[i].option;
        if (decides_results(loader, option->key))
            digest += key_hash(
                bytes_of(arena_printf(loader->arena, "%s=%s",
                                      key_normalised(loader->arena, option->key), option->value)));
    }
    return digest | 1;
}

void cluster_settings_load(Loader *loader) {
    Settings *settings = loader->settings;
    ClusterSettings *cluster = &settings->cluster;
    settings->shards = (uint32_t)loader_integer(loader, loader_setting(loader, "cluster.shards"), 1,
                                                SETTINGS_MAX_SHARDS, DEFAULT_SHARDS);
    cluster->is_on = loader_boolean(loader, loader_setting(loader, "cluster"), false);
    cluster->replication_factor = loader_integer(
        loader, loader_setting(loader, "cluster.replication.factor"), 1, INT16_MAX, -1);
    const Option *interval = loader_setting(loader, "cluster.commit.interval");
    Error err;
    cluster->commit_interval_us = DEFAULT_COMMIT_INTERVAL_US;
    if (!option_duration(interval, &cluster->commit_interval_us, &err) ||
        cluster->commit_interval_us > 5 * INT64_C(1000000))
        loader_bad_value(loader, interval, "a time such as 100 milliseconds, up to 5 seconds");
    if (!cluster->is_on)
        return;
    cluster->session_timeout_ms =
        loader_integer(loader, loader_setting(loader, "kafka.session.timeout.ms"), 1000,
                       MOST_SESSION_MS, DEFAULT_SESSION_MS);
    cluster->definition = digest_definition(loader);
}
