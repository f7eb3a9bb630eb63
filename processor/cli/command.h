/* processor/cli/command.h: what the commands share. Each returns the process's exit status. */
#pragma once

#include "processor/cli/arguments.h"
#include "processor/cli/process_host.h"
#include "processor/runtime/report.h"

typedef enum { STATUS_DONE, STATUS_FAILED, STATUS_INVALID } ExitStatus;

typedef struct {
    Arena *arena;
    Arguments arguments;
    ProcessHost *process;
    Reporter reporter;
} Invocation;

ExitStatus command_backup(Invocation *invocation);
ExitStatus command_completion(Invocation *invocation);
ExitStatus command_demo(Invocation *invocation);
ExitStatus command_deploy(Invocation *invocation);
ExitStatus command_explain(Invocation *invocation);
ExitStatus command_init(Invocation *invocation);
ExitStatus command_manual(Invocation *invocation);
ExitStatus command_reset(Invocation *invocation);
ExitStatus command_restore(Invocation *invocation);
ExitStatus command_run(Invocation *invocation);
ExitStatus command_sql(Invocation *invocation);
ExitStatus command_status(Invocation *invocation);
ExitStatus command_test(Invocation *invocation);
ExitStatus command_validate(Invocation *invocation);

/* Reports the error, and returns `status`. */
ExitStatus command_fail(const Invocation *invocation, const Error *err, ExitStatus status);
/* Writes a command's result to standard output with secrets hidden, and frees it. */
ExitStatus command_print(const Invocation *invocation, Buffer *text, ExitStatus status);
/* Loads the settings of `folder`, which may be NULL, under --target, --set and the environment.
 * Reports any problem. Later messages hide its secrets. */
const Settings *command_load_settings(Invocation *invocation, const char *folder, bool offline);
/* The same for a command that takes [DIR], which is the working folder by default. */
const Settings *command_load_pipeline(Invocation *invocation, bool offline);
MUST_CHECK bool command_sink_choice(const Invocation *invocation, SinkChoice *choice, Error *err);
/* Reports that the command is for one machine, if the pipeline is a cluster. */
bool command_refuses_cluster(const Invocation *invocation, const Settings *settings,
                             const char *command, const char *hint);
