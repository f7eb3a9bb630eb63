#include "processor/runtime/brokers.h"

#include "core/wire.h"

struct OpenBroker {
    OpenBroker *next;
    Bytes connection;
    Broker *broker;
};

static void warn(void *context, const char *message) {
    const Brokers *brokers = context;
    if (!atomic_load(&brokers->cancelled))
        report_line(brokers->reporter, "warning [KAFKA]: %s", message);
}

static Broker *open_broker(Brokers *brokers, const Options *connection, Bytes key, Error *err) {
    Host *host = brokers->reporter->host;
    BrokerConfig config = {.settings = *connection,
                           .group = brokers->reporter->settings->id,
                           .cancelled =
                               brokers->cancelled_by ? brokers->cancelled_by : &brokers->cancelled,
                           .warn = warn,
                           .warn_context = brokers};
    Broker *broker = host->open_broker(host, &config, err);
    if (broker) {
        OpenBroker *entry = ARENA_NEW(&brokers->arena, OpenBroker);
        *entry = (OpenBroker){brokers->open, arena_copy(&brokers->arena, key), broker};
        brokers->open = entry;
    }
    return broker;
}

Broker *brokers_get(Brokers *brokers, const Options *connection, Error *err) {
    if (brokers->shared) {
        pthread_mutex_lock(&brokers->shared->sharing);
        Broker *broker = brokers_get(brokers->shared, connection, err);
        pthread_mutex_unlock(&brokers->shared->sharing);
        return broker;
    }
    Buffer key = {0};
    for (size_t i = 0; i < connection->count; i++) {
        wire_put_bytes(&key, bytes_of(connection->items[i].key));
        wire_put_bytes(&key, bytes_of(connection->items[i].value));
    }
    const OpenBroker *entry = brokers->open;
    while (entry && !bytes_equal(entry->connection, buffer_view(&key)))
        entry = entry->next;
    Broker *broker =
        entry ? entry->broker : open_broker(brokers, connection, buffer_view(&key), err);
    buffer_free(&key);
    return broker;
}

Registry *brokers_registry(Brokers *brokers, Error *err) {
    const Reporter *reporter = brokers->reporter;
    RegistrySpec spec = {&reporter->settings->registry, &brokers->cancelled,
                         reporter->host->registry_transport};
    if (!spec.config->server_count) {
        error_set(err, "SCHEMA_REGISTRY_NOT_SET", NO_POS, "no schema registry is set");
        error_hint(err, "Set schema.registry.url in pipeline.properties.");
    } else if (!brokers->registry) {
        brokers->registry = registry_new(&spec, err);
    }
    return brokers->registry;
}

Registrar *brokers_registrar(Brokers *brokers, Error *err) {
    const Reporter *reporter = brokers->reporter;
    if (!brokers->registrar && brokers_registry(brokers, err))
        brokers->registrar =
            registrar_start(reporter->host, brokers->registry, &reporter->settings->registry);
    return brokers->registrar;
}

void brokers_close(Brokers *brokers) {
    registrar_free(brokers->registrar);
    brokers->registrar = NULL;
    registry_free(brokers->registry);
    brokers->registry = NULL;
    for (const OpenBroker *entry = brokers->open; entry; entry = entry->next)
        entry->broker->vtable->free(entry->broker);
    brokers->open = NULL;
    arena_free(&brokers->arena);
}
