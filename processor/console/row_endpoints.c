/* A table's latest rows, and the latest events. A log is read from its end, so the cost does not
 * grow with the table. Declared in console_state.h. */
#include "connectors/formats/json_encoder.h"
#include "core/utf8.h"
#include "processor/console/console_state.h"
#include "processor/functions/cast/cast.h"
#include "processor/runtime/tables/event_log.h"

#include <jansson.h>

enum { ROWS_SHOWN = 50, EVENTS_SHOWN = 200, CELL_LENGTH = 500 };
enum { MOST_ROWS_READ = 50000, MOST_SEGMENTS_READ = 2000, MOST_REPLY_BYTES = 4 << 20 };

typedef struct Walk Walk;
struct Walk {
    const Visit *visit;
    const char *table_name;
    size_t rows_wanted, rows_shown;
    /* Appends the row after a comma, unless it is not to be shown. Returns whether it did. */
    bool (*write)(Walk *walk, const Batch *batch, uint32_t row);

    Table table;
    Arena segment_arena;
    size_t rows_read;
    json_t *taken_back; /* by a row's text: how often later segments took it back */
    const JsonEncoder *encoder;
    Buffer cell, shown;
    int64_t after, latest; /* sequences of sealed events: the client's last, and the log's */
    bool is_in_open_segment;
};

static bool is_done(const Walk *walk) {
    return walk->rows_wanted == 0 || walk->rows_read >= MOST_ROWS_READ ||
           walk->visit->reply->body.size >= MOST_REPLY_BYTES;
}

static void walk_segment(Walk *walk, const Batch *batch) {
    for (uint32_t row = batch->row_count; row-- > 0 && !is_done(walk); walk->rows_read++)
        if (walk->write(walk, batch, row))
            walk->rows_wanted--, walk->rows_shown++;
}

static bool walk_back(Walk *walk, Snapshot *snapshot, Error *err) {
    const StoredTable *stored = &walk->table.stored;
    SegmentSchema schema = table_segment_schema(&walk->table);
    bool *needed = ARENA_ARRAY(walk->visit->arena, bool, schema.schema->field_count);
    memset(needed, true, schema.schema->field_count);
    Bytes open = {0};
    uint64_t open_count = 0, end = stored->extent.segment_count;
    Segment segment;
    if (strcmp(stored->name, EVENT_LOG_TABLE) == 0 &&
        !event_log_open_segment(snapshot, &open, &open_count, err))
        return false;
    if (open.size && !segment_decode(&walk->segment_arena, open, schema, needed, &segment, err))
        return false;
    walk->is_in_open_segment = true;
    if (open.size)
        walk_segment(walk, &segment.batch);
    walk->is_in_open_segment = false;
    /* A small view may have a long log, whose older part has all been taken back. */
    if (walk->rows_wanted > stored->extent.row_count)
        walk->rows_wanted = stored->extent.row_count;
    for (uint64_t i = end;
         i-- > stored_table_first(stored) && end - i <= MOST_SEGMENTS_READ && !is_done(walk);) {
        StoredSegment saved;
        arena_reset(&walk->segment_arena);
        if (!stored_segment_load(snapshot, stored, i, true, &saved, err) ||
            !segment_decode(&walk->segment_arena, saved.rows, schema, needed, &segment, err))
            return false;
        walk_segment(walk, &segment.batch);
    }
    return true;
}

/* The shards of a cluster each give a share of the rows. */
static bool walk_stores(Walk *walk, Error *err) {
    const StateView *state = walk->visit->state;
    size_t rows_left = walk->rows_wanted;
    bool ok = true;
    for (uint32_t i = state->count; ok && i-- > 0;) {
        walk->rows_wanted = (rows_left + i) / (i + 1);
        walk->rows_shown = 0;
        Snapshot *snapshot = snapshot_open(state->stores[i], err);
        ok = snapshot &&
             table_load(walk->visit->arena, snapshot, walk->table_name, &walk->table, err) &&
             (!walk->table.schema || walk_back(walk, snapshot, err));
        snapshot_close(snapshot);
        rows_left -= walk->rows_shown;
    }
    return ok;
}

/* Begins an object with the member `rows`, or else gives a refusal and returns false. */
static bool serve_walk(Walk *walk) {
    const Visit *visit = walk->visit;
    Error err;
    buffer_puts(&visit->reply->body, "{\"rows\":");
    size_t start = visit->reply->body.size;
    if (!walk_stores(walk, &err))
        visit_fail(visit, 500, &err);
    else if (!walk->table.schema)
        reply_refuse(visit->reply, 404, "TABLE_OR_VIEW_NOT_FOUND", "no such table is stored");
    else
        json_enclose(&visit->reply->body, start, "[]");
    json_decref(walk->taken_back);
    arena_free(&walk->segment_arena);
    buffer_free(&walk->cell);
    buffer_free(&walk->shown);
    return visit->reply->status == 200;
}

/* Values go out as text, as weir sql prints them: JavaScript would round a BIGINT. */
static void write_cell(Walk *walk, const Vector *column, uint32_t row) {
    const Settings *settings = walk->visit->console->settings;
    Buffer *out = &walk->visit->reply->body;
    buffer_put(out, ',');
    if (column->nulls[row]) {
        buffer_puts(out, "null");
        return;
    }
    walk->cell.size = walk->shown.size = 0;
    cast_write_text(&walk->cell, column, row, settings->zone);
    settings_redact(settings, &walk->shown, buffer_view(&walk->cell));
    size_t kept = utf8_skip(buffer_view(&walk->shown), CELL_LENGTH);
    if (kept < walk->shown.size) {
        walk->shown.size = kept;
        buffer_puts(&walk->shown, "…");
    }
    json_write_string(out, buffer_view(&walk->shown));
}

static bool write_row(Walk *walk, const Batch *batch, uint32_t row) {
    Buffer *out = &walk->visit->reply->body;
    buffer_put(out, ',');
    size_t start = out->size;
    for (size_t i = 0; i < batch->column_count; i++)
        write_cell(walk, batch->columns[i], row);
    json_enclose(out, start, "[]");
    if (!walk->table.stored.extent.has_changes)
        return true;

    const char *text = buffer_string(out) + start;
    int64_t weight = (batch->weights ? batch->weights[row] : 1) -
                     json_integer_value(json_object_get(walk->taken_back, text));
    json_object_set_new_nocheck(walk->taken_back, text, json_integer(weight < 0 ? -weight : 0));
    if (weight <= 0)
        out->size = start - 1;
    return weight > 0;
}

void serve_rows(const Visit *visit) {
    const char *name = request_argument(visit->request, "table");
    if (!name) {
        reply_refuse(visit->reply, 400, "INVALID_REQUEST", "name a table with ?table=");
        return;
    }
    Walk walk = {.visit = visit,
                 .table_name = name,
                 .rows_wanted = ROWS_SHOWN,
                 .write = write_row,
                 .taken_back = json_object()};
    if (serve_walk(&walk))
        buffer_put(&visit->reply->body, '}');
}

/* Whether the text in a STRUCT's field is one of those that the argument lists, if it is given. */
static bool passes(const Walk *walk, const char *argument, const Vector *parent, const char *field,
                   uint32_t row) {
    const char *wanted = request_argument(walk->visit->request, argument);
    const Vector *texts = parent->children[type_find_field(parent->type, field)];
    if (!wanted || texts->nulls[row])
        return !wanted;
    for (size_t size = 0;; wanted += size + 1) {
        size = strcspn(wanted, "\n");
        if (bytes_equal((Bytes){wanted, size}, texts->bytes[row]))
            return true;
        if (!wanted[size])
            return false;
    }
}

static bool write_event(Walk *walk, const Batch *batch, uint32_t row) {
    const Type *schema = walk->table.schema;
    const Vector event = {.type = schema, .children = (Vector **)batch->columns};
    int64_t sequence = batch->columns[type_find_field(schema, "sequence")]->i64[row];
    if (!walk->is_in_open_segment && sequence <= walk->after) {
        walk->rows_wanted = 0;
        return false;
    }
    if (!walk->is_in_open_segment && sequence > walk->latest)
        walk->latest = sequence;
    if (request_argument(walk->visit->request, "without") &&
        passes(walk, "without", &event, "event_type", row))
        return false;
    if (!passes(walk, "levels", &event, "level", row) ||
        !passes(walk, "flows", batch->columns[type_find_field(schema, "origin")], "flow_name", row))
        return false;
    if (!walk->encoder)
        walk->encoder = json_encoder_new(walk->visit->arena, schema,
                                         &(JsonEncoderOptions){.zone = time_zone_utc()});
    Buffer *out = &walk->visit->reply->body;
    buffer_printf(out,
                  ",{\"is_sealed\":%s,\"event\":", walk->is_in_open_segment ? "false" : "true");
    json_encode(walk->encoder, out,
                vector_struct(&walk->segment_arena, schema, batch->columns, batch->row_count), row);
    buffer_put(out, '}');
    return true;
}

/* A client gives `latest` back as `after`, so an open page reads each event once. One that is not
 * sealed is replaced by the next commit, and comes with every reply. */
void serve_events(const Visit *visit) {
    int64_t after = request_number(visit->request, "after");
    Walk walk = {.visit = visit,
                 .table_name = EVENT_LOG_TABLE,
                 .rows_wanted = EVENTS_SHOWN,
                 .write = write_event,
                 .after = after,
                 .latest = after};
    if (serve_walk(&walk))
        buffer_printf(&visit->reply->body, ",\"latest\":%ld}", walk.latest);
}
