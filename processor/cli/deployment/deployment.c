#include "processor/cli/deployment/deployment.h"

#include "connectors/kafka/topic_writer.h"
#include "processor/cli/deployment/topic_steps.h"
#include "processor/runtime/cluster/log/ledger.h"
#include "processor/runtime/sinks/sinks.h"

static bool is_new(Deployment *self, const char *kind, const char *name) {
    const char *label = arena_printf(&self->run->arena, "%s %s", kind, name);
    for (size_t i = 0; i < self->seen_count; i++)
        if (strcmp(self->seen[i], label) == 0)
            return false;
    ARENA_PUSH(&self->run->arena, self->seen, self->seen_count, label);
    return true;
}

static bool open_broker(Deployment *self, Error *err) {
    self->broker = brokers_get(&self->run->brokers, &self->run->reporter.settings->kafka, err);
    if (!self->broker || !self->broker->is_embedded)
        return self->broker != NULL;
    error_set(err, "INVALID_USAGE", NO_POS,
              "nothing can be deployed to the trial broker, which starts empty in each run");
    return error_hint(err, "Name a --target whose kafka.bootstrap.servers is a real cluster.");
}

static bool plan_topic(Deployment *self, TopicSpec topic, const TopicSettings *settings,
                       Error *err) {
    if (!is_new(self, "topic", topic.name))
        return true;
    TopicSpec commits = {commits_topic_name(&self->run->arena, self->run->reporter.settings->id),
                         1,
                         topic.replication_factor,
                         {0}};
    return open_broker(self, err) && topic_steps_plan(self, DEPLOY_TOPIC, &topic, settings, err) &&
           (!is_new(self, "topic", commits.name) ||
            topic_steps_plan(self, DEPLOY_COMMITS_TOPIC, &commits, NULL, err));
}

static bool plan_dead_letters(Deployment *self, const Plan *plan, Error *err) {
    for (size_t i = 0; i < plan->input_count; i++)
        if (!plan_dead_letters(self, plan->inputs[i], err))
            return false;
    const TopicSettings *topic = plan->kind == PLAN_SCAN ? plan->relation->topic : NULL;
    return !topic || topic->on_error != ON_ERROR_DEAD_LETTER ||
           plan_topic(self,
                      (TopicSpec){topic->dead_letter_topic, -1, topic->replication_factor, {0}},
                      NULL, err);
}

static bool plan_schema(Deployment *self, const OutputSchema *schema, Error *err) {
    Arena *arena = &self->run->arena;
    if (!schema || !is_new(self, schema->subject, schema->text))
        return true;
    Registry *registry = brokers_registry(&self->run->brokers, err);
    int32_t id = 0;
    if (!registry || registry_look_up(registry, schema->subject, schema->text, &id, err))
        return registry != NULL;
    if (!error_is(err, REGISTRY_NOT_FOUND))
        return false;
    const RegistrySchema *latest = registry_latest(registry, schema->subject, err);
    if (!latest && !error_is(err, REGISTRY_NOT_FOUND))
        return false;
    DeployStep step = {DEPLOY_SCHEMA, .schema = schema};
    step.text = latest ? arena_printf(arena, "~ schema %s\n    from: %s\n    to:   %s",
                                      schema->subject, latest->text.data, schema->text)
                       : arena_printf(arena, "+ schema %s\n    %s", schema->subject, schema->text);
    ARENA_PUSH(arena, self->steps, self->step_count, step);
    return true;
}

static bool plan_output(Deployment *self, const FlowDef *flow, Error *err) {
    const TopicSettings *topic = flow->topic;
    if (!topic || topic->webhook)
        return true;
    TopicSpec spec = {topic->written_topic, topic->partition_count, topic->replication_factor,
                      topic->config};
    return plan_topic(self, spec, topic, err) && plan_schema(self, flow->avro.key, err) &&
           plan_schema(self, flow->avro.value, err);
}

/* Those of a cluster that has run must be as it left them, and are never made anew. */
static bool plan_cluster(Deployment *self, Error *err) {
    Arena *arena = &self->run->arena;
    InternalTopics topics = internal_topics_of(arena, self->run->reporter.settings);
    Ledger ledger;
    return open_broker(self, err) && ledger_peek(self->broker, &topics, arena, &ledger, err) &&
           (!ledger.cluster[0] || ledger_check_topic(self->broker, &topics, &ledger, err)) &&
           topic_steps_plan(self, DEPLOY_CLUSTER_TOPIC, &topics.changelog, NULL, err) &&
           topic_steps_plan(self, DEPLOY_CLUSTER_TOPIC, &topics.ledger, NULL, err) &&
           topic_steps_plan(self, DEPLOY_CLUSTER_TOPIC, &topics.exchange, NULL, err);
}

bool deployment_plan(Deployment *self, Error *err) {
    const Graph *graph = self->run->graph;
    bool ok = true;
    for (size_t i = 0; ok && i < graph->flow_count; i++)
        ok = plan_output(self, graph->flows[i], err);
    for (size_t i = 0; ok && i < graph->flow_count; i++)
        ok = plan_dead_letters(self, graph->flows[i]->plan, err);
    return ok && (!self->run->reporter.settings->cluster.is_on || plan_cluster(self, err));
}

bool deployment_apply(Deployment *self, const DeployStep *step, Error *err) {
    if (step->kind == DEPLOY_TOPIC)
        return self->broker->vtable->change(self->broker, step->change, &step->topic, false, err);
    if (step->kind == DEPLOY_CLUSTER_TOPIC)
        return internal_topic_create(self->broker, &step->topic, err);
    if (step->kind == DEPLOY_COMMITS_TOPIC)
        return topic_writer_create_commits(
            self->broker,
            &(TopicWriterSpec){.commits_topic = step->topic.name,
                               .replication_factor = step->topic.replication_factor},
            err);
    Registry *registry = brokers_registry(&self->run->brokers, err);
    int32_t id = 0;
    return registry &&
           registry_register(registry, step->schema->subject, step->schema->text, &id, err);
}
