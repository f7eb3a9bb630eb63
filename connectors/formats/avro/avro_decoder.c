/* One pass over each datum. Every row starts as NULL, so a null, an absent field and a branch that
 * was not taken cost nothing. */
#include "connectors/formats/avro/avro_decoder.h"

#include "connectors/formats/avro/avro_scalars.h"
#include "core/utf8.h"

enum { PREFETCH_ROWS = 4 };

typedef struct {
    AvroInput in;
    size_t spare_empty_items;
    const char *fault_path; /* of the innermost step that failed */
    const char *refusal;
} Decoding;

static const char *run_rare_step(Decoding *run, const char *at, const AvroStep *step, Vector *out,
                                 uint32_t row);

static inline const char *take_string(AvroInput *in, const char *at, Bytes *text) {
    at = avro_take_bytes(in, at, text);
    return !at || utf8_is_valid(*text) ? at : avro_fault(in, "is not UTF-8 text");
}

/* `columns` are those of the enclosing STRUCT: a step that skips has none. */
__attribute__((always_inline)) static inline const char *run_step(Decoding *run, const char *at,
                                                                  const AvroStep *step,
                                                                  Vector *const *columns,
                                                                  uint32_t row) {
    AvroInput *in = &run->in;
    if (step->null_branch >= 0) {
        size_t branch = 0;
        if (at < in->end && (*at & ~2) == 0)
            branch = (size_t)*at++ / 2;
        else if ((at = avro_take_index(in, at, 2, "branch", &branch)) == NULL)
            return NULL;
        if (branch == (size_t)step->null_branch)
            return at;
    }
    int64_t number = 0;
    Bytes bytes;
    if (step->kind == AVRO_STEP_SKIP_INTEGER)
        return avro_take_long(in, at, &number);
    if (step->kind == AVRO_STEP_SKIP_BYTES)
        return avro_take_bytes(in, at, &bytes);
    if (step->kind == AVRO_STEP_SKIP)
        return avro_pass_value(in, at, step->writer);
    Vector *out = columns[step->column];
    if (step->kind == AVRO_STEP_INTEGER) {
        at = avro_take_long(in, at, &number);
        if (number < step->least || number > step->greatest)
            return avro_out_of_range(in, number, out->type);
        out->i64[row] = number;
    } else if (step->kind == AVRO_STEP_STRING) {
        at = take_string(in, at, &out->bytes[row]);
    } else if (step->kind == AVRO_STEP_DOUBLE) {
        if (!avro_take_fixed(in, at, sizeof(double)))
            return NULL;
        memcpy(&out->f64[row], at, sizeof(double));
        at += sizeof(double);
    } else {
        return run_rare_step(run, at, step, out, row);
    }
    out->nulls[row] = 0;
    return at;
}

static const char *blame(Decoding *run, const AvroStep *step) {
    if (!run->fault_path)
        run->fault_path = step->path;
    return NULL;
}

static const char *run_value(Decoding *run, const char *at, const AvroStep *step, Vector *out,
                             uint32_t row) {
    at = run_step(run, at, step, &out, row);
    return at ? at : blame(run, step);
}

static const char *run_record(Decoding *run, const char *at, const AvroStep *record, Vector *out,
                              uint32_t row) {
    Vector *const *columns = out->children;
    const AvroStep *end = record->steps + record->step_count;
    for (const AvroStep *step = record->steps; step < end; step++) {
        at = run_step(run, at, step, columns, row);
        if (!at)
            return blame(run, step);
    }
    return at;
}

static void set_nulls(Vector *vector, uint32_t first, uint32_t count) {
    memset(vector->nulls + first, 1, count);
    for (size_t i = 0; vector->type->id == TYPE_STRUCT && i < vector->type->field_count; i++)
        if (vector->children[i])
            set_nulls(vector->children[i], first, count);
}

/* Elements are made NULL ahead of need, up to their capacity. The fields of an element keep that
 * capacity as their count until settle_counts. */
static void add_elements(Arena *arena, Vector *elements, uint32_t added) {
    uint32_t count = elements->count + added, made = elements->capacity;
    if (count > made) {
        uint32_t room = count > made * 2 + 8 ? count : made * 2 + 8;
        elements->count = made;
        vector_resize(arena, elements, room);
        set_nulls(elements, made, room - made);
    }
    elements->count = count;
}

static void settle_counts(Vector *vector) {
    for (size_t i = 0; i < vector->type->field_count; i++) {
        Vector *child = vector->children[i];
        if (child && vector->type->id == TYPE_STRUCT)
            child->count = vector->count;
        if (child)
            settle_counts(child);
    }
}

static bool admit_items(Decoding *run, const AvroStep *step, const Vector *items, uint64_t count) {
    if (step->writer->kind == AVRO_KIND_ARRAY && step->writer->items->is_empty) {
        if (count > run->spare_empty_items) {
            avro_fault(&run->in, "claims more than %d items that take no bytes",
                       AVRO_MAX_EMPTY_ITEMS);
            return false;
        }
        run->spare_empty_items -= count;
    }
    if (items->count > INT32_MAX / 2)
        run->in.spare_values = 0;
    return avro_spend(&run->in, count, step->item_cost);
}

static const char *run_items(Decoding *run, const char *at, const AvroStep *step, Vector *out,
                             uint32_t row) {
    AvroInput *in = &run->in;
    bool is_map = step->writer->kind == AVRO_KIND_MAP;
    Vector *keys = out->children[0], *items = out->children[is_map];
    uint32_t first = items->count;
    uint64_t count = 0;
    while ((at = avro_take_block(in, at, step->writer, &count)) != NULL && count) {
        if (!admit_items(run, step, items, count))
            return NULL;
        uint32_t index = items->count;
        add_elements(in->arena, items, (uint32_t)count);
        if (is_map)
            add_elements(in->arena, keys, (uint32_t)count);
        for (uint32_t end = items->count; index < end; index++) {
            if (is_map) {
                at = take_string(in, at, &keys->bytes[index]);
                keys->nulls[index] = 0;
            }
            at = at ? run_value(run, at, step->steps, items, index) : NULL;
            if (!at)
                return NULL;
        }
    }
    out->spans[row] = (Span){first, items->count - first};
    return at;
}

static const char *run_default(Decoding *run, const char *at, const AvroStep *step, Vector *out,
                               uint32_t row) {
    const char *end = run->in.end;
    run->in.end = step->datum.data + step->datum.size;
    bool ok = run_value(run, step->datum.data, step->steps, out, row) != NULL;
    run->in.end = end;
    return ok ? at : NULL;
}

static const char *run_rare_step(Decoding *run, const char *at, const AvroStep *step, Vector *out,
                                 uint32_t row) {
    size_t branch = 0;
    switch (step->kind) {
    case AVRO_STEP_NULL:
        return at;
    case AVRO_STEP_UNION:
        at = avro_take_index(&run->in, at, step->step_count, "branch", &branch);
        return at ? run_value(run, at, &step->steps[branch], out, row) : NULL;
    case AVRO_STEP_DEFAULT:
        return run_default(run, at, step, out, row);
    case AVRO_STEP_REFUSE:
        run->refusal = step->refusal;
        return NULL;
    case AVRO_STEP_RECORD:
        out->nulls[row] = 0;
        return run_record(run, at, step, out, row);
    case AVRO_STEP_ITEMS:
        out->nulls[row] = 0;
        return run_items(run, at, step, out, row);
    default:
        out->nulls[row] = 0;
        return avro_take_scalar(&run->in, at, step, out, row);
    }
}

static Vector *new_values(const AvroDecoder *decoder, Arena *arena, uint32_t count) {
    const Type *type = decoder->type;
    const bool *needed = decoder->options.needed;
    if (!needed)
        return vector_new_null(arena, type, count);
    const Vector **fields = ARENA_ARRAY(arena, const Vector *, type->field_count);
    for (size_t i = 0; i < type->field_count; i++)
        if (needed[i])
            fields[i] = vector_new_null(arena, type_child(type, i), count);
    Vector *values = vector_struct(arena, type, fields, count);
    memset(values->nulls, 1, count);
    return values;
}

static void report(Decoding *run, uint32_t row, AvroDecoded *decoded) {
    Arena *arena = run->in.arena;
    const char *place = avro_place(arena, run->fault_path ? run->fault_path : "");
    const char *reason =
        run->refusal ? run->refusal : arena_printf(arena, "%s %s", place, run->in.fault);
    ARENA_PUSH(arena, decoded->problems, decoded->problem_count, (AvroProblem){row, reason});
    set_nulls(decoded->values, row, 1);
    run->fault_path = run->refusal = NULL;
}

/* Returns the datum's end. */
static inline const char *run_datum(Decoding *run, const AvroPlan *plan, Bytes bytes,
                                    Vector *values, uint32_t row) {
    const char *at = bytes.data ? bytes.data : "";
    run->in.end = at + bytes.size;
    run->in.spare_values = AVRO_MAX_VALUES;
    return run_value(run, at, &plan->root, values, row);
}

AvroDecoded avro_decode_all(const AvroPlan *plan, Arena *arena, const Vector *datums) {
    const AvroDecoder *decoder = plan->decoder;
    Decoding run = {.in = {.arena = arena}};
    AvroDecoded decoded = {.values = new_values(decoder, arena, datums->count)};
    for (uint32_t row = 0; row < datums->count; row++) {
        if (datums->count - row > PREFETCH_ROWS)
            __builtin_prefetch(datums->bytes[row + PREFETCH_ROWS].data);
        if (datums->nulls[row])
            continue;
        run.spare_empty_items = AVRO_MAX_EMPTY_ITEMS + datums->bytes[row].size;
        const char *end = run_datum(&run, plan, datums->bytes[row], decoded.values, row);
        if (end && end != run.in.end && !decoder->options.allow_trailing)
            end = avro_fault(&run.in, "has %td more bytes than its schema describes",
                             run.in.end - end);
        if (!end)
            report(&run, row, &decoded);
    }
    settle_counts(decoded.values);
    return decoded;
}

AvroDecoded avro_decode_block(const AvroPlan *plan, Arena *arena, Bytes *block, uint32_t count) {
    Decoding run = {.in = {.arena = arena}, .spare_empty_items = block->size};
    AvroDecoded decoded = {.values = new_values(plan->decoder, arena, count)};
    for (uint32_t row = 0; row < count && !decoded.problem_count; row++) {
        run.spare_empty_items += AVRO_MAX_EMPTY_ITEMS;
        const char *end = run_datum(&run, plan, *block, decoded.values, row);
        if (end)
            *block = (Bytes){end, (size_t)(run.in.end - end)};
        else
            report(&run, row, &decoded);
    }
    settle_counts(decoded.values);
    return decoded;
}
