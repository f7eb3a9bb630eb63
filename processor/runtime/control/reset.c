#include "processor/runtime/control/reset.h"

#include "processor/runtime/control/cursors.h"
#include "processor/runtime/control/fence.h"
#include "processor/runtime/control/rehearsal.h"
#include "processor/runtime/control/replays.h"
#include "processor/runtime/control/selection.h"
#include "processor/runtime/control/skips.h"
#include "processor/runtime/inspect/wording.h"
#include "processor/runtime/sources/files/file_listing.h"
#include "processor/runtime/sources/kafka/survey.h"
#include "processor/runtime/update_events.h"

typedef struct {
    const ResetRequest *request;
    DryRun run;
    Rehearsal rehearsal;
    Arena *arena;
    Changes *changes;
    Flow *flow;
    Buffer summary;
} Reset;

static bool add_skips(Reset *reset, Error *err) {
    const Flow *flow = reset->flow;
    Option given = {.key = "--skip", .value = reset->request->skip}, saved = {.key = "--skip"};
    FlowOperation named = {0}, all = flow->def->operation;
    if (!flow_operation_add_skips(reset->arena, &named, &given, err) ||
        !stored_skips_load(reset->arena, reset->rehearsal.snapshot, flow->def->name, &saved.value,
                           err))
        return false;
    if (named.skip_count == 0)
        return error_set(err, "INVALID_USAGE", NO_POS, "--skip names no row");
    for (size_t i = 0; i < named.skip_count; i++) {
        const char *name = named.skips[i];
        if (!skip_fits_flow(flow, name)) {
            error_set(err, "INVALID_USAGE", NO_POS, "%s is no row of flow \"%s\"", name,
                      flow->def->name);
            return error_hint(err, "Give --flow and --skip as the row's error printed them.");
        }
        const char *entry = arena_printf(reset->arena, ",%s,", name);
        if (!strstr(saved.value, entry))
            saved.value =
                arena_printf(reset->arena, "%s%s", saved.value, entry + (saved.value[0] != 0));
        buffer_printf(&reset->summary,
                      "Flow \"%s\" will pass %s if it fails, and keep it in dead_letters().\n",
                      flow->def->name, name);
    }
    stored_skips_save(reset->changes, flow->def->name, saved.value);
    return flow_operation_add_skips(reset->arena, &all, &saved, err);
}

/* A cursor only ever goes back, so that no record is passed over. */
static bool rewind_entries(Reset *reset, const Survey *survey, KafkaCursor *cursor, uint64_t *count,
                           Error *err) {
    int64_t to_ms = reset->request->to_us < 0 ? 0 : reset->request->to_us / 1000;
    for (size_t i = 0; i < survey->topic_count; i++) {
        const SurveyedTopic *topic = &survey->topics[i];
        int32_t partitions = topic->info.partition_count;
        int64_t *offsets = ARENA_ARRAY(reset->arena, int64_t, (size_t)partitions);
        if (!survey->broker->vtable->offsets(survey->broker, topic->name, partitions, to_ms,
                                             offsets, err))
            return false;
        for (int32_t j = 0; j < partitions; j++) {
            CursorEntry *entry = kafka_cursor_find(cursor, topic->name, j);
            if (!entry || strcmp(entry->topic_id, topic->info.id) != 0 || offsets[j] >= entry->next)
                continue;
            *count += (uint64_t)(entry->next - offsets[j]);
            entry->next = offsets[j];
            entry->history = (PartitionHistory){0};
            entry->first = entry->next < entry->first ? entry->next : entry->first;
        }
    }
    return true;
}

static bool rewind_topics(Reset *reset, const Input *input, uint64_t *count, Error *err) {
    const KafkaInput *options = &input->relation->kafka;
    Broker *broker = brokers_get(&reset->run.brokers, &options->connection, err);
    KafkaCursor cursor = {0};
    Survey survey;
    bool ok =
        broker &&
        cursor_load_offsets(reset->arena, reset->rehearsal.snapshot, input->id, &cursor, err) &&
        survey_topics(&survey, reset->arena, broker, options, err) &&
        rewind_entries(reset, &survey, &cursor, count, err);
    if (ok && *count) {
        Buffer record = kafka_cursor_encode(&cursor);
        changes_put_take(reset->changes, cursor_key(input->id), (Bytes){0}, &record);
    }
    kafka_cursor_free(&cursor);
    return ok;
}

static bool rewind_files(Reset *reset, const Input *input, uint64_t *count, Error *err) {
    ReadFile *files = NULL;
    size_t file_count = 0;
    if (!cursor_load_files(reset->arena, reset->rehearsal.snapshot, &input->relation->files,
                           input->id, &files, &file_count, err))
        return false;
    for (size_t i = 0; i < file_count; i++) {
        if (files[i].info.modified_us < reset->request->to_us)
            continue;
        const char *path = file_cursor_path(&input->relation->files, files[i].info.path);
        changes_delete(reset->changes, key_with_name(cursor_key(input->id), path));
        ++*count;
    }
    return true;
}

static bool rewind_table(Reset *reset, const Input *input, uint64_t *count, Error *err) {
    Snapshot *snapshot = reset->rehearsal.snapshot;
    StoredTable table;
    TableCursor cursor;
    if (input->table->foreign_store) {
        error_set(err, "UNSUPPORTED_FEATURE", NO_POS,
                  "replaying table \"%s\" of another pipeline is not supported",
                  input->relation->name);
        return error_hint(err, "Start the flow over with --full-refresh.");
    }
    if (!stored_table_load(reset->arena, snapshot, input->relation->name, &table, err) ||
        !cursor_load_segment(snapshot, input->id, &table, &cursor, err))
        return false;
    if (cursor.is_passed || cursor.generation != table.extent.generation)
        return error_set(err, "SOURCE_REFRESHED", NO_POS,
                         "flow \"%s\" has lost its place in table \"%s\"", reset->flow->def->name,
                         table.name) ||
               error_hint(err, "Start it over with --full-refresh.");
    for (; cursor.next > stored_table_first(&table); cursor.next--) {
        StoredSegment segment;
        CommitNote note;
        if (!stored_segment_load(snapshot, &table, cursor.next - 1, true, &segment, err) ||
            !commit_note_decode(reset->arena, segment.note, &note, err))
            return false;
        if (note.time_us < reset->request->to_us)
            break;
        if (input->relation->changes && cursor.next <= table.layout.tail) {
            error_set(err, "FLOW_NOT_REPLAYABLE", NO_POS,
                      "the changes of table \"%s\" from before %s have been compacted", table.name,
                      time_words(reset->arena, &reset->rehearsal.settings, note.time_us));
            return error_hint(err, "Choose a later time.");
        }
        *count += segment.row_count;
    }
    if (*count)
        table_cursor_save(reset->changes, input->id, &cursor);
    return true;
}

static bool check_replayable(const Reset *reset, Error *err) {
    const Flow *flow = reset->flow;

    if (reset->rehearsal.refusal.error_class) {
        *err = reset->rehearsal.refusal;
        return false;
    }
    if (flow_can_be_fenced(flow) && !flow->def->is_once &&
        (flow_is_cdc(flow) || !(flow->table && flow->table->def->retracts)))
        return true;
    error_set(err, "FLOW_NOT_REPLAYABLE", flow->def->pos,
              "the rows of flow \"%s\" stand for all of its input, so it cannot replay a part",
              flow->def->name);
    return error_hint(
        err, "Rebuild it with \"weir run --full-refresh=%s\".",
        command_word(reset->arena, &reset->rehearsal.settings, flow_refresh_target(flow)));
}

/* Kept, it would count the replayed rows twice, or drop them as late. */
static bool drop_state(Reset *reset, Error *err) {
    const Flow *flow = reset->flow;
    bool has_state = false;
    for (size_t i = 0; i < flow->step_count; i++) {
        const StoredStep *step = &flow->steps[i].stored;
        for (size_t j = 0; j < step->state_count && step->role == STEP_OF_STREAM; j++) {
            keyed_state_delete(reset->changes, step->state_ids[j]);
            has_state = flow->stored.has_state;
        }
    }
    changes_delete(reset->changes, watermark_key(flow->def->name));
    if (!has_state || reset->request->allow_data_loss)
        return true;
    error_set(err, "REFRESH_WOULD_LOSE_DATA", NO_POS,
              "a replay drops the state of flow \"%s\": its windows, joins and deduplication would "
              "forget the rows from before that time",
              flow->def->name);
    return error_hint(err,
                      "Choose a time before the oldest open window, and add --allow-data-loss.");
}

static bool replay(Reset *reset, Error *err) {
    Flow *flow = reset->flow;
    uint64_t total = 0;
    if (!check_replayable(reset, err))
        return false;
    for (size_t i = 0; i < flow->input_count; i++) {
        const Input *input = &flow->inputs[i];
        uint64_t count = 0;
        if (!input->leaf->streaming)
            continue;
        bool ok = input->table               ? rewind_table(reset, input, &count, err)
                  : input_reads_kafka(input) ? rewind_topics(reset, input, &count, err)
                                             : rewind_files(reset, input, &count, err);
        if (!ok)
            return false;
        total += count;
        const char *noun = input->table ? "row" : input_reads_kafka(input) ? "offset" : "file";
        buffer_printf(&reset->summary, "Flow \"%s\" will read %s of %s again.\n", flow->def->name,
                      count_words(reset->arena, count, noun), input->relation->name);
    }
    flow->is_replayed = total > 0;
    return total == 0 || (drop_state(reset, err) &&
                          replays_plan(&reset->rehearsal.dataflow, reset->rehearsal.snapshot, err));
}

/* The rehearsal's own counters hold ids for changes that it has dropped. */
static bool log_reset(Reset *reset, Error *err) {
    const Update *update = &reset->rehearsal.update;
    const FlowTotals *flow = reset->flow->totals;
    Snapshot *snapshot = reset->rehearsal.snapshot;
    int64_t now_us = host_wall_us(update->host);
    Counters counters;
    EventLog log = {0};
    bool ok = counters_load(snapshot, &counters, err) &&
              event_log_open(&log, reset->arena, snapshot, update->settings, &counters,
                             reset->changes, now_us, err);
    if (ok) {
        log.update_id[0] = '\0';
        Bytes summary = {reset->summary.data, reset->summary.size - (reset->summary.size > 0)};
        user_action_log(&log, now_us, reset->request->skip ? "SKIP_ROW" : "RESET_FLOW",
                        (Event){.message = arena_string(reset->arena, summary),
                                .flow = flow->name,
                                .target = flow->target,
                                .target_is_sink = flow->target_is_sink});
        event_log_save(&log, reset->changes, ++counters.version, now_us);
        counters_save(reset->changes, &counters);
    }
    event_log_free(&log);
    return ok;
}

static bool apply(Reset *reset, Error *err) {
    UpdateOptions options = {.sinks = reset->request->sinks, .is_reset = true};
    Committer *committer = store_committer(reset->run.store);
    reset->arena = &reset->run.arena;
    reset->changes = &reset->rehearsal.update.changes;
    bool ok = rehearsal_open(&reset->rehearsal, &reset->run, 0, &options, err);
    reset->flow =
        ok ? selection_find_flow(&reset->rehearsal.dataflow, reset->request->flow, err) : NULL;
    ok = reset->flow && (reset->request->skip ? add_skips(reset, err) : replay(reset, err)) &&
         log_reset(reset, err) && committer->commit(committer, reset->changes, err);
    if (ok && reset->rehearsal.update.rebuild_count && !options.sinks && !reset->request->skip)
        buffer_puts(&reset->summary, "The next run needs --sinks suppress or --sinks resend.\n");
    rehearsal_close(&reset->rehearsal);
    return ok;
}

UpdateResult reset_flow(const Settings *settings, const ResetRequest *request, Host *host) {
    Reset reset = {.request = request};
    Error err;
    bool ok = dry_run_open_to_write(&reset.run, settings, request->skip != NULL, host, &err) &&
              (!reset.run.graph || apply(&reset, &err));
    if (!ok && error_is(&err, "STATE_LOCKED"))
        error_hint(&err, "Stop the pipeline first%s.",
                   request->skip ? ", or restart it with " SKIP_KEY " set" : "");
    UpdateResult result = dry_run_report(&reset.run, ok ? NULL : &err);
    if (result == UPDATE_DONE)
        report_line(&reset.run.reporter, "%.*s", (int)reset.summary.size - 1, reset.summary.data);
    buffer_free(&reset.summary);
    dry_run_free(&reset.run);
    return !ok && (error_is(&err, "INVALID_USAGE") || error_is(&err, "INVALID_OPTION_VALUE"))
               ? UPDATE_INVALID
               : result;
}
