#include "processor/runtime/sources/source.h"
#include "processor/runtime/cluster/shard.h"

static Source *(*const constructors[])(Dataflow *dataflow, Input *input, Error *err) = {
    [RELATION_TABLE] = table_source_new,     [RELATION_TOPIC] = kafka_source_new,
    [RELATION_KAFKA] = kafka_source_new,     [RELATION_FILES] = file_source_new,
    [RELATION_ONE_ROW] = one_row_source_new, [RELATION_LAST_VERSION] = last_version_source_new,
    [RELATION_RANGE] = range_source_new,
};

bool source_attach(Dataflow *dataflow, Input *input, Error *err) {
    for (size_t i = 0; i < dataflow->source_count; i++) {
        Source *source = dataflow->sources[i];
        if (source->vtable->adopt && source->vtable->adopt(source, input)) {
            input->source = source;
            return true;
        }
    }
    const Shard *shard = dataflow->update->shard;
    RelationKind kind = input->relation->kind;
    bool is_absent = shard && shard->index && kind != RELATION_TABLE && !input_reads_kafka(input);
    input->source = (is_absent ? absent_source_new : constructors[kind])(dataflow, input, err);
    if (!input->source)
        return false;
    ARENA_PUSH(dataflow->arena, dataflow->sources, dataflow->source_count, input->source);
    return true;
}

bool input_load_cursor(const Input *input, Snapshot *snapshot, Bytes *cursor, Error *err) {
    *cursor = (Bytes){0};
    return input->is_rewound || snapshot_get(snapshot, cursor_key(input->id), cursor, err);
}
