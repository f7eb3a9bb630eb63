#include "core/time_text.h"
#include "processor/cli/command.h"
#include "processor/runtime/control/reset.h"

static bool check_usage(const Arguments *arguments, Error *err) {
    const char *const *flags = arguments->flags;
    if (flags[FLAG_SKIP] && (flags[FLAG_SINKS] || flags[FLAG_ALLOW_DATA_LOSS]))
        return error_set(err, "INVALID_USAGE", NO_POS,
                         "--sinks and --allow-data-loss go only with --to");
    if (flags[FLAG_FLOW] && !flags[FLAG_SKIP] != !flags[FLAG_TO])
        return true;
    error_set(err, "INVALID_USAGE", NO_POS, "reset needs --flow, and either --to or --skip");
    return error_hint(err,
                      "To rebuild a table from nothing, use \"weir run --full-refresh=TABLE\".");
}

ExitStatus command_reset(Invocation *invocation) {
    const Arguments *arguments = &invocation->arguments;
    const char *to = arguments->flags[FLAG_TO];
    ResetRequest request = {.flow = arguments->flags[FLAG_FLOW],
                            .skip = arguments->flags[FLAG_SKIP],
                            .allow_data_loss = arguments->flags[FLAG_ALLOW_DATA_LOSS] != NULL};
    Error err;
    if (!check_usage(arguments, &err) || !command_sink_choice(invocation, &request.sinks, &err))
        return command_fail(invocation, &err, STATUS_INVALID);
    const Settings *settings = command_load_pipeline(invocation, false);
    if (!settings ||
        command_refuses_cluster(invocation, settings, "reset",
                                "Set pipelines.skip to pass a row, or do a full refresh."))
        return STATUS_INVALID;
    /* Digits alone would be read as a year. */
    if (to && !(strchr(to, '-') && timestamp_parse(bytes_of(to), settings->zone, &request.to_us))) {
        error_set(&err, "INVALID_USAGE", NO_POS, "--to \"%s\" is no timestamp", to);
        error_hint(&err, "Write one such as 2026-03-01T12:00:00Z.");
        return command_fail(invocation, &err, STATUS_INVALID);
    }
    return (ExitStatus)reset_flow(settings, &request, &invocation->process->host);
}
