#include "processor/runtime/tables/event_log.h"

#include "connectors/formats/json_encoder.h"
#include "core/wire.h"
#include "processor/plan/relation.h"
#include "processor/runtime/cluster/lockstep/event_relay.h"

bool event_log_open_segment(Snapshot *snapshot, Bytes *segment, uint64_t *row_count, Error *err) {
    WireReader reader = {0};
    if (!snapshot_get(snapshot, key_of(SPACE_OPEN_EVENTS), &reader.rest, err))
        return false;
    *row_count = wire_unsigned(&reader);
    *segment = reader.rest;
    return true;
}

static void begin(EventLog *log, const Settings *settings, Counters *counters) {
    *log = (EventLog){.settings = settings, .counters = counters, .random = random_from_system()};
    random_uuid(&log->random, log->update_id);
}

void event_log_open_unstored(EventLog *log, Arena *arena, const Settings *settings,
                             Counters *counters) {
    begin(log, settings, counters);
    system_table_open_unstored(&log->system, arena, event_log_schema());
}

bool event_log_open(EventLog *log, Arena *arena, Snapshot *snapshot, const Settings *settings,
                    Counters *counters, Changes *changes, int64_t now_us, Error *err) {
    begin(log, settings, counters);
    Bytes left_open = {0};
    uint64_t row_count = 0;
    if (!system_table_open(&log->system, arena, snapshot, EVENT_LOG_TABLE, event_log_schema(),
                           counters, changes, err) ||
        !event_log_open_segment(snapshot, &left_open, &row_count, err))
        return false;
    if (left_open.data) {
        Buffer segment = {0};
        buffer_append(&segment, left_open);
        stored_table_append(changes, &log->system.table.stored, &segment, (int64_t)row_count,
                            &(CommitNote){.time_us = now_us});
        stored_table_save_extent(changes, &log->system.table.stored);
        log->has_open_segment = true;
    }
    return true;
}

void event_log_write_text(const EventLog *log, Buffer *row, const char *name, const char *text) {
    if (!text)
        return;
    Buffer shown = {0};
    settings_redact(log->settings, &shown, bytes_of(text));
    system_row_text(row, name, buffer_string(&shown));
    buffer_free(&shown);
}

static void write_details(const EventLog *log, Buffer *row, const Event *event) {
    Buffer details = {0};
    buffer_printf(&details, "{\"%s\":", event->type);
    size_t start = details.size, member_bytes = strlen(event->details) - strlen("{}");
    buffer_printf(&details, "%s%.*s", member_bytes ? "," : "", (int)member_bytes,
                  event->details + 1);
    if (event->error && event->error->hint[0])
        event_log_write_text(log, &details, "hint", event->error->hint);
    json_enclose(&details, start, "{}");
    buffer_put(&details, '}');
    system_row_text(row, "details", buffer_string(&details));
    buffer_free(&details);
}

static void write_event(EventLog *log, Buffer *row, int64_t time_us, const Event *event) {
    char id[UUID_TEXT_SIZE + 1] = {0};
    random_uuid(&log->random, id);
    log->last_us = time_us > log->last_us ? time_us : log->last_us + 1;
    system_row_begin(row, log->last_us);
    system_row_text(row, "id", id);
    buffer_printf(row, ",\"sequence\":%lu", ++log->counters->event);
    system_row_text(row, "level", event->level);
    system_row_text(row, "maturity_level", "STABLE");
    system_row_text(row, "event_type", event->type);
    event_log_write_text(log, row, "message", event->message);

    write_details(log, row, event);

    buffer_printf(row, ",\"origin\":{\"batch_id\":%lu", log->counters->version + 1);
    system_row_text(row, "pipeline_id", log->settings->id);
    system_row_text(row, "pipeline_name", log->settings->name);
    system_row_text(row, "update_id", log->update_id[0] ? log->update_id : NULL);
    system_row_text(row, "flow_id", event->flow);
    system_row_text(row, "flow_name", event->flow);
    system_row_text(row, event->target_is_sink ? "sink_name" : "dataset_name", event->target);
    system_row_text(row, "table_name", event->target_is_sink ? NULL : event->target);
    buffer_put(row, '}');

    if (event->error) {
        bool is_fatal = strcmp(event->level, "ERROR") == 0 && !event->is_survived;
        log->has_logged_error |= is_fatal;
        buffer_printf(row, ",\"error\":{\"fatal\":%s,\"exceptions\":[{\"class_name\":",
                      is_fatal ? "true" : "false");
        json_write_string(row, bytes_of(event->error->error_class));
        event_log_write_text(log, row, "message", event->error->message);
        buffer_puts(row, "}]}");
    }
    buffer_puts(row, "}\n");
}

void event_log_add(EventLog *log, int64_t time_us, const Event *event) {
    log->news_count += !event->is_echo;
    if (!log->relay || event_relay_admits(log->relay, time_us, event))
        write_event(log, &log->system.rows, time_us, event);
}

void event_log_add_open(EventLog *log, int64_t time_us, const Event *event) {
    if (!log->relay || log->relay->shard == 0)
        write_event(log, &log->open, time_us, event);
}

void event_log_save(EventLog *log, Changes *changes, uint64_t version, int64_t now_us) {
    system_table_save(&log->system, changes, version, now_us);
    if (log->open.size) {
        uint32_t row_count = 0;
        Buffer segment =
            system_table_encode(&log->system, buffer_view(&log->open), version, &row_count);
        char head[WIRE_VARINT_MAX];
        size_t head_size = (size_t)(wire_write_unsigned(head, row_count) - head);
        changes_put_take(changes, key_of(SPACE_OPEN_EVENTS), (Bytes){head, head_size}, &segment);
    } else if (log->has_open_segment) {
        changes_delete(changes, key_of(SPACE_OPEN_EVENTS));
    }
    log->has_open_segment = log->open.size > 0;
    log->open.size = 0;
}

void event_log_free(EventLog *log) {
    system_table_free(&log->system);
    buffer_free(&log->open);
}
