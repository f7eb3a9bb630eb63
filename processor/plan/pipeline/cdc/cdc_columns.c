#include "processor/plan/pipeline/cdc/cdc_columns.h"

#include "processor/functions/coercion.h"
#include "processor/plan/cdc/cdc_step.h"
#include "processor/plan/pipeline/targets/columns.h"

const Type *flow_columns(Arena *arena, const Flow *flow) {
    const Type *schema = flow->plan->schema;
    return flow_cdc(flow) ? type_struct(arena, schema->fields, schema->field_count - CLAUSE_COUNT)
                          : schema;
}

const Expr *flow_clause(Arena *arena, const Flow *flow, size_t clause) {
    const AstCdc *cdc = flow_cdc(flow);
    const AstExpr *written[CLAUSE_COUNT] = {cdc->sequence, cdc->delete_when, cdc->truncate_when,
                                            cdc->columns_to_update};
    size_t index = flow->plan->schema->field_count - CLAUSE_COUNT + clause;
    return expr_column(arena, index, type_child(flow->plan->schema, index),
                       written[clause] ? written[clause]->pos : flow->pos);
}

/* Of two that order alike. A struct's fields pair up by place, and keep the first one's names. */
static const Type *wider_sequence(Arena *arena, const Type *a, const Type *b) {
    if (a->id != TYPE_STRUCT)
        return coercion_common_type(arena, a, b);
    Field *fields = ARENA_ARRAY(arena, Field, a->field_count);
    for (size_t i = 0; i < a->field_count; i++)
        fields[i] =
            (Field){a->fields[i].name, wider_sequence(arena, type_child(a, i), type_child(b, i))};
    return type_struct(arena, fields, a->field_count);
}

const Type *cdc_common_sequence(const Analysis *analysis, const Dataset *table, Error *err) {
    Arena *arena = analysis->arena;
    const Type *common = NULL;
    for (size_t i = 0; i < table->flow_count; i++) {
        const Expr *sequence = flow_clause(arena, &table->flows[i], CLAUSE_SEQUENCE);
        const Type *type = sequence->type;
        if (!coercion_is_orderable(type) || type_contains(type, TYPE_VOID)) {
            error_set(err, "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", sequence->pos,
                      "events cannot be ordered by a value of type %s", type_sql(arena, type));
            error_hint(err, "Use a number, a time, a string, or a STRUCT of them.");
            return NULL;
        }
        if (common && strcmp(cdc_order_text(arena, common), cdc_order_text(arena, type)) != 0) {
            error_set(err, "AUTO_CDC_FLOWS_DIFFER", sequence->pos,
                      "this sequence is %s, but that of flow \"%s\" is %s", type_sql(arena, type),
                      analysis_short_name(analysis, table->flows[0].name), type_sql(arena, common));
            error_hint(err,
                       "The flows into a table share one order. Give both one type, with CAST or "
                       "a STRUCT of the same shape.");
            return NULL;
        }
        common = common ? wider_sequence(arena, common, type) : type;
    }
    return common;
}

const Type *cdc_with_history_columns(const Analysis *analysis, const Dataset *table,
                                     const Type *inferred, Error *err) {
    if (flow_cdc(&table->flows[0])->stored_as != STORED_SCD_2)
        return inferred;
    const Type *sequence = cdc_common_sequence(analysis, table, err);
    if (!sequence)
        return NULL;
    const Field history[] = {{START_COLUMN, sequence}, {END_COLUMN, sequence}};
    Field *fields = NULL;
    size_t count = 0;
    for (size_t i = 0; i < inferred->field_count; i++)
        ARENA_PUSH(analysis->arena, fields, count, inferred->fields[i]);
    for (size_t i = 0; i < COUNT_OF(history); i++)
        if (type_find_field(inferred, history[i].name) < 0) /* else its flow is refused later */
            ARENA_PUSH(analysis->arena, fields, count, history[i]);
    return type_struct(analysis->arena, fields, count);
}

ptrdiff_t cdc_find_column(const Type *columns, const char *clause, const AstExpr *name,
                          Error *err) {
    const char *wanted = name->names.items[0];
    ptrdiff_t index = type_find_field(columns, wanted);
    if (index >= 0)
        return index;
    error_set(err, "UNRESOLVED_COLUMN", name->pos,
              "%s names \"%s\", which is not among the columns that go into the table", clause,
              wanted);
    hint_at_column(columns, wanted, "Check that the source has it, and that COLUMNS keeps it.",
                   err);
    return -1;
}
