#include "processor/plan/bind/subquery.h"

#include "processor/plan/bind/calls/routine_call.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/grouping/aggregate_call.h"
#include "processor/plan/bind/query.h"
#include "processor/plan/subquery/apply.h"

void enclosing_enter(Binder *binder, EnclosingInput *enclosing, Input *input, SourcePos pos) {
    *enclosing = (EnclosingInput){input, binder->enclosing,
                                  .correlation = {&binder->builder, binder->err, pos,
                                                  .id = binder->subquery_count++,
                                                  .copied_steps = &binder->copied_steps}};
    binder->enclosing = enclosing;
}

const Expr *enclosing_read(Binder *binder, EnclosingInput *enclosing, const AstNames *name,
                           SourcePos pos) {
    EnclosingInput *innermost = binder->enclosing;
    binder->enclosing = NULL;
    const Expr *value = bind_expr(&(Scope){.binder = binder, .input = enclosing->input},
                                  &(AstExpr){.kind = AST_NAME, .pos = pos, .names = *name});
    binder->enclosing = innermost;
    /* A function's parameter may be a constant, or a value of a query further out. */
    return value && conjunct_sides(value, 0) ? correlation_read(&enclosing->correlation, value)
                                             : value;
}

static bool is_operator(const AstExpr *expr, const char *name) {
    return expr->kind == AST_CALL && strcmp(expr->name, name) == 0;
}

static bool is_false(const AstExpr *expr) {
    return expr->kind == AST_LITERAL && expr->type->id == TYPE_BOOLEAN && !expr->literal.i64;
}

bool negates_operands(const Scope *scope, const AstExpr *call) {
    if (is_operator(call, "not") ||
        (is_operator(call, "=") && call->args.count == 2 &&
         (is_false(call->args.items[0]) || is_false(call->args.items[1]))))
        return !scope->is_negated;
    return scope->is_negated && (is_operator(call, "and") || is_operator(call, "or"));
}

/* A subquery that has been bound, and is yet to be joined. */
typedef struct {
    EnclosingInput enclosing;
    Plan *rows;
    Exprs operands; /* of IN */
} Subquery;

static bool bind_operands(const Scope *scope, const AstExpr *left, Exprs *operands) {
    Scope plain = *scope;
    plain.is_negated = false;
    if (is_operator(left, "struct"))
        return bind_arguments(&plain, left, operands);
    const Expr *value = bind_expr(&plain, left);
    ARENA_PUSH(scope->binder->arena, operands->items, operands->count, value);
    return value != NULL;
}

static bool check_operands(Binder *binder, const Subquery *subquery, SourcePos pos) {
    const Type *schema = subquery->rows->schema;
    Exprs operands = subquery->operands;
    if (operands.count != schema->field_count)
        return error_set(binder->err, "DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH", pos,
                         "IN has %zu value%s on its left, but its subquery has %zu column%s",
                         operands.count, operands.count == 1 ? "" : "s", schema->field_count,
                         schema->field_count == 1 ? "" : "s");
    for (size_t i = 0; i < operands.count; i++) {
        if (expr_facts(operands.items[i]).first_variable != SIZE_MAX)
            return binder_refuse(binder, pos, "a lambda's parameter before IN with a subquery");
        const Expr *pair[] = {operands.items[i],
                              expr_column(binder->arena, i, type_child(schema, i), pos)};
        if (binder_call(binder, "=", pair, 2, pos))
            continue;
        if (error_is(binder->err, "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES"))
            binder->err->error_class = "DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH";
        return false;
    }
    return true;
}

static bool check_value(Binder *binder, const Plan *rows, SourcePos pos) {
    if (rows->schema->field_count != 1)
        return error_set(
            binder->err,
            "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN", pos,
            "a subquery that stands for a value must have one column, not %zu",
            rows->schema->field_count);
    if (!rows->streaming)
        return true;
    binder_refuse(binder, pos, "a stream in a subquery that stands for a value");
    return error_hint(binder->err, "Read its tables without STREAM.");
}

static bool bind_parts(const Scope *scope, const AstExpr *expr, Subquery *subquery) {
    Binder *binder = scope->binder;
    *subquery = (Subquery){0};
    if (!scope->input->plan)
        return binder_refuse(binder, expr->pos, "a subquery in this place");
    if (expr->kind == AST_IN_SUBQUERY &&
        !bind_operands(scope, expr->args.items[0], &subquery->operands))
        return false;
    enclosing_enter(binder, &subquery->enclosing, scope->input, expr->pos);
    subquery->rows = bind_subquery(binder, expr->query);
    binder->enclosing = subquery->enclosing.outer;
    subquery->enclosing.correlation.outer = scope->input->plan;
    if (!subquery->rows || expr->kind == AST_EXISTS)
        return subquery->rows != NULL;
    return expr->kind == AST_SUBQUERY ? check_value(binder, subquery->rows, expr->pos)
                                      : check_operands(binder, subquery, expr->pos);
}

/* The operands become columns, since several joins may read them. */
static Membership membership_of(Subquery *subquery, bool is_negated) {
    Correlation *correlation = &subquery->enclosing.correlation;
    Exprs operands = subquery->operands;
    lifted_compute(correlation, &correlation->outer, operands.items, operands.count);
    return (Membership){subquery->rows, operands.items, operands.count, is_negated};
}

static const Expr *join_subquery(const Scope *scope, const AstExpr *expr, Subquery *subquery) {
    Correlation *correlation = &subquery->enclosing.correlation;
    if (expr->kind == AST_SUBQUERY)
        return apply_scalar(correlation, subquery->rows);
    Membership membership = membership_of(subquery, scope->is_negated);
    return apply_membership(correlation, &membership);
}

bool join_pair_check(Binder *binder, const Input *input, SourcePos pos) {
    return input->plan->schema->field_count == input->pair->column_count ||
           binder_refuse(binder, pos,
                         "a time window, a window function, or a random argument of a function "
                         "with a subquery, in ON");
}

/* Rewrites the values over the sides' own columns, and returns the sides that they read. */
static unsigned move_to_sides(const Scope *scope, const Expr **values, size_t count) {
    Binder *binder = scope->binder;
    const JoinPair *pair = scope->input->pair;
    bool *is_read = ARENA_ARRAY(binder->arena, bool, pair->column_count);
    for (size_t i = 0; i < count; i++)
        expr_mark_columns(values[i], is_read);
    const Expr **columns = ARENA_ARRAY(binder->arena, const Expr *, pair->column_count);
    unsigned sides = 0;
    for (size_t i = 0; i < pair->column_count; i++) {
        columns[i] = expr_column(binder->arena, pair->columns[i].index,
                                 type_child(scope->input->plan->schema, i), NO_POS);
        sides |= is_read[i] ? 1U << pair->columns[i].side : 0;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = expr_substitute(&binder->builder, values[i], columns);
    return sides;
}

static const Expr *join_to_side(const Scope *scope, const AstExpr *expr, Subquery *subquery) {
    Binder *binder = scope->binder;
    Input *input = scope->input;
    JoinPair *pair = input->pair;
    Correlation *correlation = &subquery->enclosing.correlation;
    unsigned sides = move_to_sides(scope, correlation->values, correlation->slot_count) |
                     move_to_sides(scope, subquery->operands.items, subquery->operands.count);
    if (sides == (READS_LEFT | READS_RIGHT)) {
        correlation_refuse(correlation,
                           "a subquery that reads both sides of an outer, semi or anti join",
                           "Use an inner join, or move the subquery to WHERE.");
        return NULL;
    }
    size_t side = sides == READS_RIGHT;
    correlation->outer = pair->sides[side];
    const Expr *value = join_subquery(scope, expr, subquery);
    if (!value)
        return NULL;
    lifted_compute(correlation, &correlation->outer, &value, 1);
    pair->sides[side] = binder_check_plan(binder, correlation->outer, expr->pos);
    ARENA_PUSH(binder->arena, pair->columns, pair->column_count, (PairColumn){side, value->index});
    const Expr *place = expr_null(binder->arena, value->type);
    input->plan = plan_with_columns(binder->arena, input->plan, (const char *[]){""}, &place, 1);
    return pair->sides[side]
               ? expr_column(binder->arena, pair->column_count - 1, value->type, expr->pos)
               : NULL;
}

const Expr *bind_subquery_expr(const Scope *scope, const AstExpr *expr) {
    Subquery subquery;
    if (!bind_parts(scope, expr, &subquery))
        return NULL;
    if (scope->input->pair)
        return join_pair_check(scope->binder, scope->input, expr->pos)
                   ? join_to_side(scope, expr, &subquery)
                   : NULL;
    const Expr *value = join_subquery(scope, expr, &subquery);
    Plan *plan =
        value ? binder_check_plan(scope->binder, subquery.enclosing.correlation.outer, expr->pos)
              : NULL;
    if (!plan)
        return NULL;
    scope->input->plan = plan;
    return value;
}

static bool set_plan(const Scope *scope, Plan *plan, SourcePos pos) {
    scope->input->plan = binder_check_plan(scope->binder, plan, pos);
    return scope->input->plan != NULL;
}

static bool filter_by(const Scope *scope, const Expr *condition, SourcePos pos) {
    Binder *binder = scope->binder;
    if (!condition)
        return reclassify_misplaced_aggregate(binder, "INVALID_WHERE_CONDITION");
    return set_plan(scope, plan_filter(&binder->builder, scope->input->plan, condition), pos);
}

/* An operand of AND need not be BOOLEAN, if it can be cast. */
static const Expr *bind_conjunct(const Scope *scope, const AstExpr *written) {
    const Expr *value = bind_expr(scope, written);
    if (!value || value->type->id == TYPE_BOOLEAN)
        return value;
    const Expr *operands[] = {value, expr_boolean(scope->binder->arena, true)};
    return binder_call(scope->binder, "and", operands, 2, written->pos);
}

/* IN or EXISTS under any number of NOTs, or NULL. */
static const AstExpr *membership_within(const AstExpr *expr, bool *is_negated) {
    for (; is_operator(expr, "not") && expr->args.count == 1; expr = expr->args.items[0])
        *is_negated = !*is_negated;
    return expr->kind == AST_EXISTS || expr->kind == AST_IN_SUBQUERY ? expr : NULL;
}

static bool filter_by_subquery(const Scope *scope, const AstExpr *written, const char *clause) {
    bool is_negated = false;
    const AstExpr *test = membership_within(written, &is_negated);
    if (!test)
        return filter_by(
            scope, clause ? bind_condition(scope, written, clause) : bind_conjunct(scope, written),
            written->pos);
    Subquery subquery;
    if (!bind_parts(scope, test, &subquery))
        return false;
    Correlation *correlation = &subquery.enclosing.correlation;
    Membership membership = membership_of(&subquery, is_negated);
    return apply_membership_filter(correlation, &membership, !is_negated) &&
           set_plan(scope, correlation->outer, test->pos);
}

static void split_conjuncts(Binder *binder, const AstExpr *expr, AstExprs *parts) {
    if (!is_operator(expr, "and") || !expr->spelling || !brings_subquery(binder, expr)) {
        ARENA_PUSH(binder->arena, parts->items, parts->count, expr);
        return;
    }
    for (size_t i = 0; i < expr->args.count; i++)
        split_conjuncts(binder, expr->args.items[i], parts);
}

/* As in Spark, the parts with no subquery come first, and so can order the joins. */
bool bind_filter(const Scope *scope, const AstExpr *written, const char *clause) {
    Binder *binder = scope->binder;
    if (scope->windows) /* a later window function must still see all rows */
        return filter_by(scope, bind_condition(scope, written, clause), written->pos);
    AstExprs parts = {0};
    split_conjuncts(binder, written, &parts);
    if (parts.count == 1)
        return filter_by_subquery(scope, written, clause);
    Conjuncts plain = {0};
    for (size_t i = 0; i < parts.count; i++) {
        if (brings_subquery(binder, parts.items[i]))
            continue;
        const Expr *conjunct = bind_conjunct(scope, parts.items[i]);
        if (!conjunct)
            return filter_by(scope, NULL, written->pos);
        conjuncts_push(binder->arena, &plain, conjunct);
    }
    if (plain.count && !filter_by(scope, conjuncts_combine(&binder->builder, plain), written->pos))
        return false;
    for (size_t i = 0; i < parts.count; i++)
        if (brings_subquery(binder, parts.items[i]) &&
            !filter_by_subquery(scope, parts.items[i], NULL))
            return false;
    return true;
}
