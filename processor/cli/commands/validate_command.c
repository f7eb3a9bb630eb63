#include "processor/cli/command.h"
#include "processor/runtime/validation.h"

ExitStatus command_validate(Invocation *invocation) {
    bool offline = invocation->arguments.flags[FLAG_OFFLINE] != NULL;
    const Settings *settings = command_load_pipeline(invocation, offline);
    return settings ? (ExitStatus)validation_run(settings, offline, &invocation->process->host)
                    : STATUS_INVALID;
}
