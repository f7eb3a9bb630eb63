#include "processor/plan/bind/calls/function_kinds.h"

#include <string.h>
#include <strings.h>

static const RefusedFunctions refused[] = {
    {"the JVM function", "Calls into Java or Python",
     " java_method python_worker_logs reflect try_reflect "},
    {"the sketch function", "Sketches, whose bytes are Spark's own",
     " approx_top_k* count_min_sketch hll_* kll_* theta_* tuple_* "},
    {"the geospatial function", "Geospatial types",
     " h3_* st_* to_geography to_geometry try_to_geography try_to_geometry "},
    {"the remote function", "Calls to models and other services",
     " ai_* http_request remote_query vector_search "},
    {"the collation function", "Collations", " collate collation collations "},
    {"the nanosecond function", "Nanosecond timestamps", " timestamp_nanos unix_nanos "},
    {"the Databricks function", "Facts about a workspace",
     " cloud_files_state current_metastore current_recipient current_version"
     " is_account_group_member is_member list_secrets read_state_metadata read_statestore"
     " sql_keywords "},
    {"the source", "Other sources", " read_kinesis read_pubsub read_pulsar "},
    {"the aggregate function", "Aggregates", " histogram_numeric measure schema_of_json_agg "},
    {"the function", "Facts about a cluster",
     " current_path monotonically_increasing_id spark_partition_id "},
    {"the function", "Other formats", " from_protobuf schema_of_avro to_protobuf "},
};

const RefusedFunctions *refused_functions_at(size_t index) {
    return index < COUNT_OF(refused) ? &refused[index] : NULL;
}

static bool is_listed(const char *list, const char *name) {
    size_t name_size = strlen(name);
    for (const char *word = list + 1; *word; word = strchr(word, ' ') + 1) {
        size_t size = strcspn(word, " *");
        if ((word[size] == '*' || size == name_size) && strncmp(word, name, size) == 0)
            return true;
    }
    return false;
}

const char *function_unsupported_kind(const char *name) {
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (is_listed(refused[i].names, name))
            return refused[i].kind;
    return NULL;
}

const char *function_without_parentheses(const char *name) {
    static const char *const functions[] = {"current_date", "current_timestamp", "current_time",
                                            "current_user", "session_user",      "user",
                                            "localtime",    "current_path"};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcasecmp(functions[i], name) == 0)
            return functions[i];
    return NULL;
}
