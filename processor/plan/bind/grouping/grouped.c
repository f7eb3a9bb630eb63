#include "processor/plan/bind/grouping/grouped.h"

#include "processor/functions/cast/cast.h"
#include "processor/functions/expr_equal.h"
#include "processor/plan/bind/calls/routine_call.h"
#include "processor/plan/bind/expression.h"
#include "processor/plan/bind/star.h"
#include "processor/plan/join/conjuncts.h"
#include "processor/sql/lexer.h"

#include <strings.h>

size_t grouped_find_key(const Grouped *grouped, const Expr *value) {
    size_t key = 0;
    while (key < grouped->key_count && !expr_equal(grouped->keys[key].value, value))
        key++;
    return key;
}

void input_become_groups(Arena *arena, Input *input, Plan *plan, const Grouped *grouped) {
    *input = (Input){.plan = plan, .grouped = grouped};
    for (size_t i = 0; i < grouped->source.column_count; i++) {
        InputColumn column = grouped->source.columns[i];
        column.index = grouped_find_key(
            grouped, &(Expr){.kind = EXPR_COLUMN, .type = column.type, .index = column.index});
        if (column.index < grouped->key_count)
            ARENA_PUSH(arena, input->columns, input->column_count, column);
    }
}

static const Expr *column_of(const Scope *scope, size_t index, SourcePos pos) {
    return expr_column(scope->binder->arena, index, type_child(scope->input->plan->schema, index),
                       pos);
}

/* Binds it over the source, and changes nothing there. */
static const Expr *probe(const Scope *scope, const AstExpr *expr) {
    Input source = scope->input->grouped->source;
    return bind_expr(&(Scope){.binder = scope->binder,
                              .input = &source,
                              .variables = scope->variables,
                              .is_probe = true},
                     expr);
}

/* A column of the source, or a field of one, in terms of the keys; or NULL. */
static const Expr *over_keys(const Scope *scope, const Expr *value) {
    const Grouped *grouped = scope->input->grouped;
    if (!expr_facts(value).reads_columns)
        return value;
    size_t key = grouped_find_key(grouped, value);
    if (key < grouped->key_count)
        return column_of(scope, key, value->pos);
    if (value->kind != EXPR_CALL)
        return NULL;
    const Expr **args = ARENA_ARRAY(scope->binder->arena, const Expr *, value->arg_count);
    for (size_t i = 0; i < value->arg_count; i++) {
        args[i] = over_keys(scope, value->args[i]);
        if (!args[i])
            return NULL;
    }
    Expr copy = *value;
    copy.args = args;
    return expr_kernel(&scope->binder->builder, copy);
}

static bool refuse_ungrouped(const Scope *scope, const char *name, SourcePos pos) {
    Error *err = scope->binder->err;
    const Grouped *grouped = scope->input->grouped;
    if (grouped->is_distinct) {
        error_set(err, "UNRESOLVED_COLUMN.WITH_SUGGESTION", pos,
                  "\"%s\" is not among the columns of SELECT DISTINCT", name);
        return error_hint(err, "Add it to the select list.");
    }
    error_set(err, grouped->key_count ? "MISSING_AGGREGATION" : "MISSING_GROUP_BY", pos,
              "\"%s\" is neither in GROUP BY nor inside an aggregate function", name);
    return error_hint(err, "Add it to GROUP BY, or write any_value(%s).", name);
}

static bool is_unresolved(const Error *err) {
    return error_is(err, "UNRESOLVED_COLUMN.WITH_SUGGESTION") ||
           error_is(err, "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION");
}

static bool names_output(const Scope *scope, const AstNames *name) {
    for (size_t i = 0; scope->outputs_first && i < scope->outputs->count; i++)
        if (names_equal(scope->outputs->items[i].name, name->items[0]))
            return !input_qualifier_length(&scope->input->grouped->source, name);
    return false;
}

static bool names_alias(const Scope *scope, const AstNames *name) {
    for (size_t i = 0; scope->outputs && i < scope->outputs->count; i++)
        if (scope->outputs->items[i].is_alias &&
            names_equal(scope->outputs->items[i].name, name->items[0]))
            return true;
    return false;
}

/* A key outranks an alias, which outranks a column that is no key. */
static const Expr *bind_grouped_name(const Scope *scope, const AstExpr *expr) {
    Error *err = scope->binder->err;
    if (names_output(scope, &expr->names))
        return scope_resolve(scope, &expr->names, expr->pos);
    const Expr *before = probe(scope, expr);
    bool is_from_outside = before && !conjunct_sides(before, 0);
    const Expr *value = before && !(is_from_outside && names_alias(scope, &expr->names))
                            ? over_keys(scope, before)
                            : NULL;
    if (value)
        return value;
    Error source_error = *err;
    /* A column that is no key still hides an enclosing query's. */
    EnclosingInput *enclosing = scope->binder->enclosing;
    scope->binder->enclosing = is_from_outside ? enclosing : NULL;
    value = scope_resolve(scope, &expr->names, expr->pos);
    scope->binder->enclosing = enclosing;
    if (value || !is_unresolved(err))
        return value;
    if (before)
        refuse_ungrouped(scope, names_joined(scope->binder->arena, &expr->names), expr->pos);
    else
        *err = source_error;
    return NULL;
}

bool is_grouping_call(const AstExpr *expr) {
    return expr->kind == AST_CALL &&
           (strcmp(expr->name, "grouping") == 0 || strcmp(expr->name, "grouping_id") == 0);
}

static const Expr *bind_grouping_call(const Scope *scope, const AstExpr *call) {
    Binder *binder = scope->binder;
    const Grouped *grouped = scope->input->grouped;
    bool is_id = strcmp(call->name, "grouping_id") == 0;
    size_t count = call->args.count;
    bool matches = is_id ? !count || count == grouped->key_count : count == 1;
    size_t key = 0;
    for (size_t i = 0; matches && i < count; i++) {
        const Expr *value = bind_expr(scope, call->args.items[i]);
        const Expr *before = probe(scope, call->args.items[i]);
        if (!value && !before)
            return NULL;
        if (before)
            key = grouped_find_key(grouped, before);
        else /* an alias */
            key = value->kind == EXPR_COLUMN ? value->index : SIZE_MAX;
        matches = is_id ? key == i : key < grouped->key_count;
    }
    if (!matches) {
        error_set(binder->err, is_id ? "GROUPING_ID_COLUMN_MISMATCH" : "GROUPING_COLUMN_MISMATCH",
                  call->pos, "\"%s\" takes %s", call->name,
                  is_id ? "all the keys of GROUP BY in order, or none" : "one key of GROUP BY");
        return NULL;
    }
    const Expr *id = column_of(scope, grouped->key_count, call->pos);
    if (is_id)
        return id;
    const Expr *place =
        expr_integer(binder->arena, TYPE_INT, (int64_t)(grouped->key_count - 1 - key));
    const Expr *shifted =
        binder_call(binder, "shiftright", (const Expr *[]){id, place}, 2, call->pos);
    const Expr *one = expr_integer(binder->arena, TYPE_BIGINT, 1);
    const Expr *bit = binder_call(binder, "&", (const Expr *[]){shifted, one}, 2, call->pos);
    return bit ? expr_cast(&binder->builder, bit, type_of(TYPE_TINYINT), binder->err) : NULL;
}

/* Whether anything but a name can equal a key. */
static bool has_computed_keys(const Grouped *grouped) {
    bool found = grouped->is_distinct || grouped->source.time_window;
    for (size_t i = 0; i < grouped->key_count; i++)
        found |= grouped->keys[i].value->kind == EXPR_CALL;
    return found;
}

/* Takes the next token that is no space or comment from `text`, which lies within a statement. */
static Lexeme next_token(Bytes *text, Bytes *spelling) {
    while (text->size) {
        Lexeme token = lexer_scan(text->data);
        *spelling = (Bytes){text->data, token.size < text->size ? token.size : text->size};
        *text = (Bytes){text->data + spelling->size, text->size - spelling->size};
        if (token.kind != TOKEN_SPACE && token.kind != TOKEN_COMMENT)
            return token;
    }
    return (Lexeme){TOKEN_END, 0};
}

/* A subquery is never bound twice to be compared, so a key with one is known by its text. */
static bool repeats_subquery(const Binder *binder, const AstExpr *key, const AstExpr *expr) {
    if (!key || !expr->text.size || key->kind != expr->kind || key->depth != expr->depth)
        return false;
    for (Bytes a = key->text, b = expr->text, in_a, in_b;;) {
        TokenKind kind = next_token(&a, &in_a).kind;
        if (kind != next_token(&b, &in_b).kind)
            return false;
        if (kind == TOKEN_END)
            return brings_subquery(binder, expr);
        if (in_a.size != in_b.size ||
            (kind == TOKEN_WORD ? strncasecmp : strncmp)(in_a.data, in_b.data, in_a.size) != 0)
            return false;
    }
}

bool bind_grouped(const Scope *scope, const AstExpr *expr, const Expr **value) {
    const Grouped *grouped = scope->input->grouped;
    for (size_t i = 0; i < grouped->column_count; i++) {
        const AstExpr *written = grouped->columns[i].written;
        if (written == expr || repeats_subquery(scope->binder, written, expr)) {
            *value = column_of(scope, grouped->columns[i].column, expr->pos);
            return true;
        }
    }
    if (expr->kind == AST_NAME || (grouped->has_sets && is_grouping_call(expr))) {
        *value = (expr->kind == AST_NAME ? bind_grouped_name : bind_grouping_call)(scope, expr);
        return true;
    }
    /* A constant stays one, since a function may need it to be. */
    const Expr *before = expr->args.count && has_computed_keys(grouped) ? probe(scope, expr) : NULL;
    size_t key =
        before && expr_facts(before).reads_columns ? grouped_find_key(grouped, before) : SIZE_MAX;
    *value = key < grouped->key_count ? column_of(scope, key, expr->pos) : NULL;
    return *value != NULL;
}

bool bind_grouped_star(const Scope *scope, const AstExpr *star, NamedValues *values) {
    Input source = scope->input->grouped->source;
    size_t first = values->count;
    if (!bind_star(&(Scope){.binder = scope->binder, .input = &source}, star, values))
        return false;
    for (NamedValue *item = values->items + first; item < values->items + values->count; item++) {
        item->value = over_keys(scope, item->value);
        if (!item->value)
            return refuse_ungrouped(scope, item->name, star->pos);
    }
    return true;
}
