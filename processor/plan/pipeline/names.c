#include "processor/plan/pipeline/names.h"

#include "core/suggest.h"
#include "processor/config/externals.h"

enum { NAME_MAX_PARTS = 3, QUALIFIED_NAME_MAX_BYTES = 255 };

static bool starts_with(const RelationName *name, const char *first_part) {
    return name->part_count > 1 && names_equal(name->parts[0], first_part);
}

const char *name_of_topic(Arena *arena, const RelationName *name) {
    return starts_with(name, "topics") ? dotted_name(arena, name->parts + 1, name->part_count - 1)
                                       : NULL;
}

static RelationName without_live(const RelationName *name) {
    RelationName rest = *name;
    if (starts_with(name, "live") && name->part_count == 2) {
        rest.parts++;
        rest.part_count--;
    }
    return rest;
}

static bool check_parts(Arena *arena, const RelationName *name, Error *err) {
    const char *written = dotted_name(arena, name->parts, name->part_count);
    if (starts_with(name, "webhooks")) {
        error_set(err, "INVALID_NAME", name->pos,
                  "%s stands for a webhook, which can only be written to", written);
        return error_hint(err, "Write CREATE FLOW name AS INSERT INTO webhooks.NAME BY NAME.");
    }
    if (name->part_count > NAME_MAX_PARTS) {
        error_set(err, "IDENTIFIER_TOO_MANY_NAME_PARTS", name->pos,
                  "\"%s\" has more than three parts", written);
        return error_hint(err, "Write name, schema.name or catalog.schema.name.");
    }
    for (size_t i = 0; i < name->part_count; i++) {
        if (name->parts[i][0] && !strchr(name->parts[i], '.'))
            continue;
        error_set(err, "INVALID_NAME", name->pos, "a part of \"%s\" is empty or has a dot in it",
                  written);
        return error_hint(err, "Put backticks around each part by itself: `schema`.`name`.");
    }
    return true;
}

const char *name_qualified(Arena *arena, const Settings *settings, const AstStatement *statement,
                           const RelationName *name, Error *err) {
    RelationName given = without_live(name);
    if (!check_parts(arena, &given, err))
        return NULL;
    const char *parts[NAME_MAX_PARTS] = {
        statement && statement->catalog ? statement->catalog : settings->catalog,
        statement && statement->schema ? statement->schema : settings->schema};
    for (size_t i = 0; i < given.part_count; i++)
        parts[NAME_MAX_PARTS - given.part_count + i] = given.parts[i];
    const char *qualified = name_folded(arena, dotted_name(arena, parts, NAME_MAX_PARTS));
    if (strlen(qualified) <= QUALIFIED_NAME_MAX_BYTES)
        return qualified;
    error_set(err, "LIMIT_EXCEEDED", name->pos,
              "with its catalog and schema, this name is longer than %d bytes",
              QUALIFIED_NAME_MAX_BYTES);
    error_hint(err, "Choose a shorter one.");
    return NULL;
}

static const char *last_part(const char *qualified) {
    return strrchr(qualified, '.') + 1;
}

static void explain_unknown(const Analysis *analysis, const AstStatement *reader,
                            const RelationName *name, const char *qualified, Error *err) {
    const char *wanted = name->parts[name->part_count - 1];
    error_set(err, "TABLE_OR_VIEW_NOT_FOUND", name->pos, "the pipeline has no table or view \"%s\"",
              dotted_name(analysis->arena, name->parts, name->part_count));
    error_hint(err,
               "Define it, or use topics.%s for a Kafka topic. If it lies elsewhere, add one of "
               "these to pipeline.properties: external.%s.pipeline=FOLDER, external.%s.topic=NAME, "
               "external.%s.path=FILES",
               wanted, qualified, qualified, qualified);
    /* A name in another schema is more likely of another pipeline than a slip. */
    if (without_live(name).part_count > 1)
        return;
    if (analysis->diagnostics->error_count >= DIAGNOSTICS_MAX)
        return;
    Suggestion suggestion = {.wanted = wanted};
    for (size_t i = 0; i < analysis->dataset_count; i++) {
        const Dataset *dataset = analysis->datasets[i];
        if (reader && dataset->statement == reader)
            continue; /* to read itself would be a cycle */
        suggestion_offer(&suggestion, last_part(dataset->name));
        if (suggestion.best == last_part(dataset->name))
            error_hint(err, "Did you mean \"%s\"?",
                       suggestion.distance ? analysis_short_name(analysis, dataset->name)
                                           : dataset->name);
    }
    for (size_t i = 0; i < analysis->settings->topic_count; i++) {
        const char *topic = analysis->settings->topics[i].name;
        suggestion_offer(&suggestion, topic);
        if (suggestion.best == topic)
            error_hint(err, "Did you mean \"topics.%s\"?", topic);
    }
}

Dataset *find_dataset(const Analysis *analysis, const AstStatement *statement,
                      const RelationName *name, Error *err) {
    const char *qualified =
        name_qualified(analysis->arena, analysis->settings, statement, name, err);
    if (!qualified)
        return NULL;
    /* A temporary view is in no schema, so its bare name finds it whatever USE says. */
    bool is_bare = without_live(name).part_count == 1;
    Dataset *found = NULL;
    for (size_t i = 0; i < analysis->dataset_count; i++) {
        Dataset *dataset = analysis->datasets[i];
        if (is_bare && dataset->is_temporary &&
            strcmp(last_part(dataset->name), last_part(qualified)) == 0)
            return dataset;
        if (dataset->kind != DATASET_TOPIC && strcmp(dataset->name, qualified) == 0)
            found = dataset;
    }
    if (!found)
        explain_unknown(analysis, statement, name, qualified, err);
    return found;
}

ExternalRead find_external(const Analysis *analysis, const AstStatement *statement,
                           const RelationName *name) {
    ExternalRead read = {analysis->arena, analysis->settings, .host = analysis->host};
    Error left_to_the_caller;
    if (!read.settings->external_count || name_of_topic(read.arena, name) ||
        find_dataset(analysis, statement, name, &left_to_the_caller))
        return read;
    read.qualified =
        name_qualified(read.arena, read.settings, statement, name, &left_to_the_caller);
    read.external = read.qualified ? settings_external(read.settings, read.qualified) : NULL;
    return read;
}

Dataset *find_written_topic(const Analysis *analysis, const char *topic_name) {
    for (size_t i = 0; i < analysis->dataset_count; i++) {
        Dataset *dataset = analysis->datasets[i];
        if (dataset->kind == DATASET_TOPIC && names_equal(dataset->topic->name, topic_name))
            return dataset;
    }
    return NULL;
}

void report_unknown_dataset(Analysis *analysis, Dataset *reader, const Error *err) {
    if (!analysis->has_nameless_statement || !error_is(err, "TABLE_OR_VIEW_NOT_FOUND"))
        analysis_report(analysis, reader, err);
    if (reader)
        reader->is_broken = true;
}
