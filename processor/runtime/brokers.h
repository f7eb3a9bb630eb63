/* processor/runtime/brokers.h: one Broker for each distinct set of connection settings, opened on
 * first use, so a pipeline without topics never touches Kafka. For one thread. */
#pragma once

#include "processor/runtime/registry/registrar.h"
#include "processor/runtime/report.h"

typedef struct OpenBroker OpenBroker;

/* Start as {.reporter = ...}. It must not move afterwards. */
typedef struct Brokers {
    const Reporter *reporter;
    struct Brokers *shared; /* optional: has the brokers instead, for several threads */
    pthread_mutex_t sharing;
    const atomic_bool *cancelled_by; /* optional: in place of `cancelled` */
    atomic_bool cancelled;           /* makes every call that waits for a broker give up */
    Arena arena;
    OpenBroker *open;
    Registry *registry;
    Registrar *registrar;
} Brokers;

/* Borrowed until brokers_close. */
Broker *brokers_get(Brokers *brokers, const Options *connection, Error *err);
/* The pipeline's schema registry, which any thread may then call. Borrowed likewise. */
Registry *brokers_registry(Brokers *brokers, Error *err);
Registrar *brokers_registrar(Brokers *brokers, Error *err);
void brokers_close(Brokers *brokers);
