#include "processor/config/secrets.h"

#include "processor/config/keys.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* Hiding a shorter secret inside other words would garble messages, and so give it away. */
enum { SECRET_SHORTEST_IN_WORDS = 6 };

bool secrets_key_is_secret(Arena *arena, const char *key) {
    static const char *const secret[] = {
        "*password*",         "*passwd*",   "*passphrase*", "*secret*",           "*token",
        "*tokenvalue",        "*jaas*",     "*userinfo",    "*privatekey*",       "*apikey",
        "*accesskey",         "*sslkeypem", "*keystorekey", "*oauthbearerconfig", "webhook*url",
        "webhook*routingkey", NULL};
    static const char *const places[] = {"*location", "*path", "*file", NULL};
    if (key_after(key, "secrets."))
        return true;
    const char *normal = key_normalised(arena, key);
    return !key_after(key, "topics.") && key_matches_any(normal, secret) &&
           !key_matches_any(normal, places);
}

void secrets_add(Loader *loader, const char *value) {
    Settings *settings = loader->settings;
    if (value[0])
        ARENA_PUSH(loader->arena, settings->secret_values, settings->secret_value_count, value);
}

/* Adds the value at `text`, as written and with its backslashes read. Returns its end. */
static const char *add_jaas_value(Loader *loader, const char *text) {
    const char *stops = *text == '"' ? "\"" : *text == '\'' ? "'" : " \t\r\n;";
    text += *text == '"' || *text == '\'';
    Buffer plain = {0};
    const char *end = text;
    for (; *end && !strchr(stops, *end); end++) {
        end += end[0] == '\\' && end[1];
        buffer_put(&plain, *end);
    }
    secrets_add(loader, arena_string(loader->arena, (Bytes){text, (size_t)(end - text)}));
    if (plain.size != (size_t)(end - text))
        secrets_add(loader, arena_string(loader->arena, buffer_view(&plain)));
    buffer_free(&plain);
    return end;
}

static void add_jaas_secrets(Loader *loader, const char *config) {
    for (const char *at = config; *at;) {
        const char *after = key_after(at, "password");
        after = after ? after : key_after(at, "secret");
        after = after ? after + strspn(after, " \t") : NULL;
        if (after && *after == '=')
            at = add_jaas_value(loader, after + 1 + strspn(after + 1, " \t"));
        else
            at++;
    }
}

void secrets_collect(Loader *loader) {
    for (size_t i = 0; i < loader->entry_count; i++) {
        const Option *option = &loader->entries[i].option;
        if (loader->entries[i].is_incomplete || !secrets_key_is_secret(loader->arena, option->key))
            continue;
        secrets_add(loader, option->value);
        if (strcasestr(option->key, "jaas"))
            add_jaas_secrets(loader, option->value);
        if (strcasestr(option->key, "user.info") && strchr(option->value, ':'))
            secrets_add(loader, strchr(option->value, ':') + 1);
    }
}

static bool is_whole_word(Bytes text, size_t start, size_t end) {
    return (start == 0 || !isalnum((unsigned char)text.data[start - 1])) &&
           (end == text.size || !isalnum((unsigned char)text.data[end]));
}

static void mark_secret(Bytes text, Bytes secret, bool *hidden) {
    for (size_t start = 0; start < text.size;) {
        const char *found = memmem(text.data + start, text.size - start, secret.data, secret.size);
        if (!found)
            return;
        start = (size_t)(found - text.data);
        bool hide = secret.size >= SECRET_SHORTEST_IN_WORDS ||
                    is_whole_word(text, start, start + secret.size);
        if (hide)
            memset(hidden + start, true, secret.size);
        start += hide ? secret.size : 1;
    }
}

/* Marks first and replaces after, so that secrets which overlap are hidden whole. */
void settings_redact(const Settings *settings, Buffer *out, Bytes text) {
    bool *hidden = heap_zeroed(text.size + 1, sizeof(bool));
    for (size_t i = 0; i < settings->secret_value_count; i++)
        mark_secret(text, bytes_of(settings->secret_values[i]), hidden);
    for (size_t i = 0; i < text.size; i++) {
        if (!hidden[i])
            buffer_put(out, text.data[i]);
        else if (!hidden[i + 1])
            buffer_puts(out, "[REDACTED]");
    }
    free(hidden);
}

static void redact_in_place(const Settings *settings, char *text, size_t capacity) {
    Buffer clean = {0};
    settings_redact(settings, &clean, bytes_of(text));
    (void)snprintf(text, capacity, "%s", buffer_string(&clean));
    buffer_free(&clean);
}

void settings_redact_error(const Settings *settings, Error *err) {
    redact_in_place(settings, err->message, sizeof err->message);
    redact_in_place(settings, err->hint, sizeof err->hint);
}
