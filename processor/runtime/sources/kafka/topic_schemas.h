/* processor/runtime/sources/kafka/topic_schemas.h: the columns of topics that are inferred or
 * may evolve. A schema comes from the store, or else from a sample of the topic. For one thread. */
#pragma once

#include "processor/plan/graph.h"
#include "processor/runtime/brokers.h"
#include "processor/runtime/external/pipelines.h"
#include "processor/runtime/sources/files/file_schemas.h"
#include "processor/runtime/sources/records/found_columns.h"
#include "state/store.h"

typedef struct {
    const char *name; /* as in topics.NAME, folded */
    const Type *type;
    bool is_exact; /* as in TopicColumns */
} KnownSchema;

typedef struct {
    GraphHost graph_host; /* must be first; give this to graph_build */
    Store *store;         /* optional */
    Brokers *brokers;     /* NULL when offline */
    bool ignores_saved;   /* infer anew, as a full refresh does */
    int64_t patience_us;  /* how long a sample waits for a registry that is down */
    bool has_evolved;     /* since the caller last cleared this */
    bool has_failed;      /* analysis failed for a reason outside the pipeline's files */

    FileSchemas files; /* these two are the other parts of `graph_host` */
    OtherPipelines pipelines;
    Arena arena;
    KnownSchema *known;
    size_t known_count;
} TopicSchemas;

void topic_schemas_init(TopicSchemas *schemas, const Settings *settings, Store *store,
                        Brokers *brokers);
/* Whether analysis failed for a reason outside the pipeline's own files. */
static inline bool topic_schemas_have_failed(const TopicSchemas *schemas) {
    return schemas->has_failed || schemas->files.has_failed || schemas->pipelines.has_failed;
}
/* Forgets what is in memory. */
void topic_schemas_free(TopicSchemas *schemas);
/* Takes in what a reader inferred from newer records. The next plan has the result. */
void topic_schemas_evolve(TopicSchemas *schemas, const TopicSettings *topic, TopicColumns inferred);
/* Call it once a plan has been built on them, so that no schema is saved that breaks the SQL. */
void topic_schemas_save(const TopicSchemas *schemas, Changes *changes);
/* For the other shards of a cluster, which replace all that they know with it. */
void topic_schemas_write(const TopicSchemas *schemas, Buffer *out);
void topic_schemas_replace(TopicSchemas *schemas, Bytes written);
