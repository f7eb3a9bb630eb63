#include "processor/runtime/control/past_marks.h"

#include "processor/runtime/control/cursors.h"
#include "processor/runtime/control/fence.h"
#include "processor/runtime/control/rebuilds.h"

typedef struct {
    Dataflow *dataflow;
    Snapshot *snapshot;
    Arena *arena;
    StoredRebuild *rebuild;
    StoredFlow *stored;
    size_t stored_count;
    bool *table_is_followed;
    const Flow *lagging;
} Marking;

bool table_is_replayed(const Dataflow *dataflow, const Table *table) {
    for (size_t i = 0; table && i < dataflow->flow_count; i++)
        if (dataflow->flows[i].table == table && dataflow->flows[i].is_replayed)
            return true;
    return false;
}

static void add_mark(const Marking *marking, const char *flow, const char *place, int64_t value) {
    StoredRebuild *rebuild = marking->rebuild;
    ARENA_PUSH(marking->arena, rebuild->marks, rebuild->mark_count,
               (Mark){place, arena_string(marking->arena, bytes_of(flow)), value});
}

/* The saved flow that read this input's source into the same target: itself, unless it was renamed.
 * Gives the id 0, which has no cursor, if there is none. */
static uint64_t past_input_id(const Marking *marking, const Input *input) {
    uint64_t id = 0;
    for (size_t i = 0; i < marking->stored_count; i++) {
        const StoredFlow *stored = &marking->stored[i];
        for (size_t j = 0; j < stored->input_count; j++) {
            if (stored->inputs[j].is_batch ||
                strcmp(stored->inputs[j].source, input->relation->name) != 0 ||
                strcmp(stored->target, input->flow->stored.target) != 0)
                continue;
            if (strcmp(stored->name, input->flow->def->name) == 0)
                return stored->inputs[j].id;
            id = stored->inputs[j].id > id ? stored->inputs[j].id : id;
        }
    }
    return id;
}

static bool mark_offsets(const Marking *marking, const Input *input, uint64_t id, Error *err) {
    KafkaCursor cursor = {0};
    bool ok = cursor_load_offsets(marking->dataflow->arena, marking->snapshot, id, &cursor, err);
    for (size_t i = 0; ok && i < cursor.count; i++) {
        const CursorEntry *entry = &cursor.entries[i];
        const char *flow = input->flow->def->name;
        if (entry->next == OFFSET_GONE)
            continue;
        add_mark(marking, flow, place_of_partition(marking->arena, entry->topic, entry->partition),
                 entry->next);
        add_mark(marking, flow, place_of_topic(marking->arena, entry->topic),
                 mark_of_topic_id(entry->topic_id));
    }
    kafka_cursor_free(&cursor);
    return ok;
}

static bool mark_files(const Marking *marking, const Input *input, uint64_t id, Error *err) {
    ReadFile *files = NULL;
    size_t count = 0;
    if (!cursor_load_files(marking->dataflow->arena, marking->snapshot, &input->relation->files, id,
                           &files, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (files[i].done == files[i].info.size)
            add_mark(marking, input->flow->def->name,
                     place_of_file(marking->arena, input, files[i].info.path), 1);
        else
            warn_of_uncertain_output(
                marking->dataflow->update,
                "file \"%s\" had been read in part, so %s gets that part again", files[i].info.path,
                marking->rebuild->target);
    }
    return true;
}

static bool mark_table(Marking *marking, const Input *input, uint64_t id, Error *err) {
    Dataflow *dataflow = marking->dataflow;
    const Table *table = input->table;
    StoredTable was = table->stored;
    TableCursor cursor;
    if ((!table->foreign_store &&
         !stored_table_load(dataflow->arena, marking->snapshot, table->stored.name, &was, err)) ||
        !cursor_load_segment(marking->snapshot, id, &was, &cursor, err))
        return false;
    bool has_place =
        cursor.generation == was.extent.generation && !cursor.is_passed && !cursor.rows_signature;
    cursor.next -= cursor.history_left;
    bool is_redone = was.extent.generation != table->stored.extent.generation ||
                     table_is_replayed(dataflow, table);
    /* Its sink may have had these rows by way of the table that it used to read. */
    bool is_redirected = !id && input->flow->repeats_output;
    if (!has_place || is_redirected || (is_redone && id && cursor.next != was.extent.segment_count))
        marking->lagging = input->flow;
    if (is_redone && id)
        marking->table_is_followed[table - dataflow->tables] = true;
    else
        add_mark(marking, input->flow->def->name, place_of_table(marking->arena, &table->stored),
                 id ? (int64_t)cursor.next : 0);
    return true;
}

static bool mark_flow(Marking *marking, const Flow *flow, Error *err) {
    StoredWatermark watermark = {0};
    if (!stored_watermark_load(marking->dataflow->arena, marking->snapshot, flow->def->name,
                               &watermark, err))
        return false;
    if (watermark.input_count)
        add_mark(marking, flow->def->name, PLACE_WATERMARK, watermark.watermark_us);
    for (size_t i = 0; i < marking->stored_count; i++)
        if (marking->stored[i].is_done && strcmp(marking->stored[i].name, flow->def->name) == 0)
            add_mark(marking, flow->def->name, PLACE_DONE, 1);
    if (!flow_can_be_fenced(flow))
        warn_of_uncertain_output(marking->dataflow->update,
                                 "flow \"%s\" reads its sources as they are now, so for %s, what "
                                 "has changed in them since the last update counts as sent",
                                 flow->def->name, marking->rebuild->target);
    /* So that it takes no other flow's marks for a source that it had not read. */
    add_mark(marking, flow->def->name, "", 0);
    for (size_t i = 0; i < flow->input_count; i++) {
        const Input *input = &flow->inputs[i];
        uint64_t id = past_input_id(marking, input);
        if (!input->leaf->streaming)
            continue;
        if ((input_reads_kafka(input) && !mark_offsets(marking, input, id, err)) ||
            (input->relation->kind == RELATION_FILES && !mark_files(marking, input, id, err)) ||
            (input->table && !mark_table(marking, input, id, err)))
            return false;
    }
    return true;
}

bool past_marks(Dataflow *dataflow, Snapshot *snapshot, StoredRebuild *rebuild,
                const Flow **lagging, Error *err) {
    Marking marking = {.dataflow = dataflow,
                       .snapshot = snapshot,
                       .arena = &dataflow->update->arena,
                       .rebuild = rebuild,
                       .table_is_followed =
                           ARENA_ARRAY(dataflow->arena, bool, dataflow->graph->table_count)};
    bool ok =
        stored_flows_load(dataflow->arena, snapshot, &marking.stored, &marking.stored_count, err);
    for (size_t i = dataflow->flow_count; ok && i-- > 0;) {
        const Flow *flow = &dataflow->flows[i];
        if (flow->table ? marking.table_is_followed[flow->table - dataflow->tables]
                        : rebuild_has_flow(rebuild, flow->def->name))
            ok = mark_flow(&marking, flow, err);
    }
    *lagging = marking.lagging;
    return ok;
}
