#include "processor/config/webhook_settings.h"

#include "connectors/webhook/delivery.h"
#include "connectors/webhook/signature.h"
#include "core/calendar.h"
#include "core/suggest.h"
#include "processor/config/keys.h"
#include "processor/config/option_values.h"
#include "processor/config/secrets.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_WEBHOOKS = 100, MAX_HEADERS = 50, NAME_MAX_BYTES = 100 };
/* A shorter part of a URL or header is too likely a common word, which hiding would garble. */
enum { SECRET_PART_MIN_BYTES = 8 };
#define DEFAULT_TIMEOUT_US (15 * MICROS_PER_SECOND)
#define DEFAULT_PATIENCE_US (30 * MICROS_PER_SECOND)

static const char *const public_keys[] = {
    "format",  "when",      "resolve.when",  "publish",     "key",     "throttle",
    "timeout", "retry.for", "drain.timeout", "ca.location", "enabled", NULL};
static const char *const secret_keys[] = {"url", "secret", "routing.key", NULL};

static bool is_among(const char *key, const char *const *keys) {
    return choice_index(keys, key) >= 0;
}

static void hide_part(Loader *loader, const char *start, size_t size) {
    if (size >= SECRET_PART_MIN_BYTES)
        secrets_add(loader, arena_string(loader->arena, (Bytes){start, size}));
}

/* A receiver's reply may quote a part: a URL's path or a token in it, or what follows "Bearer". */
static void hide(Loader *loader, const char *key, const char *value) {
    bool is_header = key_after(key, "header.") != NULL;
    if (is_header && strlen(value) < SECRET_PART_MIN_BYTES && !strcasestr(key, "auth") &&
        !strcasestr(key, "key"))
        return;
    secrets_add(loader, value);
    const char *host = strstr(value, "://"), *rest = value;
    if (host) {
        host += strlen("://");
        rest = host + strcspn(host, "/?");
        const char *at_sign = memchr(host, '@', (size_t)(rest - host));
        hide_part(loader, host, at_sign ? (size_t)(at_sign - host) : 0);
        hide_part(loader, rest, strlen(rest));
    }
    for (size_t size = 0; *rest; rest += size + (rest[size] != '\0')) {
        size = strcspn(rest, " /?&=");
        bool has_digit = strcspn(rest, "0123456789") < size;
        hide_part(loader, rest, has_digit || !host ? size : 0);
    }
}

static void report_unknown_key(Loader *loader, const Option *option, const char *key) {
    Suggestion suggestion = {.wanted = key};
    const char *all = "header.*";
    for (size_t i = 0; i < 2; i++) {
        for (const char *const *known = i ? public_keys : secret_keys; *known; known++) {
            suggestion_offer(&suggestion, *known);
            all = arena_printf(loader->arena, "%s, %s", all, *known);
        }
    }
    const char *hint =
        suggestion.best
            ? arena_printf(loader->arena, "Did you mean \"%.*s%s\"?", (int)(key - option->key),
                           option->key, suggestion.best)
            : arena_printf(loader->arena, "Write webhook.NAME.KEY, where KEY is %s.", all);
    loader_error(loader, option->pos, hint, "\"%s\" is not a webhook's setting", option->key);
}

/* NULL after an error. */
static WebhookSettings *find_or_add(Loader *loader, const Option *option, Bytes written) {
    Settings *settings = loader->settings;
    char *name = arena_string(loader->arena, written);
    bool is_valid = written.size > 0 && written.size <= NAME_MAX_BYTES;
    for (char *at = name; *at; at++) {
        is_valid &= isalnum((unsigned char)*at) || *at == '_' || *at == '-';
        *at = (char)tolower((unsigned char)*at);
    }
    for (size_t i = 0; i < settings->webhook_count; i++)
        if (strcmp(settings->webhooks[i]->name, name) == 0)
            return settings->webhooks[i];
    if (!is_valid) {
        loader_error(loader, option->pos, "Use up to 100 letters, digits, dashes and underscores.",
                     "\"%s\" is not a valid name for a webhook", name);
        return NULL;
    }
    if (settings->webhook_count == MAX_WEBHOOKS) {
        loader_error(loader, option->pos, "Split it into several pipelines.",
                     "the pipeline has more than %d webhooks", MAX_WEBHOOKS);
        return NULL;
    }
    WebhookSettings *webhook = ARENA_NEW(loader->arena, WebhookSettings);
    const char *relation = arena_printf(loader->arena, "webhooks.%s", name);
    webhook->name = name;
    webhook->as_topic = (TopicSettings){.name = relation,
                                        .pos = option->pos,
                                        .topic = relation,
                                        .written_topic = relation,
                                        .webhook = webhook};
    ARENA_PUSH(loader->arena, settings->webhooks, settings->webhook_count, webhook);
    return webhook;
}

static void add_header(Loader *loader, WebhookReceiver *receiver, const char *key,
                       const char *name) {
    const Option *option = loader_setting(loader, key);
    Error err;
    if (!option)
        return;
    HttpHeader header = {name, option->value};
    if (webhook_owns_header(name))
        loader_error(loader, option->pos, "Remove it.", "Weir sets the header %s itself", name);
    else if (!http_check_header(header, &err))
        loader_error(loader, option->pos, err.hint, "%s: %s", option->key, err.message);
    else if (receiver->header_count == MAX_HEADERS)
        loader_error(loader, option->pos, NULL, "a webhook has at most %d headers", MAX_HEADERS);
    else
        ARENA_PUSH(loader->arena, receiver->headers, receiver->header_count, header);
}

static void sort_entry(Loader *loader, const Entry *entry, const char *rest) {
    const Option *option = &entry->option;
    const char *dot = strchr(rest, '.'), *key = dot ? dot + 1 : rest;
    if (!is_among(key, public_keys) && !entry->is_incomplete)
        hide(loader, key, option->value);
    const char *header = key_after(key, "header.");
    if (!dot || (!header && !is_among(key, public_keys) && !is_among(key, secret_keys))) {
        report_unknown_key(loader, option, dot ? key : key + strlen(key));
        return;
    }
    WebhookSettings *webhook = find_or_add(loader, option, (Bytes){rest, (size_t)(dot - rest)});
    if (webhook && header)
        add_header(loader, &webhook->receiver, option->key, header);
}

static const char *full_key(Loader *loader, const WebhookSettings *webhook, const char *key) {
    return arena_printf(loader->arena, "webhook.%s.%s", webhook->name, key);
}

static const Option *setting(Loader *loader, const WebhookSettings *webhook, const char *key) {
    return loader_setting(loader, full_key(loader, webhook, key));
}

/* Its value is NULL if it is unknown offline, or has been reported. */
static Option required(Loader *loader, const WebhookSettings *webhook, const char *key) {
    const char *full = full_key(loader, webhook, key);
    const Entry *entry = loader_find(loader, full);
    const Option *option = loader_setting(loader, full);
    if (webhook->is_enabled && (!entry || (entry->state == ENTRY_EXPANDED &&
                                           !entry->is_incomplete && !entry->option.value[0])))
        loader_error(
            loader, entry ? entry->option.pos : webhook->as_topic.pos,
            arena_printf(loader->arena, "Set it, or set webhook.%s.enabled=false.", webhook->name),
            "%s is not set", full);
    return option ? *option : (Option){0};
}

/* A time between requests, or a rate such as 30/minute. */
static int64_t read_throttle(Loader *loader, const Option *option, int64_t fallback_us) {
    if (!option || !strchr(option->value, '/'))
        return loader_duration(loader, option, 0, fallback_us);
    static const struct {
        const char *name;
        int64_t us;
    } units[] = {{"seconds", MICROS_PER_SECOND},
                 {"minutes", 60 * MICROS_PER_SECOND},
                 {"hours", 3600 * MICROS_PER_SECOND},
                 {"days", MICROS_PER_DAY}};
    char *unit = NULL;
    long count = strtol(option->value, &unit, 10);
    unit += strspn(unit, " ");
    bool is_rate = count > 0 && *unit == '/';
    unit += strspn(unit, " /");
    for (size_t i = 0; i < COUNT_OF(units) && is_rate && *unit; i++)
        if (key_after(units[i].name, unit))
            return units[i].us / count;
    loader_bad_value(loader, option, "a time such as 2 seconds, or a rate such as 30/minute");
    return fallback_us;
}

static void read_receiver(Loader *loader, WebhookSettings *webhook) {
    static const char *const formats[] = {"json", "slack", "pagerduty", NULL};
    WebhookReceiver *receiver = &webhook->receiver;
    receiver->format = (WebhookFormat)loader_choice(loader, setting(loader, webhook, "format"),
                                                    formats, WEBHOOK_JSON);
    Option url = required(loader, webhook, "url");
    Error err;
    receiver->url = url.value;
    if (url.value && !http_check_url(url.value, &err))
        loader_error(loader, url.pos, "Give an address that starts with http:// or https://.",
                     "%s is not a valid URL", url.key);

    const Option *routing_key = NULL;
    if (receiver->format == WEBHOOK_PAGERDUTY)
        receiver->routing_key = required(loader, webhook, "routing.key").value;
    else if ((routing_key = setting(loader, webhook, "routing.key")))
        loader_warning(loader, routing_key->pos, "Set the webhook's format to pagerduty.",
                       "%s has no effect in this format", routing_key->key);

    const Option *secret = setting(loader, webhook, "secret");
    if (secret && !webhook_add_secret(loader->arena, receiver, secret->value))
        loader_error(loader, secret->pos,
                     "Give whsec_ and a key in base64; put a space between two.",
                     "%s is not a valid signing secret", secret->key);
    const Option *authority = setting(loader, webhook, "ca.location");
    receiver->tls.ca_file = authority ? loader_path(loader, authority->value) : NULL;
    if (authority && !loader->request->offline && access(receiver->tls.ca_file, R_OK) != 0)
        loader_bad_value(loader, authority, "a file of PEM certificates that can be read");
    receiver->timeout_us =
        loader_duration(loader, setting(loader, webhook, "timeout"), 1, DEFAULT_TIMEOUT_US);
}

static void read_webhook(Loader *loader, WebhookSettings *webhook) {
    /* Slack takes a message a second, and PagerDuty 120 events a minute for a key. */
    static const int64_t throttles_us[] = {
        [WEBHOOK_SLACK] = MICROS_PER_SECOND, [WEBHOOK_PAGERDUTY] = MICROS_PER_SECOND / 2};
    webhook->is_enabled = loader_boolean(loader, setting(loader, webhook, "enabled"), true);
    read_receiver(loader, webhook);
    webhook->when = setting(loader, webhook, "when");
    webhook->resolve_when = setting(loader, webhook, "resolve.when");
    webhook->as_topic.publish = setting(loader, webhook, "publish");
    webhook->key = setting(loader, webhook, "key");
    if (!webhook->is_enabled && !webhook->when && !webhook->as_topic.publish &&
        !loader_find(loader, full_key(loader, webhook, "url")))
        loader_warning(loader, webhook->as_topic.pos, "Check how its name is spelt.",
                       "webhook \"%s\" is turned off, but has no url, when or publish",
                       webhook->name);
    if (webhook->resolve_when && !loader_find(loader, full_key(loader, webhook, "when")))
        loader_error(loader, webhook->resolve_when->pos, "Add the condition that opens the alert.",
                     "%s needs webhook.%s.when", webhook->resolve_when->key, webhook->name);
    webhook->throttle_us = read_throttle(loader, setting(loader, webhook, "throttle"),
                                         throttles_us[webhook->receiver.format]);
    webhook->retry_for_us =
        loader_duration(loader, setting(loader, webhook, "retry.for"), 0, MICROS_PER_DAY);
    webhook->patience_us =
        loader_duration(loader, setting(loader, webhook, "drain.timeout"), 1, DEFAULT_PATIENCE_US);
}

void webhook_settings_load(Loader *loader) {
    for (size_t i = 0; i < loader->entry_count; i++) {
        const Entry *entry = &loader->entries[i];
        const char *rest = key_after(entry->option.key, "webhook.");
        if (rest)
            sort_entry(loader, entry, rest);
    }
    for (size_t i = 0; i < loader->settings->webhook_count; i++)
        read_webhook(loader, loader->settings->webhooks[i]);
}
