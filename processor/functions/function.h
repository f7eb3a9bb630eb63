/* processor/functions/function.h: what a SQL function is. A function is a loop and a table row. */
#pragma once

#include "processor/functions/eval.h"

enum {
    FUNCTION_MAX_PARAMS = 8,
    VALUE_MAX_BYTES = 256 << 20,   /* of a string that a function builds */
    VALUE_MAX_ELEMENTS = 16 << 20, /* of the arrays that one call builds for one batch */
};

typedef enum {
    /* Without this, `out` starts NULL wherever an argument is, and a kernel may skip those rows. */
    FUNCTION_SEES_NULLS = 1 << 0,
    /* Arguments are not evaluated: the kernel runs call->expr->args on frames of its own. */
    FUNCTION_LAZY = 1 << 1,
    /* A row on which this kernel fails is NULL, with no error. */
    FUNCTION_TRY = 1 << 2,
    /* Depends on the clock or on chance, so it is never folded. */
    FUNCTION_VOLATILE = 1 << 3,
    /* Never fails, and costs less than picking rows out, so it may run on rows that need no result.
     */
    FUNCTION_CHEAP = 1 << 4,
    /* The kernel always overwrites *out, so no rows are prepared for it. For one that is lazy or
     * sees NULLs. */
    FUNCTION_NO_OUT = 1 << 5,
    /* Its BINARY constants may be keys, so a plan's text does not show them. */
    FUNCTION_HAS_KEY = 1 << 6,
    /* Its last, optional argument is a seed. */
    FUNCTION_TAKES_SEED = 1 << 7,
    /* A row that an argument's error has made NULL has no error either. */
    FUNCTION_TRIES_ARGS = 1 << 8,
} FunctionFlag;

struct Call {
    EvalContext *context;
    Arena *arena; /* the context's */
    const Expr *expr;
    const void *data; /* the expression's */
    const Frame *frame;
    uint32_t row_count;
    const Vector *const *args; /* each with row_count rows, constants too; NULL when lazy */
    size_t arg_count;
};

/* Makes out[row] NULL and reports an error for it. Does nothing if it is NULL already, so a kernel
 * need not guard against the values that NULL rows hold. The kernel goes on with the next row. */
PRINTF_LIKE(5)
void call_fail(const Call *call, Vector *out, uint32_t row, ErrorClass error_class,
               const char *format, ...);

/* The same call, whose failures FUNCTION_TRY does not forgive. It borrows `room`. */
static inline Call call_without_try(const Call *call, Expr *room) {
    Call strict = *call;
    *room = *call->expr;
    room->flags &= ~(unsigned)FUNCTION_TRY;
    strict.expr = room;
    return strict;
}

/* A call being bound. `bind` may replace arguments, and sets what the table row leaves open. */
typedef struct {
    const ExprBuilder *builder;
    Arena *arena; /* the builder's */
    const Function *function;
    SourcePos pos;
    const Expr **args;
    size_t arg_count;

    const Type *result;
    Kernel *kernel;
    const void *data;
    unsigned flags;
    const Expr *replacement; /* if set, stands for the whole call */
} Binding;

/* `out` arrives from vector_new, of the result's type. A kernel fills it, or overwrites *out with a
 * vector of that type and size. Several rows may share a name: the first whose parameters the
 * arguments already have is taken, or else the first that they can be coerced to. */
struct Function {
    const char *name;           /* in lower case; an operator's is its symbol */
    const char *usage;          /* "round(x [, digits])" */
    const char *about;          /* one line, for the reference; NULL hides an internal function */
    uint8_t min_args, max_args; /* max_args may be ANY_COUNT */
    /* Arguments are cast implicitly to these, and TYPE_VOID (the default) leaves one as it is.
     * With ANY_COUNT, arguments past the last type given take that type. */
    TypeId params[FUNCTION_MAX_PARAMS];
    TypeId result;
    unsigned flags;
    Kernel *kernel;
    bool (*bind)(Binding *binding, Error *err); /* optional; runs after those casts */
    int variant;                                /* tells apart rows that share code */
};

enum { ANY_COUNT = UINT8_MAX };

/* Casts argument `index` implicitly, or fails with DATATYPE_MISMATCH. */
MUST_CHECK bool binding_coerce(Binding *binding, size_t index, const Type *type, Error *err);
/* Casts `count` arguments from `first` on to their common type, and returns it. */
const Type *binding_unify(Binding *binding, size_t first, size_t count, Error *err);
/* Binds the lambda at `index`, whose parameter_count the caller has checked. */
MUST_CHECK bool binding_lambda(Binding *binding, size_t index, const Type *const *parameters,
                               Error *err);
/* Argument `index` as one row, or NULL after an error that says it must be constant. */
const Vector *binding_constant(const Binding *binding, size_t index, Error *err);
/* Replaces the call. Takes a NULL `replacement` as a failure that has been reported. */
static inline bool binding_replace(Binding *binding, const Expr *replacement) {
    binding->replacement = replacement;
    return replacement != NULL;
}
/* Fails with DATATYPE_MISMATCH and the function's usage. `expected` reads like "an array". */
bool binding_mismatch(const Binding *binding, size_t index, const char *expected, Error *err);

typedef struct {
    const Function *const *items;
    size_t count;
} FunctionList;

/* Sorted by name, and then in table order. Any thread may ask. */
FunctionList function_all(void);
/* The rows with this name, which is in lower case. */
FunctionList function_find(const char *name);

typedef struct {
    const char *title; /* of its part of the reference */
    const Function *const *tables;
} FunctionFamily;

const FunctionFamily *function_family_at(size_t index); /* NULL past the last */

/* Each folder lists its tables, ending in NULL; each table ends in a row with no name. */
extern const Function *const logic_tables[];
extern const Function *const numeric_tables[];
extern const Function *const text_tables[];
extern const Function *const time_tables[];
extern const Function *const collection_tables[];
extern const Function *const json_tables[];
