/* processor/runtime/report.h: messages for the user, with secrets hidden. Any thread may report. */
#pragma once

#include "processor/config/settings.h"
#include "processor/runtime/host.h"

typedef struct {
    Host *host;
    const Settings *settings; /* NULL until they have loaded */
} Reporter;

/* A copy with no secret and no control character: records' bytes appear in messages, and must not
 * drive the user's terminal. The caller frees it. */
Buffer report_safe_text(const Reporter *reporter, Bytes text);
PRINTF_LIKE(2) void report_line(const Reporter *reporter, const char *format, ...);
void report_error(const Reporter *reporter, const Error *err);
void report_warning(const Reporter *reporter, const Error *err);
/* Appends the error's parts as JSON members, each after a comma. */
void report_write_error(const Reporter *reporter, Buffer *out, const Error *err);
void report_diagnostics(const Reporter *reporter, const Diagnostics *diagnostics);
/* The part of a printed message that is the same whenever it is said. Borrows from it. */
Bytes report_without_time(const char *printed);
