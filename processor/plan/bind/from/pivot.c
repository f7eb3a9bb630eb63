#include "processor/plan/bind/from/pivot.h"

#include "processor/functions/cast/cast.h"
#include "processor/functions/coercion.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/from/from.h"
#include "processor/plan/bind/grouping/aggregate_call.h"
#include "processor/plan/bind/grouping/group_by.h"
#include "processor/plan/bind/grouping/grouped.h"
#include "processor/plan/bind/output_name.h"
#include "processor/plan/bind/select.h"

typedef struct {
    Binder *binder;
    const AstPivot *written;
    SourcePos pos;
    Input source;
    const Expr *subject; /* the column after FOR, or a struct of several */
    AstExprs written_calls;
    AggregateCall *calls; /* one for each of those, and then a count of the rows */
    size_t call_count;
} Pivot;

static bool bind_subject(Pivot *pivot) {
    Binder *binder = pivot->binder;
    const AstNames *names = &pivot->written->columns;
    Scope scope = {.binder = binder, .input = &pivot->source};
    NamedValues columns = {0};
    for (size_t i = 0; i < names->count; i++) {
        pivot->subject =
            scope_resolve(&scope, &(AstNames){names->items + i, 1, names->pos}, names->pos);
        if (!pivot->subject)
            return false;
        ARENA_PUSH(binder->arena, columns.items, columns.count,
                   (NamedValue){names->items[i], pivot->subject, false});
    }
    if (names->count > 1)
        pivot->subject = bind_struct_of(binder, columns, names->pos);
    if (pivot->subject && !coercion_is_orderable(pivot->subject->type))
        return error_set(binder->err, "INCOMPARABLE_PIVOT_COLUMN", names->pos,
                         "PIVOT cannot compare values of type %s",
                         type_sql(binder->arena, pivot->subject->type));
    return pivot->subject != NULL;
}

static bool bind_calls(Pivot *pivot) {
    Binder *binder = pivot->binder;
    AstExprs aggregates = pivot->written->aggregates;
    for (size_t i = 0; i < aggregates.count; i++)
        if (!find_aggregate_calls(binder, aggregates.items[i], &pivot->written_calls))
            return false;
    size_t count = pivot->written_calls.count;
    pivot->call_count = count + 1;
    pivot->calls = ARENA_ARRAY(binder->arena, AggregateCall, count + 1);
    Scope scope = {.binder = binder, .input = &pivot->source};
    for (size_t i = 0; i < count; i++) {
        const AstExpr *call = pivot->written_calls.items[i];
        if (is_grouping_call(call))
            return refuse_misplaced_aggregate(binder, call);
        if (!bind_aggregate_call(&scope, call, &pivot->calls[i]))
            return false;
    }
    return aggregate_bind(&binder->builder, &(AggregateSyntax){.name = "count", .pos = pivot->pos},
                          &pivot->calls[count], binder->err);
}

/* Rows are grouped by all the columns that PIVOT does not mention. Fills the names in `result`. */
static bool find_keys(const Pivot *pivot, Aggregation *aggregation, Input *result) {
    Binder *binder = pivot->binder;
    bool *is_read = ARENA_ARRAY(binder->arena, bool, pivot->source.plan->schema->field_count);
    expr_mark_columns(pivot->subject, is_read);
    for (const AggregateCall *call = pivot->calls; call < pivot->calls + pivot->call_count;
         call++) {
        for (size_t i = 0; i < call->arg_count; i++)
            expr_mark_columns(call->args[i], is_read);
        if (call->filter)
            expr_mark_columns(call->filter, is_read);
    }
    GroupKey *keys = ARENA_ARRAY(binder->arena, GroupKey, pivot->source.column_count);
    aggregation->keys = keys;
    for (size_t i = 0; i < pivot->source.column_count; i++) {
        InputColumn column = pivot->source.columns[i];
        if (column.hidden || is_read[column.index])
            continue;
        if (!coercion_is_orderable(column.type))
            return error_set(binder->err, "GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", pivot->pos,
                             "PIVOT cannot group by column \"%s\", which is %s", column.name,
                             type_sql(binder->arena, column.type));
        keys[aggregation->key_count].value =
            expr_column(binder->arena, column.index, column.type, pivot->pos);
        column.index = aggregation->key_count++;
        ARENA_PUSH(binder->arena, result->columns, result->column_count, column);
    }
    return true;
}

/* Returns the condition that the subject has this value, and gives the value's name. */
static const Expr *bind_value(Pivot *pivot, const AstExpr *item, const char **name) {
    Binder *binder = pivot->binder;
    const Expr *value =
        bind_expr(&(Scope){.binder = binder, .input = &pivot->source}, without_alias(item));
    if (!value)
        return NULL;
    if (expr_facts(value).reads_columns || expr_facts(value).is_volatile) {
        error_set(binder->err, "NON_LITERAL_PIVOT_VALUES", item->pos,
                  "each value of PIVOT must be a constant");
        return NULL;
    }
    const Expr *cast = expr_cast(&binder->builder, value, pivot->subject->type, binder->err);
    if (!cast) {
        error_set(binder->err, "PIVOT_VALUE_DATA_TYPE_MISMATCH", item->pos,
                  "this value of PIVOT is %s, but its column is %s",
                  type_sql(binder->arena, value->type),
                  type_sql(binder->arena, pivot->subject->type));
        return NULL;
    }
    const Expr *text = expr_cast(&binder->builder, value, type_of(TYPE_STRING), binder->err);
    const Vector *spelled = text && expr_evaluate(&binder->builder, cast, "a value", binder->err)
                                ? expr_evaluate(&binder->builder, text, "a value", binder->err)
                                : NULL;
    if (!spelled)
        return NULL;
    *name = spelled->nulls[0] ? "null" : arena_string(binder->arena, spelled->bytes[0]);
    if (item->kind == AST_ALIAS)
        *name = item->names.items[0];
    return binder_call(binder, "<=>", (const Expr *[]){pivot->subject, cast}, 2, item->pos);
}

static bool filter_calls(const Pivot *pivot, const Expr *has_value, AggregateCall *calls) {
    for (size_t i = 0; i < pivot->call_count; i++) {
        calls[i] = pivot->calls[i];
        const Expr *both[] = {has_value, calls[i].filter};
        calls[i].filter =
            both[1] ? binder_call(pivot->binder, "and", both, 2, pivot->pos) : has_value;
        if (!calls[i].filter)
            return false;
    }
    return true;
}

/* Binds the aggregates of one value, whose calls are the groups' columns from `first` on. */
static bool bind_cells(Pivot *pivot, Input *groups, size_t first, const char *value_name,
                       NamedValues *outputs) {
    Binder *binder = pivot->binder;
    Grouped grouped = {.source = pivot->source};
    for (size_t i = 0; i < pivot->written_calls.count; i++)
        ARENA_PUSH(binder->arena, grouped.columns, grouped.column_count,
                   (GroupedColumn){pivot->written_calls.items[i], first + i});
    Input input = {.plan = groups->plan, .grouped = &grouped};
    Scope scope = {.binder = binder, .input = &input};
    AstExprs aggregates = pivot->written->aggregates;
    for (size_t i = 0; i < aggregates.count; i++) {
        const AstExpr *item = aggregates.items[i];
        NamedValue cell = {value_name, bind_expr(&scope, without_alias(item)), false};
        if (!cell.value && error_is(binder->err, "MISSING_GROUP_BY"))
            error_hint(binder->err, "In PIVOT, a column must be inside an aggregate function.");
        if (!cell.value)
            return false;
        if (aggregates.count > 1)
            cell.name = arena_printf(binder->arena, "%s_%s", value_name,
                                     item->kind == AST_ALIAS ? item->names.items[0]
                                                             : output_name_of(&scope, item));
        ARENA_PUSH(binder->arena, outputs->items, outputs->count, cell);
    }
    groups->plan = input.plan;
    return true;
}

/* Where all cells are numbers or BOOLEAN, Spark gives NULL for a value with no rows, even for a
 * count. Otherwise it gives what the aggregate does for no rows. */
static bool blank_absent_cells(const Pivot *pivot, size_t first_call, NamedValue *cells) {
    Binder *binder = pivot->binder;
    size_t count = pivot->written->aggregates.count;
    for (size_t i = 0; i < count; i++)
        if (!type_is_numeric(cells[i].value->type) && cells[i].value->type->id != TYPE_BOOLEAN)
            return true;
    const Expr *operands[] = {expr_column(binder->arena, first_call + pivot->call_count - 1,
                                          type_of(TYPE_BIGINT), pivot->pos),
                              expr_integer(binder->arena, TYPE_BIGINT, 0)};
    const Expr *has_rows = binder_call(binder, ">", operands, 2, pivot->pos);
    for (size_t i = 0; i < count; i++) {
        const Expr *value = cells[i].value;
        const Expr *args[] = {has_rows, value, expr_null(binder->arena, value->type)};
        cells[i].value = binder_call(binder, "if", args, 3, pivot->pos);
        if (!cells[i].value)
            return false;
    }
    return true;
}

static bool project_cells(Pivot *pivot, Plan *groups, const char *const *names, Input *input) {
    Binder *binder = pivot->binder;
    Selection selection = {.input.plan = groups};
    NamedValues *outputs = &selection.outputs;
    size_t key_count = input->column_count;
    for (size_t i = 0; i < key_count; i++)
        ARENA_PUSH(binder->arena, outputs->items, outputs->count,
                   (NamedValue){input->columns[i].name,
                                expr_column(binder->arena, i, input->columns[i].type, pivot->pos),
                                false});
    for (size_t i = 0; i < pivot->written->values.count; i++) {
        size_t first_call = key_count + i * pivot->call_count, first_cell = outputs->count;
        if (!bind_cells(pivot, &selection.input, first_call, names[i], outputs) ||
            !blank_absent_cells(pivot, first_call, outputs->items + first_cell))
            return false;
    }
    input->plan = selection_project(binder, &selection, pivot->pos);
    if (input->plan)
        input_add_columns(binder->arena, input, (Qualifier){0}, input->plan->schema, key_count,
                          SIZE_MAX);
    return input->plan != NULL;
}

bool bind_pivot(Binder *binder, const AstRelation *from, Input *input) {
    Pivot pivot = {.binder = binder, .written = &from->pivot, .pos = from->pos};
    AstExprs values = from->pivot.values;
    if (!bind_from(binder, from->left, &pivot.source) || !bind_subject(&pivot) ||
        !bind_calls(&pivot) ||
        !check_part_count(binder, values.count * pivot.call_count, from->pos))
        return false;
    AggregateCall *calls =
        ARENA_ARRAY(binder->arena, AggregateCall, values.count * pivot.call_count);
    const char **names = ARENA_ARRAY(binder->arena, const char *, values.count);
    for (size_t i = 0; i < values.count; i++) {
        const Expr *has_value = bind_value(&pivot, values.items[i], &names[i]);
        if (!has_value || !filter_calls(&pivot, has_value, calls + i * pivot.call_count))
            return false;
    }
    Aggregation aggregation = {
        .pos = from->pos, .calls = calls, .call_count = values.count * pivot.call_count};
    if (!find_keys(&pivot, &aggregation, input))
        return false;
    Plan *groups = binder_check_plan(
        binder, plan_aggregate(&binder->builder, pivot.source.plan, &aggregation), from->pos);
    return groups && project_cells(&pivot, groups, names, input);
}
