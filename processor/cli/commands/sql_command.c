#include "processor/cli/command.h"
#include "processor/cli/shell/shell.h"

#include <signal.h>
#include <unistd.h>

ExitStatus command_sql(Invocation *invocation) {
    static const char *const formats[] = {[RESULT_TABLE] = "table",
                                          [RESULT_CSV] = "csv",
                                          [RESULT_JSONL] = "jsonl",
                                          [RESULT_PARQUET] = "parquet",
                                          NULL};
    const Arguments *arguments = &invocation->arguments;
    int format = RESULT_TABLE;
    Error err;
    if (!arguments_choice(arguments, FLAG_FORMAT, formats, &format, &err))
        return command_fail(invocation, &err, STATUS_INVALID);
    if (format == RESULT_PARQUET && (!arguments->operand || isatty(STDOUT_FILENO))) {
        error_set(&err, "INVALID_USAGE", NO_POS,
                  "--format parquet writes one query's result, and not to a terminal");
        error_hint(&err, "Write weir sql --format parquet \"QUERY\" > result.parquet");
        return command_fail(invocation, &err, STATUS_INVALID);
    }
    const char *folder = arguments->flags[FLAG_PIPELINE];
    if (!folder && access("pipeline.properties", F_OK) == 0)
        folder = ".";
    /* Offline, so that whoever reads the tables needs none of Kafka's secrets. */
    const Settings *settings = command_load_settings(invocation, folder, true);
    if (!settings)
        return STATUS_INVALID;
    signal(SIGPIPE, SIG_DFL); /* end quietly under `| head` */
    if (!arguments->operand)
        return shell_run(invocation, settings, (ResultFormat)format);
    return result_print(invocation->arena, settings, &invocation->process->host, arguments->operand,
                        (ResultFormat)format, &err)
               ? STATUS_DONE
               : command_fail(invocation, &err, STATUS_FAILED);
}
