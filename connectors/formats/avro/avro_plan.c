/* Avro's schema resolution, with a SQL type in the reader's place. A reader's schema, if there is
 * one, is walked beside the type for what SQL cannot say. */
#include "connectors/formats/avro/avro_plan.h"

#include "connectors/formats/avro/avro_default.h"
#include "connectors/formats/avro/avro_scalars.h"
#include "connectors/formats/avro/avro_types.h"
#include "connectors/formats/field_index.h"

typedef struct {
    Arena *arena;
    const AvroDecoder *decoder;
    size_t step_count;
    Error *err;
} Planner;

/* Where a value goes. */
typedef struct {
    const Type *type;
    const AvroSchema *reader; /* may be NULL */
    const char *path;
    const bool *needed;
    /* The writer's union, and the branch, when there is a choice of values. */
    const AvroSchema *choice;
    size_t branch;
} Target;

const char *avro_place(Arena *arena, const char *path) {
    return *path ? arena_printf(arena, "field \"%s\"", path) : "the record";
}

const char *avro_path(Arena *arena, const char *parent, const char *name) {
    return *parent ? arena_printf(arena, "%s.%s", parent, name) : name;
}

static bool plan_value(Planner *planner, const AvroSchema *writer, Target target, AvroStep *step);

static bool is_exhausted(const Planner *planner) {
    return planner->step_count > AVRO_MAX_SCHEMA_NODES;
}

static bool mismatch(Planner *planner, const AvroSchema *writer, Target target) {
    Arena *arena = planner->arena;
    error_set(planner->err, "AVRO_INCOMPATIBLE_READ_TYPE", NO_POS,
              "%s is written as %s, which cannot be read as %s", avro_place(arena, target.path),
              avro_describe(arena, writer), type_sql(arena, target.type));
    return error_hint(planner->err, "Declare a type that holds every version of the field, or "
                                    "leave the field out of the schema.");
}

static AvroStep *add_steps(Planner *planner, AvroStep *step, AvroStepKind kind, size_t room) {
    AvroStep *steps = ARENA_ARRAY(planner->arena, AvroStep, room);
    planner->step_count += room;
    step->kind = kind;
    step->steps = steps;
    return steps;
}

static int32_t simple_null_branch(const AvroSchema *writer) {
    return avro_without_null(writer) == writer ? -1 : (int32_t)avro_null_branch(writer);
}

static AvroStep skip_step(const AvroSchema *writer, const char *path) {
    const AvroSchema *value = avro_without_null(writer);
    bool is_sized = value->kind == AVRO_KIND_STRING || value->kind == AVRO_KIND_BYTES;
    return (AvroStep){.kind = avro_is_integer(value) ? AVRO_STEP_SKIP_INTEGER
                              : is_sized             ? AVRO_STEP_SKIP_BYTES
                                                     : AVRO_STEP_SKIP,
                      .null_branch = simple_null_branch(writer),
                      .writer = value,
                      .path = path};
}

/* For each field of the type, the reader's field of that name. */
static const AvroMember **match_reader(Planner *planner, Target target, const FieldIndex *index) {
    const AvroMember **fields =
        ARENA_ARRAY(planner->arena, const AvroMember *, target.type->field_count);
    const AvroSchema *reader = target.reader;
    for (size_t i = 0; reader && reader->kind == AVRO_KIND_RECORD && i < reader->member_count;
         i++) {
        const AvroMember *field = &reader->members[i];
        FieldMatch match = field_index_find(index, planner->arena, bytes_of(field->name));
        if (match.index >= 0 && (match.is_exact || !fields[match.index]))
            fields[match.index] = field;
    }
    return fields;
}

typedef struct {
    ptrdiff_t *columns; /* for each of the writer's fields, the type's; or -1 */
    bool *is_written;   /* for each of the type's fields */
} Matches;

static void match(Matches *matches, const AvroSchema *writer, const AvroMember *field,
                  ptrdiff_t column) {
    if (!field || column < 0 || matches->is_written[column] ||
        matches->columns[field - writer->members] >= 0)
        return;
    matches->columns[field - writer->members] = column;
    matches->is_written[column] = true;
}

static Matches match_writer(Arena *arena, const AvroSchema *writer, const Type *type,
                            const FieldIndex *index, const AvroMember **readers, bool is_exact) {
    Matches matches = {ARENA_ARRAY(arena, ptrdiff_t, writer->member_count),
                       ARENA_ARRAY(arena, bool, type->field_count)};
    for (size_t i = 0; i < writer->member_count; i++)
        matches.columns[i] = -1;
    for (size_t i = 0; i < type->field_count; i++)
        match(&matches, writer, avro_find_member(writer, type->fields[i].name), (ptrdiff_t)i);
    for (size_t i = 0; i < type->field_count; i++)
        for (size_t j = 0; readers[i] && j < readers[i]->alias_count; j++)
            match(&matches, writer, avro_find_member(writer, readers[i]->aliases[j]), (ptrdiff_t)i);
    for (size_t i = 0; i < writer->member_count && !is_exact; i++)
        match(&matches, writer, &writer->members[i],
              field_index_find(index, arena, bytes_of(writer->members[i].name)).index);
    return matches;
}

static Target field_target(Planner *planner, Target record, size_t column,
                           const AvroMember *reader) {
    const Field *field = &record.type->fields[column];
    return (Target){.type = field->type,
                    .reader = reader ? reader->schema : NULL,
                    .path = avro_path(planner->arena, record.path, field->name)};
}

static bool plan_absent_field(Planner *planner, const AvroMember *reader, Target target,
                              AvroStep *step) {
    *step = (AvroStep){.kind = AVRO_STEP_NULL, .null_branch = -1, .path = target.path};
    if (!reader->default_json && planner->decoder->options.requires_defaults) {
        error_set(planner->err, "AVRO_INCOMPATIBLE_READ_TYPE", NO_POS,
                  "field \"%s\" is not in the schema that it was written with, and has no default",
                  target.path);
        return error_hint(planner->err, "Give the field a default, or an alias of its old name.");
    }
    if (!reader->default_json || strcmp(reader->default_json, "null") == 0)
        return true;
    return avro_default_datum(planner->arena, reader, &step->datum, planner->err) &&
           plan_value(planner, reader->schema, target,
                      add_steps(planner, step, AVRO_STEP_DEFAULT, 1));
}

static bool plan_record(Planner *planner, const AvroSchema *writer, Target target, AvroStep *step) {
    Arena *arena = planner->arena;
    size_t column_count = target.type->field_count;
    const FieldIndex *index = field_index_new(arena, target.type);
    const AvroMember **readers = match_reader(planner, target, index);
    Matches matches = match_writer(arena, writer, target.type, index, readers,
                                   planner->decoder->options.requires_defaults);
    AvroStep *steps =
        add_steps(planner, step, AVRO_STEP_RECORD, writer->member_count + column_count);
    AvroStep *next = steps;
    for (size_t i = 0; i < writer->member_count; i++) {
        const AvroMember *field = &writer->members[i];
        ptrdiff_t column = matches.columns[i];
        if (column >= 0 && (!target.needed || target.needed[column])) {
            if (!plan_value(planner, field->schema,
                            field_target(planner, target, (size_t)column, readers[column]), next))
                return false;
            next++->column = (uint32_t)column;
            continue;
        }
        if (!field->schema->is_empty)
            *next++ = skip_step(field->schema, avro_path(arena, target.path, field->name));
    }
    for (size_t i = 0; i < column_count; i++) {
        if (matches.is_written[i] || !readers[i] || (target.needed && !target.needed[i]))
            continue;
        if (!plan_absent_field(planner, readers[i], field_target(planner, target, i, readers[i]),
                               next))
            return false;
        next->column = (uint32_t)i;
        next += next->kind != AVRO_STEP_NULL;
    }
    step->step_count = (uint32_t)(next - steps);
    return true;
}

static size_t cell_count(const Type *type) {
    size_t count = 1;
    for (size_t i = 0; type->id == TYPE_STRUCT && i < type->field_count; i++)
        count += cell_count(type_child(type, i));
    return count;
}

static bool plan_items(Planner *planner, const AvroSchema *writer, Target target, AvroStep *step) {
    bool is_map = writer->kind == AVRO_KIND_MAP;
    if (target.type->id != (is_map ? TYPE_MAP : TYPE_ARRAY) ||
        (is_map && type_child(target.type, 0)->id != TYPE_STRING))
        return mismatch(planner, writer, target);
    Target item = field_target(planner, target, is_map, NULL);
    item.reader = target.reader ? target.reader->items : NULL;
    step->item_cost = cell_count(item.type) + is_map;
    return plan_value(planner, writer->items, item, add_steps(planner, step, AVRO_STEP_ITEMS, 1));
}

static const char *short_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* How well a branch of the reader's union takes the writer's value: 0 for not at all. */
static int affinity(const AvroSchema *writer, const AvroSchema *reader) {
    if (writer->kind != reader->kind) {
        bool are_sized = (writer->kind == AVRO_KIND_BYTES && reader->kind == AVRO_KIND_STRING) ||
                         (writer->kind == AVRO_KIND_STRING && reader->kind == AVRO_KIND_BYTES);
        return are_sized || (writer->kind >= AVRO_KIND_INT && writer->kind < reader->kind &&
                             reader->kind <= AVRO_KIND_DOUBLE);
    }
    if (strcmp(writer->name, reader->name) == 0)
        return 3;
    for (size_t i = 0; i < reader->alias_count; i++)
        if (strcmp(writer->name, reader->aliases[i]) == 0)
            return 2;
    return strcmp(short_name(writer->name), short_name(reader->name)) == 0;
}

static ptrdiff_t reader_branch(Planner *planner, const AvroSchema *writer,
                               const AvroSchema *reader) {
    ptrdiff_t best = -1;
    int best_affinity = 0;
    planner->step_count += reader->member_count / 64;
    for (size_t i = 0; i < reader->member_count; i++) {
        int found = affinity(writer, reader->members[i].schema);
        if (found > best_affinity) {
            best = (ptrdiff_t)i;
            best_affinity = found;
        }
    }
    return best;
}

/* With no reader's schema, a branch goes to the member of its own type, or else of its position. */
static ptrdiff_t member_by_type(Planner *planner, const AvroSchema *writer, Target target) {
    ptrdiff_t named = avro_record_member(target.type, writer);
    if (named >= 0)
        return named;
    ptrdiff_t own =
        target.choice ? avro_union_field(target.type, target.choice, target.branch) : -1;
    Arena scratch = {0};
    Error ignored;
    const Type *type =
        avro_sql_type(&scratch, writer, &(AvroTypeOptions){.connect_types = true}, &ignored);
    ptrdiff_t found = own;
    if (type && (own < 0 || type_child(target.type, (size_t)own)->id != type->id)) {
        for (size_t i = target.type->field_count; i-- > 0;) {
            const Type *member = type_child(target.type, i);
            if (type->id == TYPE_STRUCT ? type_equal(member, type) : member->id == type->id)
                found = (ptrdiff_t)i;
        }
    }
    arena_free(&scratch);
    planner->step_count += type ? target.type->field_count / 64 : AVRO_MAX_SCHEMA_NODES / 100;
    return found;
}

/* A union's STRUCT is read as a record of one field. */
static bool plan_member(Planner *planner, const AvroSchema *writer, Target target, AvroStep *step) {
    ptrdiff_t branch = target.reader ? reader_branch(planner, writer, target.reader) : -1;
    ptrdiff_t column = branch >= 0 ? avro_union_field(target.type, target.reader, (size_t)branch)
                       : target.reader ? -1
                                       : member_by_type(planner, writer, target);
    if (column < 0 && branch < 0)
        return mismatch(planner, writer, target);
    AvroStep *member = add_steps(planner, step, AVRO_STEP_RECORD, 1);
    step->step_count = 1;
    if (column < 0) {
        *member = skip_step(writer, target.path);
        return true;
    }
    const AvroMember *reader = target.reader ? &target.reader->members[branch] : NULL;
    if (!plan_value(planner, writer, field_target(planner, target, (size_t)column, reader), member))
        return false;
    if (target.needed && !target.needed[column])
        *member = skip_step(writer, target.path);
    member->column = (uint32_t)column;
    return true;
}

static bool goes_to_member(const AvroSchema *writer, Target target) {
    if (!target.reader && avro_record_member(target.type, writer) >= 0)
        return true;
    if (!avro_type_is_union(target.type))
        return false;
    if (target.reader)
        return avro_union_is_struct(target.reader);
    return target.choice || writer->kind != AVRO_KIND_RECORD ||
           !avro_find_member(writer, target.type->fields[0].name);
}

/* As in Avro, a branch that cannot be read fails only the records that take it. */
static bool plan_union(Planner *planner, const AvroSchema *writer, Target target, AvroStep *step) {
    AvroStep *branches = add_steps(planner, step, AVRO_STEP_UNION, writer->member_count);
    step->step_count = (uint32_t)writer->member_count;
    bool has_value = false, has_failed = false;
    target.choice = writer;
    for (size_t i = 0; i < writer->member_count && !is_exhausted(planner); i++) {
        target.branch = i;
        if (plan_value(planner, writer->members[i].schema, target, &branches[i])) {
            has_value |= branches[i].kind != AVRO_STEP_NULL;
            continue;
        }
        has_failed = true;
        branches[i] =
            (AvroStep){.kind = AVRO_STEP_REFUSE,
                       .null_branch = -1,
                       .refusal = arena_string(planner->arena, bytes_of(planner->err->message))};
    }
    return has_value || !has_failed;
}

static bool plan_scalar(Planner *planner, const AvroSchema *writer, Target target, AvroStep *step) {
    bool is_declared = planner->decoder->options.allow_raw;
    bool is_member = target.choice && avro_union_is_struct(target.choice);
    /* A branch that a writer added is another kind of value, unless the user asks to promote it. */
    bool is_promoted = (writer->kind == AVRO_KIND_BYTES && target.type->id == TYPE_STRING) ||
                       (writer->kind == AVRO_KIND_STRING && target.type->id == TYPE_BINARY) ||
                       (avro_is_integer(writer) && type_is_floating(target.type));
    if (is_member && is_promoted && !is_declared && !target.reader)
        return mismatch(planner, writer, target);
    bool is_by_connect =
        writer->is_connect ||
        (writer->connect_name && (writer->meaning == AVRO_TIME || writer->scale == 9));
    bool allow_raw = is_declared || (target.choice && !is_member) ||
                     (is_by_connect && planner->decoder->options.ignores_connect);
    if (!avro_plan_scalar(planner->arena, target.reader, target.type, allow_raw, step))
        return mismatch(planner, writer, target);
    if (step->kind == AVRO_STEP_STRING && planner->decoder->options.allow_bad_text)
        step->kind = AVRO_STEP_BYTES;
    return true;
}

static bool plan_present(Planner *planner, const AvroSchema *writer, Target target,
                         AvroStep *step) {
    if (goes_to_member(writer, target))
        return plan_member(planner, writer, target, step);
    if (target.reader)
        target.reader = avro_without_null(target.reader);
    if (target.reader && target.reader->kind == AVRO_KIND_UNION) {
        ptrdiff_t branch = reader_branch(planner, writer, target.reader);
        target.reader = branch < 0 ? NULL : target.reader->members[branch].schema;
    }
    if (writer->kind == AVRO_KIND_RECORD && target.type->id == TYPE_STRUCT)
        return plan_record(planner, writer, target, step);
    if (writer->items)
        return plan_items(planner, writer, target, step);
    return plan_scalar(planner, writer, target, step);
}

static bool plan_value(Planner *planner, const AvroSchema *writer, Target target, AvroStep *step) {
    *step = (AvroStep){.kind = AVRO_STEP_NULL,
                       .null_branch = simple_null_branch(writer),
                       .writer = avro_without_null(writer),
                       .path = target.path};
    if (is_exhausted(planner))
        return false;
    if (step->writer->kind == AVRO_KIND_UNION)
        return plan_union(planner, writer, target, step);
    return writer->kind == AVRO_KIND_NULL || plan_present(planner, step->writer, target, step);
}

const AvroDecoder *avro_decoder_new(Arena *arena, const Type *type,
                                    const AvroDecoderOptions *options) {
    AvroDecoder *decoder = ARENA_NEW(arena, AvroDecoder);
    *decoder = (AvroDecoder){type, *options};
    decoder->options.needed = NULL;
    if (options->needed && type->id == TYPE_STRUCT) {
        Bytes flags = {(const char *)options->needed, type->field_count * sizeof(bool)};
        decoder->options.needed = (const bool *)arena_copy(arena, flags).data;
    }
    return decoder;
}

const AvroPlan *avro_plan_new(Arena *arena, const AvroDecoder *decoder, const AvroSchema *writer,
                              Error *err) {
    Planner planner = {.arena = arena, .decoder = decoder, .err = err};
    Target target = {.type = decoder->type,
                     .reader = decoder->options.reader,
                     .path = "",
                     .needed = decoder->options.needed};
    AvroPlan *plan = ARENA_NEW(arena, AvroPlan);
    bool ok = plan_value(&planner, writer, target, &plan->root);
    if (is_exhausted(&planner))
        ok = error_set(err, "UNSUPPORTED_AVRO_SCHEMA", NO_POS,
                       "reading the Avro schema would take more than %d steps",
                       AVRO_MAX_SCHEMA_NODES);
    plan->decoder = decoder;
    return ok ? plan : NULL;
}
