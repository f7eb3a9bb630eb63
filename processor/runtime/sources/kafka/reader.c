#include "processor/runtime/sources/kafka/reader.h"

#include "connectors/kafka/record_block.h"
#include "processor/runtime/control/skips.h"
#include "processor/runtime/epochs/pace.h"
#include "processor/runtime/epochs/realtime.h"
#include "processor/runtime/flows/set_aside.h"

#include <stdlib.h>

/* Small enough that a batch's records are still in the cache when they are freed. */
enum { POLL_RECORDS = 512 };
/* What a record costs an epoch beyond its own bytes. */
enum { RECORD_OVERHEAD_BYTES = 32 };

typedef struct {
    Place base;
    const char *topic;
    const KafkaRecord *records;
} RecordPlace;

static const char *record_place(Arena *arena, const char *topic, const KafkaRecord *record) {
    return arena_printf(arena, "topic \"%s\", partition %d, offset %ld (%s:%d:%ld)", topic,
                        record->partition, record->offset, topic, record->partition,
                        record->offset);
}

static const char *describe(Place *place, Arena *arena, uint32_t row) {
    const RecordPlace *self = (RecordPlace *)place;
    return record_place(arena, self->topic, &self->records[row]);
}

static const char *record_name(Arena *arena, const char *topic, const KafkaRecord *record) {
    return arena_printf(arena, "%s:%d:%ld", topic, record->partition, record->offset);
}

const char *reader_name_row(const Place *place, Arena *arena, uint32_t row) {
    const RecordPlace *self = (const RecordPlace *)place;
    return record_name(arena, self->topic, &self->records[row]);
}

static void wake(void *wakeup) {
    wakeup_notify(wakeup);
}

static Fetch *fetch_for(Reader *reader, const CursorEntry *entry, uint32_t worker) {
    for (size_t i = 0; i < reader->fetch_count; i++)
        if (reader->fetches[i].worker == worker &&
            strcmp(reader->fetches[i].topic, entry->topic) == 0)
            return &reader->fetches[i];
    ARENA_PUSH(&reader->arena, reader->fetches, reader->fetch_count,
               (Fetch){.worker = worker, .topic = entry->topic});
    return &reader->fetches[reader->fetch_count - 1];
}

static bool start_fetch(Reader *reader, Broker *broker, Fetch *fetch, Error *err) {
    Update *update = reader->dataflow->update;
    RecordRowsSpec rows = {reader->relation, reader->needed, update->settings->zone, false};
    fetch->rows = record_rows_new(&fetch->arena, &rows, &update->brokers, err);
    if (!fetch->rows)
        return false;
    bool keeps_whole = reader->dead_letter_sink != NULL;
    ConsumerSpec spec = {
        .topic = fetch->topic,
        .topic_id =
            kafka_cursor_find(&reader->cursor, fetch->topic, fetch->partitions[0])->topic_id,
        .with_headers = keeps_whole || record_rows_need(fetch->rows, RECORD_HEADERS),
        .wake = wake,
        .wake_context = &reader->dataflow->update->host->wakeup,
    };
    fetch->consumer = broker->vtable->consumer(broker, &spec, err);
    if (!fetch->consumer)
        return false;
    int32_t last = 0;
    for (size_t i = 0; i < fetch->partition_count; i++)
        last = fetch->partitions[i] > last ? fetch->partitions[i] : last;
    fetch->entry_of = ARENA_ARRAY(&reader->arena, size_t, (size_t)last + 1);
    for (size_t i = 0; i < fetch->partition_count; i++) {
        int32_t partition = fetch->partitions[i];
        const CursorEntry *entry = kafka_cursor_find(&reader->cursor, fetch->topic, partition);
        fetch->entry_of[partition] = (size_t)(entry - reader->cursor.entries);
        record_rows_resume(fetch->rows, partition, &entry->history);
        if (!fetch->consumer->vtable->assign(fetch->consumer, partition, entry->next, err))
            return false;
    }
    return true;
}

Reader *reader_open(Dataflow *dataflow, Broker *broker, Input *const *inputs, size_t input_count,
                    const KafkaCursor *cursor, const Sink *dead_letter_sink, Error *err) {
    Reader *reader = heap_zeroed(1, sizeof *reader);
    Arena *arena = &reader->arena;
    const Relation *relation = inputs[0]->leaf->relation;
    reader->dataflow = dataflow;
    reader->dead_letter_sink = dead_letter_sink;
    reader->stops_at_ends = dataflow->update->options->mode == MODE_TRIGGERED;
    kafka_cursor_copy(&reader->cursor, cursor);
    bool *needed = ARENA_ARRAY(arena, bool, relation->schema->field_count);
    for (size_t i = 0; i < input_count; i++) {
        ARENA_PUSH(arena, reader->inputs, reader->input_count, inputs[i]);
        for (size_t j = 0; j < relation->schema->field_count; j++)
            needed[j] |= inputs[i]->needed[j];
    }
    reader->relation = relation;
    reader->needed = needed;

    for (size_t i = 0; i < cursor->count; i++) {
        const CursorEntry *entry = &cursor->entries[i];
        if (entry->next == OFFSET_GONE || entry->is_elsewhere ||
            (reader->stops_at_ends && entry->next >= entry->end))
            continue;
        Fetch *fetch = fetch_for(reader, entry, dataflow_owner(dataflow, inputs[0]->id + i));
        ARENA_PUSH(arena, fetch->partitions, fetch->partition_count, entry->partition);
    }
    for (size_t i = 0; i < reader->fetch_count; i++) {
        if (!start_fetch(reader, broker, &reader->fetches[i], err)) {
            reader_free(reader);
            return NULL;
        }
    }
    return reader;
}

void reader_begin_epoch(Reader *reader) {
    int64_t limit = reader->relation->kafka.max_records;
    int64_t count = (int64_t)reader->fetch_count;
    for (size_t i = 0; i < reader->fetch_count; i++) {
        Fetch *fetch = &reader->fetches[i];
        fetch->records_left = limit ? (limit + count - 1) / count : INT64_MAX;
        fetch->rescued_count = 0;
        flow_output_clear(&fetch->dead_letters);
    }
}

static KafkaHeader text_header(const char *key, const char *value) {
    return (KafkaHeader){bytes_of(key), bytes_of(value)};
}

static bool keep_dead_letter(const Reader *reader, Fetch *fetch, Arena *arena,
                             const KafkaRecord *record, const char *reason) {
    enum { ADDED_HEADERS = 5 };
    KafkaHeader *headers = ARENA_ARRAY(arena, KafkaHeader, record->header_count + ADDED_HEADERS);
    for (uint32_t i = 0; i < record->header_count; i++)
        headers[i] = record->headers[i];
    const char *flows = reader->inputs[0]->flow->def->name;
    for (size_t i = 1; i < reader->input_count; i++)
        flows = arena_printf(arena, "%s,%s", flows, reader->inputs[i]->flow->def->name);
    KafkaHeader *added = headers + record->header_count;
    added[0] = text_header("weir.topic", fetch->topic);
    added[1] = text_header("weir.partition", arena_printf(arena, "%d", record->partition));
    added[2] = text_header("weir.offset", arena_printf(arena, "%ld", record->offset));
    added[3] = text_header("weir.flow", flows);
    added[4] = text_header("weir.error", reason);
    KafkaRecord letter = {.key = record->key,
                          .value = record->value,
                          .partition = -1,
                          .headers = headers,
                          .header_count = record->header_count + ADDED_HEADERS};

    const Sink *sink = reader->dead_letter_sink;
    if (record_size(&letter) > sink->status.record_limit) {
        error_set(
            &fetch->error, "RECORD_TOO_LARGE", NO_POS,
            "the record at %s cannot be decoded, and at %zu bytes it is over the limit of %zu "
            "for topic \"%s\"",
            record_place(arena, fetch->topic, record), record_size(&letter),
            sink->status.record_limit, sink->outbox.name);
        return error_hint(&fetch->error, "Raise that topic's max.message.bytes, and run again.");
    }
    flow_output_add_records(&fetch->dead_letters, &letter, 1);
    for (size_t i = 0; i < reader->input_count; i++)
        reader->inputs[i]->flow->workers[fetch->worker]->counts.dead_letters++;
    return true;
}

/* Returns the halt that the record causes, if any. */
static Halt handle_trouble(const Reader *reader, Fetch *fetch, Arena *arena,
                           const KafkaRecord *record, const RecordTrouble *trouble) {
    const TopicSettings *topic = reader->relation->topic;
    if (trouble->kind == TROUBLE_NO_ROW)
        return HALT_NONE;
    if (trouble->kind == TROUBLE_RESCUED) {
        if (fetch->rescued_count++ == 0)
            error_set(&fetch->rescued, "RESCUED_DATA", NO_POS, "the record at %s: %s",
                      record_place(arena, fetch->topic, record), trouble->reason);
        return HALT_NONE;
    }
    if (trouble->kind == TROUBLE_UNDECODABLE && reader->dead_letter_sink)
        return keep_dead_letter(reader, fetch, arena, record, trouble->reason) ? HALT_NONE
                                                                               : HALT_BAD_RECORD;
    const char *place = record_place(arena, fetch->topic, record);
    if (trouble->kind == TROUBLE_UNDECODABLE) {
        error_set(&fetch->error, "UNDECODABLE_RECORD", NO_POS,
                  "the record at %s cannot be decoded: %s", place, trouble->reason);
        error_hint(&fetch->error,
                   "Check the format, envelope, key and schema of %s in topics.properties, or set "
                   "%s.on.error=dead-letter. The next run goes on from this record.",
                   topic->name, topic->name);
        return HALT_BAD_RECORD;
    }
    error_set(&fetch->error, "NEW_COLUMNS", NO_POS, "the record at %s has new columns: %s", place,
              trouble->reason);
    error_hint(&fetch->error,
               "Add them to %s.schema, or change %s.schema.evolution. The next run "
               "goes on from this record.",
               topic->name, topic->name);
    return topic->evolution == EVOLUTION_FAIL ? HALT_BAD_RECORD : HALT_NEW_COLUMNS;
}

/* Lifts the halt at a bad record if each of the reader's flows may skip it. */
static void pass_if_skipped(const Reader *reader, Fetch *fetch, Arena *arena,
                            const KafkaRecord *record) {
    const char *name = record_name(&fetch->arena, fetch->topic, record);
    for (size_t i = 0; i < reader->input_count; i++)
        if (skip_take(arena, reader->inputs[i]->flow, name, false))
            fetch->bad_record = name;
    if (fetch->bad_record)
        return;
    for (size_t i = 0; i < reader->input_count; i++)
        set_aside_record(reader->inputs[i], fetch->worker, record,
                         record_place(arena, fetch->topic, record), &fetch->error);
    fetch->halt = HALT_NONE;
}

/* Lists the rows to push. Returns the number of records that are dealt with. */
static uint32_t sort_out(const Reader *reader, Fetch *fetch, Arena *arena,
                         const KafkaRecord *records, const DecodedRecords *decoded, uint32_t *rows,
                         uint32_t *row_count) {
    const RecordTrouble *trouble = decoded->troubles;
    const RecordTrouble *end = trouble + decoded->trouble_count;
    for (uint32_t row = 0; row < decoded->batch.row_count; row++) {
        bool has_row = true;
        if (trouble < end && trouble->row == row) {
            fetch->halt = handle_trouble(reader, fetch, arena, &records[row], trouble);
            has_row = trouble++->kind == TROUBLE_RESCUED;
        }
        if (fetch->halt == HALT_BAD_RECORD)
            pass_if_skipped(reader, fetch, arena, &records[row]);
        if (fetch->halt == HALT_NEW_COLUMNS)
            fetch->inferred = (TopicColumns){type_copy(&fetch->arena, decoded->inferred.type),
                                             decoded->inferred.is_exact};
        if (fetch->halt)
            return row;
        if (has_row)
            rows[(*row_count)++] = row;
    }
    return decoded->batch.row_count;
}

static void push_rows(const Reader *reader, const Fetch *fetch, Worker *worker, Batch batch,
                      const KafkaRecord *records) {
    RecordPlace place = {{describe}, fetch->topic, records};
    for (size_t i = 0; i < reader->input_count && batch.row_count; i++) {
        const Input *input = reader->inputs[i];
        uint32_t *lanes = arena_raw(&worker->arena, batch.row_count, sizeof *lanes);
        for (uint32_t row = 0; row < batch.row_count; row++)
            lanes[row] = input_lane(input, fetch->entry_of[records[row].partition]);
        batch.lanes = lanes;
        flow_push(worker, input, &batch, &place.base);
    }
}

static void take_records(Reader *reader, Fetch *fetch, Worker *worker, const KafkaRecord *records,
                         uint32_t count) {
    Arena *arena = &worker->arena;
    DecodedRecords decoded = record_rows_decode(fetch->rows, arena, fetch->topic, records, count);
    Batch batch = decoded.batch;
    const KafkaRecord *pushed = records;
    count = batch.row_count;
    if (decoded.trouble_count) {
        uint32_t *rows = arena_raw(arena, count, sizeof *rows);
        uint32_t row_count = 0;
        count = sort_out(reader, fetch, arena, records, &decoded, rows, &row_count);
        batch = batch_take(arena, &batch, rows, row_count);
        batch.origins = NULL;
        KafkaRecord *kept = arena_raw(arena, row_count, sizeof *kept);
        for (uint32_t i = 0; i < row_count; i++)
            kept[i] = records[rows[i]];
        pushed = kept;
    }
    push_rows(reader, fetch, worker, batch, pushed);
    for (uint32_t i = 0; i < count; i++) {
        size_t size = records[i].key.size + records[i].value.size;
        worker->bytes_read += size + RECORD_OVERHEAD_BYTES;
        fetch->byte_count += size;
        if (i + 1 < count && records[i + 1].partition == records[i].partition)
            continue;
        CursorEntry *entry = &reader->cursor.entries[fetch->entry_of[records[i].partition]];
        entry->next = records[i].offset + 1;
        if (decoded.histories)
            entry->history = decoded.histories[i];
    }
    if (decoded.missing && !fetch->halt) {
        fetch->halt = HALT_REGISTRY;
        fetch->missing = decoded.missing->id;
        fetch->error = decoded.missing->error;
        error_prefix(&fetch->error, "the record at %s needs its schema: ",
                     record_place(arena, fetch->topic, &records[count]));
    }
    worker->records_read += count;
    fetch->record_count += count;
    fetch->records_left -= count;
    worker_end_batch(worker);
}

/* Leaves out what arrived after the update began. */
static uint32_t cut_at_ends(const Reader *reader, const Fetch *fetch, KafkaRecord *records,
                            uint32_t count) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (records[i].offset >= reader->cursor.entries[fetch->entry_of[records[i].partition]].end)
            continue;
        if (kept != i)
            records[kept] = records[i];
        kept++;
    }
    return kept;
}

/* Moves the cursor over markers and gaps. Returns whether records are known to remain. */
static bool follow_positions(Reader *reader, const Fetch *fetch) {
    const Consumer *consumer = fetch->consumer;
    bool has_more = false;
    for (size_t i = 0; i < fetch->partition_count; i++) {
        int32_t partition = fetch->partitions[i];
        CursorEntry *entry = &reader->cursor.entries[fetch->entry_of[partition]];
        int64_t position = consumer->vtable->position(consumer, partition);
        int64_t end =
            reader->stops_at_ends ? entry->end : consumer->vtable->known_end(consumer, partition);
        if (reader->stops_at_ends && position > end)
            position = end;
        entry->next = position > entry->next ? position : entry->next;
        entry->end = end > entry->end ? end : entry->end;
        has_more |= entry->next < entry->end;
    }
    return has_more;
}

static ReadResult read_fetch(Reader *reader, Fetch *fetch, Worker *worker) {
    KafkaRecord records[POLL_RECORDS];
    uint32_t capacity =
        fetch->records_left < POLL_RECORDS ? (uint32_t)fetch->records_left : POLL_RECORDS;
    uint32_t polled = 0;
    if (fetch->halt || capacity == 0)
        return READ_DONE;
    if (!fetch->consumer->vtable->poll(fetch->consumer, records, capacity, &polled,
                                       &fetch->error)) {
        fetch->halt = HALT_BROKER;
        return READ_DONE;
    }
    uint32_t count = reader->stops_at_ends ? cut_at_ends(reader, fetch, records, polled) : polled;
    if (count)
        take_records(reader, fetch, worker, records, count);
    if (fetch->halt)
        return READ_DONE;
    bool has_more = follow_positions(reader, fetch);
    if (polled && (has_more || !reader->stops_at_ends))
        return READ_MORE;
    return has_more ? READ_WAITING : READ_DONE;
}

ReadResult reader_read(Reader *reader, const Epoch *epoch, Worker *worker) {
    const Dataflow *dataflow = reader->dataflow;
    if (pace_ends_reading(dataflow, epoch, worker))
        return READ_DONE;
    ReadResult most = READ_DONE;
    for (size_t i = 0; i < reader->fetch_count; i++) {
        Fetch *fetch = &reader->fetches[i];
        if (fetch->worker != worker->index)
            continue;
        ReadResult result = read_fetch(reader, fetch, worker);
        if (result == READ_DONE && !fetch->halt && fetch->records_left &&
            epoch_lingers(dataflow, epoch))
            result = READ_WAITING;
        most = result > most ? result : most;
    }
    return most;
}

void reader_free(Reader *reader) {
    if (!reader)
        return;
    for (size_t i = 0; i < reader->fetch_count; i++) {
        Fetch *fetch = &reader->fetches[i];
        if (fetch->consumer)
            fetch->consumer->vtable->free(fetch->consumer);
        flow_output_clear(&fetch->dead_letters);
        arena_free(&fetch->arena);
    }
    kafka_cursor_free(&reader->cursor);
    arena_free(&reader->arena);
    free(reader);
}
