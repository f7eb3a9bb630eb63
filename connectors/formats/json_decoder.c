/* One pass over each record. An object expects its keys in the order in which it last saw them, and
 * reads the usual values itself; anything else goes to the scanner, which alone judges syntax. */
#include "connectors/formats/json_decoder.h"

#include "connectors/formats/json_encoder.h"
#include "connectors/formats/json_quick.h"
#include "connectors/formats/json_reprint.h"
#include "connectors/formats/json_scalar.h"
#include "connectors/formats/json_variant.h"
#include "core/time_text.h"
#include "core/utf8.h"

enum { EXCERPT_CHARACTERS = 80, ROWS_PER_UNKNOWN_SLOT = 8, PREFETCH_ROWS = 2 };

struct JsonDecoder {
    JsonPlan plan;
    JsonDecoderOptions options;
    JsonScalarRules rules;
};

/* A part of the plan, with its column and what has been learnt in one batch. */
typedef struct Slot Slot;
struct Slot {
    JsonPlan plan;
    Vector *vector; /* rows start as NULL */
    Slot *children;
    Slot *first_field; /* of a STRUCT: the field that came first last time */
    Slot *next_field;  /* the field that followed this one last time */
    uint32_t null_row; /* the latest row in which the record said null */
    uint32_t wrong_case_row;
    Bytes wrong_case_key;
};

typedef struct {
    const JsonDecoder *decoder;
    Arena *arena;
    JsonScanner scanner;
    JsonProblem problem; /* of this row; there is none while the reason is NULL */
    Buffer rescued;      /* this row's members, each after a comma */
    size_t value_count;  /* in this row's arrays and maps */
    size_t spare_slots;  /* how many more unknown fields may be learnt in this batch */
    Buffer scratch;
    VariantBuilder variants;
} Decoding;

const JsonDecoder *json_decoder_new(Arena *arena, const Type *type,
                                    const JsonDecoderOptions *options) {
    JsonDecoder *decoder = ARENA_NEW(arena, JsonDecoder);
    decoder->plan = json_plan(arena, type, options);
    decoder->options = *options;
    decoder->options.needed = NULL;
    decoder->rules = (JsonScalarRules){
        .formats = {options->zone ? options->zone : time_zone_utc(), options->date_format,
                    options->timestamp_format, options->timestamp_ntz_format},
        .allows_non_finite = !(options->syntax & JSON_REFUSE_NON_FINITE),
        .wraps_tinyint = options->as_from_json};
    return decoder;
}

static Vector *bind_slot(Arena *arena, Slot *slot, const JsonPlan *plan, uint32_t count) {
    const Type *type = plan->type;
    *slot = (Slot){.plan = *plan, .null_row = ROW_NULL, .wrong_case_row = ROW_NULL};
    if (plan->quick == JSON_QUICK_SKIP)
        return NULL;
    if (!type_is_nested(type))
        return slot->vector = vector_new_null(arena, type, count);

    size_t field_count = type->field_count;
    bool is_struct = type->id == TYPE_STRUCT;
    slot->children = arena_raw(arena, field_count, sizeof(Slot));
    slot->vector = is_struct ? vector_struct(arena, type,
                                             ARENA_ARRAY(arena, const Vector *, field_count), count)
                             : vector_new(arena, type, count);
    memset(slot->vector->nulls, 1, count);
    for (size_t i = 0; i < field_count; i++)
        slot->vector->children[i] =
            bind_slot(arena, &slot->children[i], &plan->children[i], is_struct ? count : 0);
    for (size_t i = field_count; is_struct && i-- > 0;) {
        slot->children[i].next_field = slot->first_field;
        if (!plan->children[i].is_hidden)
            slot->first_field = &slot->children[i];
    }
    return slot->vector;
}

static void set_null(Vector *vector, uint32_t row) {
    vector->nulls[row] = 1;
    for (size_t i = 0; vector->type->id == TYPE_STRUCT && i < vector->type->field_count; i++)
        if (vector->children[i])
            set_null(vector->children[i], row);
}

static uint32_t add_null_row(Arena *arena, Vector *vector) {
    uint32_t row = vector->count;
    vector_resize(arena, vector, row + 1);
    set_null(vector, row);
    return row;
}

static const char *excerpt(Arena *arena, Bytes text) {
    Bytes shown = utf8_repair(arena, (Bytes){text.data, utf8_skip(text, EXCERPT_CHARACTERS)});
    return arena_printf(arena, "%.*s%s", BYTES_ARGS(shown), shown.size < text.size ? "..." : "");
}

/* Whether a problem of this kind would become the row's. */
static bool outranks(const Decoding *run, JsonProblemKind kind) {
    return !run->scanner.fault && (!run->problem.reason || kind > run->problem.kind);
}

static bool mistyped(Decoding *run, const Slot *slot, Bytes text) {
    const char *path = slot->plan.path;
    JsonProblemKind kind = *path ? JSON_MISTYPED : JSON_MALFORMED;
    if (!outranks(run, kind))
        return false;
    Arena *arena = run->arena;
    const Type *type = slot->plan.type;
    const char *expected = type->id == TYPE_ARRAY ? "an array"
                           : type_is_nested(type) ? "an object"
                                                  : type_sql(arena, type);
    const char *place = *path ? arena_printf(arena, "field \"%s\"", path) : "the record";
    run->problem.kind = kind;
    run->problem.type = type;
    run->problem.reason = arena_printf(arena, "%s holds %s, which cannot be read as %s", place,
                                       excerpt(arena, text), expected);
    return false;
}

static void rescue(Decoding *run, Bytes key, Bytes value) {
    if (!run->decoder->options.rescue)
        return;
    buffer_put(&run->rescued, ',');
    json_write_string(&run->rescued, key);
    buffer_put(&run->rescued, ':');
    buffer_append(&run->rescued, value);
}

/* These return false if the value is of the wrong type, and then leave the row as it was. */
static bool decode_value(Decoding *run, Slot *slot, uint32_t row, JsonToken token);

static void decode_field(Decoding *run, Slot *field, uint32_t row, Bytes key) {
    JsonScanner *scanner = &run->scanner;
    if (!field->vector) {
        json_skip(scanner);
        return;
    }
    size_t mark = run->rescued.size;
    JsonToken token = json_read(scanner);
    bool fits = decode_value(run, field, row, token);
    if (fits && run->rescued.size == mark)
        return;
    Bytes lost = {token.start, (size_t)(scanner->at - token.start)};
    if (fits && field->plan.type->id == TYPE_STRUCT) {
        json_enclose(&run->rescued, mark, "{}");
        lost = arena_copy(run->arena, (Bytes){run->rescued.data + mark, run->rescued.size - mark});
    }
    run->rescued.size = mark;
    rescue(run, key, lost);
}

static void pass_unknown_field(Decoding *run, const Slot *object, Bytes key) {
    JsonUnknownFields handling = object->plan.unknown_fields;
    Bytes value = json_skip(&run->scanner);
    if (handling == JSON_UNKNOWN_IGNORE)
        return;
    rescue(run, key, value);
    bool can_be_column = key.size && !memchr(key.data, '\0', key.size);
    if (handling == JSON_UNKNOWN_REPORT && can_be_column && outranks(run, JSON_NEW_FIELD)) {
        const char *path = object->plan.path;
        run->problem.kind = JSON_NEW_FIELD;
        run->problem.reason = arena_printf(run->arena, "field \"%s%s%s\" is not in the schema",
                                           path, *path ? "." : "", excerpt(run->arena, key));
    }
}

/* Puts an ignored field in the expected order, so that later records pass it with no look-up. */
static Slot **expect_unknown_field(Decoding *run, const Slot *object, Slot **expected, Bytes key) {
    if (object->plan.unknown_fields != JSON_UNKNOWN_IGNORE || run->spare_slots == 0)
        return expected;
    run->spare_slots--;
    Slot *slot = ARENA_NEW(run->arena, Slot);
    slot->plan = json_plan_unknown_field(run->arena, key);
    slot->next_field = *expected;
    *expected = slot;
    return &slot->next_field;
}

/* Returns whether a value may have been lost, which only the end of the object can tell. */
static bool pass_wrong_case_field(Decoding *run, Slot *field, uint32_t row, Bytes key) {
    Bytes value = json_skip(&run->scanner);
    rescue(run, key, value);
    if (run->decoder->options.rescue || !field->vector || bytes_equal(value, bytes_of("null")))
        return false;
    field->wrong_case_row = row;
    field->wrong_case_key = key;
    return true;
}

static void report_wrong_case(Decoding *run, const Slot *object, uint32_t row) {
    for (size_t i = 0; i < object->plan.type->field_count && outranks(run, JSON_MISTYPED); i++) {
        const Slot *field = &object->children[i];
        if (field->wrong_case_row != row || !field->vector->nulls[row] || field->null_row == row)
            continue;
        run->problem.kind = JSON_MISTYPED;
        run->problem.reason =
            arena_printf(run->arena, "field \"%s\" is written \"%.*s\", in another letter case",
                         field->plan.path, BYTES_ARGS(field->wrong_case_key));
    }
}

static inline const char *read_quick_value(const Decoding *run, const Slot *field, uint32_t row,
                                           const char *at, const char *end) {
    Vector *vector = field->vector;
    JsonQuickKind kind = field->plan.quick;
    int64_t number;
    Bytes text;
    if (kind == JSON_QUICK_INTEGER || (kind == JSON_QUICK_SKIP && *at != '"')) {
        at = json_quick_integer(at, end, field->plan.greatest, &number);
        if (!at || !vector)
            return at;
        vector->i64[row] = number;
    } else {
        at = kind == JSON_QUICK_NONE ? NULL : json_quick_string(run->scanner.start, at, end, &text);
        if (!at || !vector)
            return at;
        if (kind == JSON_QUICK_STRING)
            vector->bytes[row] = text;
        else if (timestamp_parse(text, run->decoder->rules.formats.zone, &number))
            vector->i64[row] = number;
        else
            return NULL;
    }
    vector->nulls[row] = 0;
    return at;
}

/* Reads members for as long as they have the expected keys. `expected` points to where the next
 * field is remembered, and so does the result. */
static Slot **read_expected_fields(Decoding *run, Slot **expected, uint32_t row) {
    JsonScanner *scanner = &run->scanner;
    const char *read = scanner->at, *end = scanner->end;
    const char *at = read;
    if (!scanner->just_opened && (at == end || *at++ != ','))
        return expected;
    for (Slot *field; (field = *expected) != NULL; at = read + 1) {
        const char *value = json_quick_label(&field->plan.label, at, end);
        if (!value && at < end && *at == ' ')
            value = json_quick_label(&field->plan.label, at + 1, end);
        if (!value)
            break;
        if (*value == ' ' && value + 1 < end)
            value++;
        scanner->just_opened = false;
        read = read_quick_value(run, field, row, value, end);
        if (!read) {
            scanner->at = value;
            decode_field(run, field, row, field->plan.name);
            read = scanner->at;
        }
        expected = &field->next_field;
        if (read == end || *read != ',')
            break;
    }
    scanner->at = read;
    return expected;
}

static void decode_object(Decoding *run, Slot *object, uint32_t row) {
    if (!object->vector->nulls[row])
        set_null(object->vector, row); /* its key came twice, and the last wins */
    object->vector->nulls[row] = 0;
    bool has_wrong_case = false;
    for (Slot **expected = &object->first_field;;) {
        expected = read_expected_fields(run, expected, row);
        Bytes key;
        if (json_quick_close(&run->scanner) || !json_next_member(&run->scanner, &key))
            break;
        FieldMatch match = field_index_find(object->plan.index, run->arena, key);
        if (match.is_exact) {
            Slot *field = *expected = &object->children[match.index];
            decode_field(run, field, row, key);
            expected = &field->next_field;
        } else if (match.index < 0 || run->decoder->options.as_from_json) {
            pass_unknown_field(run, object, key);
            expected = expect_unknown_field(run, object, expected, key);
        } else {
            has_wrong_case |= pass_wrong_case_field(run, &object->children[match.index], row, key);
        }
    }
    if (has_wrong_case)
        report_wrong_case(run, object, row);
}

/* One element of the wrong type spoils the whole array or map. */
static bool decode_elements(Decoding *run, Slot *slot, uint32_t row) {
    JsonScanner *scanner = &run->scanner;
    bool is_map = slot->plan.type->id == TYPE_MAP, fits = true;
    ASSERT(slot->children);
    Slot *element = &slot->children[is_map];
    uint32_t first = element->vector->count;
    Bytes key = {0};
    while (is_map ? json_next_member(scanner, &key) : json_next_element(scanner)) {
        run->value_count += element->plan.cell_count;
        if (run->value_count > JSON_MAX_RECORD_VALUES) {
            json_refuse(scanner, "the record's arrays hold more than 16 million values");
            break;
        }
        uint32_t index = add_null_row(run->arena, element->vector);
        if (is_map) {
            Vector *keys = slot->children[0].vector;
            vector_resize(run->arena, keys, index + 1);
            keys->bytes[index] = key;
        }
        fits &= decode_value(run, element, index, json_read(scanner));
    }
    if (fits) {
        slot->vector->spans[row] = (Span){first, element->vector->count - first};
        slot->vector->nulls[row] = 0;
    }
    return fits;
}

static Bytes read_as_string(Decoding *run, JsonToken token) {
    if (token.kind == JSON_TOKEN_STRING)
        return token.text;
    if (!run->decoder->options.as_from_json)
        return json_skip_rest(&run->scanner, token);
    run->scratch.size = 0;
    json_reprint(&run->scratch, &run->scanner, token, JSON_REPRINT_SPARK);
    return arena_copy(run->arena, buffer_view(&run->scratch));
}

static bool read_as_spelt(Decoding *run, const Slot *slot, uint32_t row, JsonToken token) {
    const JsonSpelling *spelling = slot->plan.spelling;
    const char *fault = spelling->read(spelling->rule, &run->scanner, token, slot->vector, row);
    if (fault && outranks(run, JSON_MALFORMED)) {
        Bytes text = {token.start, (size_t)(run->scanner.at - token.start)};
        const char *path = slot->plan.path;
        run->problem.kind = JSON_MALFORMED;
        run->problem.reason =
            arena_printf(run->arena, "%s holds %s, %s",
                         *path ? arena_printf(run->arena, "field \"%s\"", path) : "the record",
                         excerpt(run->arena, text), fault);
    }
    return !fault;
}

static bool decode_value(Decoding *run, Slot *slot, uint32_t row, JsonToken token) {
    JsonScanner *scanner = &run->scanner;
    Vector *vector = slot->vector;
    const Type *type = vector->type;
    if (type->id == TYPE_VARIANT) {
        json_read_variant(&run->variants, scanner, token);
        if (variant_finish(&run->variants, run->arena, &vector->bytes[row]) != VARIANT_BUILT)
            return mistyped(run, slot, (Bytes){token.start, (size_t)(scanner->at - token.start)});
    } else if (token.kind <= JSON_TOKEN_NULL) {
        if (!vector->nulls[row])
            set_null(vector, row);
        slot->null_row = row;
        return true;
    } else if (slot->plan.spelling) {
        if (!read_as_spelt(run, slot, row, token))
            return false;
    } else if (type->id == TYPE_STRING) {
        vector->bytes[row] = read_as_string(run, token);
    } else if (type->id == TYPE_STRUCT && token.kind == JSON_TOKEN_OBJECT) {
        decode_object(run, slot, row);
    } else if (type->id == TYPE_ARRAY ? token.kind == JSON_TOKEN_ARRAY
                                      : type->id == TYPE_MAP && token.kind == JSON_TOKEN_OBJECT &&
                                            type_child(type, 0)->id == TYPE_STRING) {
        return decode_elements(run, slot, row);
    } else if (token.kind >= JSON_TOKEN_ARRAY ||
               !json_scalar_convert(&run->decoder->rules, run->arena, token, vector, row)) {
        return mistyped(run, slot, json_skip_rest(scanner, token));
    }
    vector->nulls[row] = 0;
    return true;
}

/* Returns false if some value was lost that is not among the rescued members. */
static bool decode_root(Decoding *run, Slot *root, uint32_t row) {
    const Type *type = root->plan.type;
    if (type->id == TYPE_STRUCT && json_quick_open(&run->scanner)) {
        decode_object(run, root, row);
        return true;
    }
    JsonToken token = json_read(&run->scanner);
    if (token.kind == JSON_TOKEN_OBJECT && type->id == TYPE_STRUCT) {
        decode_object(run, root, row);
        return true;
    }
    if (token.kind == JSON_TOKEN_NULL && type_is_nested(type))
        return mistyped(run, root, token.text);
    if (token.kind == JSON_TOKEN_OBJECT && type->id == TYPE_ARRAY &&
        type_child(type, 0)->id == TYPE_STRUCT) {
        /* Spark reads a lone object as an array of one. */
        uint32_t index = add_null_row(run->arena, root->children->vector);
        decode_object(run, root->children, index);
        root->vector->spans[row] = (Span){index, 1};
        root->vector->nulls[row] = 0;
        return true;
    }
    return decode_value(run, root, row, token) && run->rescued.size == 0;
}

static void decode_record(Decoding *run, Slot *root, Bytes text, uint32_t row, JsonDecoded *out) {
    JsonScanner *scanner = &run->scanner;
    json_scanner_reset(scanner, text);
    run->rescued.size = run->value_count = 0;
    run->problem = (JsonProblem){.row = row};
    bool is_accounted_for = decode_root(run, root, row);
    if (scanner->at != scanner->end && !run->decoder->options.allow_trailing)
        json_expect_end(scanner);
    if (scanner->fault)
        run->problem = (JsonProblem){row, JSON_MALFORMED, json_fault_text(scanner), NULL};
    if (run->problem.reason) {
        ARENA_PUSH(run->arena, out->problems, out->problem_count, run->problem);
        if (run->problem.kind == JSON_MALFORMED) {
            set_null(root->vector, row);
            return;
        }
    }
    if (out->rescued && (run->rescued.size || !is_accounted_for)) {
        json_enclose(&run->rescued, 0, "{}");
        out->rescued->bytes[row] =
            is_accounted_for ? arena_copy(run->arena, buffer_view(&run->rescued)) : text;
        out->rescued->nulls[row] = 0;
    }
}

JsonDecoded json_decode(const JsonDecoder *decoder, Arena *arena, const Vector *texts) {
    Decoding run = {.decoder = decoder,
                    .arena = arena,
                    .spare_slots = texts->count / ROWS_PER_UNKNOWN_SLOT,
                    .scanner = {.arena = arena, .syntax = decoder->options.syntax}};
    Slot root;
    JsonDecoded decoded = {.values = bind_slot(arena, &root, &decoder->plan, texts->count)};
    if (decoder->options.rescue)
        decoded.rescued = vector_new_null(arena, type_of(TYPE_STRING), texts->count);
    for (uint32_t row = 0; row < texts->count; row++) {
        if (texts->count - row > PREFETCH_ROWS)
            __builtin_prefetch(texts->bytes[row + PREFETCH_ROWS].data);
        if (!texts->nulls[row])
            decode_record(&run, &root, texts->bytes[row], row, &decoded);
    }
    buffer_free(&run.rescued);
    buffer_free(&run.scratch);
    variant_builder_free(&run.variants);
    return decoded;
}
