#include "processor/plan/bind/output_name.h"

#include "core/number_text.h"
#include "processor/plan/bind/calls/function_kinds.h"
#include "processor/plan/bind/grouping/aggregate_call.h"
#include "processor/plan/bind/grouping/grouped.h"
#include "processor/plan/bind/grouping/time_window.h"
#include "processor/plan/bind/over/window_call.h"

#include <ctype.h>

enum { NAME_MAX_BYTES = 4096 }; /* parts that start after this are left out */

typedef struct {
    const Scope *scope;
    Buffer text;
} Printer;

static void print_expr(Printer *printer, const AstExpr *expr);

static bool is_operator(const AstExpr *expr, const char *name) {
    return expr->kind == AST_CALL && expr->spelling && strcmp(expr->name, name) == 0;
}

static void print_between(Printer *printer, const char *before, const AstExpr *expr,
                          const char *after) {
    buffer_puts(&printer->text, before);
    print_expr(printer, expr);
    buffer_puts(&printer->text, after);
}

static void print_list(Printer *printer, AstExprs args, size_t first) {
    buffer_put(&printer->text, '(');
    for (size_t i = first; i < args.count && printer->text.size < NAME_MAX_BYTES; i++)
        print_between(printer, i > first ? ", " : "", args.items[i], "");
    buffer_put(&printer->text, ')');
}

static void print_case(Printer *printer, AstExprs args) {
    buffer_puts(&printer->text, "CASE");
    for (size_t i = 0; i < args.count && printer->text.size < NAME_MAX_BYTES; i++) {
        const char *keyword = i + 1 < args.count ? " WHEN " : " ELSE ";
        print_between(printer, i % 2 ? " THEN " : keyword, args.items[i], "");
    }
    buffer_puts(&printer->text, " END");
}

/* What Spark prints around the operands. With no `between`, there is one operand. */
static const struct {
    const char *name, *before, *between, *after;
} operators[] = {
    {"+", "(", " + ", ")"},
    {"-", "(", " - ", ")"},
    {"*", "(", " * ", ")"},
    {"/", "(", " / ", ")"},
    {"%", "(", " % ", ")"},
    {"div", "(", " div ", ")"},
    {"&", "(", " & ", ")"},
    {"|", "(", " | ", ")"},
    {"^", "(", " ^ ", ")"},
    {"=", "(", " = ", ")"},
    {"<", "(", " < ", ")"},
    {"<=", "(", " <= ", ")"},
    {">", "(", " > ", ")"},
    {">=", "(", " >= ", ")"},
    {"<=>", "(", " <=> ", ")"},
    {"and", "(", " AND ", ")"},
    {"or", "(", " OR ", ")"},
    {"!=", "(NOT (", " = ", "))"},
    {"like", "", " LIKE ", ""},
    {"[]", "", "[", "]"},
    {":", "", ":", ""},
    {"not", "(NOT ", NULL, ")"},
    {"negative", "(- ", NULL, ")"},
    {"positive", "(+ ", NULL, ")"},
    {"~", "~", NULL, ""},
    {"isnull", "(", NULL, " IS NULL)"},
    {"isnotnull", "(", NULL, " IS NOT NULL)"},
    {"shiftleft", "(", " << ", ")"},
    {"shiftright", "(", " >> ", ")"},
    {"shiftrightunsigned", "(", " >>> ", ")"},
};

static void print_call(Printer *printer, const AstExpr *call) {
    AstExprs args = call->args;
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (!is_operator(call, operators[i].name) || args.count != (operators[i].between ? 2 : 1))
            continue;
        print_between(printer, operators[i].before, args.items[0], "");
        if (operators[i].between)
            print_between(printer, operators[i].between, args.items[1], "");
        buffer_puts(&printer->text, operators[i].after);
        return;
    }
    if (is_operator(call, "case")) {
        print_case(printer, args);
    } else if (is_operator(call, "in")) {
        print_between(printer, "(", args.items[0], " IN ");
        print_list(printer, args, 1);
        buffer_put(&printer->text, ')');
    } else if (call->clauses.distinct) {
        buffer_printf(&printer->text, "%s(DISTINCT ", call->name);
        for (size_t i = 0; i < args.count; i++)
            print_between(printer, i ? ", " : "", args.items[i], "");
        buffer_put(&printer->text, ')');
    } else if (call_counts_rows(call)) {
        buffer_puts(&printer->text, "count(1)");
    } else {
        bool is_if = strcmp(call->name, "if") == 0;
        buffer_puts(&printer->text, is_if ? "(IF" : call->name);
        print_list(printer, args, 0);
        buffer_puts(&printer->text, is_if ? ")" : "");
    }
}

static bool is_neighbour_call(const AstExpr *call) {
    return strcmp(call->name, "lag") == 0 || strcmp(call->name, "lead") == 0;
}

static void print_window_function(Printer *printer, const AstExpr *call) {
    if (strstr(call->name, "rank")) {
        for (const char *letter = call->name; *letter; letter++)
            buffer_put(&printer->text, (char)toupper((unsigned char)*letter));
        buffer_puts(&printer->text, "()");
        return;
    }
    bool is_first = strcmp(call->name, "first") == 0 || strcmp(call->name, "first_value") == 0;
    if (is_first || strcmp(call->name, "last") == 0 || strcmp(call->name, "last_value") == 0) {
        const char *name = is_first ? "first" : "last"; /* the clause makes Spark forget an alias */
        buffer_puts(&printer->text, call->clauses.ignore_nulls ? name : call->name);
        print_between(printer, "(", call->args.items[0], ")");
        return;
    }
    print_call(printer, call);
    if (call->clauses.ignore_nulls && strcmp(call->name, "nth_value") == 0)
        buffer_puts(&printer->text, " ignore nulls");
    if (is_neighbour_call(call) && call->args.count < 3) {
        printer->text.size--; /* the defaults go inside the parenthesis */
        buffer_puts(&printer->text, call->args.count == 1 ? ", 1, NULL)" : ", NULL)");
    }
}

static void print_bound(Printer *printer, const char *before, AstBound bound) {
    static const char *const words[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW",
                                        " FOLLOWING", "UNBOUNDED FOLLOWING"};
    buffer_puts(&printer->text, before);
    if (bound.offset)
        print_expr(printer, bound.offset);
    buffer_puts(&printer->text, words[bound.kind]);
}

/* Spark spells out the frame that the function has by default. */
static void print_frame(Printer *printer, const AstExpr *call, const AstWindow *window) {
    if (is_neighbour_call(call)) {
        const AstExpr *offset = call->args.count > 1 ? call->args.items[1] : NULL;
        long long rows = offset && offset->kind == AST_LITERAL ? offset->literal.i64 : 1;
        rows = strcmp(call->name, "lag") == 0 ? -rows : rows;
        buffer_printf(&printer->text, "ROWS BETWEEN %lld FOLLOWING AND %lld FOLLOWING", rows, rows);
        return;
    }
    AstWindow shown = *window;
    if (shown.frame == FRAME_DEFAULT) {
        bool has_order = window->order_by.count > 0;
        bool is_range = aggregate_exists(call->name) || strcmp(call->name, "cume_dist") == 0 ||
                        strcmp(call->name, "nth_value") == 0;
        shown.frame = has_order && is_range ? FRAME_RANGE : FRAME_ROWS;
        shown.start = (AstBound){.kind = BOUND_UNBOUNDED_PRECEDING};
        shown.end = (AstBound){.kind = has_order ? BOUND_CURRENT_ROW : BOUND_UNBOUNDED_FOLLOWING};
    }
    print_bound(printer, shown.frame == FRAME_ROWS ? "ROWS BETWEEN " : "RANGE BETWEEN ",
                shown.start);
    print_bound(printer, " AND ", shown.end);
}

static void print_window(Printer *printer, const AstExpr *call) {
    const AstWindow *window = windows_resolve(printer->scope->windows, call->clauses.over);
    buffer_puts(&printer->text, " OVER (");
    for (size_t i = 0; i < window->partition_by.count; i++)
        print_between(printer, i ? ", " : "PARTITION BY ", window->partition_by.items[i],
                      i + 1 == window->partition_by.count ? " " : "");
    for (size_t i = 0; i < window->order_by.count; i++) {
        const AstSortKey *key = &window->order_by.items[i];
        print_between(printer, i ? ", " : "ORDER BY ", key->value,
                      key->descending ? " DESC" : " ASC");
        buffer_printf(&printer->text, " NULLS %s%s", key->nulls_first ? "FIRST" : "LAST",
                      i + 1 == window->order_by.count ? " " : "");
    }
    print_frame(printer, call, window);
    buffer_put(&printer->text, ')');
}

static void print_literal(Printer *printer, const AstExpr *expr) {
    char digits[NUMBER_TEXT_MAX];
    if (expr->literal.is_null)
        buffer_puts(&printer->text, "NULL");
    else if (expr->type->id == TYPE_STRING)
        buffer_append(&printer->text, expr->literal.bytes);
    else if (expr->type->id == TYPE_BOOLEAN)
        buffer_puts(&printer->text, expr->literal.i64 ? "true" : "false");
    else if (type_is_integer(expr->type))
        buffer_printf(&printer->text, "%lld", (long long)expr->literal.i64);
    else if (expr->type->id == TYPE_DOUBLE)
        buffer_append(&printer->text,
                      (Bytes){digits, (size_t)(double_write(digits, expr->literal.f64) - digits)});
    else
        buffer_append(&printer->text, expr->text);
}

static bool calls_function(const Scope *scope, const AstExpr *name) {
    const char *first = name->names.items[0];
    return name->names.count == 1 && function_without_parentheses(first) &&
           !scope_has_name(scope, first);
}

static void print_name(Printer *printer, const AstExpr *expr) {
    const AstNames *names = &expr->names;
    size_t first = input_qualifier_length(printer->scope->input, names);
    if (calls_function(printer->scope, expr))
        buffer_printf(&printer->text, "%s()", function_without_parentheses(names->items[0]));
    else
        for (size_t i = first; i < names->count; i++)
            buffer_printf(&printer->text, "%s%s", i > first ? "." : "", names->items[i]);
}

static void print_expr(Printer *printer, const AstExpr *expr) {
    if (printer->text.size >= NAME_MAX_BYTES)
        return;
    switch (expr->kind) {
    case AST_LITERAL:
        print_literal(printer, expr);
        break;
    case AST_NAME:
        print_name(printer, expr);
        break;
    case AST_FIELD:
        print_between(printer, "", expr->args.items[0], ".");
        buffer_puts(&printer->text, expr->name);
        break;
    case AST_CALL:
        (expr->clauses.over ? print_window_function : print_call)(printer, expr);
        if (expr->clauses.filter)
            print_between(printer, " FILTER (WHERE ", expr->clauses.filter, ")");
        if (expr->clauses.over && printer->scope->windows)
            print_window(printer, expr);
        break;
    case AST_CAST:
    case AST_TRY_CAST:
        print_between(printer, expr->kind == AST_CAST ? "CAST(" : "TRY_CAST(", expr->args.items[0],
                      " AS ");
        buffer_printf(&printer->text, "%s)", type_sql(printer->scope->binder->arena, expr->type));
        break;
    case AST_NAMED_ARGUMENT:
        print_expr(printer, expr->args.items[0]);
        break;
    case AST_EXISTS:
        buffer_puts(&printer->text, "exists()");
        break;
    case AST_IN_SUBQUERY:
        print_between(printer, "(", expr->args.items[0], " IN (listquery()))");
        break;
    case AST_SUBQUERY:
        buffer_puts(&printer->text, "scalarsubquery()");
        break;
    default:
        buffer_append(&printer->text, expr->text);
    }
}

static bool is_string_literal(const AstExpr *expr) {
    return expr->kind == AST_LITERAL && expr->type->id == TYPE_STRING;
}

const char *field_name_of(const AstExpr *arg) {
    if (arg->kind == AST_NAME || arg->kind == AST_ALIAS)
        return arg->names.items[arg->names.count - 1];
    if (is_operator(arg, "[]") && is_string_literal(arg->args.items[1]))
        return arg->args.items[1]->literal.bytes.data;
    return arg->kind == AST_FIELD ? arg->name : NULL;
}

/* The last field that a JSON path such as a.b[0] or a['b c'] names; empty if it names none. */
static Bytes last_field_of_path(Bytes path) {
    Bytes field = {0};
    for (size_t i = 0; i < path.size; i++) {
        char first = path.data[i];
        size_t end = i + 1;
        if (first == '\'' || first == '"' || first == '`') {
            while (end < path.size && path.data[end] != first)
                end++;
            field = (Bytes){path.data + i + 1, end - i - 1};
            i = end;
        } else if (!strchr(".[]*", first) && !isspace((unsigned char)first)) {
            while (end < path.size && !strchr(".[] ", path.data[end]))
                end++;
            if (end == path.size || path.data[end] != ']')
                field = (Bytes){path.data + i, end - i};
            i = end - 1;
        }
    }
    return field;
}

const char *output_name_of(const Scope *scope, const AstExpr *item) {
    Arena *arena = scope->binder->arena;
    if (is_time_window_call(item))
        return item->name;
    if (scope->input->grouped) { /* the item names the columns from before */
        Input source = scope->input->grouped->source;
        return output_name_of(
            &(Scope){.binder = scope->binder, .input = &source, .windows = scope->windows}, item);
    }
    const AstExpr *inner = item;
    while (inner->kind == AST_CAST || inner->kind == AST_TRY_CAST)
        inner = inner->args.items[0];
    /* A cast keeps the name of a column, but not that of a field. */
    if (inner->kind == AST_NAME && !calls_function(scope, inner) &&
        (inner == item ||
         input_qualifier_length(scope->input, &inner->names) + 1 == inner->names.count))
        return field_name_of(inner);
    if (is_operator(inner, ":") && is_string_literal(inner->args.items[1])) {
        Bytes field = last_field_of_path(inner->args.items[1]->literal.bytes);
        if (field.size)
            return arena_string(arena, field);
    }
    Printer printer = {.scope = scope};
    print_expr(&printer, item);
    const char *name = arena_string(arena, buffer_view(&printer.text));
    buffer_free(&printer.text);
    return name;
}
