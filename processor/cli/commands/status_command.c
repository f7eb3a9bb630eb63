#include "processor/cli/command.h"
#include "processor/runtime/inspect/status_json.h"
#include "processor/runtime/inspect/status_text.h"

ExitStatus command_status(Invocation *invocation) {
    static const char *const formats[] = {"text", "jsonl", NULL};
    const Arguments *arguments = &invocation->arguments;
    int format = 0;
    Error err;
    if (!arguments_choice(arguments, FLAG_FORMAT, formats, &format, &err))
        return command_fail(invocation, &err, STATUS_INVALID);
    /* Without Kafka's secrets, only the lag of topics is unknown. */
    const Settings *settings = command_load_pipeline(invocation, true);
    if (!settings)
        return STATUS_INVALID;
    PipelineReport report;
    if (!status_gather(invocation->arena, settings, arguments->flags[FLAG_OFFLINE] != NULL,
                       &invocation->process->host, &report, &err))
        return command_fail(invocation, &err, STATUS_FAILED);
    Buffer text = {0};
    (format == 0 ? status_write_text : status_write_json)(&text, &report);
    return command_print(invocation, &text, STATUS_DONE);
}
