/* Reads topics up to the ends that they have at the query's start. It joins no consumer group and
 * writes nothing, not even dead letters. */
#include "processor/runtime/query/scan.h"

#include "processor/runtime/sources/kafka/survey.h"
#include "processor/runtime/sources/records/record_rows.h"

#define PATIENCE_US (30 * MICROS_PER_SECOND)
#define POLL_US (MICROS_PER_SECOND / 50)

typedef struct {
    Scan base; /* must be first */
    Broker *broker;
    RecordRows *rows;
    KafkaCursor cursor;
    uint64_t skipped_count;
    Error first_skipped;
} TopicScan;

/* The partitions of one topic. */
typedef struct {
    const CursorEntry *entries;
    size_t count;
    int64_t *ends; /* by partition */
    Consumer *consumer;
} Fetch;

/* Leaves out the records that a flow would send to the dead letters. */
static bool drop_undecodable(TopicScan *self, const char *topic, const KafkaRecord *records,
                             DecodedRecords *decoded, Error *err) {
    const TopicSettings *settings = self->base.input->leaf->relation->topic;
    Arena *arena = &self->base.execution->rows;
    uint32_t *kept = arena_raw(arena, decoded->batch.row_count, sizeof *kept);
    bool *is_bad = ARENA_ARRAY(arena, bool, decoded->batch.row_count);
    for (size_t i = 0; i < decoded->trouble_count; i++) {
        const RecordTrouble *trouble = &decoded->troubles[i];
        is_bad[trouble->row] =
            trouble->kind == TROUBLE_UNDECODABLE || trouble->kind == TROUBLE_NO_ROW;
        if (trouble->kind == TROUBLE_UNDECODABLE && self->skipped_count++ == 0)
            error_set(&self->first_skipped, "MALFORMED_RECORD_IN_PARSING", NO_POS,
                      "topic \"%s\", partition %d, offset %ld: %s", topic,
                      records[trouble->row].partition, records[trouble->row].offset,
                      trouble->reason);
    }
    if (self->skipped_count && settings->on_error == ON_ERROR_FAIL) {
        *err = self->first_skipped;
        return error_hint(err,
                          "Pass over such records with --set topics.%s.on.error=dead-letter, or "
                          "see them with read_kafka.",
                          settings->name);
    }
    uint32_t count = 0;
    for (uint32_t row = 0; row < decoded->batch.row_count; row++)
        if (!is_bad[row])
            kept[count++] = row;
    decoded->batch = batch_take(arena, &decoded->batch, kept, count);
    return true;
}

static bool push_records(TopicScan *self, const Fetch *fetch, KafkaRecord *records, uint32_t polled,
                         Error *err) {
    const char *topic = fetch->entries[0].topic;
    uint32_t count = 0;
    for (uint32_t i = 0; i < polled; i++)
        if (records[i].offset < fetch->ends[records[i].partition])
            records[count++] = records[i];
    if (count == 0)
        return true;
    DecodedRecords decoded =
        record_rows_decode(self->rows, &self->base.execution->rows, topic, records, count);
    if (decoded.missing) {
        *err = decoded.missing->error;
        return false;
    }
    return (!decoded.trouble_count || drop_undecodable(self, topic, records, &decoded, err)) &&
           scan_push(&self->base, &decoded.batch, err);
}

static uint64_t unread_offsets(const Fetch *fetch) {
    uint64_t unread = 0;
    for (size_t i = 0; i < fetch->count; i++) {
        const CursorEntry *entry = &fetch->entries[i];
        int64_t next = entry->next < entry->end
                           ? fetch->consumer->vtable->position(fetch->consumer, entry->partition)
                           : entry->end;
        unread += next < entry->end ? (uint64_t)(entry->end - next) : 0;
    }
    return unread;
}

static bool drain(TopicScan *self, const Fetch *fetch, Error *err) {
    Host *host = self->base.execution->host;
    KafkaRecord records[BATCH_ROWS];
    int64_t moved_at_us = host_monotonic_us(host);
    for (uint64_t unread = unread_offsets(fetch); unread && scan_is_wanted(&self->base);) {
        uint64_t seen = wakeup_count(&host->wakeup), unread_before = unread;
        uint32_t count = 0;
        if (!fetch->consumer->vtable->poll(fetch->consumer, records, BATCH_ROWS, &count, err) ||
            !push_records(self, fetch, records, count, err))
            return false;
        unread = unread_offsets(fetch);
        int64_t now_us = host_monotonic_us(host);
        if (unread != unread_before)
            moved_at_us = now_us;
        else if (now_us - moved_at_us > PATIENCE_US)
            return error_set(err, "KAFKA_UNAVAILABLE", NO_POS,
                             "topic \"%s\" has given no records for %d seconds",
                             fetch->entries[0].topic, (int)(PATIENCE_US / MICROS_PER_SECOND));
        else if (count == 0)
            wakeup_wait(&host->wakeup, seen, POLL_US);
    }
    return true;
}

static void wake(void *wakeup) {
    wakeup_notify(wakeup);
}

static bool read_topic(TopicScan *self, const CursorEntry *entries, size_t count, Error *err) {
    Execution *execution = self->base.execution;
    ConsumerSpec spec = {.topic = entries[0].topic,
                         .topic_id = entries[0].topic_id,
                         .with_headers = record_rows_need(self->rows, RECORD_HEADERS),
                         .wake = wake,
                         .wake_context = &execution->host->wakeup};
    Fetch fetch = {entries, count,
                   ARENA_ARRAY(execution->arena, int64_t, (size_t)entries[count - 1].partition + 1),
                   self->broker->vtable->consumer(self->broker, &spec, err)};
    if (!fetch.consumer)
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        fetch.ends[entries[i].partition] = entries[i].end;
        ok = entries[i].next >= entries[i].end ||
             fetch.consumer->vtable->assign(fetch.consumer, entries[i].partition, entries[i].next,
                                            err);
    }
    ok = ok && drain(self, &fetch, err);
    fetch.consumer->vtable->free(fetch.consumer);
    return ok;
}

static bool read_topics(Scan *scan, Error *err) {
    TopicScan *self = (TopicScan *)scan;
    const CursorEntry *entries = self->cursor.entries;
    for (size_t first = 0, end = 0; first < self->cursor.count && scan_is_wanted(scan);
         first = end) {
        while (end < self->cursor.count && strcmp(entries[end].topic, entries[first].topic) == 0)
            end++;
        if (!read_topic(self, entries + first, end - first, err))
            return false;
    }
    if (self->skipped_count) {
        error_prefix(&self->first_skipped,
                     "the query left out %lu undecodable record%s; the first is ",
                     self->skipped_count, self->skipped_count == 1 ? "" : "s");
        report_warning(scan->reporter, &self->first_skipped);
    }
    return true;
}

static void free_cursor(void *cursor) {
    kafka_cursor_free(cursor);
}

Scan *topic_scan_open(Scan base, Brokers *brokers, Error *err) {
    Arena *arena = base.execution->arena;
    const Plan *leaf = base.input->leaf;
    KafkaInput options = leaf->relation->kafka;
    if (leaf->relation->kind == RELATION_TOPIC && options.start == OFFSET_LATEST)
        options.start = OFFSET_EARLIEST; /* where its streams begin; a query would see nothing */
    TopicScan *self = ARENA_NEW(arena, TopicScan);
    self->base = base;
    self->base.read = read_topics;
    self->broker = brokers_get(brokers, &options.connection, err);
    RecordRowsSpec rows = {leaf->relation, leaf->needed, base.execution->eval.zone, true};
    self->rows = self->broker ? record_rows_new(arena, &rows, brokers, err) : NULL;
    arena_defer(arena, free_cursor, &self->cursor);
    Survey survey;
    bool ok = self->rows && survey_topics(&survey, arena, self->broker, &options, err) &&
              survey_offsets(&survey, err) &&
              survey_new_cursor(&survey, &options, leaf->pos, &self->cursor, err);
    return ok ? &self->base : NULL;
}
