#include "processor/cli/command.h"
#include "processor/console/console.h"
#include "processor/runtime/cluster/instance.h"
#include "processor/runtime/control/change_report.h"
#include "processor/runtime/update.h"

#include <stdlib.h>

static size_t split_names(Arena *arena, const char *list, const char *const **names) {
    const char **found = NULL;
    size_t count = 0;
    char *rest = NULL;
    for (char *name = list ? strtok_r(arena_string(arena, bytes_of(list)), ", ", &rest) : NULL;
         name; name = strtok_r(NULL, ", ", &rest))
        ARENA_PUSH(arena, found, count, name);
    *names = found;
    return count;
}

static bool choose_refresh(Arena *arena, const Arguments *arguments, UpdateOptions *options,
                           Error *err) {
    const char *full = arguments->flags[FLAG_FULL_REFRESH],
               *selected = arguments->flags[FLAG_REFRESH];
    options->refresh_all = full && !full[0];
    options->refresh_name_count = split_names(arena, full, &options->refresh_names);
    options->selected_count = split_names(arena, selected, &options->selected);
    if ((full && full[0] && !options->refresh_name_count) || (selected && !options->selected_count))
        return error_set(err, "INVALID_USAGE", NO_POS, "the list of tables to refresh is empty");
    if (!selected || !options->refresh_all)
        return true;
    error_set(err, "INVALID_USAGE", NO_POS,
              "--refresh names some tables, but --full-refresh takes all");
    return error_hint(err, "Name those too, as in --full-refresh=a,b.");
}

static ExitStatus report_changes(Invocation *invocation, const Settings *settings,
                                 const UpdateOptions *options) {
    Buffer text = {0};
    UpdateResult result = change_report_write(settings, options, &invocation->process->host, &text);
    return command_print(invocation, &text, (ExitStatus)result);
}

ExitStatus command_run(Invocation *invocation) {
    enum { TRIGGERED, CONTINUOUS, REALTIME };
    static const char *const modes[] = {"triggered", "continuous", "realtime", NULL};
    const Arguments *arguments = &invocation->arguments;
    const char *crash_at = getenv("WEIR_CRASH_AT");
    int mode = -1;
    UpdateOptions options = {.allow_data_loss = arguments->flags[FLAG_ALLOW_DATA_LOSS] != NULL};
    Error err;
    if (!arguments_choice(arguments, FLAG_MODE, modes, &mode, &err) ||
        !command_sink_choice(invocation, &options.sinks, &err) ||
        !choose_refresh(invocation->arena, arguments, &options, &err) ||
        (crash_at && !process_host_crash_at(invocation->process, crash_at, &err)))
        return command_fail(invocation, &err, STATUS_INVALID);

    process_host_catch_stop(invocation->process);
    const Settings *settings = command_load_pipeline(invocation, false);
    if (!settings)
        return STATUS_INVALID;
    options.mode = mode < 0 ? settings->mode : mode == TRIGGERED ? MODE_TRIGGERED : MODE_CONTINUOUS;
    options.is_realtime = mode < 0 ? settings->operation.is_realtime : mode == REALTIME;
    if (arguments->flags[FLAG_DRY_RUN])
        return report_changes(invocation, settings, &options);
    Host *host = &invocation->process->host;
    if (settings->logs_json)
        host->progress = NULL;
    Console *console = settings->http.host ? console_start(settings, host, &err) : NULL;
    if (settings->http.host && !console)
        return command_fail(invocation, &err, STATUS_FAILED);
    ExitStatus status =
        (ExitStatus)(settings->cluster.is_on ? instance_run : update_run)(settings, &options, host);
    console_stop(console);
    return status;
}
