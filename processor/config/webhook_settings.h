/* processor/config/webhook_settings.h: the keys webhook.NAME.*. */
#pragma once

#include "connectors/webhook/webhook.h"
#include "processor/config/loader.h"

struct WebhookSettings {
    const char *name; /* as in webhooks.NAME, in lower case */
    bool is_enabled;
    WebhookReceiver receiver;          /* offline, it may lack its URL and keys */
    const Option *when, *resolve_when; /* each is optional */
    const Option *key;                 /* optional: names of columns, with commas */
    int64_t throttle_us;               /* the least time between two requests */
    int64_t retry_for_us;              /* the age at which a message that fails is given up */
    int64_t patience_us; /* how long an update that has ended waits for one delivery */
    /* To plans and flows, it is a topic of JSON records that is named webhooks.NAME. That
     * has its `publish`. */
    TopicSettings as_topic;
};

void webhook_settings_load(Loader *loader);
