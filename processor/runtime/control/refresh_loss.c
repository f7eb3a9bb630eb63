#include "processor/runtime/control/refresh_loss.h"

#include "processor/runtime/control/cursors.h"
#include "processor/runtime/inspect/wording.h"
#include "processor/runtime/sources/files/file_listing.h"
#include "processor/runtime/sources/kafka/survey.h"

#include <stdlib.h>

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const FileInfo *)a)->path, ((const FileInfo *)b)->path);
}

static bool check_files(Arena *arena, const Host *host, const Input *input, Snapshot *snapshot,
                        Error *err) {
    ReadFile *read = NULL;
    FileInfo *listed = NULL;
    size_t read_count = 0, listed_count = 0, lost_count = 0;
    if (!cursor_load_files(arena, snapshot, &input->relation->files, input->id_before_refresh,
                           &read, &read_count, err))
        return false;
    if (!file_listing(host->files, arena, &input->relation->files, &listed, &listed_count, err) &&
        !error_is(err, "PATH_NOT_FOUND"))
        return false;
    if (listed_count)
        qsort(listed, listed_count, sizeof *listed, compare_paths);
    /* Such an input passes over the files that it finds at its start. */
    bool reads_none = input->relation->files.skip_existing || listed_count == 0;
    const char *example = NULL;
    uint64_t lost_bytes = 0;
    for (size_t i = 0; i < read_count; i++) {
        if (!reads_none &&
            bsearch(&read[i].info, listed, listed_count, sizeof *listed, compare_paths))
            continue;
        lost_count++;
        lost_bytes += read[i].done;
        example = read[i].info.path;
    }
    if (lost_count == 0)
        return true;
    error_set(err, "REFRESH_WOULD_LOSE_DATA", NO_POS,
              "for flow \"%s\", a full refresh could not rebuild the rows of %s (%s) that it has "
              "read, such as \"%s\"",
              input->flow->def->name, count_words(arena, lost_count, "file"),
              size_words(arena, lost_bytes), example);
    return error_hint(
        err,
        "Add --allow-data-loss to refresh regardless, or spare the table with " RESET_ALLOWED_KEY
        " = false.");
}

static bool must_keep_all(const Dataflow *dataflow, const Input *input) {
    return input->id_before_refresh && !dataflow->update->options->allow_data_loss;
}

static bool check_flow_files(Dataflow *dataflow, const Flow *flow, Snapshot *snapshot, Error *err) {
    Arena scratch = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < flow->input_count; i++) {
        const Input *input = &flow->inputs[i];
        /* A view is to equal its files as they are now. */
        if (input->relation->kind == RELATION_FILES &&
            (input->leaf->streaming || flow->def->is_once) && must_keep_all(dataflow, input))
            ok = check_files(&scratch, dataflow->update->host, input, snapshot, err);
    }
    arena_free(&scratch);
    return ok;
}

bool refresh_check_stored(Dataflow *dataflow, Snapshot *snapshot, Error *err) {
    for (size_t i = 0; i < dataflow->flow_count; i++)
        if (!check_flow_files(dataflow, &dataflow->flows[i], snapshot, err))
            return false;
    return true;
}

static bool check_topics(Arena *arena, const Input *input, Snapshot *snapshot, Brokers *brokers,
                         Error *err) {
    const KafkaInput *options = &input->relation->kafka;
    Broker *broker = brokers_get(brokers, &options->connection, err);
    KafkaCursor old = {0}, fresh = {0};
    Survey survey;
    bool ok = broker && cursor_load_offsets(arena, snapshot, input->id_before_refresh, &old, err) &&
              survey_topics(&survey, arena, broker, options, err) && survey_offsets(&survey, err) &&
              survey_new_cursor(&survey, options, input->leaf->pos, &fresh, err) &&
              (survey_check_refresh(&old, &fresh, err) ||
               error_prefix(err, "for flow \"%s\", ", input->flow->def->name));
    kafka_cursor_free(&old);
    kafka_cursor_free(&fresh);
    return ok;
}

bool refresh_check_sources(Dataflow *dataflow, const Flow *flow, Snapshot *snapshot,
                           Brokers *brokers, Error *err) {
    if (!check_flow_files(dataflow, flow, snapshot, err))
        return false;
    for (size_t i = 0; i < flow->input_count; i++) {
        const Input *input = &flow->inputs[i];
        if (input_reads_kafka(input) && must_keep_all(dataflow, input) &&
            !check_topics(dataflow->arena, input, snapshot, brokers, err))
            return false;
    }
    return true;
}
