/* The reference of SQL's functions, which help.h declares. */
#include "processor/cli/help/help.h"

#include "processor/plan/bind/calls/function_kinds.h"
#include "processor/plan/builtins/builtins.h"

static const char introduction[] =
    "# Functions\n\n"
    "Each gives Spark's answer in ANSI mode, but for [a few differences](sql.md#differences-from-"
    "spark). Regular expressions and datetime patterns have Java's syntax. In `weir sql`, "
    "`SHOW FUNCTIONS` lists them, and `DESCRIBE FUNCTION name` shows one.\n\n"
    "`weir help functions` prints this page, from the tables that the planner uses.\n";

static void print_cell(FILE *to, const char *text, const char *escaped) {
    for (const char *at = text; *at; at++) {
        if (strchr(escaped, *at))
            fputc('\\', to);
        fputc(*at, to);
    }
}

static void print_family(FILE *to, Builtins builtins, const char *family) {
    fprintf(to, "\n## %s\n\n| Function | Gives |\n| --- | --- |\n", family);
    for (size_t i = 0; i < builtins.count; i++) {
        for (size_t j = 0; j < builtins.items[i].form_count; j++) {
            const BuiltinForm *form = &builtins.items[i].forms[j];
            if (strcmp(form->family, family) != 0)
                continue;
            fputs("| `", to);
            print_cell(to, form->usage, "|");
            fputs("` | ", to);
            print_cell(to, form->about, "|*<\\");
            fputs(" |\n", to);
        }
    }
}

static void print_refused(FILE *to) {
    fputs("\n## Refused by name\n\nThese fail with `UNSUPPORTED_FEATURE`. Any other name gives "
          "`UNRESOLVED_ROUTINE`.\n\n| Kind | Functions |\n| --- | --- |\n",
          to);
    for (size_t i = 0; refused_functions_at(i); i++) {
        const RefusedFunctions *refused = refused_functions_at(i);
        fprintf(to, "| %s | `%.*s` |\n", refused->title, (int)strlen(refused->names) - 2,
                refused->names + 1);
    }
}

void help_print_functions(FILE *to) {
    Arena arena = {0};
    Builtins builtins = builtins_list(&arena);
    fputs(introduction, to);
    for (size_t i = 0; i < builtins.family_count; i++)
        print_family(to, builtins, builtins.families[i]);
    print_refused(to);
    arena_free(&arena);
}
