#include "processor/runtime/sources/kafka/survey.h"

#include "processor/plan/sources/topic_pattern.h"
#include "processor/runtime/cluster/placement.h"
#include "processor/runtime/cluster/shard.h"

#include <xxhash.h>

bool survey_topics(Survey *survey, Arena *arena, Broker *broker, const KafkaInput *input,
                   Error *err) {
    *survey = (Survey){.arena = arena, .broker = broker};
    const char **names = input->topics;
    size_t count = input->topic_count;
    if (input->pattern && !(broker->vtable->list(broker, arena, &names, &count, err) &&
                            topic_pattern_select(input->pattern, names, &count, err)))
        return false;
    for (size_t i = 0; i < count; i++) {
        SurveyedTopic topic = {.name = names[i]};
        if (!broker->vtable->describe(broker, topic.name, &topic.info, err))
            return false;
        if (!topic.info.exists)
            continue;
        const char *identity =
            arena_printf(arena, "%s %s %d", topic.name, topic.info.id, topic.info.partition_count);
        survey->fingerprint += XXH3_64bits(identity, strlen(identity));
        ARENA_PUSH(arena, survey->topics, survey->topic_count, topic);
    }
    return true;
}

static int64_t *offsets_at(const Survey *survey, const SurveyedTopic *topic, int64_t when,
                           Error *err) {
    int32_t count = topic->info.partition_count;
    int64_t *offsets = ARENA_ARRAY(survey->arena, int64_t, (size_t)count);
    return survey->broker->vtable->offsets(survey->broker, topic->name, count, when, offsets, err)
               ? offsets
               : NULL;
}

bool survey_offsets(Survey *survey, Error *err) {
    for (size_t i = 0; i < survey->topic_count; i++) {
        SurveyedTopic *topic = &survey->topics[i];
        topic->earliest = offsets_at(survey, topic, OFFSET_EARLIEST, err);
        topic->latest = topic->earliest ? offsets_at(survey, topic, OFFSET_LATEST, err) : NULL;
        if (!topic->latest)
            return false;
    }
    return true;
}

typedef struct {
    const Survey *survey;
    const Input *input;
    const KafkaInput *options;
    Dataflow *dataflow;
    Arena *arena; /* for the topics' names */
    SourcePos pos;
} Placing;

static const SurveyedTopic *find_topic(const Survey *survey, const char *name) {
    for (size_t i = 0; i < survey->topic_count; i++)
        if (strcmp(survey->topics[i].name, name) == 0)
            return &survey->topics[i];
    return NULL;
}

int64_t survey_end(const Survey *survey, const CursorEntry *entry) {
    const SurveyedTopic *topic = find_topic(survey, entry->topic);
    bool is_there = topic && strcmp(topic->info.id, entry->topic_id) == 0 &&
                    entry->partition < topic->info.partition_count;
    return is_there ? topic->latest[entry->partition] : OFFSET_GONE;
}

static const PartitionValue *find_value(const PartitionValue *values, size_t count,
                                        const char *topic, int32_t partition) {
    for (size_t i = 0; i < count; i++)
        if (values[i].partition == partition && strcmp(values[i].topic, topic) == 0)
            return &values[i];
    return NULL;
}

/* `err` says what is lost. Returns whether the input goes on regardless. */
static bool accept_loss(const Placing *placing, Error *err) {
    const TopicSettings *topic = placing->input->leaf->relation->topic;
    bool is_trial = placing->survey->broker->is_embedded && error_is(err, "KAFKA_TOPIC_RECREATED");
    if (is_trial)
        error_hint(err, "The embedded broker starts empty in each run.");
    if (is_trial || !placing->options->fail_on_data_loss) {
        error_prefix(err, "flow \"%s\" goes on, but ", placing->input->flow->def->name);
        update_note_warning(placing->dataflow->update, err);
        return true;
    }
    if (topic)
        return error_hint(err,
                          "To accept that and go on with what the topic holds, run once with "
                          "--set topics.%s.failOnDataLoss=false.",
                          topic->name);
    return error_hint(err,
                      "To accept that and go on with what the topic holds, give read_kafka the "
                      "option failOnDataLoss => false.");
}

static bool check_range(const Placing *placing, const SurveyedTopic *topic, CursorEntry *entry,
                        Error *err) {
    int32_t partition = entry->partition;
    int64_t resume = topic->earliest[partition];
    if (entry->next < resume) {
        error_set(
            err, "KAFKA_DATA_LOSS", NO_POS,
            "offsets %ld-%ld of topic \"%s\", partition %d, were deleted before they were read",
            entry->next, resume - 1, entry->topic, partition);
    } else if (entry->next > topic->latest[partition]) {
        /* The committed end falls back for a moment when a partition gets a new leader. */
        const int64_t *ends = offsets_at(placing->survey, topic, OFFSET_LATEST_UNCOMMITTED, err);
        if (!ends || entry->next <= ends[partition])
            return ends != NULL;
        resume = ends[partition];
        error_set(err, "KAFKA_DATA_LOSS", NO_POS,
                  "topic \"%s\", partition %d, ends at offset %ld, before the saved offset %ld",
                  entry->topic, partition, resume, entry->next);
    } else {
        return true;
    }
    if (!accept_loss(placing, err))
        return false;
    entry->next = resume;
    return true;
}

static bool is_subscribed(const KafkaInput *options, const char *topic) {
    for (size_t i = 0; i < options->topic_count; i++)
        if (strcmp(options->topics[i], topic) == 0)
            return true;
    return options->pattern != NULL;
}

/* For a topic that the cursor has, and the survey lacks or has with another id. */
static bool accept_lost_topic(const Placing *placing, const char *name, bool exists, Error *err) {
    const TopicSettings *settings = placing->input->leaf->relation->topic;
    if (settings && !is_subscribed(placing->options, name)) {
        error_set(err, "FLOW_CHANGED", NO_POS, "topics.%s was topic \"%s\", and is now \"%s\"",
                  settings->name, name, placing->options->topics[0]);
        return accept_loss(placing, err) ||
               error_hint(err,
                          "Put %s.topic back. To keep the rows and add all of the new topic, run "
                          "once with --set topics.%s.failOnDataLoss=false.",
                          settings->name, settings->name);
    }
    error_set(err, exists ? "KAFKA_TOPIC_RECREATED" : "KAFKA_TOPIC_NOT_FOUND", NO_POS,
              "topic \"%s\" has been %s since it was last read, so unread records may be lost",
              name, exists ? "deleted and re-created" : "deleted");
    return accept_loss(placing, err);
}

/* A partition that is gone keeps its entry, and starts over if it comes back. */
static bool check_entry(const Placing *placing, KafkaCursor *cursor, size_t index, Error *err) {
    CursorEntry *entry = &cursor->entries[index];
    const SurveyedTopic *topic = find_topic(placing->survey, entry->topic);
    if (entry->next != OFFSET_GONE && (!topic || strcmp(topic->info.id, entry->topic_id) != 0)) {
        if (!accept_lost_topic(placing, entry->topic, topic != NULL, err))
            return false;
        for (size_t i = index; i < cursor->count; i++)
            if (strcmp(cursor->entries[i].topic, entry->topic) == 0)
                cursor->entries[i].first = cursor->entries[i].next = OFFSET_GONE;
    }
    const Shard *shard = placing->dataflow->update->shard;
    entry->is_elsewhere =
        shard && shard_of_partition(entry->topic, entry->partition, shard->count) != shard->index;
    entry->end = entry->next;
    if (!topic || entry->partition >= topic->info.partition_count)
        return true;
    if (entry->next == OFFSET_GONE) {
        memcpy(entry->topic_id, topic->info.id, TOPIC_ID_SIZE);
        entry->first = entry->next = topic->earliest[entry->partition];
    }
    entry->end = entry->is_elsewhere ? entry->next : topic->latest[entry->partition];
    return entry->is_elsewhere || check_range(placing, topic, entry, err);
}

static bool starting_offset(const Placing *placing, const SurveyedTopic *topic, int32_t partition,
                            const int64_t *usual, int64_t *offset, Error *err) {
    const KafkaInput *options = placing->options;
    const PartitionValue *own =
        find_value(options->starts, options->start_count, topic->name, partition);
    if (own && own->value >= 0 && !options->starts_are_times) {
        *offset = own->value;
        return true;
    }
    const int64_t *offsets = own ? offsets_at(placing->survey, topic, own->value, err) : usual;
    *offset = offsets ? offsets[partition] : 0;
    return offsets != NULL;
}

static bool add_partitions(const Placing *placing, const SurveyedTopic *topic, KafkaCursor *cursor,
                           bool is_first_start, Error *err) {
    const KafkaInput *options = placing->options;
    const int64_t *usual = topic->earliest;
    if (is_first_start && options->start != OFFSET_EARLIEST)
        usual = options->start == OFFSET_LATEST
                    ? topic->latest
                    : offsets_at(placing->survey, topic, options->start, err);
    CursorEntry entry = {0};
    memcpy(entry.topic_id, topic->info.id, TOPIC_ID_SIZE);
    for (; usual && entry.partition < topic->info.partition_count; entry.partition++) {
        if (kafka_cursor_find(cursor, topic->name, entry.partition) ||
            (options->assigned_count &&
             !find_value(options->assigned, options->assigned_count, topic->name, entry.partition)))
            continue;
        if (cursor->count == LANE_MAX_PARTITIONS)
            return error_set(err, "LIMIT_EXCEEDED", placing->pos,
                             "one input may read at most %d partitions", LANE_MAX_PARTITIONS);
        entry.next = usual[entry.partition];
        if (is_first_start &&
            !starting_offset(placing, topic, entry.partition, usual, &entry.next, err))
            return false;
        entry.first = entry.next;
        if (!entry.topic)
            entry.topic = arena_string(placing->arena, bytes_of(topic->name));
        kafka_cursor_add(cursor, entry);
    }
    return usual != NULL;
}

static bool check_names_exist(const Placing *placing, const KafkaCursor *cursor, Error *err) {
    const KafkaInput *options = placing->options;
    SourcePos pos = placing->pos;
    for (size_t i = 0; i < options->topic_count; i++)
        if (!find_topic(placing->survey, options->topics[i]))
            return broker_lacks_topic(placing->survey->broker, options->topics[i], pos, err);
    for (size_t i = 0; i < options->assigned_count; i++)
        if (!kafka_cursor_find(cursor, options->assigned[i].topic, options->assigned[i].partition))
            return error_set(err, "KAFKA_TOPIC_NOT_FOUND", pos, "topic \"%s\" has no partition %d",
                             options->assigned[i].topic, options->assigned[i].partition);
    return true;
}

bool survey_place_cursor(const Survey *survey, const Input *input, KafkaCursor *cursor,
                         bool is_first_start, Dataflow *dataflow, Error *err) {
    Placing placing = {survey,   input,           &input->leaf->relation->kafka,
                       dataflow, dataflow->arena, input->leaf->pos};
    for (size_t i = 0; i < survey->topic_count; i++)
        if (!add_partitions(&placing, &survey->topics[i], cursor, is_first_start, err))
            return false;
    if (is_first_start && !check_names_exist(&placing, cursor, err))
        return false;
    for (size_t i = 0; i < cursor->count; i++)
        if (!check_entry(&placing, cursor, i, err))
            return false;
    return true;
}

bool survey_new_cursor(const Survey *survey, const KafkaInput *options, SourcePos pos,
                       KafkaCursor *cursor, Error *err) {
    Placing placing = {survey, .options = options, .arena = survey->arena, .pos = pos};
    for (size_t i = 0; i < survey->topic_count; i++)
        if (!add_partitions(&placing, &survey->topics[i], cursor, true, err))
            return false;
    for (size_t i = 0; i < cursor->count; i++)
        cursor->entries[i].end = survey_end(survey, &cursor->entries[i]);
    return check_names_exist(&placing, cursor, err);
}

bool survey_check_refresh(const KafkaCursor *old, const KafkaCursor *fresh, Error *err) {
    int64_t lost = 0;
    const CursorEntry *example = NULL;
    for (size_t i = 0; i < old->count; i++) {
        const CursorEntry *was = &old->entries[i];
        const CursorEntry *now = kafka_cursor_find(fresh, was->topic, was->partition);
        bool is_same = now && strcmp(now->topic_id, was->topic_id) == 0;
        int64_t kept_from = is_same && now->first < was->next ? now->first : was->next;
        if (kept_from > was->first && !(now && now->is_elsewhere)) {
            lost += kept_from - was->first;
            example = example ? example : was;
        }
    }
    if (!example)
        return true;
    error_set(
        err, "REFRESH_WOULD_LOSE_DATA", NO_POS,
        "a full refresh could not rebuild the rows of up to %ld records that were read before, "
        "from offset %ld of topic \"%s\", partition %d, on",
        lost, example->first, example->topic, example->partition);
    return error_hint(err, "Add --allow-data-loss to refresh regardless, or spare the table with "
                           "pipelines.reset.allowed = false.");
}
