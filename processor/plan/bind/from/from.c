#include "processor/plan/bind/from/from.h"

#include "processor/plan/bind/calls/generator.h"
#include "processor/plan/bind/calls/routine_call.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/from/change_reading.h"
#include "processor/plan/bind/from/join.h"
#include "processor/plan/bind/from/pivot.h"
#include "processor/plan/bind/from/range_call.h"
#include "processor/plan/bind/from/source_call.h"
#include "processor/plan/bind/from/unpivot.h"
#include "processor/plan/bind/from/watermark.h"
#include "processor/plan/bind/query.h"
#include "processor/sql/changes_call.h"

enum { NAME_MAX_PARTS = 3 };

static bool name_columns(Binder *binder, const AstRelation *from, size_t visible_count,
                         Input *input) {
    const AstNames *names = &from->column_aliases;
    bool is_values = from->query && from->query->kind == QUERY_VALUES;
    if (names->count && names->count != visible_count)
        return error_set(binder->err,
                         is_values ? "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH"
                                   : "ASSIGNMENT_ARITY_MISMATCH",
                         names->pos, "the list has %zu name%s, but there are %zu columns",
                         names->count, names->count == 1 ? "" : "s", visible_count);
    for (size_t i = 0; i < names->count; i++)
        input->columns[i].name = names->items[i];
    return true;
}

/* Takes a NULL plan as a failure that has been reported. */
static bool read_plan(Binder *binder, const AstRelation *from, Plan *plan, Qualifier qualifier,
                      size_t visible_count, Input *input) {
    input->plan = plan;
    if (!plan || !binder_spend(binder, 1 + plan->schema->field_count, from->pos))
        return false;
    if (visible_count > plan->schema->field_count)
        visible_count = plan->schema->field_count;
    if (from->alias)
        qualifier = qualifier_of_alias(binder->arena, from->alias);
    input_add_columns(binder->arena, input, qualifier, plan->schema, 0, visible_count);
    return name_columns(binder, from, visible_count, input);
}

static bool refuse_stream(Binder *binder, const AstRelation *from) {
    error_set(binder->err, "INCOMPATIBLE_BATCH_VIEW_READ", from->pos,
              "this is read with STREAM, but it reads no stream itself");
    return error_hint(binder->err, "Put STREAM before the table or the files that it reads.");
}

static bool read_query(Binder *binder, const AstRelation *from, Plan *plan, const char *name,
                       Input *input) {
    if (plan && from->streaming && !plan->streaming)
        return refuse_stream(binder, from);
    return read_plan(binder, from, plan, qualifier_of_alias(binder->arena, name), SIZE_MAX, input);
}

static Qualifier full_name(Binder *binder, const AstNames *name) {
    const char **parts = ARENA_ARRAY(binder->arena, const char *, NAME_MAX_PARTS);
    const AstStatement *used = binder->catalog->statement;
    parts[0] = used && used->catalog ? used->catalog : binder->settings->catalog;
    parts[1] = used && used->schema ? used->schema : binder->settings->schema;
    for (size_t i = 0; i < name->count; i++)
        parts[NAME_MAX_PARTS - name->count + i] = name->items[i];
    return (Qualifier){parts, NAME_MAX_PARTS};
}

static bool refuse_changes(Binder *binder, const AstNames *name) {
    error_set(binder->err, "UNSUPPORTED_FEATURE", name->pos,
              "\"%s\" is not a stored table, so it has no commits to read or to skip",
              names_joined(binder->arena, name));
    return error_hint(binder->err, "Name a streaming table or a materialized view.");
}

static bool read_named(Binder *binder, const AstRelation *from, const AstNames *name,
                       const ChangeReading *changes, Input *input) {
    if (name->count > NAME_MAX_PARTS) {
        error_set(binder->err, "TABLE_OR_VIEW_NOT_FOUND", from->pos,
                  "\"%s\" has too many parts for a table's name",
                  names_joined(binder->arena, name));
        return error_hint(binder->err, "The longest form is catalog.schema.table.");
    }
    RelationName wanted = {name->items, name->count, name->pos, from->streaming, changes};
    size_t visible_count = SIZE_MAX;
    Plan *plan = binder->catalog->find(binder->catalog, &wanted, &visible_count, binder->err);
    if (plan && changes && (plan->kind != PLAN_SCAN || plan->relation->changes != changes))
        return refuse_changes(binder, name);
    return plan && binder_spend(binder, plan->bind_cost, from->pos) &&
           read_plan(binder, from, plan, full_name(binder, name), visible_count, input);
}

static bool bind_table(Binder *binder, const AstRelation *from, Input *input) {
    const AstNames *name = &from->name;
    const ChangeReading *changes = NULL;
    if (!bind_change_options(binder, from, &changes))
        return false;
    for (NamedQuery *named = binder->named_queries; named && name->count == 1; named = named->outer)
        if (names_equal(named->cte->name, name->items[0]))
            return changes ? refuse_changes(binder, name)
                           : read_query(binder, from, bind_named_query(binder, named),
                                        name->items[0], input);
    return read_named(binder, from, name, changes, input);
}

/* Adds the columns of the generator that `from` calls to `input`. Only a lateral one reads it. */
static bool add_generated(Binder *binder, const AstRelation *from, bool lateral, bool outer,
                          Input *input) {
    if (from->streaming)
        return refuse_stream(binder, from);
    Input visible = lateral ? *input : (Input){.plan = input->plan};
    size_t first = 0;
    if (!bind_generator(&(Scope){.binder = binder, .input = &visible}, from->call, outer,
                        &from->column_aliases, &first))
        return false;
    input->plan = visible.plan;
    input_add_columns(binder->arena, input, qualifier_of_alias(binder->arena, from->alias),
                      input->plan->schema, first, SIZE_MAX);
    return true;
}

static bool read_routine(Binder *binder, const AstRelation *from, const Routine *routine,
                         Input *input) {
    const AstNames *aliases = &from->column_aliases;
    Plan *plan = bind_routine_rows(binder, from->call, routine);
    if (plan && aliases->count && aliases->count != plan->schema->field_count)
        return error_set(binder->err, "NUM_TABLE_VALUE_ALIASES_MISMATCH", aliases->pos,
                         "the list must have a name for each of the %zu columns of \"%s\"",
                         plan->schema->field_count, from->call->name);
    return read_query(binder, from, plan, routine_short_name(routine), input);
}

static bool bind_function(Binder *binder, const AstRelation *from, Input *input) {
    const Routine *routine = called_routine(binder, from->call);
    if (routine)
        return read_routine(binder, from, routine, input);
    if (ast_is_changes_call(from)) {
        AstNames table;
        const ChangeReading *changes = bind_change_range(binder, from, &table);
        return changes && read_named(binder, from, &table, changes, input);
    }
    bool is_last = strcmp(from->call->name, "last_snapshot_version") == 0;
    if ((is_last || strcmp(from->call->name, "current_snapshot_version") == 0) &&
        from->call->args.count == 0 && binder->catalog && binder->catalog->snapshot_version) {
        Catalog *catalog = binder->catalog;
        Plan *version = catalog->snapshot_version(catalog, is_last, from->call->pos, binder->err);
        return read_plan(binder, from, version, (Qualifier){0}, 1, input);
    }
    if (strcmp(from->call->name, "range") == 0)
        return read_plan(binder, from, bind_range_call(binder, from), (Qualifier){0}, 1, input);
    if (!source_function_exists(from->call->name)) {
        input->plan = plan_one_row(binder->arena);
        return add_generated(binder, from, false, false, input);
    }
    Plan *plan = bind_source_call(binder, from);
    return plan &&
           read_plan(binder, from, plan, (Qualifier){0}, plan->relation->visible_count, input);
}

static bool check_modifiers(Binder *binder, const AstRelation *from) {
    if (from->options.count && from->kind != FROM_TABLE)
        return binder_refuse(binder, from->options.items[0].pos,
                             arena_printf(binder->arena, "the option \"%s\" after WITH",
                                          from->options.items[0].key));
    return true;
}

/* A join with a generator needs no state: it is a LATERAL VIEW in another spelling. */
static bool bind_any_join(Binder *binder, const AstRelation *from, Input *input) {
    const AstJoin *join = &from->join;
    const AstRelation *right = from->right;
    const AstExpr *on = join->on;
    if (on && on->kind == AST_LITERAL && on->type->id == TYPE_BOOLEAN && on->literal.i64)
        on = NULL;
    bool outer = join->kind == JOIN_LEFT && join->on && !on;
    if (right->kind != FROM_FUNCTION || !generator_exists(right->call->name) || join->natural ||
        join->using_columns.count ||
        !(outer || join->kind == JOIN_INNER || join->kind == JOIN_CROSS))
        return bind_join(binder, from, input);
    if (right->watermark)
        return binder_refuse(binder, right->watermark->pos, "WATERMARK on a generator");
    if (!check_modifiers(binder, right) || !bind_from(binder, from->left, input) ||
        !add_generated(binder, right, right->lateral, outer, input))
        return false;
    if (!on)
        return true;
    const Expr *condition = bind_condition(&(Scope){.binder = binder, .input = input}, on, "ON");
    if (condition)
        input->plan = plan_filter(&binder->builder, input->plan, condition);
    return condition != NULL;
}

static bool rename_pivoted(Binder *binder, const AstRelation *from, Input *input) {
    for (size_t i = 0; from->alias && i < input->column_count; i++)
        input->columns[i].qualifier = qualifier_of_alias(binder->arena, from->alias);
    return name_columns(binder, from, input->column_count, input);
}

static bool bind_relation(Binder *binder, const AstRelation *from, Input *input) {
    switch (from->kind) {
    case FROM_TABLE:
        return bind_table(binder, from, input);
    case FROM_FUNCTION:
        return bind_function(binder, from, input);
    case FROM_SUBQUERY:
        return read_query(binder, from, bind_subquery(binder, from->query), NULL, input);
    case FROM_LATERAL_VIEW:
        return bind_from(binder, from->left, input) &&
               add_generated(binder, from, true, from->outer, input);
    case FROM_JOIN:
        return bind_any_join(binder, from, input);
    case FROM_PIVOT:
        return bind_pivot(binder, from, input) && rename_pivoted(binder, from, input);
    default:
        return bind_unpivot(binder, from, input) && rename_pivoted(binder, from, input);
    }
}

bool bind_from(Binder *binder, const AstRelation *from, Input *input) {
    return check_modifiers(binder, from) && bind_relation(binder, from, input) &&
           (!from->watermark || bind_watermark(binder, from, input));
}
