#include "core/folder.h"
#include "processor/cli/command.h"
#include "processor/cli/testing/junit.h"
#include "processor/cli/testing/test_case.h"

#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

static const char **choose_cases(Invocation *invocation, const char *folder, size_t *count) {
    const char *wanted = invocation->arguments.flags[FLAG_CASE];
    Diagnostics diagnostics = {0};
    size_t found = 0;
    const char **names = test_case_names(invocation->arena, folder, &found, &diagnostics);
    *count = 0;
    for (size_t i = 0; i < found; i++)
        if (!wanted || strcmp(wanted, names[i]) == 0 || fnmatch(wanted, names[i], 0) == 0)
            names[(*count)++] = names[i];
    if (*count == 0) {
        Error err;
        error_set(&err, INVALID_TEST, NO_POS, "the pipeline has no test%s%s",
                  wanted ? " named " : "s", wanted ? wanted : "");
        error_hint(&err, "A test is a folder tests/CASE, with given/ and expect/ in it. "
                         "\"weir init\" writes an example.");
        diagnostics_error(&diagnostics, &err);
    }
    report_diagnostics(&invocation->reporter, &diagnostics);
    diagnostics_free(&diagnostics);
    return names;
}

/* An invalid pipeline gives every case the same report, which is shown once. */
static void write_result(Buffer *out, const TestResult *result, const TestResult *previous) {
    static const char *const words[] = {
        [TEST_PASSED] = "PASS", [TEST_FAILED] = "FAIL", [TEST_INVALID] = "ERROR"};
    buffer_printf(out, "%-5s %s\n", words[result->outcome], result->name);
    if (previous && result->report[0] && strcmp(previous->report, result->report) == 0) {
        buffer_puts(out, "      As above.\n");
        return;
    }
    for (const char *line = result->report; *line;) {
        size_t size = strcspn(line, "\n");
        buffer_printf(out, "      %.*s\n", (int)size, line);
        line += size + (line[size] != '\0');
    }
}

static bool save_junit(Arena *arena, const char *path, const char *suite, const TestResult *results,
                       size_t count, Error *err) {
    const char *slash = strrchr(path, '/');
    bool has_folder = !slash || slash == path ||
                      folder_make(arena_string(arena, (Bytes){path, (size_t)(slash - path)}));
    FILE *file = has_folder ? fopen(path, "we") : NULL;
    Buffer xml = {0};
    junit_write(&xml, suite, results, count);
    bool ok = file && fputs(buffer_string(&xml), file) != EOF;
    ok = file && fclose(file) == 0 && ok;
    if (!ok)
        error_set(err, "OUTPUT_FAILED", NO_POS, "cannot write \"%s\": %m", path);
    buffer_free(&xml);
    return ok;
}

ExitStatus command_test(Invocation *invocation) {
    Arena *arena = invocation->arena;
    const Arguments *arguments = &invocation->arguments;
    const Settings *settings = command_load_pipeline(invocation, true);
    size_t count = 0, passed = 0;
    const char **names = settings ? choose_cases(invocation, settings->folder, &count) : NULL;
    if (count == 0)
        return STATUS_INVALID;
    SettingsRequest request = {.folder = settings->folder,
                               .target = settings->target,
                               .overrides = arguments->overrides,
                               .environment = (const char *const *)environ};
    TestResult *results = ARENA_ARRAY(arena, TestResult, count);
    ExitStatus status = STATUS_DONE;
    for (size_t i = 0; i < count; i++) {
        results[i] = test_run(arena, &request, names[i]);
        passed += results[i].outcome == TEST_PASSED;
        if (results[i].outcome != TEST_PASSED && status != STATUS_INVALID)
            status = results[i].outcome == TEST_FAILED ? STATUS_FAILED : STATUS_INVALID;
        Buffer text = {0};
        write_result(&text, &results[i], i ? &results[i - 1] : NULL);
        if (i + 1 == count)
            buffer_printf(&text, "%zu passed, %zu failed\n", passed, count - passed);
        status = command_print(invocation, &text, status);
    }
    const char *junit = arguments->flags[FLAG_JUNIT];
    Error err;
    if (junit && !save_junit(arena, junit, settings->name, results, count, &err))
        return command_fail(invocation, &err, STATUS_FAILED);
    return status;
}
