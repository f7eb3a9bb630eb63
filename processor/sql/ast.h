/* processor/sql/ast.h: the syntax tree of expressions and queries. Lives in the parser's arena, and
 * is immutable once parsed. Names are as written, without their quotes. Optional parts are NULL.
 * No tree is deeper than AST_MAX_DEPTH nodes, so later passes may recurse. */
#pragma once

#include "core/options.h"
#include "core/type.h"

enum { AST_MAX_DEPTH = 400 };

typedef struct AstExpr AstExpr;
typedef struct AstQuery AstQuery;
typedef struct AstRelation AstRelation;

/* A dotted name (a.b.c), or a list of names (a, b, c). */
typedef struct {
    const char **items;
    size_t count;
    SourcePos pos;
} AstNames;

typedef struct {
    const AstExpr **items;
    size_t count;
} AstExprs;

typedef struct {
    const AstExpr *value;
    bool descending;
    bool nulls_first; /* with the default applied: first when ascending */
} AstSortKey;

typedef struct {
    AstSortKey *items;
    size_t count;
} AstOrder;

typedef enum {
    BOUND_UNBOUNDED_PRECEDING,
    BOUND_PRECEDING,
    BOUND_CURRENT_ROW,
    BOUND_FOLLOWING,
    BOUND_UNBOUNDED_FOLLOWING,
} AstBoundKind;

typedef struct {
    AstBoundKind kind;
    const AstExpr *offset; /* PRECEDING and FOLLOWING */
} AstBound;

typedef enum { FRAME_DEFAULT, FRAME_ROWS, FRAME_RANGE } AstFrameKind;

typedef struct {
    SourcePos pos;
    const char *name; /* in a WINDOW clause: the name that it defines */
    const char *base; /* OVER w: the named window that it stands for */
    AstExprs partition_by;
    AstOrder order_by;
    AstFrameKind frame;
    AstBound start, end;
} AstWindow;

/* A typed value, held as a vector of its type's layout would hold it. */
typedef struct {
    bool is_null; /* NULL, of type VOID */
    /* TIMESTAMP '...' needs the session's zone: `bytes` is then its text, known to be valid. */
    bool is_text;
    int64_t i64; /* BOOLEAN too */
    double f64;
    Int128 i128;
    Bytes bytes; /* with a NUL after it; escapes are resolved */
    CalendarInterval interval;
} AstLiteral;

/* What only a call written as name(...) can have. */
typedef struct {
    bool distinct;
    bool ignore_nulls, respect_nulls;
    const AstExpr *filter;
    AstOrder within_group;
    const AstWindow *over;
} AstCallClauses;

typedef enum {
    AST_LITERAL, /* `type` and `literal` */
    /* `names`: a column, maybe after its table and before its fields; or a lambda's parameter.
     * current_date and the like without parentheses come as names, since a column outranks them. */
    AST_NAME,
    AST_STAR,  /* [`names`.]* [EXCEPT (`args`, each a NAME)]; in count(*) and struct(*) too */
    AST_FIELD, /* args[0].`name`, where args[0] is no NAME */
    /* `name`(`args`), in lower case. Operators and special syntax become calls: NOT LIKE is
     * not(like()), IS TRUE is <=>, a simple CASE compares with =, (a, b) is struct(a, b), and
     * long chains of AND and OR are balanced. A node may then be shared by several parents. */
    AST_CALL,
    AST_CAST,     /* args[0] to `type` */
    AST_TRY_CAST, /* likewise */
    AST_LAMBDA,   /* `names` -> args[0] */
    /* args[0] AS `names`: one name, or several for a generator. In a select list, struct(...) or
     * PIVOT. */
    AST_ALIAS,
    AST_NAMED_ARGUMENT, /* `name` => args[0] */
    AST_SUBQUERY,       /* (`query`), as one value */
    AST_EXISTS,         /* EXISTS (`query`) */
    AST_IN_SUBQUERY,    /* args[0] IN (`query`) */
    AST_TABLE_ARGUMENT, /* TABLE(`names`), or TABLE(`query`), given to a table function */
} AstExprKind;

struct AstExpr {
    AstExprKind kind;
    SourcePos pos; /* for errors: the name, the operator or the literal */
    Bytes text;    /* all of it as written, after ${} substitution */
    const char *name;
    /* CALL: NULL if it was written as name(...). Otherwise its operator or keywords, in upper case:
     * "+", "<>", "==", "||", "AND", "IS NULL", "LIKE", "CASE", "[]", ":", "()" for a row. */
    const char *spelling;
    AstNames names;
    AstExprs args;
    const Type *type;
    AstLiteral literal;
    AstCallClauses clauses;
    const AstQuery *query;
    bool has_subquery; /* it is one, or an argument has one */
    uint32_t depth;    /* of the tree below, itself included */
};

typedef enum {
    JOIN_INNER,
    JOIN_CROSS, /* a comma too */
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,
    JOIN_ANTI,
} AstJoinKind;

typedef struct {
    AstJoinKind kind;
    bool natural;
    const AstExpr *on;
    AstNames using_columns;
} AstJoin;

/* PIVOT (aggregates FOR columns IN (values)). A value is a struct() for several columns. */
typedef struct {
    AstExprs aggregates, values; /* each may be an ALIAS */
    AstNames columns;
} AstPivot;

/* UNPIVOT (value_columns FOR name_column IN (groups)). */
typedef struct {
    bool include_nulls;
    AstNames value_columns;
    const char *name_column;
    AstExprs groups; /* a NAME or a struct() of them; each may be under an ALIAS */
} AstUnpivot;

typedef enum {
    FROM_TABLE,    /* `name`, of any number of parts; LIVE. is still there */
    FROM_FUNCTION, /* `call`, whose arguments may be NAMED_ARGUMENT or TABLE_ARGUMENT */
    FROM_SUBQUERY, /* `query`; VALUES too */
    FROM_JOIN,     /* `left`, `right` and `join` */
    /* `left` LATERAL VIEW [`outer`] `call` `alias` AS `column_aliases`. The aliases name only the
     * generated columns. */
    FROM_LATERAL_VIEW,
    FROM_PIVOT,   /* `left` and `pivot` */
    FROM_UNPIVOT, /* `left` and `unpivot` */
} AstRelationKind;

struct AstRelation {
    AstRelationKind kind;
    SourcePos pos;
    AstNames name;
    const AstExpr *call;
    const AstQuery *query;
    const AstRelation *left, *right;
    AstJoin join;
    AstPivot pivot;
    AstUnpivot unpivot;
    bool streaming; /* written with STREAM, which cloud_files does without */
    bool lateral;   /* LATERAL before a subquery or function */
    bool outer;
    Options options;                /* WITH (...); one with no value has "true" */
    const AstExpr *watermark;       /* the event time; may be an ALIAS */
    const AstExpr *watermark_delay; /* an interval LITERAL */
    const char *alias;
    AstNames column_aliases;
    uint32_t depth;
};

/* GROUP BY. ROLLUP, CUBE and GROUPING SETS are expanded into `sets`, each of which lists members of
 * `keys` (the same pointers). A key that is written twice is in `keys` twice. */
typedef struct {
    bool present;
    bool all; /* GROUP BY ALL */
    SourcePos pos;
    AstExprs keys;
    AstExprs *sets; /* none for a plain GROUP BY */
    size_t set_count;
} AstGrouping;

typedef struct {
    bool distinct;
    AstExprs distinct_on; /* DISTINCT ON (...), which sets `distinct` too */
    AstExprs items;       /* an expression, an ALIAS or a STAR each */
    const AstRelation *from;
    const AstExpr *where;
    AstGrouping group_by;
    const AstExpr *having, *qualify;
    AstWindow *windows;
    size_t window_count;
} AstSelect;

typedef struct {
    const char *name;
    SourcePos pos;
    AstNames columns;
    const AstQuery *query;
} AstCte;

typedef enum {
    QUERY_SELECT, /* `select`; TABLE t and a bare FROM t are SELECT * FROM t */
    QUERY_VALUES, /* `rows`, not checked to be equally long */
    QUERY_UNION,  /* two or more `inputs`: a chain of UNION ALL is one node */
    QUERY_INTERSECT,
    QUERY_EXCEPT,
    QUERY_NESTED, /* inputs[0], where both it and this query have a WITH, ORDER BY or LIMIT */
} AstQueryKind;

struct AstQuery {
    AstQueryKind kind;
    SourcePos pos; /* of SELECT, VALUES or the set operator */
    AstCte *ctes;  /* in scope for the later ones, and for all the rest of this query */
    size_t cte_count;
    bool recursive;

    AstSelect select;
    AstExprs *rows;
    size_t row_count;
    const AstQuery **inputs;
    size_t input_count;
    bool all; /* of a set operation: keeps duplicates */

    /* ORDER BY ALL is one key, the NAME "all". SORT BY, DISTRIBUTE BY and CLUSTER BY promise no
     * order of the result, and are dropped like hints. */
    AstOrder order_by;
    const AstExpr *limit, *offset; /* LIMIT ALL is none */
    uint32_t depth;
};

/* The parts joined with dots. */
const char *dotted_name(Arena *arena, const char *const *parts, size_t count);

static inline const char *names_joined(Arena *arena, const AstNames *names) {
    return dotted_name(arena, names->items, names->count);
}

static inline const AstExpr *without_alias(const AstExpr *item) {
    return item->kind == AST_ALIAS ? item->args.items[0] : item;
}
