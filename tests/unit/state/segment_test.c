#include "state/segment.h"

#include "core/wire.h"
#include "processor/sql/type_parser.h"
#include "tests/support/random_vectors.h"

#include <criterion/criterion.h>

static Arena arena;
static Error err;
static const uint32_t ids[] = {0, 1, 2};
static const bool all[] = {true, true, true};

static void free_arena(void) {
    arena_free(&arena);
}

TestSuite(segment, .fini = free_arena);

static const Type *parse(const char *ddl) {
    const Type *type = sql_parse_type(&arena, bytes_of(ddl), NO_POS, &err);
    cr_assert(type, "%s: %s", ddl, err.message);
    return type;
}

static Batch rows_of(const Vector *rows) {
    return (Batch){.row_count = rows->count,
                   .column_count = rows->type->field_count,
                   .columns = (const Vector *const *)rows->children};
}

static Bytes seal(SegmentWriter *writer, uint64_t version) {
    Buffer sealed = segment_writer_seal(writer, version);
    Bytes stored = arena_copy(&arena, buffer_view(&sealed));
    buffer_free(&sealed);
    return stored;
}

/* Each field of the STRUCT is a column. */
static Bytes encode(const Vector *rows) {
    SegmentWriter *writer = segment_writer_new(&arena, (SegmentSchema){rows->type, ids});
    Batch batch = rows_of(rows);
    cr_assert(segment_writer_append(writer, &batch, &err));
    return seal(writer, 7);
}

static Segment decode(Bytes stored, SegmentSchema schema, const bool *needed) {
    Segment segment;
    cr_assert(segment_decode(&arena, stored, schema, needed, &segment, &err), "%s", err.message);
    return segment;
}

static const char *row_text(const Type *schema, const Batch *batch, uint32_t row) {
    const Vector *rows = vector_struct(&arena, schema, batch->columns, batch->row_count);
    return arena_printf(&arena, "%s weight %ld lane %u", exact_text(&arena, rows, row),
                        batch->weights ? batch->weights[row] : 1,
                        batch->lanes ? batch->lanes[row] : 0);
}

static Batch random_batch(Random *random, const Type *schema) {
    uint32_t count = random_below(random, random_below(random, 4) ? 4 : 150);
    Batch batch = rows_of(random_vector(&arena, random, schema, count));
    int64_t *weights = ARENA_ARRAY(&arena, int64_t, count);
    uint32_t *lanes = ARENA_ARRAY(&arena, uint32_t, count);
    for (uint32_t row = 0; row < count; row++) {
        weights[row] = (int64_t)random_below(random, 5) - 2;
        lanes[row] = (uint32_t)random_next(random);
    }
    batch.weights = random_below(random, 2) ? weights : NULL;
    batch.lanes = random_below(random, 2) ? lanes : NULL;
    return batch;
}

Test(segment, keeps_values_weights_and_lanes_of_every_type) {
    for (uint64_t seed = 0; seed < 20 * (TYPE_STRUCT + 1); seed++) {
        Random random = random_seeded(seed);
        Field fields[] = {{"a", random_type(&arena, &random, seed % (TYPE_STRUCT + 1), 3)},
                          {"b", random_type(&arena, &random, TYPE_STRUCT, 3)}};
        SegmentSchema schema = {type_struct(&arena, fields, 2), ids};
        SegmentWriter *writer = segment_writer_new(&arena, schema);
        for (uint64_t version = 127; version <= 128; version++) {
            Batch parts[3];
            for (size_t i = 0; i < COUNT_OF(parts); i++) {
                parts[i] = random_batch(&random, schema.schema);
                cr_assert(segment_writer_append(writer, &parts[i], &err));
            }
            Segment read = decode(seal(writer, version), schema, all);
            uint32_t next = 0;
            for (size_t i = 0; i < COUNT_OF(parts); i++) {
                for (uint32_t row = 0; row < parts[i].row_count; row++) {
                    const char *expected = row_text(schema.schema, &parts[i], row);
                    const char *actual = row_text(schema.schema, &read.batch, next++);
                    if (strcmp(expected, actual) != 0)
                        cr_assert_fail("seed %lu: %s became %s", seed, expected, actual);
                }
            }
            cr_assert(read.version == version && read.batch.row_count == next, "seed %lu", seed);
        }
        arena_reset(&arena);
    }
}

Test(segment, writes_the_documented_bytes) {
    Vector *rows = vector_new(&arena, parse("STRUCT<n: INT, s: STRING>"), 2);
    rows->children[0]->i64[0] = 10;
    rows->children[0]->i64[1] = 13;
    rows->children[1]->bytes[0] = bytes_of("hi");
    rows->children[1]->nulls[1] = 1;
    static const char expected[] = "\7\2"                                    /* version, rows */
                                   "\4\4\0\0\2\0"                            /* lanes, weights */
                                   "\2"                                      /* columns */
                                   "\0\20\12\0\0\0\0\0\0\0\15\0\0\0\0\0\0\0" /* id, range */
                                   "\6\6\4\0\24\1\0\3"          /* INT, no nulls, 10 + {0, 3} */
                                   "\1\0"                       /* id, no range */
                                   "\12\12\11\2\0\1\0\1\2\0hi"; /* STRING, nulls, lengths */
    Buffer whole = {0};
    buffer_append(&whole, (Bytes){expected, sizeof expected - 1});
    buffer_put(&whole, 0); /* no more bounds */
    wire_put_unsigned(&whole, key_hash((Bytes){0}) + key_hash((Bytes){expected + 11, 16}) +
                                  3 * key_hash((Bytes){0}));
    cr_expect(bytes_equal(encode(rows), buffer_view(&whole)));
    buffer_free(&whole);
}

Test(segment, gives_no_bounds_that_are_damaged) {
    Vector *rows = vector_new(&arena, parse("STRUCT<n: INT>"), 1);
    Bytes stored = encode(rows);
    SegmentBound *bounds = NULL;
    cr_assert_eq(segment_bounds(&arena, stored, &bounds), 1);
    *(char *)bounds[0].greatest.data ^= 1;
    cr_expect_eq(segment_bounds(&arena, stored, &bounds), 0);
}

Test(segment, finds_columns_by_id_and_reads_an_added_one_as_null) {
    Vector *rows = vector_new(&arena, parse("STRUCT<a: INT, dropped: INT, b: INT>"), 1);
    rows->children[0]->i64[0] = 1;
    rows->children[2]->i64[0] = 2;
    SegmentSchema now = {parse("STRUCT<b: INT, added: ARRAY<INT>, renamed: INT>"),
                         (uint32_t[]){2, 3, 0}};
    Batch batch = decode(encode(rows), now, all).batch;
    cr_expect_str_eq(row_text(now.schema, &batch, 0), "{2,null,1} weight 1 lane 0");
    cr_expect_null(batch.weights);

    batch = decode(encode(rows), now, (bool[]){false, false, true}).batch;
    cr_expect(!batch.columns[0] && !batch.columns[1] && batch.columns[2]);
}

/* Gives each array one element, and numbers the integers and floats from 1. */
static void number_values(Vector *vector, int *last) {
    Layout layout = type_layout(vector->type);
    if (layout == LAYOUT_I64)
        vector->i64[0] = ++*last;
    if (layout == LAYOUT_F64)
        vector->f64[0] = ++*last;
    if (layout == LAYOUT_SPAN)
        vector->spans[0].length = 1;
    for (size_t i = 0; i < vector->type->field_count; i++) {
        vector_resize(&arena, vector->children[i], 1);
        number_values(vector->children[i], last);
    }
}

static const char *read_as(const char *old_ddl, const char *new_ddl) {
    const Type *old = type_struct(&arena, &(Field){"c", parse(old_ddl)}, 1);
    const Type *new = type_struct(&arena, &(Field){"c", parse(new_ddl)}, 1);
    if (!segment_type_extends(old, new))
        return "refused";
    Vector *rows = vector_new(&arena, old, 1);
    number_values(rows, &(int){0});
    Segment read = decode(encode(rows), (SegmentSchema){new, ids}, all);
    return exact_text(&arena, read.batch.columns[0], 0);
}

Test(segment, reads_old_numbers_as_wider_ones) {
    cr_expect_str_eq(read_as("TINYINT", "BIGINT"), "1");
    cr_expect_str_eq(read_as("BIGINT", "DOUBLE"), "0x1p+0");
    cr_expect_str_eq(read_as("FLOAT", "DOUBLE"), "0x1p+0");
    cr_expect_str_eq(read_as("MAP<INT, ARRAY<INT>>", "MAP<BIGINT, ARRAY<DOUBLE>>"), "[1,[0x1p+1]]");
    cr_expect_str_neq(read_as("DECIMAL(5,2)", "DECIMAL(30,2)"), "refused");
}

Test(segment, finds_struct_fields_by_name) {
    cr_expect_str_eq(
        read_as("ARRAY<STRUCT<a: INT, b: INT>>", "ARRAY<STRUCT<B: INT, c: STRING, a: INT>>"),
        "[{2,null,1}]");
}

Test(segment, keeps_fields_with_like_names_apart) {
    cr_expect_str_eq(read_as("STRUCT<a: INT>", "STRUCT<A: INT, a: INT>"), "{null,1}");
    cr_expect_str_eq(read_as("STRUCT<a: INT, A: INT>", "STRUCT<A: INT, a: INT>"), "{2,1}");
    cr_expect_str_eq(read_as("STRUCT<x: INT, a: INT, a: INT>", "STRUCT<a: INT, a: INT, x: INT>"),
                     "{2,3,1}");
    cr_expect_str_eq(read_as("STRUCT<a: INT, a: FLOAT>", "STRUCT<a: INT, a: FLOAT>"), "{1,0x1p+1}");
}

Test(segment, refuses_a_type_that_would_change_old_values) {
    static const char *const changes[][2] = {
        {"BIGINT", "INT"},
        {"INT", "FLOAT"},
        {"INT", "DATE"},
        {"DOUBLE", "FLOAT"},
        {"BINARY", "STRING"},
        {"TIMESTAMP", "TIMESTAMP_NTZ"},
        {"DECIMAL(5,2)", "DECIMAL(4,2)"},
        {"DECIMAL(5,2)", "DECIMAL(9,3)"},
        {"INTERVAL DAY TO SECOND", "INTERVAL DAY"},
        {"ARRAY<BIGINT>", "ARRAY<INT>"},
        {"STRUCT<a: INT, b: INT>", "STRUCT<a: INT>"},
        {"STRUCT<a: INT, a: INT>", "STRUCT<a: INT>"},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        cr_expect_str_eq(read_as(changes[i][0], changes[i][1]), "refused", "%s", changes[i][0]);
}

static bool is_refused(Bytes stored, const Type *type) {
    /* On the heap, where the sanitizer sees a read past the end. */
    char *copy = heap_zeroed(stored.size, 1);
    bytes_write(copy, stored);
    Arena scratch = {0};
    Segment read;
    bool ok = segment_decode(&scratch, (Bytes){copy, stored.size}, (SegmentSchema){type, ids}, all,
                             &read, &err);
    free(copy);
    for (size_t i = 0; ok && i < type->field_count; i++)
        for (uint32_t row = 0; row < read.batch.row_count; row++)
            exact_text(&scratch, read.batch.columns[i], row);
    arena_free(&scratch);
    return !ok && error_is(&err, "CORRUPT_STATE");
}

Test(segment, refuses_a_cut_segment_and_stays_within_a_damaged_one) {
    const Type *type = parse("STRUCT<s: STRING, m: MAP<INT, STRUCT<d: DOUBLE, b: BOOLEAN>>>");
    for (uint64_t seed = 0; seed < 6; seed++) {
        Random random = random_seeded(seed);
        Bytes stored = encode(random_vector(&arena, &random, type, 12));
        char *bytes = (char *)stored.data;
        for (size_t i = 0; i < stored.size; i++) {
            /* The bounds and their checksum come last, and may be absent. */
            if (!is_refused((Bytes){bytes, i}, type) && i + 1 + WIRE_VARINT_MAX < stored.size)
                cr_assert_fail("seed %lu, cut at %zu", seed, i);
            /* Only the store's checksum can tell a changed value, so these may decode. */
            for (int bit = 1; bit < 256; bit *= 2) {
                bytes[i] = (char)(bytes[i] ^ bit);
                is_refused(stored, type);
                bytes[i] = (char)(bytes[i] ^ bit);
            }
        }
        cr_assert_not(is_refused(stored, type));
    }
}

Test(segment, refuses_columns_that_do_not_fit_the_type_or_the_row_count) {
    Vector *rows = vector_new(&arena, parse("STRUCT<d: DOUBLE>"), 3);
    Bytes stored = encode(rows);
    cr_expect(is_refused(stored, parse("STRUCT<d: BIGINT>")));
    for (char count = 2; count <= 4; count++) {
        ((char *)stored.data)[1] = count;
        cr_expect_eq(is_refused(stored, rows->type), count != 3);
    }
}

Test(segment, fills_up_by_rows_and_compresses_them) {
    Vector *rows = vector_new(&arena, parse("STRUCT<d: DOUBLE>"), SEGMENT_ROWS / 2);
    SegmentSchema schema = {rows->type, ids};
    SegmentWriter *writer = segment_writer_new(&arena, schema);
    Batch batch = rows_of(rows);
    for (int i = 0; i < 2; i++) {
        cr_expect_not(segment_writer_is_full(writer));
        cr_assert(segment_writer_append(writer, &batch, &err));
    }
    cr_expect(segment_writer_is_full(writer));
    Bytes stored = seal(writer, 1);
    cr_expect_lt(stored.size, 1000);
    cr_expect_eq(decode(stored, schema, all).batch.row_count, SEGMENT_ROWS);
}

Test(segment, refuses_an_oversized_batch_and_works_again_once_cleared) {
    Vector *rows = vector_new(&arena, parse("STRUCT<s: STRING>"), 1);
    rows->children[0]->bytes[0] = (Bytes){arena_zeroed(&arena, SEGMENT_BYTES, 1), SEGMENT_BYTES};
    SegmentWriter *writer = segment_writer_new(&arena, (SegmentSchema){rows->type, ids});
    Batch huge = rows_of(vector_repeat(&arena, rows, 0, SEGMENT_MAX_BYTES / SEGMENT_BYTES + 1));
    cr_assert_not(segment_writer_append(writer, &huge, &err));
    cr_expect_str_eq(err.error_class, "BATCH_TOO_LARGE");

    segment_writer_clear(writer);
    Batch one = rows_of(rows);
    cr_assert(segment_writer_append(writer, &one, &err));
    cr_expect(segment_writer_is_full(writer));
    cr_expect(bytes_equal(seal(writer, 7), encode(rows)));
}

/* Returns the size of a segment of that one row, having read it back. */
static size_t sealed_size(SegmentWriter *writer, const Type *schema, Bytes first, Bytes second) {
    Vector *rows = vector_new(&arena, schema, 1);
    rows->children[0]->bytes[0] = first;
    rows->children[1]->bytes[0] = second;
    Batch batch = rows_of(rows);
    cr_assert(segment_writer_append(writer, &batch, &err));
    Bytes stored = seal(writer, 7);
    Segment read = decode(stored, (SegmentSchema){schema, ids}, all);
    cr_assert(bytes_equal(read.batch.columns[0]->bytes[0], first));
    cr_assert(bytes_equal(read.batch.columns[1]->bytes[0], second));
    return stored.size;
}

Test(segment, noise_pauses_compression_of_its_own_column_only_for_a_while) {
    enum { SIZE = 64 << 10, SEGMENTS = 20 };
    const Type *schema = parse("STRUCT<a: BINARY, b: BINARY>");
    SegmentWriter *writer = segment_writer_new(&arena, (SegmentSchema){schema, ids});
    Bytes blank = {arena_zeroed(&arena, SIZE, 1), SIZE};
    char *noise = arena_chars(&arena, SIZE);
    Random random = random_seeded(1);
    for (int i = 0; i < SEGMENTS; i++) {
        for (size_t at = 0; at < SIZE; at++)
            noise[at] = (char)random_next(&random);
        cr_assert_lt(sealed_size(writer, schema, (Bytes){noise, SIZE}, blank), SIZE + SIZE / 10);
    }
    size_t size = sealed_size(writer, schema, blank, blank);
    cr_assert_gt(size, SIZE);
    for (int i = 0; i < SEGMENTS; i++)
        size = sealed_size(writer, schema, blank, blank);
    cr_assert_lt(size, SIZE / 10);
}
