#include "processor/plan/pipeline/analysis.h"

#include <stdarg.h>
#include <stdio.h>

void analysis_report(Analysis *analysis, Dataset *dataset, const Error *err) {
    Error clean = *err;
    settings_redact_error(analysis->settings, &clean);
    diagnostics_error(analysis->diagnostics, &clean);
    if (dataset)
        dataset->is_broken = true;
}

bool analysis_fail(Analysis *analysis, Dataset *dataset, ErrorClass error_class, SourcePos pos,
                   const char *hint, const char *format, ...) {
    Error err = {.error_class = error_class, .pos = pos};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err.message, sizeof(err.message), format, arguments);
    va_end(arguments);
    error_hint(&err, "%s", hint);
    analysis_report(analysis, dataset, &err);
    return false;
}

void analysis_refuse(Analysis *analysis, Dataset *dataset, SourcePos pos, const char *feature,
                     const char *hint) {
    analysis_fail(analysis, dataset, "UNSUPPORTED_FEATURE", pos, hint, "%s is not supported",
                  feature);
}

const char *analysis_short_name(const Analysis *analysis, const char *qualified) {
    const Settings *settings = analysis->settings;
    const char *home =
        name_folded(analysis->arena,
                    arena_printf(analysis->arena, "%s.%s.", settings->catalog, settings->schema));
    size_t size = strlen(home);
    return strncmp(qualified, home, size) == 0 ? qualified + size : qualified;
}
