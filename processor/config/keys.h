/* processor/config/keys.h: the keys that Weir knows, and those that it refuses. */
#pragma once

#include "core/options.h"

#define PATHS_FAMILY "paths."
#define EXTERNAL_FAMILY "external."
#define EXPORT_PATH_KEY "pipelines.export.path"
#define EXPORT_INTERVAL_KEY "pipelines.export.interval"
#define EXPORT_RETENTION_KEY "pipelines.export.retention"

/* These end in NULL. A family is the start of many keys, such as "kafka.". */
extern const char *const pipeline_keys[];
extern const char *const key_families[];
extern const char *const topic_keys[]; /* a longer key comes before one that it ends with */

/* What follows `prefix` in `key`, letter case aside, or NULL. */
const char *key_after(const char *key, const char *prefix);
/* In lower case and without separators: kafka.clientId and KAFKA_CLIENT_ID are the same. */
char *key_normalised(Arena *arena, const char *key);
/* Letter case aside. `globs` ends in NULL. */
bool key_matches_any(const char *key, const char *const *globs);
bool key_is_pipeline_setting(const char *key);
/* Splits NAME.KEY, where NAME may hold dots. Returns KEY, or NULL if it is no topic's key. */
const char *key_of_topic(const char *name_and_key);

/* Fails with UNSUPPORTED_FEATURE for a setting that Weir cannot honour. */
MUST_CHECK bool key_check_supported(const Option *option, Error *err);
/* The refused key that has this normalised form, or NULL. */
const char *key_refused_as(Arena *arena, const char *normal);
/* The setting that this key was probably meant to be. NULL if none is near. */
const char *key_near_miss(Arena *arena, const char *key);
