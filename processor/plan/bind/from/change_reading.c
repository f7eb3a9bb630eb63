#include "processor/plan/bind/from/change_reading.h"

#include "core/time_text.h"
#include "processor/config/option_values.h"
#include "processor/functions/cast/cast.h"
#include "processor/plan/bind/expression.h"
#include "processor/sql/changes_call.h"

static const char feed_key[] = "readChangeFeed", skip_key[] = "skipChangeCommits";
static const char usage[] = "Write table_changes('name', from) or table_changes('name', from, to), "
                            "with versions or timestamps.";

static const OptionRule rules[] = {
    {.key = feed_key},
    {.key = skip_key},
    {"ignoreChanges", .refusal = "Write WITH (SKIPCHANGECOMMITS), which has replaced it."},
    {"ignoreDeletes", .refusal = "Write WITH (SKIPCHANGECOMMITS), which has replaced it."},
    {"starting*", .refusal = "A new stream starts with the table's rows. Read earlier commits with "
                             "table_changes('name', from)."},
    {0},
};

static ChangeReading *reading_new(Binder *binder, ChangeReadingKind kind) {
    ChangeReading *reading = ARENA_NEW(binder->arena, ChangeReading);
    *reading = (ChangeReading){kind, ALL_COMMITS};
    return reading;
}

bool bind_change_options(Binder *binder, const AstRelation *from, const ChangeReading **reading) {
    const Options *options = &from->options;
    bool feeds = false, skips = false;
    for (size_t i = 0; i < options->count; i++)
        if (!option_check(&options->items[i], rules, "WITH", binder->err))
            return false;
    if (!option_boolean(options_find(options, feed_key), &feeds, binder->err) ||
        !option_boolean(options_find(options, skip_key), &skips, binder->err))
        return false;
    if (!feeds && !skips)
        return true;
    const Option *option = options_find(options, feeds ? feed_key : skip_key);
    if (feeds && skips) {
        error_set(binder->err, "INVALID_OPTIONS", option->pos,
                  "readChangeFeed gives the changes that SKIPCHANGECOMMITS leaves out");
        return error_hint(binder->err, "Keep one of the two.");
    }
    if (!from->streaming) {
        error_set(binder->err, "INVALID_OPTIONS", option->pos,
                  "%s is for a table that is read with STREAM", option->key);
        return error_hint(binder->err, "Put STREAM before the name%s.",
                          feeds ? ", or read table_changes('name', from)"
                                : ", or remove the option");
    }
    *reading = reading_new(binder, feeds ? READING_FEED : READING_SKIPS);
    return true;
}

static bool bind_bound(Binder *binder, const AstExpr *argument, CommitStamp *bound) {
    const Vector *value = bind_constant(binder, argument, "an argument of \"table_changes\"");
    if (!value)
        return false;
    TypeId type = value->nulls[0] ? TYPE_VOID : value->type->id;
    if (type_is_integer(value->type) && type != TYPE_VOID && value->i64[0] >= 0) {
        bound->version = (uint64_t)value->i64[0];
        return true;
    }
    if (type == TYPE_TIMESTAMP) {
        bound->time_us = value->i64[0];
        return true;
    }
    Buffer text = {0};
    if (type == TYPE_STRING || type == TYPE_DATE || type == TYPE_TIMESTAMP_NTZ)
        cast_write_text(&text, value, 0, binder->builder.zone);
    bool is_time =
        text.size && timestamp_parse(buffer_view(&text), binder->builder.zone, &bound->time_us);
    buffer_free(&text);
    if (is_time)
        return true;
    error_set(binder->err, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", argument->pos,
              "this is neither a version, which is a whole number from 0, nor a timestamp");
    return error_hint(binder->err, "%s", usage);
}

const ChangeReading *bind_change_range(Binder *binder, const AstRelation *from, AstNames *table) {
    AstExprs args = from->call->args;
    ChangeReading *reading = reading_new(binder, READING_COMMIT_RANGE);
    CommitRange *range = &reading->range;
    *table = ast_changed_table(binder->arena, from);
    if (from->streaming) {
        error_set(binder->err, "UNSUPPORTED_FEATURE", from->pos,
                  "table_changes cannot be read with STREAM");
        error_hint(binder->err, "Write STREAM name WITH (readChangeFeed = true).");
        return NULL;
    }
    if (args.count < 2 || args.count > 3 || !table->count) {
        error_set(binder->err, "WRONG_NUM_ARGS", from->pos,
                  "table_changes takes a table's name as a string, a start, and maybe an end");
        error_hint(binder->err, "%s", usage);
        return NULL;
    }
    if (!bind_bound(binder, args.items[1], &range->first) ||
        (args.count == 3 && !bind_bound(binder, args.items[2], &range->last)))
        return NULL;
    if (!commit_is_before(range->last, range->first))
        return reading;
    error_set(binder->err, "DELTA_INVALID_CDC_RANGE", args.items[2]->pos,
              "this range of changes ends before it starts");
    error_hint(binder->err, "%s", usage);
    return NULL;
}
