#include "processor/cli/command.h"
#include "processor/runtime/validation.h"

ExitStatus command_validate(Invocation *invocation) {
    const Arguments *arguments = &invocation->arguments;
    bool offline = arguments->flags[FLAG_OFFLINE] != NULL;
    const Settings *settings =
        command_load_settings(invocation, arguments->operand ? arguments->operand : ".", offline);
    return settings ? (ExitStatus)validation_run(settings, offline, &invocation->process->host)
                    : STATUS_INVALID;
}
