/* processor/sql/statement.h: the syntax tree of a pipeline's statements, with legacy spellings
 * already translated. Lives in the parser's arena, like ast.h. */
#pragma once

#include "processor/sql/ast.h"

typedef enum { EXPECT_WARN, EXPECT_DROP_ROW, EXPECT_FAIL_UPDATE } AstViolation;

typedef struct {
    const char *name;
    SourcePos pos;
    const AstExpr *condition;
    AstViolation action;
} AstExpectation;

typedef struct {
    const char *name;
    SourcePos pos;
    const Type *type; /* NULL in a list of bare names */
    const char *comment;
    bool not_null;
    const AstExpr *default_value, *generated;
    bool identity, identity_always;
    int64_t identity_start, identity_step;
    AstNames mask;
} AstColumn;

typedef struct {
    AstColumn *items;
    size_t count;
} AstColumns;

typedef struct {
    bool is_temporary;
    bool replaces, gives_way; /* OR REPLACE, and IF NOT EXISTS */
    bool reads_no_data;       /* CONTAINS SQL */
    AstColumns parameters;
    /* The body of a scalar function, and what follows RETURNS if anything does. */
    const AstExpr *value;
    const Type *result;
    /* Likewise of a table function. */
    const AstQuery *query;
    AstColumns columns;
    Bytes text, body_text; /* from the parameters on, and after RETURN */
    size_t node_count;
} AstFunction;

/* `names`, or with `except` all columns but those. */
typedef struct {
    bool present, except;
    AstExprs names;
} AstColumnChoice;

typedef enum { STORED_SCD_1, STORED_SCD_2, STORED_BITEMPORAL } AstStoredAs;

typedef struct {
    const AstRelation *source;
    const AstQuery *snapshot, *snapshot_version; /* in place of `source` */
    AstExprs keys;
    bool ignore_null_updates;
    AstColumnChoice ignore_null_columns, columns, track_history;
    const AstExpr *delete_when, *truncate_when, *sequence, *system_sequence, *columns_to_update;
    AstStoredAs stored_as;
} AstCdc;

typedef enum { FLOW_APPEND, FLOW_AUTO_CDC, FLOW_REPLACE_WHERE, FLOW_REPLACE_USING } AstFlowKind;

typedef struct {
    AstFlowKind kind;
    SourcePos pos;
    AstNames target; /* empty for a table's own flow */
    bool once;
    const AstQuery *query; /* all but AUTO CDC */
    AstCdc cdc;
} AstFlow;

typedef enum {
    STATEMENT_STREAMING_TABLE,
    STATEMENT_MATERIALIZED_VIEW,
    STATEMENT_TEMPORARY_VIEW,
    STATEMENT_VIEW,
    STATEMENT_FLOW, /* APPLY CHANGES too, named after its target */
    STATEMENT_SET,
    STATEMENT_FUNCTION,
} AstStatementKind;

typedef enum {
    REFRESH_AUTO,
    REFRESH_INCREMENTAL,
    REFRESH_INCREMENTAL_STRICT,
    REFRESH_FULL,
} AstRefreshPolicy;

typedef struct AstStatement {
    AstStatementKind kind;
    SourcePos pos;
    AstNames name;
    /* It has a syntax error after its name. Only the kind, the names and a flow's target hold. */
    bool is_broken;
    const char *catalog, *schema; /* from USE earlier in the file, or NULL */
    Options settings;             /* from SET earlier in the file; for a SET, just its own */

    bool is_private;
    AstColumn *columns;
    size_t column_count;
    AstExpectation *expectations;
    size_t expectation_count;
    AstExprs primary_key; /* NAMEs, as are the two lists below */
    AstExprs partitioned_by, cluster_by;
    bool cluster_by_auto;
    const char *comment;
    const Option *format, *location; /* USING and LOCATION */
    Options properties;
    AstNames row_filter;
    AstRefreshPolicy refresh_policy;

    const AstQuery *query; /* of a view of any kind */
    const AstFlow *flow;   /* of CREATE FLOW; or a streaming table's AS query or FLOW clause */
    const AstFunction *function;
} AstStatement;

typedef struct {
    const AstStatement **items;
    size_t count;
} AstStatements;
