#include "processor/cli/command.h"
#include "processor/runtime/inspect/explain.h"

ExitStatus command_explain(Invocation *invocation) {
    bool offline = invocation->arguments.flags[FLAG_OFFLINE] != NULL;
    const Settings *settings = command_load_pipeline(invocation, offline);
    if (!settings)
        return STATUS_INVALID;
    Buffer text = {0};
    UpdateResult result = explain_pipeline(settings, offline, &invocation->process->host, &text);
    return command_print(invocation, &text, (ExitStatus)result);
}
