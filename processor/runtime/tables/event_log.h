/* processor/runtime/tables/event_log.h: writes the event log, an ordinary table in Lakeflow's
 * shape. For the update's own thread.
 *
 * Counts go into the same commit as the rows that they count. So that a busy pipeline does not log
 * a row for every commit, they gather in an open segment that each commit rewrites. Queries see it;
 * streams see it once it is sealed. */
#pragma once

#include "core/calendar.h"
#include "processor/config/settings.h"
#include "processor/runtime/tables/system_table.h"

#define EVENT_SEAL_US (5 * MICROS_PER_SECOND)

typedef struct {
    const char *level; /* INFO, WARN, ERROR or METRICS */
    const char *type;
    const char *message;
    const char *details;       /* the JSON object that goes under `type` */
    const char *flow, *target; /* optional */
    bool target_is_sink;
    const Error *error; /* optional */
    bool is_survived;   /* an ERROR after which all goes on */
    bool is_echo;       /* it tells of work that the log itself has caused */
} Event;

typedef struct EventRelay EventRelay;

typedef struct {
    SystemTable system;
    EventRelay *relay; /* in a cluster */
    const Settings *settings;
    Counters *counters;
    char update_id[UUID_TEXT_SIZE + 1]; /* empty for events that belong to no update */
    Random random;
    Buffer open; /* the open segment's rows, as the next commit will have them */
    bool has_open_segment;
    int64_t last_us;       /* each event is later than the one before, so that time orders them */
    uint64_t news_count;   /* of this update's events that are no echoes */
    bool has_logged_error; /* a fatal one, with its class */
    bool is_in_outage;     /* the last word on Kafka is that it is away */
} EventLog;

/* Also seals what a killed update left open. Borrows all but the snapshot and the changes. */
MUST_CHECK bool event_log_open(EventLog *log, Arena *arena, Snapshot *snapshot,
                               const Settings *settings, Counters *counters, Changes *changes,
                               int64_t now_us, Error *err);
/* For events that will never be saved. */
void event_log_open_unstored(EventLog *log, Arena *arena, const Settings *settings,
                             Counters *counters);
void event_log_add(EventLog *log, int64_t time_us, const Event *event);
/* Adds an event that holds for the next commit only. */
void event_log_add_open(EventLog *log, int64_t time_us, const Event *event);
/* For details: `,"name":"text"` with secrets hidden, or nothing when `text` is NULL. */
void event_log_write_text(const EventLog *log, Buffer *row, const char *name, const char *text);
/* Adds the events to the commit, and replaces the open segment. */
void event_log_save(EventLog *log, Changes *changes, uint64_t version, int64_t now_us);
void event_log_free(EventLog *log);

/* The open segment as of a snapshot; its data is NULL when there is none. */
MUST_CHECK bool event_log_open_segment(Snapshot *snapshot, Bytes *segment, uint64_t *row_count,
                                       Error *err);
