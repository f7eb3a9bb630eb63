/* processor/plan/bind/binder.h: the state of one query's binding, and the limits on its work. */
#pragma once

#include "processor/plan/bind.h"
#include "processor/sql/ast.h"

enum {
    /* Expressions and columns bound. A CTE or view counts once for each time that it is read. */
    BIND_MAX_COST = 1 << 20,
    BIND_MAX_NESTING = 500, /* of queries, through CTEs too */
};

typedef struct EnclosingInput EnclosingInput;

/* A query of a WITH clause, in a chain of those in scope, innermost first. */
typedef struct NamedQuery NamedQuery;
struct NamedQuery {
    const AstCte *cte;
    NamedQuery *outer;
    EnclosingInput *enclosing; /* where it was written */
    bool was_read;
};

/* Functions that take a binder return false or NULL after they have filled its `err`. */
typedef struct {
    Arena *arena;
    ExprBuilder builder;
    const Settings *settings;
    Catalog *catalog;
    Error *err;
    NamedQuery *named_queries;
    EnclosingInput *enclosing;
    uint32_t subquery_count;
    size_t cost, nesting, copied_steps;
} Binder;

MUST_CHECK bool binder_spend(Binder *binder, size_t cost, SourcePos pos);
/* Accounts for a new step of the plan, and passes a NULL one on. */
Plan *binder_check_plan(Binder *binder, Plan *plan, SourcePos pos);
/* Fails with UNSUPPORTED_FEATURE: "`what` is not supported". */
bool binder_refuse(Binder *binder, SourcePos pos, const char *what);
/* As expr_call: a NULL argument gives NULL. */
const Expr *binder_call(Binder *binder, const char *name, const Expr *const *args, size_t count,
                        SourcePos pos);
