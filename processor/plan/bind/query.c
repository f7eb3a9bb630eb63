#include "processor/plan/bind/query.h"

#include "processor/plan/bind/combine.h"
#include "processor/plan/bind/grouping/group_by.h"
#include "processor/plan/bind/intersect.h"
#include "processor/plan/bind/order.h"

static Plan *rename_columns(Binder *binder, Plan *plan, const AstCte *cte) {
    if (cte->columns.count != plan->schema->field_count) {
        error_set(binder->err, "ASSIGNMENT_ARITY_MISMATCH", cte->columns.pos,
                  "\"%s\" lists %zu name%s, but its query has %zu columns", cte->name,
                  cte->columns.count, cte->columns.count == 1 ? "" : "s",
                  plan->schema->field_count);
        return NULL;
    }
    Selection selection = {0};
    selection_of_plan(binder, plan, &selection);
    for (size_t i = 0; i < selection.outputs.count; i++)
        selection.outputs.items[i].name = cte->columns.items[i];
    return selection_project(binder, &selection, cte->pos);
}

Plan *bind_named_query(Binder *binder, NamedQuery *named) {
    named->was_read = true;
    NamedQuery *in_scope = binder->named_queries;
    binder->named_queries = named->outer;
    EnclosingInput *enclosing = binder->enclosing;
    binder->enclosing = named->enclosing;
    Plan *plan = bind_subquery(binder, named->cte->query);
    binder->enclosing = enclosing;
    binder->named_queries = in_scope;
    return plan && named->cte->columns.count ? rename_columns(binder, plan, named->cte) : plan;
}

static bool declare_named_queries(Binder *binder, const AstQuery *query) {
    if (query->recursive)
        return binder_refuse(binder, query->pos, "WITH RECURSIVE");
    for (size_t i = 0; i < query->cte_count; i++) {
        const AstCte *cte = &query->ctes[i];
        if (!binder_spend(binder, i, cte->pos))
            return false;
        for (size_t j = 0; j < i; j++)
            if (names_equal(query->ctes[j].name, cte->name))
                return error_set(binder->err, "DUPLICATED_CTE_NAMES", cte->pos,
                                 "WITH defines \"%s\" twice", cte->name);
        NamedQuery *named = ARENA_NEW(binder->arena, NamedQuery);
        *named = (NamedQuery){
            .cte = cte, .outer = binder->named_queries, .enclosing = binder->enclosing};
        binder->named_queries = named;
    }
    return true;
}

/* A mistake in a WITH query is an error even if nothing reads it. */
static bool check_unread_queries(Binder *binder, const NamedQuery *outer) {
    for (NamedQuery *named = binder->named_queries; named != outer; named = named->outer)
        if (!named->was_read && !bind_named_query(binder, named))
            return false;
    return true;
}

/* A query of any kind but SELECT. */
static Plan *bind_rows(Binder *binder, const AstQuery *query) {
    if (query->kind == QUERY_VALUES)
        return bind_values(binder, query);
    if (query->kind == QUERY_NESTED)
        return bind_subquery(binder, query->inputs[0]);
    if (query->kind == QUERY_UNION)
        return bind_union_all(binder, query);
    return bind_intersect_or_except(binder, query);
}

static Plan *bind_body(Binder *binder, const AstQuery *query) {
    Selection selection = {0};
    if (query->kind != QUERY_SELECT) {
        Plan *plan = bind_rows(binder, query);
        bool is_distinct = query->kind == QUERY_UNION && !query->all;
        if (!plan || (!is_distinct && !query->order_by.count && !query->limit && !query->offset))
            return plan;
        selection_of_plan(binder, plan, &selection);
        if (is_distinct && !bind_distinct(binder, &selection, query->pos))
            return NULL;
    } else if (!bind_select(binder, query, &selection)) {
        return NULL;
    }
    if (!bind_order_and_limit(binder, query, &selection))
        return NULL;
    return selection_project(binder, &selection, query->pos);
}

Plan *bind_subquery(Binder *binder, const AstQuery *query) {
    if (binder->nesting == BIND_MAX_NESTING) {
        error_set(binder->err, "QUERY_TOO_COMPLEX", query->pos,
                  "more than %d queries read one another", BIND_MAX_NESTING);
        error_hint(binder->err, "Store an intermediate result as a table.");
        return NULL;
    }
    NamedQuery *outer = binder->named_queries;
    binder->nesting++;
    Plan *plan = declare_named_queries(binder, query) ? bind_body(binder, query) : NULL;
    if (plan && !check_unread_queries(binder, outer))
        plan = NULL;
    binder->nesting--;
    binder->named_queries = outer;
    return plan;
}
