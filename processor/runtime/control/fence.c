#include "processor/runtime/control/fence.h"

#include "processor/runtime/sources/files/file_listing.h"
#include "state/key_hash.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *place_of_partition(Arena *arena, const char *topic, int32_t partition) {
    return arena_printf(arena, "%s:%d", topic, partition);
}

const char *place_of_topic(Arena *arena, const char *topic) {
    return arena_printf(arena, "topic:%s", topic);
}

int64_t mark_of_topic_id(const char *id) {
    return (int64_t)(key_hash(bytes_of(id)) >> 16); /* any reader of JSON holds this exactly */
}

const char *place_of_table(Arena *arena, const StoredTable *table) {
    return arena_printf(arena, "%s#%lu", table->name, table->extent.generation);
}

const char *place_of_file(Arena *arena, const Input *input, const char *path) {
    return arena_printf(arena, "file:%s", file_cursor_path(&input->relation->files, path));
}

const char *place_of_files(Arena *arena, const Input *input) {
    return arena_printf(arena, "files:%s", input->relation->name);
}

static int compare_places(const void *a, const void *b) {
    return strcmp(((const Mark *)a)->place, ((const Mark *)b)->place);
}

void marks_sort(StoredRebuild *rebuild) {
    if (rebuild->mark_count)
        qsort(rebuild->marks, rebuild->mark_count, sizeof(Mark), compare_places);
}

const Mark *marks_find(const StoredRebuild *rebuild, const char *place, const char *flow,
                       bool may_borrow) {
    Mark wanted = {.place = place};
    const Mark *least = NULL;
    const Mark *mark = rebuild->mark_count ? bsearch(&wanted, rebuild->marks, rebuild->mark_count,
                                                     sizeof wanted, compare_places)
                                           : NULL;
    if (!mark)
        return NULL;
    while (mark > rebuild->marks && compare_places(mark - 1, &wanted) == 0)
        mark--;
    for (; mark < rebuild->marks + rebuild->mark_count && compare_places(mark, &wanted) == 0;
         mark++) {
        if (strcmp(mark->flow, flow) == 0)
            return mark;
        least = least && least->value <= mark->value ? least : mark;
    }
    return may_borrow ? least : NULL;
}

bool marks_name_flow(const StoredRebuild *rebuild, const char *flow) {
    for (size_t i = 0; i < rebuild->mark_count; i++)
        if (strcmp(rebuild->marks[i].flow, flow) == 0)
            return true;
    return false;
}

static const Mark *mark_of(const Input *input, const char *place) {
    return marks_find(input->flow->fence, place, input->flow->def->name,
                      input->flow->borrows_marks);
}

static bool admits_everything(const Input *input) {
    return marks_find(input->flow->fence, PLACE_EVERYTHING, "", true) != NULL;
}

void warn_of_uncertain_output(Update *update, const char *format, ...) {
    Error warning = {.error_class = "OUTPUT_UNCERTAIN"};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    update_note_warning(update, &warning);
}

void fence_offsets(Dataflow *dataflow, const Input *input, KafkaCursor *cursor) {
    if (!input_is_fenced(input) || admits_everything(input))
        return;
    for (size_t i = 0; i < cursor->count; i++) {
        CursorEntry *entry = &cursor->entries[i];
        if (entry->is_elsewhere)
            continue;
        const char *place = place_of_partition(dataflow->arena, entry->topic, entry->partition);
        const Mark *topic = mark_of(input, place_of_topic(dataflow->arena, entry->topic));
        bool is_another = topic && topic->value != mark_of_topic_id(entry->topic_id);
        const Mark *mark = entry->next == OFFSET_GONE || is_another ? NULL : mark_of(input, place);
        /* Such a flow must go on from the mark, and not from the end that it found this time. */
        if (mark && mark->value < entry->next && entry->first == entry->next &&
            input->relation->kafka.start == OFFSET_LATEST)
            entry->first = entry->next = mark->value;
        if (mark && (mark->value < entry->next || mark->value > entry->end))
            warn_of_uncertain_output(dataflow->update,
                                     "the output to %s covers %s up to offset %ld, but flow \"%s\" "
                                     "can only stop at %ld: "
                                     "rows of the records between those may never be sent",
                                     input->flow->fence->target, place, mark->value,
                                     input->flow->def->name,
                                     mark->value < entry->next ? entry->next : entry->end);
        int64_t stop = mark && mark->value > entry->next ? mark->value : entry->next;
        entry->end = stop < entry->end ? stop : entry->end;
    }
}

bool fence_admits_file(Arena *scratch, const Input *input, const FileInfo *file) {
    if (!input_is_fenced(input) || admits_everything(input) ||
        mark_of(input, place_of_file(scratch, input, file->path)))
        return true;
    const Mark *newest = mark_of(input, place_of_files(scratch, input));
    return newest && file->modified_us <= newest->value;
}

uint64_t fence_segment(Arena *arena, const Input *input) {
    if (!input_is_fenced(input))
        return UINT64_MAX;
    const Mark *mark = marks_find(input->flow->fence, place_of_table(arena, &input->table->stored),
                                  input->flow->def->name, false);
    /* New events and dead letters are no repeats. */
    return mark ? (uint64_t)mark->value : input->table->def ? UINT64_MAX : 0;
}
