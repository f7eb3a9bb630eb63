#include "processor/runtime/update_events.h"

#include "connectors/formats/json_encoder.h"

#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

void user_action_log(EventLog *log, int64_t time_us, const char *action, Event event) {
    char storage[4096];
    struct passwd entry, *user = NULL;
    getpwuid_r(geteuid(), &entry, storage, sizeof storage, &user);
    Buffer details = {0};
    buffer_printf(&details, "{\"action\":\"%s\",\"user_id\":%u", action, geteuid());
    event_log_write_text(log, &details, "user_name", user ? user->pw_name : NULL);
    buffer_put(&details, '}');
    event.level = "INFO";
    event.type = "user_action";
    event.details = buffer_string(&details);
    event_log_add(log, time_us, &event);
    buffer_free(&details);
}

static void write_names(Buffer *out, const char *key, const char *const *names, size_t count) {
    buffer_printf(out, ",\"%s\":", key);
    size_t start = out->size;
    for (size_t i = 0; i < count; i++) {
        buffer_put(out, ',');
        json_write_string(out, bytes_of(names[i]));
    }
    json_enclose(out, start, "[]");
}

/* Lakeflow's queries find the latest update by this event. */
void update_log_creation(Update *update) {
    const UpdateOptions *options = update->options;
    if (!options->is_retry && !options->is_handover)
        user_action_log(&update->events, host_wall_us(update->host), "START",
                        (Event){.message = "A user started an update."});
    Buffer details = {0};
    buffer_printf(&details, "{\"cause\":\"%s\",\"full_refresh\":%s,\"continuous\":%s",
                  options->is_handover ? "CLUSTER_CHANGE"
                  : options->is_retry  ? "RETRY_ON_FAILURE"
                                       : "USER_ACTION",
                  options->refresh_all && !options->is_refreshed ? "true" : "false",
                  options->mode == MODE_TRIGGERED ? "false" : "true");
    system_row_text(&details, "mode", update_mode_name(options));
    write_names(&details, "refresh_selection", options->selected, options->selected_count);
    write_names(&details, "full_refresh_selection", options->refresh_names,
                options->is_refreshed ? 0 : options->refresh_name_count);
    buffer_put(&details, '}');
    Event event = {.level = "INFO",
                   .type = "create_update",
                   .message =
                       options->is_retry ? "The update is tried again." : "The update was started.",
                   .details = buffer_string(&details)};
    event_log_add(&update->events, host_wall_us(update->host), &event);
    buffer_free(&details);
}

void update_log_refresh(Update *update, const char *const *tables, size_t count) {
    Buffer message = {0}, details = {0};
    buffer_printf(&message, "The update is RESETTING %s", tables[0]);
    if (count > 1)
        buffer_printf(&message, " and %zu more", count - 1);
    buffer_puts(&message, ", for a full refresh.");
    buffer_puts(&details, "{\"state\":\"RESETTING\"");
    write_names(&details, "datasets", tables, count);
    buffer_put(&details, '}');
    Event event = {.level = "INFO",
                   .type = "update_progress",
                   .message = buffer_string(&message),
                   .details = buffer_string(&details)};
    event_log_add(&update->events, host_wall_us(update->host), &event);
    buffer_free(&message);
    buffer_free(&details);
}

/* The update's own error, or else that of the first flow that has failed. */
static const Status *find_failure(const Update *update) {
    for (size_t i = 0; i < update->total_count && !update->status.error[0]; i++)
        if (update->totals[i]->state == FLOW_FAILED && update->totals[i]->status.error[0])
            return &update->totals[i]->status;
    return update->status.error[0] ? &update->status : NULL;
}

void update_log_state(Update *update, const char *state) {
    update->status.stored.state = state;
    bool has_failed = strcmp(state, "FAILED") == 0;
    const Status *failure = has_failed ? find_failure(update) : NULL;
    char message[sizeof failure->error + 64];
    char details[64];
    snprintf(message, sizeof message, "The update is %s%s%s", state, failure ? ": " : ".",
             failure ? failure->error : "");
    snprintf(details, sizeof details, "{\"state\":\"%s\"}", state);
    Event event = {.level = has_failed ? "ERROR" : "INFO",
                   .type = "update_progress",
                   .message = message,
                   .details = details};
    /* Any other error has had an event of its own. */
    Error cause;
    if (failure && !update->events.has_logged_error) {
        error_set(&cause, failure->error_class, NO_POS, "%s", failure->error);
        event.error = &cause;
    }
    event_log_add(&update->events, host_wall_us(update->host), &event);
}
