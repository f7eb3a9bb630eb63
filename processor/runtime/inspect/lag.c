#include "processor/runtime/inspect/lag.h"

#include "core/thread.h"
#include "processor/runtime/control/cursors.h"
#include "processor/runtime/sources/files/file_listing.h"
#include "processor/runtime/sources/kafka/survey.h"
#include "state/table_cursor.h"

#include <stdlib.h>

static bool count_unread_rows(Arena *arena, Snapshot *snapshot, Bytes cursor, InputReport *input,
                              Error *err) {
    StoredTable table;
    if (!stored_table_load(arena, snapshot, input->stored.source, &table, err))
        return false;
    TableCursor place = {.is_passed = true};
    if (cursor.data && !table_cursor_decode(cursor, &place, err))
        return false;
    bool is_current =
        !place.is_passed && place.generation == table.extent.generation && !place.rows_signature;
    for (uint64_t i = is_current ? place.next : stored_table_first(&table);
         i < table.extent.segment_count; i++) {
        StoredSegment segment;
        if (!stored_segment_load(snapshot, &table, i, false, &segment, err))
            return false;
        input->lag += segment.row_count;
    }
    return true;
}

static bool load_read_paths(Arena *arena, Snapshot *snapshot, InputReport *input, Error *err) {
    ReadFile *files = NULL;
    size_t count = 0;
    if (!cursor_load_files(arena, snapshot, &input->leaf->relation->files, input->stored.id, &files,
                           &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (files[i].done >= files[i].info.size)
            ARENA_PUSH(arena, input->read_paths, input->read_path_count, files[i].info.path);
    return true;
}

static void free_cursor(void *cursor) {
    kafka_cursor_free(cursor);
}

bool lag_load(Arena *arena, Snapshot *snapshot, InputReport *input, Error *err) {
    if (!input->leaf) {
        input->lag_unknown = "the SQL has errors";
        return true;
    }
    Bytes cursor = {0};
    if (!snapshot_get(snapshot, cursor_key(input->stored.id), &cursor, err))
        return false;
    switch (input->leaf->relation->kind) {
    case RELATION_TABLE:
        input->unit = "row";
        if (input->leaf->relation->external)
            input->lag_unknown = "the table is another pipeline's";
        return input->lag_unknown || count_unread_rows(arena, snapshot, cursor, input, err);
    case RELATION_FILES:
        input->unit = "file";
        return load_read_paths(arena, snapshot, input, err);
    case RELATION_TOPIC:
    case RELATION_KAFKA:
        input->unit = "record";
        arena_defer(arena, free_cursor, &input->kafka);
        return !cursor.data || kafka_cursor_decode(arena, cursor, &input->kafka, err);
    default: /* its rows are made up, and never wait */
        input->unit = "row";
        return true;
    }
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool count_unread_files(Arena *arena, const Host *host, InputReport *input, Error *err) {
    FileInfo *files = NULL;
    size_t count = 0, read_count = input->read_path_count;
    if (!file_listing(host->files, arena, &input->leaf->relation->files, &files, &count, err))
        return false;
    if (read_count)
        qsort((void *)input->read_paths, read_count, sizeof(char *), compare_paths);
    for (size_t i = 0; i < count; i++)
        input->lag +=
            !read_count || !bsearch((const void *)&files[i].path, (const void *)input->read_paths,
                                    read_count, sizeof(char *), compare_paths);
    return true;
}

static bool count_unread_records(Arena *arena, Brokers *brokers, InputReport *input, Error *err) {
    KafkaInput options = input->leaf->relation->kafka;
    if (input->kafka.count) { /* a partition that the cursor lacks is new */
        options.start = OFFSET_EARLIEST;
        options.start_count = 0;
    }
    Broker *broker = brokers_get(brokers, &options.connection, err);
    if (broker && broker->is_embedded)
        return error_set(err, "KAFKA_UNAVAILABLE", NO_POS,
                         "an embedded broker is inside its own run");
    Survey survey;
    KafkaCursor held = {0};
    bool ok = broker && survey_topics(&survey, arena, broker, &options, err) &&
              survey_offsets(&survey, err) &&
              survey_new_cursor(&survey, &options, NO_POS, &held, err);
    for (size_t i = 0; ok && i < held.count; i++) {
        const CursorEntry *now = &held.entries[i];
        const CursorEntry *saved = kafka_cursor_find(&input->kafka, now->topic, now->partition);
        bool goes_on =
            saved && strcmp(saved->topic_id, now->topic_id) == 0 && saved->next > now->next;
        int64_t next = goes_on ? saved->next : now->next;
        input->lag += now->end > next ? (uint64_t)(now->end - next) : 0;
    }
    kafka_cursor_free(&held);
    return ok;
}

typedef struct {
    Brokers brokers;
    Wakeup answered;
} Asking;

static void *give_up_in_time(void *context) {
    Asking *asking = context;
    wakeup_wait(&asking->answered, 0, LAG_PATIENCE_US);
    atomic_store(&asking->brokers.cancelled, true);
    return NULL;
}

static const char *failure_text(Arena *arena, const Error *err) {
    return error_is(err, "KAFKA_CANCELLED") ? "Kafka did not answer in time"
                                            : arena_string(arena, bytes_of(err->message));
}

/* Returns why the lag is unknown, or NULL. */
static const char *measure_topic(Arena *arena, Brokers *brokers, bool offline, InputReport *input) {
    const char *unset_key = brokers->reporter->settings->unset_kafka_key;
    Error err;
    if (offline)
        return "Kafka was not asked";
    if (unset_key)
        return arena_printf(arena, "\"%s\" lacks its environment variable or file", unset_key);
    return count_unread_records(arena, brokers, input, &err) ? NULL : failure_text(arena, &err);
}

static void measure(PipelineReport *report, Asking *asking, bool offline, InputReport *input) {
    Error err;
    RelationKind kind = input->leaf ? input->leaf->relation->kind : RELATION_TABLE;
    if (kind == RELATION_TOPIC || kind == RELATION_KAFKA)
        input->lag_unknown = measure_topic(report->arena, &asking->brokers, offline, input);
    else if (kind == RELATION_FILES &&
             !count_unread_files(report->arena, asking->brokers.reporter->host, input, &err))
        input->lag_unknown = failure_text(report->arena, &err);
}

void lag_measure(PipelineReport *report, const Reporter *reporter, bool offline) {
    Asking asking = {{.reporter = reporter}, WAKEUP_INIT};
    pthread_t timer = thread_start("weir-patience", give_up_in_time, &asking);
    for (size_t i = 0; i < report->flow_count; i++)
        for (size_t j = 0; j < report->flows[i].input_count; j++)
            measure(report, &asking, offline, &report->flows[i].inputs[j]);
    wakeup_notify(&asking.answered);
    pthread_join(timer, NULL);
    brokers_close(&asking.brokers);
}
