#include "processor/cli/command.h"
#include "processor/cli/deployment/deployment.h"
#include "processor/runtime/validation.h"

static void write_acls(Buffer *text, const Settings *settings) {
    const char *id = settings->id;
    buffer_printf(text,
                  "Instances need these ACLs, beside those for the pipeline's own topics:\n"
                  "    topics starting %s.weir-: Read, Write, Describe, DescribeConfigs\n"
                  "    topic %s.weir-changelog: Delete\n"
                  "    group %s.weir-shards: Read\n"
                  "    group %s: Read\n"
                  "    transactional ids starting %s.weir.: Write\n",
                  id, id, id, options_get(&settings->kafka, "group.id", id), id);
}

static ExitStatus print_plan(Invocation *invocation, const Deployment *deployment) {
    Buffer text = {0};
    for (size_t i = 0; i < deployment->step_count; i++)
        buffer_printf(&text, "%s\n", deployment->steps[i].text);
    if (deployment->run->reporter.settings->cluster.is_on)
        write_acls(&text, deployment->run->reporter.settings);
    return command_print(invocation, &text, STATUS_DONE);
}

static ExitStatus apply(Invocation *invocation, Deployment *deployment) {
    const Reporter *reporter = &invocation->reporter;
    size_t count = deployment->step_count;
    const char *plural = count == 1 ? "" : "s";
    if (count == 0) {
        report_line(reporter, "Nothing to change: topics and schemas match the files.");
        return STATUS_DONE;
    }
    if (invocation->arguments.flags[FLAG_DRY_RUN]) {
        report_line(reporter, "Would make %zu change%s. Nothing was changed.", count, plural);
        return STATUS_DONE;
    }
    for (size_t i = 0; i < count; i++) {
        Error err;
        if (deployment_apply(deployment, &deployment->steps[i], &err))
            continue;
        report_error(reporter, &err);
        report_line(reporter, "Made %zu of %zu change%s. Deploy again to make the rest.", i, count,
                    plural);
        return STATUS_FAILED;
    }
    report_line(reporter, "Made %zu change%s.", count, plural);
    return STATUS_DONE;
}

ExitStatus command_deploy(Invocation *invocation) {
    const Arguments *arguments = &invocation->arguments;
    const Settings *loaded = command_load_pipeline(invocation, false);
    if (!loaded)
        return STATUS_INVALID;
    /* Where a run may not register schemas, this is what does. */
    Settings settings = *loaded;
    settings.registry.auto_registers = true;
    DryRun run;
    Deployment deployment = {&run,
                             .allows_data_loss = arguments->flags[FLAG_ALLOW_DATA_LOSS] != NULL};
    Error err;
    bool ok = dry_run_open(&run, &settings, false, &invocation->process->host, &err) &&
              validation_check(&run, &err) &&
              (!run.graph || run.diagnostics.error_count || deployment_plan(&deployment, &err));
    ExitStatus printed = ok ? print_plan(invocation, &deployment) : STATUS_DONE;
    ExitStatus status = (ExitStatus)dry_run_report(&run, ok ? NULL : &err);
    if (!ok && error_is(&err, "INVALID_USAGE"))
        status = STATUS_INVALID;
    if (status == STATUS_DONE)
        status = printed == STATUS_DONE ? apply(invocation, &deployment) : printed;
    dry_run_free(&run);
    return status;
}
