/* processor/console/console_state.h: what the endpoints share. Each runs on its connection's
 * thread, beside the others and the update. */
#pragma once

#include "processor/console/access.h"
#include "processor/console/console.h"
#include "processor/console/history.h"
#include "processor/runtime/inspect/monitor.h"
#include "processor/runtime/report.h"
#include "processor/runtime/state_view.h"

#include <semaphore.h>

struct Console {
    const Settings *settings;
    Host *host;
    Reporter reporter;
    AccessRules rules;
    int64_t started_us; /* by the wall clock */
    HttpServer *server;
    History *history;
    pthread_t ticker;
    Wakeup stop;
    atomic_bool is_stopping;
    sem_t query_turns, page_turns; /* apart, so that dashboards cannot freeze the console */
    _Atomic uint64_t query_count, failed_query_count;
};

typedef struct {
    Console *console;
    const ServedRequest *request;
    Access access;
    Reply *reply;
    Arena *arena;           /* for this request */
    const StateView *state; /* for an endpoint that reads rows */
} Visit;

/* The HttpHandler. */
void console_route(void *context, const ServedRequest *request, Reply *reply);
/* Replaces the reply with the error, whose secrets it hides. */
void visit_fail(const Visit *visit, unsigned status, const Error *err);

void serve_health(const Visit *visit);
void serve_readiness(const Visit *visit);
void serve_metrics(const Visit *visit);
void serve_status(const Visit *visit);
void serve_graph(const Visit *visit);
void serve_history(const Visit *visit);
void serve_rows(const Visit *visit);
void serve_events(const Visit *visit);
void serve_sql(const Visit *visit);
