/* POST /sql. The whole result is made before any is sent, so a reply is complete or an error.
 * Declared in console_state.h. */
#include "connectors/formats/json_encoder.h"
#include "core/utf8.h"
#include "processor/console/console_state.h"
#include "processor/runtime/query.h"

#include <jansson.h>

enum { RESULT_MAX_ROWS = 100000, RESULT_MAX_BYTES = 16 << 20 };

typedef struct {
    QueryOutput output; /* must be first */
    const Visit *visit;
    const Type *schema;
    const JsonEncoder *encoder;
    Arena scratch;
    size_t row_count;
} Result;

static void begin(QueryOutput *output, const Type *schema) {
    Result *result = (Result *)output;
    JsonEncoderOptions options = {.zone = result->visit->console->settings->zone,
                                  .keep_null_fields = true};
    result->schema = schema;
    result->encoder = json_encoder_new(result->visit->arena, schema, &options);
}

static bool add_rows(QueryOutput *output, const Batch *batch, Error *err) {
    Result *result = (Result *)output;
    Buffer *body = &result->visit->reply->body;
    arena_reset(&result->scratch);
    const Vector *rows =
        vector_struct(&result->scratch, result->schema, batch->columns, batch->row_count);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        buffer_put(body, ',');
        json_encode(result->encoder, body, rows, row);
        if (++result->row_count <= RESULT_MAX_ROWS && body->size <= RESULT_MAX_BYTES)
            continue;
        error_set(err, "RESULT_TOO_LARGE", NO_POS,
                  "the result passes the limit of %d rows or %d MB", RESULT_MAX_ROWS,
                  RESULT_MAX_BYTES >> 20);
        return error_hint(err, "Add a filter or a LIMIT, or run it with weir sql.");
    }
    return true;
}

static const char *refuse_body(const char *problem, Error *err) {
    error_set(err, "INVALID_REQUEST", NO_POS, "%s", problem);
    error_hint(err, "Send the query as the body, in UTF-8, or send {\"query\": \"SELECT ...\"}.");
    return NULL;
}

static const char *query_in_json(Arena *arena, const char *text, Error *err) {
    static const char *const keys[] = {"query", "sql", "statement"};
    json_error_t problem;
    json_t *object = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!object)
        return refuse_body(arena_printf(arena, "the body is not valid JSON: %s", problem.text),
                           err);
    const char *query = NULL;
    for (size_t i = 0; i < COUNT_OF(keys) && !query && json_object_size(object) == 1; i++)
        query = json_string_value(json_object_get(object, keys[i]));
    query = query ? arena_string(arena, bytes_of(query))
                  : refuse_body("the JSON must have one member, \"query\", which is a string", err);
    json_decref(object);
    return query;
}

/* Clients label a body in many ways, so the text decides: no query starts with a brace. */
static const char *query_in_body(Arena *arena, const ServedRequest *request, Error *err) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const char *text = request->body;
    if (strlen(text) != request->body_size || !utf8_is_valid(bytes_of(text)))
        return refuse_body("the body is not text in UTF-8", err);
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    char first = text[strspn(text, " \t\r\n")];
    if (!first)
        return refuse_body("the body is empty", err);
    return first == '{' ? query_in_json(arena, text, err) : text;
}

static unsigned status_of(const Error *err) {
    static const struct {
        ErrorClass error_class;
        unsigned status;
    } statuses[] = {{"INSUFFICIENT_PERMISSIONS", 403},
                    {"QUERY_CANCELLED", 503},
                    {"TABLE_REFRESHED", 503},
                    {"CORRUPT_STATE", 500},
                    {"STATE_UNAVAILABLE", 500}};
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (error_is(err, statuses[i].error_class))
            return statuses[i].status;
    return 400;
}

void serve_sql(const Visit *visit) {
    Console *console = visit->console;
    QueryGuest guest = {visit->state,
                        host_monotonic_us(console->host) + console->settings->http.sql_timeout_us,
                        &console->is_stopping};
    Result result = {.output = {begin, add_rows}, .visit = visit};
    Error err;
    const char *sql = query_in_body(visit->arena, visit->request, &err);
    bool ok = sql && query_run_as_guest(visit->arena, console->settings, console->host, &guest, sql,
                                        &result.output, &err);
    arena_free(&result.scratch);
    atomic_fetch_add(ok ? &console->query_count : &console->failed_query_count, 1);
    if (!ok) {
        visit_fail(visit, status_of(&err), &err);
        return;
    }
    json_enclose(&visit->reply->body, 0, "[]");
    buffer_put(&visit->reply->body, '\n');
}
