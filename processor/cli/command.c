#include "processor/cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

ExitStatus command_fail(const Invocation *invocation, const Error *err, ExitStatus status) {
    report_error(&invocation->reporter, err);
    return status;
}

ExitStatus command_print(const Invocation *invocation, Buffer *text, ExitStatus status) {
    Buffer shown = report_safe_text(&invocation->reporter, buffer_view(text));
    int failure = fputs(buffer_string(&shown), stdout) < 0 || fflush(stdout) != 0 ? errno : 0;
    buffer_free(&shown);
    buffer_free(text);
    if (!failure || failure == EPIPE)
        return status;
    Error err;
    error_set(&err, "OUTPUT_FAILED", NO_POS, "cannot write the result: %s", strerror(failure));
    return command_fail(invocation, &err, STATUS_FAILED);
}

const Settings *command_load_settings(Invocation *invocation, const char *folder, bool offline) {
    Settings *stand_in = ARENA_NEW(invocation->arena, Settings);
    SettingsRequest request = {.folder = folder,
                               .logs_json = &stand_in->logs_json,
                               .target = invocation->arguments.flags[FLAG_TARGET],
                               .overrides = invocation->arguments.overrides,
                               .environment = (const char *const *)environ,
                               .offline = offline};
    Diagnostics diagnostics = {0};
    const Settings *settings = settings_load(invocation->arena, &request, &diagnostics);
    invocation->reporter.settings = settings ? settings : stand_in;
    report_diagnostics(&invocation->reporter, &diagnostics);
    diagnostics_free(&diagnostics);
    return settings;
}

const Settings *command_load_pipeline(Invocation *invocation, bool offline) {
    const char *folder = invocation->arguments.operand;
    return command_load_settings(invocation, folder ? folder : ".", offline);
}

bool command_sink_choice(const Invocation *invocation, SinkChoice *choice, Error *err) {
    static const char *const choices[] = {"resend", "suppress", NULL};
    int index = -1;
    bool ok = arguments_choice(&invocation->arguments, FLAG_SINKS, choices, &index, err);
    *choice = index < 0 ? SINKS_UNCHOSEN : index == 0 ? SINKS_RESEND : SINKS_SUPPRESS;
    return ok;
}

bool command_refuses_cluster(const Invocation *invocation, const Settings *settings,
                             const char *command, const char *hint) {
    if (!settings->cluster.is_on)
        return false;
    Error err;
    error_set(&err, "UNSUPPORTED_FEATURE", NO_POS, "weir %s is not supported with cluster=true",
              command);
    error_hint(&err, "%s", hint);
    report_error(&invocation->reporter, &err);
    return true;
}
