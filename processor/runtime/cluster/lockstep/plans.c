#include "processor/runtime/cluster/lockstep/plans.h"

#include "processor/runtime/cluster/error_wire.h"
#include "processor/runtime/cluster/lockstep/meeting.h"
#include "processor/runtime/cluster/shard.h"
#include "state/key_hash.h"

bool lockstep_agree(Update *update, Agreement *agreement) {
    if (meeting_attend(update->shard->term->meeting, update->shard, agreement))
        return true;
    Error err;
    term_has_ended(&err);
    commit_writer_give_up(update->writer, &err);
    return false;
}

bool lockstep_is_planner(Update *update) {
    if (!update->shard)
        return true;
    const TopicSchemas *schemas = &update->schemas;
    int64_t planner =
        schemas->has_evolved || schemas->files.has_evolved ? update->shard->index : INT64_MAX;
    Agreement agreement = {.subject = "planner"};
    agree_least(&agreement, &planner);
    return !lockstep_agree(update, &agreement) ||
           update->shard->index == (planner == INT64_MAX ? 0 : planner);
}

void lockstep_share_schemas(Update *update, bool is_planner) {
    update->planned_us = is_planner ? host_wall_us(update->host) : 0;
    if (!update->shard)
        return;
    Buffer schemas = {0};
    if (is_planner)
        topic_schemas_write(&update->schemas, &schemas);
    Agreement agreement = {.subject = "schemas"};
    agree_greatest(&agreement, &update->planned_us);
    agree_note(&agreement, &schemas);
    if (lockstep_agree(update, &agreement) && !is_planner)
        topic_schemas_replace(&update->schemas, buffer_view(&schemas));
    update->schemas.has_evolved = update->schemas.files.has_evolved = false;
    buffer_free(&schemas);
}

static bool agree_on_failure(Update *update, Agreement *agreement, bool ok, Error *err) {
    Buffer failure = {0};
    if (!ok)
        error_write(&failure, err);
    agree_note(agreement, &failure);
    ok = (lockstep_agree(update, agreement) || term_has_ended(err)) && !failure.size;
    if (failure.size)
        *err = error_read(&update->arena, &(WireReader){.rest = buffer_view(&failure)});
    buffer_free(&failure);
    return ok;
}

bool lockstep_agree_on_outcome(Update *update, bool ok, Error *err) {
    return update->shard ? agree_on_failure(update, &(Agreement){.subject = "outcome"}, ok, err)
                         : ok;
}

/* Of all that decides what the shards trade, and when; and of which tables start over. */
static int64_t digest_of_plan(const Dataflow *dataflow) {
    Buffer text = {0};
    for (size_t i = 0; i < dataflow->update->rebuild_count; i++)
        buffer_printf(&text, "%s\n", dataflow->update->rebuilds[i].target);
    for (size_t i = 0; i < dataflow->graph->table_count; i++)
        buffer_printf(&text, "%lu\n", dataflow->tables[i].stored.extent.generation);
    for (const Flow *flow = dataflow->flows; flow < dataflow->flows + dataflow->flow_count;
         flow++) {
        buffer_printf(&text, "%s\n", flow->def->name);
        for (size_t i = 0; i < flow->step_count; i++)
            buffer_printf(&text, "%s\n", flow->steps[i].stored.signature);
    }
    int64_t digest = (int64_t)key_hash(buffer_view(&text));
    buffer_free(&text);
    return digest;
}

bool lockstep_agree_on_plan(Dataflow *dataflow, bool ok, Error *err) {
    Update *update = dataflow->update;
    if (!update->shard)
        return ok;
    int64_t least = digest_of_plan(dataflow), greatest = least;
    Agreement agreement = {.subject = "plan"};
    agree_least(&agreement, &least);
    agree_greatest(&agreement, &greatest);
    if (!agree_on_failure(update, &agreement, ok, err))
        return false;
    update->changes.is_joint = true;
    if (least == greatest)
        return true;
    error_set(err, "CLUSTER_PLANS_DIFFER", NO_POS, "the instances have made different plans");
    return error_hint(err, "Give all of them the same release of Weir, files and settings.");
}
