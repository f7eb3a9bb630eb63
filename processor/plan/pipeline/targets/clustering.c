#include "processor/plan/pipeline/targets/clustering.h"

#include "processor/plan/pipeline/targets/table_target.h"

static const char *layout_clause(Analysis *analysis, Dataset *table, TableDef *definition,
                                 const char *keywords, AstExprs keys) {
    Buffer text = {0};
    for (size_t i = 0; i < keys.count; i++) {
        const AstExpr *key = keys.items[i];
        const Expr *value = bind_over_table(analysis, table, key);
        if (value && (type_is_nested(value->type) || value->type->id == TYPE_VARIANT))
            analysis_fail(analysis, NULL, "UNSUPPORTED_DATATYPE", key->pos,
                          "Use a column of dates, timestamps, strings or numbers.",
                          "%s cannot take \"%.*s\", which is %s", keywords, BYTES_ARGS(key->text),
                          type_sql(analysis->arena, value->type));
        else if (value && expr_is_path(value) && definition->cluster_key_count < MAX_CLUSTER_KEYS)
            ARENA_PUSH(analysis->arena, definition->cluster_keys, definition->cluster_key_count,
                       value);
        buffer_printf(&text, "%s%.*s", i ? ", " : "", BYTES_ARGS(key->text));
    }
    const char *clause = arena_printf(analysis->arena, "%s (%s)", keywords, buffer_string(&text));
    buffer_free(&text);
    return clause;
}

void apply_clustering(Analysis *analysis, Dataset *table, TableDef *definition) {
    const AstStatement *statement = table->statement;
    AstExprs partitions = statement->partitioned_by, clusters = statement->cluster_by;
    if (partitions.count && (clusters.count || statement->cluster_by_auto))
        analysis_fail(analysis, NULL, "SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED",
                      partitions.items[0]->pos, "Keep one of them.",
                      "a table cannot have both CLUSTER BY and PARTITIONED BY");
    if (clusters.count > MAX_CLUSTER_KEYS)
        analysis_fail(analysis, NULL, "LIMIT_EXCEEDED", clusters.items[MAX_CLUSTER_KEYS]->pos,
                      "Keep those that queries filter on most.",
                      "CLUSTER BY takes at most %d columns", MAX_CLUSTER_KEYS);
    definition->chooses_keys = statement->cluster_by_auto;
    if (partitions.count)
        definition->clustering =
            layout_clause(analysis, table, definition, "PARTITIONED BY", partitions);
    else if (clusters.count)
        definition->clustering = layout_clause(analysis, table, definition, "CLUSTER BY", clusters);
    else if (statement->cluster_by_auto)
        definition->clustering = "CLUSTER BY AUTO";
}
