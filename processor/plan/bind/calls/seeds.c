#include "processor/plan/bind/calls/seeds.h"

#include "processor/functions/function.h"

/* Spark's values follow its own partitions and their order, which no other engine has. */
bool check_seed_allowed(const Scope *scope, const AstExpr *call) {
    FunctionList rows = function_find(call->name);
    const Function *function = rows.count ? rows.items[0] : NULL;
    if (!function || !(function->flags & FUNCTION_TAKES_SEED) ||
        call->args.count != function->max_args || (scope->input->is_one_row && !scope->variables))
        return true;
    error_set(scope->binder->err, "UNSUPPORTED_FEATURE", call->pos,
              "a seed for \"%s\" is not supported where there can be several rows", call->name);
    return error_hint(scope->binder->err,
                      "Leave it out. For values that repeat, hash a key, as with xxhash64(id).");
}
