/* Finds a request's endpoint, and checks that it may be served. Declared in console_state.h. */
#include "connectors/formats/json_encoder.h"
#include "core/bundled_file.h"
#include "processor/console/console_state.h"

#include <errno.h>
#include <time.h>

extern const BundledFile console_page_files[];

enum { TURN_WAIT_SECONDS = 5 };

typedef struct {
    const char *path, *method;
    Access least;
    void (*serve)(const Visit *visit);
} Route;

/* The least access that each kind of route takes. */
#define SHOWS_HEALTH ACCESS_NEEDS_TOKEN
#define SHOWS_NAMES ACCESS_PUBLIC
#define SHOWS_ROWS ACCESS_FULL

static const BundledFile *find_file(const char *path) {
    const char *name = strcmp(path, "/") == 0 ? "index.html" : path + (path[0] == '/');
    for (const BundledFile *file = console_page_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

static void serve_file(const Visit *visit) {
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    const BundledFile *file = find_file(visit->request->path);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strstr(file->name, types[i][0]))
            visit->reply->content_type = types[i][1];
    buffer_puts(&visit->reply->body, file->text);
}

static const Route *find_route(const char *path) {
    static const Route page = {NULL, "GET", SHOWS_HEALTH, serve_file};
    static const Route routes[] = {
        {"/healthz", "GET", SHOWS_HEALTH, serve_health},
        {"/readyz", "GET", SHOWS_HEALTH, serve_readiness},
        {"/metrics", "GET", SHOWS_HEALTH, serve_metrics},
        {"/api/status", "GET", SHOWS_NAMES, serve_status},
        {"/api/graph", "GET", SHOWS_NAMES, serve_graph},
        {"/api/history", "GET", SHOWS_NAMES, serve_history},
        {"/api/rows", "GET", SHOWS_ROWS, serve_rows},
        {"/api/events", "GET", SHOWS_ROWS, serve_events},
        {"/sql", "POST", SHOWS_ROWS, serve_sql},
    };
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(routes[i].path, path) == 0)
            return &routes[i];
    return find_file(path) ? &page : NULL;
}

void visit_fail(const Visit *visit, unsigned status, const Error *err) {
    Buffer *body = &visit->reply->body;
    visit->reply->status = status;
    body->size = 0;
    buffer_puts(body, "{\"error\":");
    size_t start = body->size;
    report_write_error(&visit->console->reporter, body, err);
    json_enclose(body, start, "{}");
    buffer_puts(body, "}\n");
}

/* A dashboard sends all its panels' queries at once, so they queue for a while. */
static bool take_turn(sem_t *turns) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += TURN_WAIT_SECONDS;
    while (sem_timedwait(turns, &deadline) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static void ask_to_retry(Reply *reply, unsigned status, ErrorClass error_class, const char *why) {
    reply_refuse(reply, status, error_class, why);
    reply->header = "Retry-After";
    reply->header_value = "1";
}

static void serve_from_store(Visit *visit, const Route *route) {
    Console *console = visit->console;
    sem_t *turns = route->serve == serve_sql ? &console->query_turns : &console->page_turns;
    if (!take_turn(turns)) {
        ask_to_retry(visit->reply, 429, "TOO_MANY_QUERIES", "other queries are still running");
        return;
    }
    StateView state = {0};
    Error err = {.error_class = "STATE_NOT_FOUND"};
    Store *own = monitor_borrow_store(console->host->monitor);
    visit->state = own ? &(StateView){.stores = &own, .count = 1} : &state;
    MirrorExtent extent = route->serve == serve_events ? MIRROR_FIRST_SHARD : MIRROR_ALL_SHARDS;
    if (own || (console->settings->cluster.is_on &&
                state_view_open(&state, &console->reporter, extent, &err)))
        route->serve(visit);
    else if (error_is(&err, "STATE_NOT_FOUND"))
        ask_to_retry(visit->reply, 503, "STATE_NOT_FOUND", "the pipeline is still starting");
    else
        visit_fail(visit, 503, &err);
    if (own)
        store_end_reading(own);
    visit->state = NULL;
    state_view_close(&state);
    arena_free(visit->arena); /* before the next query measures the process */
    sem_post(turns);
}

void console_route(void *context, const ServedRequest *request, Reply *reply) {
    Console *console = context;
    Arena arena = {0};
    Visit visit = {console, request, access_of(&console->rules, request), reply, &arena, NULL};
    const Route *route = find_route(request->path);
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    if (!route) {
        reply_refuse(reply, 404, "NOT_FOUND", "there are /, /metrics, /healthz, /readyz and /sql");
    } else if (visit.access < route->least) {
        access_refuse(visit.access, reply);
    } else if (strcmp(method, route->method) != 0) {
        reply_refuse(reply, 405, "METHOD_NOT_ALLOWED", "/sql takes POST, and all else takes GET");
        reply->header = "Allow";
        reply->header_value = route->method;
    } else if (route->least == ACCESS_FULL) {
        serve_from_store(&visit, route);
    } else {
        route->serve(&visit);
    }
    arena_free(&arena);
}
