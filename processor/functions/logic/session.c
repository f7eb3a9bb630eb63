/* Functions whose results come from the engine, and not from their arguments' values. */
#include "processor/functions/logic/logic.h"

#include <pwd.h>
#include <unistd.h>

enum { PASSWD_MAX_BYTES = 16384 };

static bool bind_typeof(Binding *binding, Error *err) {
    (void)err;
    const char *name = type_name(binding->arena, binding->args[0]->type);
    return binding_replace(binding, expr_string(binding->arena, name));
}

static void version_kernel(const Call *call, Vector *out) {
    for (uint32_t row = 0; row < call->row_count; row++)
        out->bytes[row] = bytes_of("4.3.0 weir");
}

/* A container's user often has a number and no name. */
static bool bind_user(Binding *binding, Error *err) {
    (void)err;
    struct passwd entry, *found = NULL;
    char strings[PASSWD_MAX_BYTES];
    getpwuid_r(geteuid(), &entry, strings, sizeof strings, &found);
    const char *name = found ? arena_string(binding->arena, bytes_of(found->pw_name))
                             : arena_printf(binding->arena, "%u", geteuid());
    return binding_replace(binding, expr_string(binding->arena, name));
}

const Function session_functions[] = {
    {.name = "typeof",
     .usage = "typeof(x)",
     .about = "The name of x's type. x is not evaluated.",
     .min_args = 1,
     .max_args = 1,
     .bind = bind_typeof},
    {.name = "version",
     .usage = "version()",
     .about = "The Spark version whose results Weir gives.",
     .result = TYPE_STRING,
     .kernel = version_kernel},
    {"current_user", "current_user()", "The system's name for the user that Weir runs as.",
     .bind = bind_user},
    {"session_user", "session_user()", "The same as current_user.", .bind = bind_user},
    {"user", "user()", "The same as current_user.", .bind = bind_user},
    {0},
};
