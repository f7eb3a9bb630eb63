#include "processor/runtime/report.h"

#include "connectors/formats/json_encoder.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#define JSON_LINE_START "{\"time\":"

Buffer report_safe_text(const Reporter *reporter, Bytes text) {
    Buffer shown = {0};
    if (reporter->settings)
        settings_redact(reporter->settings, &shown, text);
    else
        buffer_append(&shown, text);
    for (size_t i = 0; i < shown.size; i++)
        if ((unsigned char)shown.data[i] < ' ' && shown.data[i] != '\n' && shown.data[i] != '\t')
            shown.data[i] = '?';
    return shown;
}

/* Frees `text`. */
static void print(const Reporter *reporter, Buffer *text) {
    Buffer shown = report_safe_text(reporter, buffer_view(text));
    reporter->host->print(reporter->host, buffer_string(&shown));
    buffer_free(&shown);
    buffer_free(text);
}

static bool logs_json(const Reporter *reporter) {
    return reporter->settings && reporter->settings->logs_json;
}

/* Secrets are hidden before the escapes are added, which would disguise them. */
static void put_member(const Reporter *reporter, Buffer *out, const char *name, const char *text) {
    Buffer shown = report_safe_text(reporter, bytes_of(text));
    buffer_printf(out, ",\"%s\":", name);
    json_write_string(out, buffer_view(&shown));
    buffer_free(&shown);
}

void report_write_error(const Reporter *reporter, Buffer *out, const Error *err) {
    put_member(reporter, out, "class", err->error_class);
    put_member(reporter, out, "message", err->message);
    if (err->hint[0])
        put_member(reporter, out, "hint", err->hint);
    if (err->pos.file)
        put_member(reporter, out, "file", err->pos.file);
    if (err->pos.file && err->pos.line)
        buffer_printf(out, ",\"line\":%u,\"column\":%u", err->pos.line, err->pos.column);
}

/* With either a message or an error. */
static void print_json(const Reporter *reporter, const char *level, const char *message,
                       const Error *err) {
    int64_t now_ms = host_wall_us(reporter->host) / 1000;
    struct tm utc;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&(time_t){now_ms / 1000}, &utc));
    Buffer line = {0};
    buffer_printf(&line, JSON_LINE_START "\"%s.%03dZ\",\"level\":\"%s\"", stamp,
                  (int)(now_ms % 1000), level);
    if (reporter->settings->id)
        put_member(reporter, &line, "pipeline", reporter->settings->id);
    if (message)
        put_member(reporter, &line, "message", message);
    else
        report_write_error(reporter, &line, err);
    buffer_puts(&line, "}\n");
    reporter->host->print(reporter->host, buffer_string(&line));
    buffer_free(&line);
}

Bytes report_without_time(const char *printed) {
    bool is_json = strncmp(printed, JSON_LINE_START, strlen(JSON_LINE_START)) == 0;
    return bytes_of(printed + (is_json ? strcspn(printed, ",") : 0));
}

void report_line(const Reporter *reporter, const char *format, ...) {
    char line[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    if (logs_json(reporter)) {
        print_json(reporter, "info", line, NULL);
        return;
    }
    Buffer text = {0};
    buffer_printf(&text, "%s\n", line);
    print(reporter, &text);
}

static void report(const Reporter *reporter, const char *severity, const Error *err) {
    if (logs_json(reporter)) {
        print_json(reporter, severity, NULL, err);
        return;
    }
    Buffer text = {0};
    diagnostic_render(&text, severity, err);
    print(reporter, &text);
}

void report_error(const Reporter *reporter, const Error *err) {
    report(reporter, "error", err);
}

void report_warning(const Reporter *reporter, const Error *err) {
    report(reporter, "warning", err);
}

void report_diagnostics(const Reporter *reporter, const Diagnostics *diagnostics) {
    size_t errors_shown = 0;
    for (size_t i = 0; i < diagnostics->count; i++) {
        const Diagnostic *item = &diagnostics->items[i];
        report(reporter, item->is_warning ? "warning" : "error", &item->error);
        errors_shown += !item->is_warning;
    }
    if (errors_shown < diagnostics->error_count)
        report_line(reporter, "... and %zu more errors", diagnostics->error_count - errors_shown);
}
