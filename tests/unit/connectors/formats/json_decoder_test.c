#include "tests/unit/connectors/formats/json_testing.h"

/* Written with single quotes for double ones. The result is the row, its problem and its rescue. */
typedef struct {
    const char *schema, *text, *expected;
} DecodeCase;

static char *with_double_quotes(Arena *arena, const char *text) {
    char *copy = arena_string(arena, bytes_of(text));
    for (char *at = copy; (at = strchr(at, '\'')) != NULL;)
        *at = '"';
    return copy;
}

static void expect_cases(JsonDecoderOptions options, const DecodeCase *cases, size_t count) {
    static const char *const kinds[] = {" mistyped", " new", " malformed"};
    Arena arena = {0};
    for (size_t i = 0; i < count; i++) {
        JsonDecoded decoded = decode_one(&arena, type_from(&arena, cases[i].schema), options,
                                         bytes_of(with_double_quotes(&arena, cases[i].text)));
        const char *result =
            arena_printf(&arena, "%s%s", encoded(&arena, decoded.values, 0),
                         decoded.problem_count ? kinds[decoded.problems->kind] : "");
        if (decoded.rescued && !decoded.rescued->nulls[0])
            result = arena_printf(&arena, "%s %.*s", result, BYTES_ARGS(decoded.rescued->bytes[0]));
        cr_expect_str_eq(result, with_double_quotes(&arena, cases[i].expected), "%s gave %s",
                         cases[i].text, result);
    }
    arena_free(&arena);
}

Test(json_decoder, converts_values_as_spark_does) {
    const DecodeCase cases[] = {
        {"a BIGINT, b BIGINT", "{'a':-9223372036854775808,'b':9223372036854775807}",
         "{'a':-9223372036854775808,'b':9223372036854775807}"},
        {"a BIGINT, b INT", "{'a':9223372036854775808,'b':12345678}", "{'b':12345678} mistyped"},
        {"a TINYINT, b TINYINT", "{'a':200,'b':-128}", "{'b':-128} mistyped"},
        {"a INT, b INT", "{'a':'7','b':7.0}", "{} mistyped"},
        {"a DOUBLE, b FLOAT", "{'a':9007199254740993,'b':-INF}",
         "{'a':9.007199254740992E15,'b':'-Infinity'}"},
        {"a DECIMAL(38,8)", "{'a':123456789012345678901234567890.123456785}",
         "{'a':123456789012345678901234567890.12345679}"},
        {"a STRING, b STRING", "{'a':[1.50, 2],'b':1e2}", "{'a':'[1.50, 2]','b':'1e2'}"},
        {"a STRING", "{'\\u0061':'\\ud83d\\ude00\\ud83d\\/'}", "{'a':'😀?/'}"},
        {"a BINARY, b BINARY", "{'a':'AQI=','b':'AQI'}", "{'a':'AQI='} mistyped"},
        {"a TIMESTAMP, b TIMESTAMP", "{'a':'2024-03-01 12:00:00+02:00','b':60}",
         "{'a':'2024-03-01T10:00:00.000Z','b':'1970-01-01T00:01:00.000Z'}"},
        {"a TIMESTAMP_NTZ", "{'a':'2024-03-01T12:00:00Z'}", "{} mistyped"},
        {"a ARRAY<INT>, b INT", "{'a':[1,'x',[3]],'b':2}", "{'b':2} mistyped"},
        {"a ARRAY<STRUCT<b: INT>>", "{'a':[{'b':'x'},null,{'b':2}]}",
         "{'a':[{},null,{'b':2}]} mistyped"},
        {"a MAP<STRING, VARIANT>", "{'a':{'k':{'z':1,'y':null}}}", "{'a':{'k':{'y':null,'z':1}}}"},
        {"s STRUCT<a: INT, b: INT>", "{'s':{'a':1},'s':{'b':2}}", "{'s':{'b':2}}"},
        {"a INT", "{'a':1,'a':null}", "{}"},
        {"a INT", "\xEF\xBB\xBF { 'a' : 1 }\r\n", "{'a':1}"},
        {"ARRAY<STRUCT<a: INT>>", "{'a':1}", "[{'a':1}]"},
        {"BIGINT", "42", "42"},
    };
    expect_cases((JsonDecoderOptions){0}, cases, COUNT_OF(cases));
}

Test(json_decoder, gives_a_null_row_for_malformed_text) {
    const char *texts[] = {"",          " ",           "null",           "[{'a':1}]",
                           "{'a':1",    "{'a':1,}",    "{'a':01}",       "{'a':1} x",
                           "{'a':1.}",  "{'a':tru}",   "{'a':1,'b':[}}", "{'a':1,'b':'\xC3'}",
                           "{a:1}",     "{'b':'\t'}",  "{'b':'\\q'}",    "{'a':1 'b':2}",
                           "{'a':'\\u", "{'a':1,'b':", "{,'a':1}",       "{'b':'\xED\xA0\x80'}"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect_cases((JsonDecoderOptions){.rescue = true},
                     &(DecodeCase){"a INT", texts[i], "null malformed"}, 1);
}

Test(json_decoder, rescues_every_value_that_has_no_place) {
    const char *schema =
        "a INT, s STRUCT<b: INT, t: STRUCT<c: INT>>, l ARRAY<STRUCT<d: INT>>, `é` INT";
    const DecodeCase cases[] = {
        {schema, "{'a':1}", "{'a':1}"},
        {schema, "{'a':1.50}", "{} mistyped {'a':1.50}"},
        {schema, "{'A':1,'É':2}", "{} {'A':1,'É':2}"},
        {schema, "{'a':'x','n':null}", "{} new {'a':'x','n':null}"},
        {schema, "{'s':{'b':1,'t':{'c':'x','e':[1, 2]}},'a':2}",
         "{'a':2,'s':{'b':1,'t':{}}} new {'s':{'t':{'c':'x','e':[1, 2]}}}"},
        {schema, "{'l':[{'d':1},{'D':2}]}", "{'l':[{'d':1},{}]} {'l':[{'d':1},{'D':2}]}"},
        {schema, "{'l':[5]}", "{} mistyped {'l':[5]}"},
        {schema, "{'':1}", "{} {'':1}"},
        {"MAP<STRING, INT>", "{'k':'x'}", "null mistyped {'k':'x'}"},
    };
    expect_cases((JsonDecoderOptions){.rescue = true, .unknown_fields = JSON_UNKNOWN_REPORT}, cases,
                 COUNT_OF(cases));
}

Test(json_decoder, reports_the_wrong_case_only_when_a_value_is_lost) {
    const DecodeCase cases[] = {
        {"id INT", "{'ID':1}", "{} mistyped"},      {"id INT", "{'ID':1,'id':2}", "{'id':2}"},
        {"id INT", "{'ID':1,'id':null}", "{}"},     {"id INT", "{'ID':null}", "{}"},
        {"id INT, ID INT", "{'ID':1}", "{'ID':1}"},
    };
    expect_cases((JsonDecoderOptions){.unknown_fields = JSON_UNKNOWN_REPORT}, cases,
                 COUNT_OF(cases));
}

Test(json_decoder, names_the_field_or_the_byte) {
    const char *cases[][2] = {
        {"{\"l\":[{\"n\":\"x\"}]}", "field \"l[].n\" holds \"x\", which cannot be read as INT"},
        {"{\"L\":[]}", "field \"l\" is written \"L\", in another letter case"},
        {"{\"l\":[{\"m\":1}]}", "field \"l[].m\" is not in the schema"},
        {"{\"l\" 1}", "invalid JSON at byte 6: expected a colon"},
        {"[1]", "the record holds [1], which cannot be read as an object"},
    };
    Arena arena = {0};
    const Type *type = type_from(&arena, "l ARRAY<STRUCT<n: INT>>");
    JsonDecoderOptions options = {.unknown_fields = JSON_UNKNOWN_REPORT};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(decode_one(&arena, type, options, bytes_of(cases[i][0])).problems->reason,
                         cases[i][1]);
    arena_free(&arena);
}

Test(json_decoder, borrows_strings_and_skips_fields_that_are_not_needed) {
    Arena arena = {0};
    Vector *texts = vector_new(&arena, type_of(TYPE_STRING), 3);
    texts->bytes[0] = bytes_of("{\"n\":\"no number\",\"s\":\"kept\"}");
    texts->nulls[1] = 1;
    texts->bytes[2] = bytes_of("{\"s\":\"lost\",\"n\":[1,}");
    JsonDecoderOptions options = {.needed = (bool[]){false, true}};
    JsonDecoded decoded = json_decode(
        json_decoder_new(&arena, type_from(&arena, "n INT, s STRING"), &options), &arena, texts);
    const Vector *strings = decoded.values->children[1];
    cr_expect_null(decoded.values->children[0]);
    cr_expect_eq(strings->bytes[0].data, strstr(texts->bytes[0].data, "kept"));
    cr_expect_arr_eq(strings->nulls, "\0\1\1", 3);
    cr_assert_eq(decoded.problem_count, 1);
    cr_expect_eq(decoded.problems->row, 2);
    arena_free(&arena);
}

Test(json_decoder, refuses_nesting_past_the_limit) {
    Arena arena = {0};
    for (size_t depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
        char *text = arena_chars(&arena, 2 * depth);
        memset(text, '[', depth);
        memset(text + depth, ']', depth);
        JsonDecoded decoded = decode_one(&arena, type_of(TYPE_VARIANT), (JsonDecoderOptions){0},
                                         (Bytes){text, 2 * depth});
        cr_expect_eq(decoded.problem_count, depth - JSON_MAX_DEPTH);
    }
    arena_free(&arena);
}

Test(json_decoder, finds_an_escape_at_any_place_in_a_string) {
    const char *escapes[][2] = {{"\\n", "\n"}, {"\\\"", "\""}, {"\\u00e9", "é"}, {"", ""}};
    const int sizes_after[] = {0, 1, 15, 16, 33, 70};
    Arena arena = {0};
    const Type *type = type_from(&arena, "s STRING");
    char plain[70];
    memset(plain, 'a', sizeof plain);
    for (int before = 0; before <= (int)sizeof plain; before++) {
        for (size_t i = 0; i < COUNT_OF(escapes) * COUNT_OF(sizes_after); i++) {
            const char **escape = escapes[i % COUNT_OF(escapes)];
            int after = sizes_after[i / COUNT_OF(escapes)];
            const char *text = arena_printf(&arena, "{\"s\":\"%.*s%s%.*s\"}", before, plain,
                                            escape[0], after, plain);
            const char *expected =
                arena_printf(&arena, "%.*s%s%.*s", before, plain, escape[1], after, plain);
            JsonDecoded decoded = decode_one(&arena, type, (JsonDecoderOptions){0}, bytes_of(text));
            if (decoded.problem_count ||
                !bytes_equal(decoded.values->children[0]->bytes[0], bytes_of(expected)))
                cr_assert_fail("%s was misread", text);
        }
    }
    arena_free(&arena);
}
