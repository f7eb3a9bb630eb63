#include "tests/unit/connectors/formats/json_testing.h"

Test(json_encoder, escapes_a_byte_at_any_place_in_a_string_of_any_size) {
    const char *specials[][2] = {
        {"\"", "\\\""}, {"\\", "\\\\"}, {"\x1F", "\\u001F"}, {"\xFF", "\xEF\xBF\xBD"}, {"!", "!"}};
    Arena arena = {0};
    Vector *row = vector_new(&arena, type_from(&arena, "s STRING, n INT"), 1);
    char plain[100];
    memset(plain, 'a', sizeof plain);
    for (int size = 0; size < (int)sizeof plain; size++) {
        for (int before = 0; before <= size; before++) {
            const char **special = specials[(size_t)(size + before) % COUNT_OF(specials)];
            const char *text =
                arena_printf(&arena, "%.*s%s%.*s", before, plain, special[0], size - before, plain);
            row->children[0]->bytes[0] = fenced(&arena, bytes_of(text));
            const char *expected = arena_printf(&arena, "{\"s\":\"%.*s%s%.*s\",\"n\":0}", before,
                                                plain, special[1], size - before, plain);
            if (strcmp(encoded(&arena, row, 0), expected) != 0)
                cr_assert_str_eq(encoded(&arena, row, 0), expected);
        }
    }
    arena_free(&arena);
}

Test(json_encoder, writes_keys_that_are_long_or_need_escapes) {
    Arena arena = {0};
    const Type *type =
        type_from(&arena, "`a\"b` INT, a_key_of_more_than_thirty_two_characters INT");
    cr_expect_str_eq(encoded(&arena, vector_new(&arena, type, 1), 0),
                     "{\"a\\\"b\":0,\"a_key_of_more_than_thirty_two_characters\":0}");
    arena_free(&arena);
}

/* A struct writes some types in a loop of its own. */
static void expect_fields_as_lone_values(Arena *arena, const Vector *row) {
    const char *expected =
        arena_printf(arena, "{\"a\":%s,\"b\":%s}", encoded(arena, row->children[0], 0),
                     encoded(arena, row->children[1], 0));
    cr_expect_str_eq(encoded(arena, row, 0), expected);
}

Test(json_encoder, writes_a_decimal_in_a_struct_as_it_does_alone) {
    const int scales[] = {0, 6, 7, 38};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        const char *ddl =
            arena_printf(&arena, "a DECIMAL(38,%d), b DECIMAL(38,%d)", scales[i], scales[i]);
        Vector *row = vector_new(&arena, type_from(&arena, ddl), 1);
        __int128 nines = 0;
        for (int digits = 0; digits <= 38; digits++) {
            nines = digits ? nines * 10 + 9 : 0;
            row->children[0]->i128[0] = nines;
            row->children[1]->i128[0] = -nines;
            expect_fields_as_lone_values(&arena, row);
        }
    }
    arena_free(&arena);
}

Test(json_encoder, writes_a_date_in_a_struct_as_it_does_alone) {
    /* The first days of the years 0, 1, 1970 and 10000, and the ends of the range. */
    const int64_t days[] = {INT32_MIN + 1, -719528, -719162, 0, 2932897, INT32_MAX};
    Arena arena = {0};
    Vector *row = vector_new(&arena, type_from(&arena, "a DATE, b DATE"), 1);
    for (size_t i = 0; i < COUNT_OF(days); i++) {
        row->children[0]->i64[0] = days[i] - 1;
        row->children[1]->i64[0] = days[i];
        expect_fields_as_lone_values(&arena, row);
    }
    arena_free(&arena);
}
