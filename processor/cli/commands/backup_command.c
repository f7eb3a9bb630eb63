/* weir backup and weir restore. */
#include "core/time_text.h"
#include "processor/cli/command.h"
#include "state/backup.h"

/* Kafka's secrets are not needed, but whatever says which state is meant must be known. */
static const Settings *load_settings(Invocation *invocation) {
    const char *folder = invocation->arguments.flags[FLAG_PIPELINE];
    folder = folder ? folder : ".";
    const Settings *settings = command_load_settings(invocation, folder, true);
    return settings && settings->identity_is_unset
               ? command_load_settings(invocation, folder, false)
               : settings;
}

static const char *time_text(Arena *arena, int64_t time_us) {
    char text[TIME_TEXT_MAX];
    char *end = timestamp_write(text, time_us - time_us % MICROS_PER_SECOND, time_zone_utc());
    return arena_printf(arena, "%.*s UTC", (int)(end - text), text);
}

ExitStatus command_backup(Invocation *invocation) {
    const Settings *settings = load_settings(invocation);
    if (!settings || command_refuses_cluster(invocation, settings, "backup",
                                             "A cluster's state is in Kafka, which replicates it."))
        return STATUS_INVALID;
    const char *folder = invocation->arguments.operand;
    BackupInfo info = {settings->id, .time_us = host_wall_us(&invocation->process->host)};
    Error err;
    Store *store = store_open_to_read(settings->state_dir, &err);
    bool ok = store && backup_write(store, folder, &info, &err);
    store_close(store);
    if (!ok)
        return command_fail(invocation, &err, STATUS_FAILED);
    report_line(&invocation->reporter, "Backed up pipeline \"%s\" as of %s to \"%s\": %lu kB.",
                settings->id, time_text(invocation->arena, info.time_us), folder,
                (info.file_bytes + 1023) / 1024);
    return STATUS_DONE;
}

ExitStatus command_restore(Invocation *invocation) {
    const Settings *settings = load_settings(invocation);
    if (!settings ||
        command_refuses_cluster(invocation, settings, "restore",
                                "Restore it and run it once with --set cluster=false. A new "
                                "cluster can then start from that state."))
        return STATUS_INVALID;
    RestoreRequest request = {.source = invocation->arguments.operand,
                              .state_folder = settings->state_dir,
                              .pipeline = settings->id,
                              .may_replace = invocation->arguments.flags[FLAG_REPLACE] != NULL};
    BackupInfo info;
    const char *replaced = NULL;
    Error err;
    if (!backup_restore(invocation->arena, &request, &info, &replaced, &err))
        return command_fail(invocation, &err, STATUS_FAILED);
    const Reporter *reporter = &invocation->reporter;
    report_line(reporter, "Restored pipeline \"%s\" as of %s.", settings->id,
                time_text(invocation->arena, info.time_us));
    if (replaced)
        report_line(reporter, "The state that it replaced is in \"%s\".", replaced);
    report_line(reporter,
                "If it has written to Kafka since, resume with: weir run --sinks suppress");
    return STATUS_DONE;
}
