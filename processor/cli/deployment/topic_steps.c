#include "processor/cli/deployment/topic_steps.h"
#include "processor/runtime/cluster/log/internal_topics.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Deployment *deployment;
    Arena *arena;
    const TopicSpec *wanted;
    const TopicSettings *settings;
    TopicInfo info;
    bool has_records;
} TopicDiff;

/* The cluster is asked first whether it would take the step, so a plan seldom stops half way. */
static bool add_step(TopicDiff *self, DeployStep step, Error *err) {
    Deployment *deployment = self->deployment;
    ARENA_PUSH(self->arena, deployment->steps, deployment->step_count, step);
    TopicSpec needed =
        step.kind == DEPLOY_CLUSTER_TOPIC ? internal_topic_at_least(&step.topic) : step.topic;
    return deployment->run->diagnostics.error_count ||
           deployment->broker->vtable->change(deployment->broker, step.change, &needed, true, err);
}

static bool plan_creation(TopicDiff *self, DeployKind kind, Error *err) {
    const TopicSpec *topic = self->wanted;
    Arena *arena = self->arena;
    const char *text = arena_printf(arena, "+ topic %s", topic->name);
    if (topic->partition_count > 0)
        text = arena_printf(arena, "%s\n    partitions: %d", text, topic->partition_count);
    if (topic->replication_factor > 0)
        text = arena_printf(arena, "%s\n    replicas: %d", text, topic->replication_factor);
    for (size_t i = 0; i < topic->config.count; i++)
        text = arena_printf(arena, "%s\n    %s: %s", text, topic->config.items[i].key,
                            topic->config.items[i].value);
    return add_step(self, (DeployStep){kind, text, TOPIC_CREATE, .topic = *topic}, err);
}

static bool look_for_records(TopicDiff *self, Error *err) {
    Broker *broker = self->deployment->broker;
    int32_t count = self->info.partition_count;
    int64_t *starts = ARENA_ARRAY(self->arena, int64_t, (size_t)count);
    int64_t *ends = ARENA_ARRAY(self->arena, int64_t, (size_t)count);
    const char *name = self->wanted->name;
    if (!broker->vtable->offsets(broker, name, count, OFFSET_EARLIEST, starts, err) ||
        !broker->vtable->offsets(broker, name, count, OFFSET_LATEST_UNCOMMITTED, ends, err))
        return false;
    for (int32_t i = 0; i < count; i++)
        self->has_records |= starts[i] < ends[i];
    return true;
}

static bool refuse(TopicDiff *self, const Error *refusal) {
    diagnostics_error(&self->deployment->run->diagnostics, refusal);
    return true;
}

static bool plan_partitions(TopicDiff *self, Error *err) {
    const TopicSettings *settings = self->settings;
    int32_t present = self->info.partition_count, wanted = self->wanted->partition_count;
    if (wanted <= 0 || wanted == present)
        return true;
    bool would_split_keys = self->has_records && settings->envelope != ENVELOPE_APPEND;
    if (wanted < present || would_split_keys) {
        Error refusal;
        error_set(&refusal, "TOPIC_CANNOT_CHANGE", settings->pos,
                  "topic \"%s\" cannot go from %d to %d partitions: %s", self->wanted->name,
                  present, wanted,
                  wanted < present ? "Kafka never removes one"
                                   : "keys would move, and leave their old rows behind");
        error_hint(&refusal, "Set %s.partitions=%d, or write to a new topic.", settings->name,
                   present);
        return refuse(self, &refusal);
    }
    const char *text = arena_printf(
        self->arena, "~ topic %s\n    partitions: %d -> %d%s", self->wanted->name, present, wanted,
        self->has_records ? " (a key's new records may go to another partition)" : "");
    return add_step(
        self, (DeployStep){DEPLOY_TOPIC, text, TOPIC_ADD_PARTITIONS, .topic = *self->wanted}, err);
}

static void check_replicas(TopicDiff *self) {
    int32_t present = self->info.replication_factor, wanted = self->wanted->replication_factor;
    if (wanted <= 0 || wanted == present)
        return;
    Error refusal;
    error_set(&refusal, "TOPIC_CANNOT_CHANGE", self->settings->pos,
              "topic \"%s\" has a replication factor of %d, not %d", self->wanted->name, present,
              wanted);
    error_hint(&refusal,
               "Change it with kafka-reassign-partitions.sh, or set %s.replication.factor=%d.",
               self->settings->name, present);
    refuse(self, &refusal);
}

static const char *without_spaces(Arena *arena, const char *text) {
    char *copy = arena_string(arena, bytes_of(text)), *end = copy;
    for (; *text; text++)
        if (*text != ' ')
            *end++ = *text;
    *end = '\0';
    return copy;
}

/* Kafka gives a value back in its own spelling: 0.5 for 0.50, and a list with no spaces. */
static bool is_same_value(Arena *arena, const char *ours, const char *kafkas) {
    char *our_end = NULL, *kafkas_end = NULL;
    bool are_equal_numbers = strtold(ours, &our_end) == strtold(kafkas, &kafkas_end) && *ours &&
                             *kafkas && !*our_end && !*kafkas_end;
    return are_equal_numbers || names_equal(without_spaces(arena, ours), kafkas);
}

static double retention_of(const char *value) {
    double amount = strtod(value, NULL);
    return amount < 0 ? INFINITY : amount;
}

static bool deletes_more(const Option *wanted, const char *present) {
    if (strcmp(wanted->key, "cleanup.policy") == 0)
        return (strstr(wanted->value, "delete") && !strstr(present, "delete")) ||
               (strstr(wanted->value, "compact") && !strstr(present, "compact"));
    return (strcmp(wanted->key, "retention.ms") == 0 ||
            strcmp(wanted->key, "retention.bytes") == 0) &&
           retention_of(wanted->value) < retention_of(present);
}

static bool plan_config(TopicDiff *self, Error *err) {
    Arena *arena = self->arena;
    Broker *broker = self->deployment->broker;
    const Options *config = &self->wanted->config;
    TopicConfig present;
    if (config->count && !broker->vtable->config(broker, arena, self->wanted->name, &present, err))
        return false;
    DeployStep step = {DEPLOY_TOPIC, arena_printf(arena, "~ topic %s", self->wanted->name),
                       TOPIC_SET_CONFIG, .topic = {.name = self->wanted->name}};
    for (size_t i = 0; i < config->count; i++) {
        const Option *wanted = &config->items[i];
        const char *own = options_get(&present.own, wanted->key, NULL);
        if (own && is_same_value(arena, wanted->value, own))
            continue;
        const char *value = own ? own : options_get(&present.inherited, wanted->key, "unset");
        bool loses_data = self->has_records && deletes_more(wanted, value);
        options_set(arena, &step.topic.config, *wanted);
        step.text = arena_printf(arena, "%s\n    %s: %s%s -> %s%s", step.text, wanted->key, value,
                                 own ? "" : " (the broker's)", wanted->value,
                                 loses_data ? " (may delete records)" : "");
        if (!loses_data || self->deployment->allows_data_loss)
            continue;
        Error refusal;
        error_set(&refusal, "DEPLOY_WOULD_LOSE_DATA", wanted->pos,
                  "with %s=%s, Kafka may delete records that topic \"%s\" now keeps", wanted->key,
                  wanted->value, self->wanted->name);
        error_hint(&refusal, "Keep the value %s, or give --allow-data-loss.", value);
        refuse(self, &refusal);
    }
    return !step.topic.config.count || add_step(self, step, err);
}

bool topic_steps_plan(Deployment *deployment, DeployKind kind, const TopicSpec *wanted,
                      const TopicSettings *settings, Error *err) {
    TopicDiff self = {deployment, &deployment->run->arena, wanted, .settings = settings};
    if (!deployment->broker->vtable->describe(deployment->broker, wanted->name, &self.info, err))
        return false;
    if (!self.info.exists)
        return plan_creation(&self, kind, err);
    if (!settings)
        return true;
    check_replicas(&self);
    return look_for_records(&self, err) && plan_partitions(&self, err) && plan_config(&self, err);
}
