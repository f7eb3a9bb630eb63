#include "processor/runtime/control/change_report.h"

#include "processor/runtime/control/cursors.h"
#include "processor/runtime/control/refresh_loss.h"
#include "processor/runtime/control/rehearsal.h"
#include "processor/runtime/control/repeats.h"
#include "processor/runtime/inspect/wording.h"
#include "processor/runtime/views/recompute.h"

/* It rehearses the update, adds what a refusal asks for to the options, and rehearses again. */
typedef struct {
    DryRun run;
    const Settings *settings;
    const UpdateOptions *given;
    UpdateOptions options;
    const char **names;   /* to refresh fully */
    const char **reasons; /* for each; NULL where the user named it */
    size_t reason_count;
    bool needs_sink_choice, needs_data_loss;
    const char *freed_rows; /* says what retention has taken from a flow that would start over */
    Buffer losses;          /* lines on what the sources no longer have */
    Rehearsal rehearsal;
    Buffer *out;
} Report;

static const char *reason_for(const Report *report, const char *name) {
    for (size_t i = 0; i < report->reason_count; i++)
        if (report->reasons[i] && strcmp(report->names[i], name) == 0)
            return report->reasons[i];
    return NULL;
}

static void add_refresh(Report *report, const char *name, const char *reason) {
    ARENA_PUSH(&report->run.arena, report->names, report->options.refresh_name_count, name);
    ARENA_PUSH(&report->run.arena, report->reasons, report->reason_count, reason);
    report->options.refresh_names = report->names;
}

/* A stream that had read an earlier generation of its table would fail as it starts. */
static bool find_lost_readers(Report *report, Error *err) {
    const Dataflow *dataflow = &report->rehearsal.dataflow;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        const Flow *flow = &dataflow->flows[i];
        for (size_t j = 0; j < flow->input_count; j++) {
            const Input *input = &flow->inputs[j];
            TableCursor cursor;
            if (!input->table || !input->table->def || !input->leaf->streaming)
                continue;
            const StoredTable *table = &input->table->stored;
            if (!cursor_load_segment(report->rehearsal.snapshot, input->id, table, &cursor, err))
                return false;
            if ((cursor.generation != table->extent.generation || cursor.is_passed) &&
                !reason_for(report, flow_refresh_target(flow)))
                add_refresh(report, flow_refresh_target(flow),
                            arena_printf(&report->run.arena, "it streams from \"%s\", %s",
                                         short_name(report->settings, table->name),
                                         cursor.is_passed ? "and has lost its place there"
                                                          : "whose rows start over"));
        }
    }
    return true;
}

/* Sets *is_settled unless it has changed the options. */
static bool take_refusal(Report *report, bool *is_settled, Error *err) {
    const Error *refusal = &report->rehearsal.refusal;
    const char *culprit = report->rehearsal.dataflow.refused_name;
    size_t count = report->reason_count;
    *is_settled = false;
    if (!refusal->error_class) {
        bool ok = find_lost_readers(report, err);
        *is_settled = report->reason_count == count;
        return ok;
    }
    if (error_is(refusal, "OUTPUT_ALREADY_SENT") && !report->needs_sink_choice) {
        report->needs_sink_choice = true;
        report->options.sinks = SINKS_SUPPRESS;
    } else if (error_is(refusal, "REFRESH_WOULD_LOSE_DATA") && !report->options.allow_data_loss) {
        report->freed_rows = arena_string(&report->run.arena, bytes_of(refusal->message));
        report->needs_data_loss = report->options.allow_data_loss = true;
    } else if (culprit && !reason_for(report, culprit) && !error_is(refusal, "CORRUPT_STATE")) {
        add_refresh(report, culprit, arena_string(&report->run.arena, bytes_of(refusal->message)));
    } else {
        *err = *refusal;
        return false;
    }
    return true;
}

static bool settle_options(Report *report, uint32_t shard, Error *err) {
    for (bool is_settled = false;;) {
        if (!rehearsal_open(&report->rehearsal, &report->run, shard, &report->options, err) ||
            !take_refusal(report, &is_settled, err))
            return false;
        if (is_settled)
            return true;
        rehearsal_close(&report->rehearsal);
    }
}

/* On all shards. NULL if a store fails. */
static const char *rows_of(Report *report, const char *name, Error *err) {
    DryRun *run = &report->run;
    uint64_t count = 0;
    bool ok = true;
    for (uint32_t i = 0; ok && i < dry_run_shard_count(run); i++) {
        Store *store = dry_run_store(run, i);
        /* A store's count must be of the commit that the report is about. */
        bool is_rehearsed = store == report->rehearsal.update.store;
        Snapshot *snapshot = is_rehearsed ? report->rehearsal.snapshot : snapshot_open(store, err);
        StoredTable table = {0};
        ok = snapshot && stored_table_load(&run->arena, snapshot, name, &table, err);
        count += table.extent.row_count;
        if (!is_rehearsed)
            snapshot_close(snapshot);
    }
    return ok ? count_words(&run->arena, count, "row") : NULL;
}

static void write_new_columns(const Report *report, const Table *was, const Table *table) {
    for (size_t i = 0; i < table->schema->field_count; i++)
        if (type_find_field(was->schema, table->schema->fields[i].name) < 0)
            buffer_printf(report->out,
                          "    adds column %s, which is NULL in the rows that it has\n",
                          table->schema->fields[i].name);
}

static bool write_table(Report *report, const Table *table, Error *err) {
    const Dataflow *dataflow = &report->rehearsal.dataflow;
    Arena *arena = &report->run.arena;
    Table was;
    if (!table_load(arena, report->rehearsal.snapshot, table->stored.name, &was, err))
        return false;
    RecomputeCause cause = CAUSE_NONE;
    bool is_left_out = false;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        if (dataflow->flows[i].table == table) {
            cause = dataflow->flows[i].totals->technique_cause;
            is_left_out = dataflow->flows[i].totals->is_unselected;
        }
    }
    const char *reason = reason_for(report, table->stored.name);
    const char *rows = rows_of(report, table->stored.name, err);
    if (!rows)
        return false;
    buffer_printf(report->out, "%s: ", short_name(report->settings, table->stored.name));
    if (!was.schema) {
        buffer_puts(report->out, "is new\n");
    } else if (reason) {
        buffer_printf(report->out, "needs a full refresh, which drops its %s\n    %s\n", rows,
                      reason);
    } else if (was.stored.extent.generation != table->stored.extent.generation) {
        buffer_printf(report->out, "drops its %s, and is rebuilt\n", rows);
    } else if (cause > CAUSE_FIRST_RUN) {
        buffer_printf(report->out, "is recomputed, because %s\n", recompute_reason(cause));
    } else {
        buffer_printf(report->out, "keeps its %s%s\n", rows,
                      is_left_out ? ", and is not updated" : "");
        write_new_columns(report, &was, table);
    }
    return true;
}

static void write_sink_flow(const Report *report, const Flow *flow) {
    const char *reason = reason_for(report, flow->def->name);
    SinkChoice choice = report->given->sinks ? report->given->sinks : flow->def->operation.sinks;
    const char *fate = "goes on";
    if (flow->repeats_output && flow_has_keyed_sink(flow))
        fate = "starts over, and repairs the topic";
    else if (flow->repeats_output && choice == SINKS_SUPPRESS)
        fate = "starts over, without sending again what it has sent";
    else if (flow->repeats_output)
        fate = choice ? "starts over, and sends its rows again"
                      : "starts over, and would send its rows again";
    else if (flow->totals->is_unselected)
        fate = "is not updated";
    buffer_printf(report->out, "%s, into %s: %s\n", short_name(report->settings, flow->def->name),
                  flow->stored.target, fate);
    if (reason)
        buffer_printf(report->out, "    needs a full refresh: %s\n", reason);
}

static bool find_losses(Report *report, Error *err) {
    Rehearsal *rehearsal = &report->rehearsal;
    Dataflow *dataflow = &rehearsal->dataflow;
    bool allows_loss = report->options.allow_data_loss;
    report->options.allow_data_loss = false;
    for (size_t i = 0; i < dataflow->flow_count; i++) {
        const Flow *flow = &dataflow->flows[i];
        if (refresh_check_sources(dataflow, flow, rehearsal->snapshot, &report->run.brokers, err))
            continue;
        if (!error_is(err, "REFRESH_WOULD_LOSE_DATA"))
            return false;
        buffer_printf(&report->losses, "Data would be lost: %s.\n", err->message);
        report->needs_data_loss = !report->given->allow_data_loss;
    }
    report->options.allow_data_loss = allows_loss;
    return true;
}

/* Leaves the rehearsal of shard 0 open. With `seeks_losses`, keeps those of one shard. */
static bool settle_shards(Report *report, bool seeks_losses, Error *err) {
    for (uint32_t i = dry_run_shard_count(&report->run) - 1;; i--) {
        if (!settle_options(report, i, err) ||
            (seeks_losses && !report->losses.size && !find_losses(report, err)))
            return false;
        if (i == 0)
            return true;
        rehearsal_close(&report->rehearsal);
    }
}

/* What one shard needs may lose data on another, so all needs are found first. */
static bool settle(Report *report, Error *err) {
    if (dry_run_shard_count(&report->run) > 1) {
        if (!settle_shards(report, false, err))
            return false;
        rehearsal_close(&report->rehearsal);
    }
    return settle_shards(report, true, err);
}

/* Only the run itself asks Kafka how far its sinks have come. */
static bool write_restore(Report *report, Error *err) {
    const Dataflow *dataflow = &report->rehearsal.dataflow;
    bool is_restored = false, has_unchosen_sink = false;
    if (!stored_restore_is_pending(report->rehearsal.snapshot, &is_restored, err))
        return false;
    for (size_t i = 0; i < dataflow->flow_count; i++)
        has_unchosen_sink |= !dataflow->flows[i].table && !dataflow->flows[i].def->operation.sinks;
    if (is_restored && has_unchosen_sink && !report->given->sinks) {
        buffer_puts(report->out,
                    "The state is from a backup, and its sinks may have had rows since.\n");
        report->needs_sink_choice = true;
    }
    return true;
}

static void write_needs(Report *report) {
    Buffer *out = report->out;
    bool needs_refresh = report->reason_count > report->given->refresh_name_count;
    if (!needs_refresh && !report->needs_sink_choice && !report->needs_data_loss) {
        buffer_puts(out, "\nThe update can run as it is. Nothing was changed.\n");
        return;
    }
    buffer_puts(out, "\nThe update needs these options. Nothing was changed.\n");
    for (size_t i = 0; needs_refresh && i < report->reason_count; i++)
        buffer_printf(out, "%s%s%s", i ? "," : "    --full-refresh=",
                      command_word(&report->run.arena, report->settings, report->names[i]),
                      i + 1 == report->reason_count ? "\n" : "");
    if (report->needs_sink_choice)
        buffer_puts(out, "    --sinks suppress, or --sinks resend\n");
    if (report->needs_data_loss)
        buffer_puts(out, "    --allow-data-loss\n");
}

static bool write_report(Report *report, Error *err) {
    const Dataflow *dataflow = &report->rehearsal.dataflow;
    for (size_t i = 0; i < dataflow->graph->table_count; i++)
        if (!write_table(report, &dataflow->tables[i], err))
            return false;
    for (size_t i = 0; i < dataflow->flow_count; i++)
        if (!dataflow->flows[i].table)
            write_sink_flow(report, &dataflow->flows[i]);
    for (size_t i = 0; i < dataflow->inactive_count; i++) {
        const InactiveTable *table = &dataflow->inactive[i];
        const char *rows = rows_of(report, table->name, err);
        if (!rows)
            return false;
        buffer_printf(report->out, "%s: is no longer defined, and %s its %s\n",
                      short_name(report->settings, table->name),
                      table->is_dropped ? "is dropped with" : "stays readable with", rows);
    }
    if (report->freed_rows)
        buffer_printf(report->out, "Data would be lost: %s.\n", report->freed_rows);
    buffer_append(report->out, buffer_view(&report->losses));
    if (!write_restore(report, err))
        return false;
    write_needs(report);
    return true;
}

static void write_first_run(const Report *report) {
    const Graph *graph = report->run.graph;
    for (size_t i = 0; i < graph->table_count; i++)
        buffer_printf(report->out, "%s: is new\n",
                      short_name(report->settings, graph->tables[i]->name));
    buffer_puts(report->out, "\nThe pipeline has no saved state yet. Nothing was changed.\n");
}

UpdateResult change_report_write(const Settings *settings, const UpdateOptions *options, Host *host,
                                 Buffer *out) {
    Report report = {.settings = settings, .given = options, .options = *options, .out = out};
    Error err;
    bool ok = dry_run_open_with_state(&report.run, settings, host, &err);
    report.options.refresh_name_count = 0;
    for (size_t i = 0; i < options->refresh_name_count; i++)
        add_refresh(&report, options->refresh_names[i], NULL);
    if (ok && report.run.graph && report.run.store) {
        ok = settle(&report, &err) && write_report(&report, &err);
        rehearsal_close(&report.rehearsal);
    } else if (ok && report.run.graph) {
        write_first_run(&report);
    }
    for (size_t i = 0; !ok && i < report.reason_count; i++)
        if (report.reasons[i])
            buffer_printf(out, "%s: needs a full refresh\n    %s\n",
                          short_name(settings, report.names[i]), report.reasons[i]);
    UpdateResult result = dry_run_report(&report.run, ok ? NULL : &err);
    buffer_free(&report.losses);
    dry_run_free(&report.run);
    return !ok && error_is(&err, "INVALID_REFRESH") ? UPDATE_INVALID : result;
}
