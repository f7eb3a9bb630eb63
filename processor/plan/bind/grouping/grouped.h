/* processor/plan/bind/grouping/grouped.h: binds expressions over rows that have been grouped. They
 * are written in terms of the rows before, of which only the keys and the aggregates are left. */
#pragma once

#include "processor/functions/aggregates/aggregate.h"
#include "processor/plan/aggregate.h"
#include "processor/plan/bind/scope.h"

/* A piece of the query's text whose value is a column of the groups. */
typedef struct {
    const AstExpr *written;
    size_t column;
} GroupedColumn;

struct Grouped {
    Input source; /* the rows before */
    /* Over the source. They are the first columns of the groups. */
    GroupKey *keys;
    size_t key_count;
    GroupedColumn *columns;
    size_t column_count;
    bool has_sets;    /* the column after the keys then has a bit for each key that is left out */
    bool is_distinct; /* of SELECT DISTINCT, and not GROUP BY */
};

/* Makes `input` the groups that `plan` gives. Borrows `grouped`. */
void input_become_groups(Arena *arena, Input *input, Plan *plan, const Grouped *grouped);
/* For a scope over groups. Returns false for an expression that is to be bound from its parts.
 * Otherwise *value is the result, or NULL after an error. */
bool bind_grouped(const Scope *scope, const AstExpr *expr, const Expr **value);
/* As bind_star. */
MUST_CHECK bool bind_grouped_star(const Scope *scope, const AstExpr *star, NamedValues *values);
/* The index of the key that equals it, or the number of keys. */
size_t grouped_find_key(const Grouped *grouped, const Expr *value);
/* Whether it is a call of grouping or grouping_id. */
bool is_grouping_call(const AstExpr *expr);
