#include "tests/unit/connectors/formats/avro/avro_testing.h"

/* The result is the row as JSON, or why the plan or the datum failed. */
typedef struct {
    const char *writer, *ddl, *hex, *expected;
} DecodeCase;

static void expect_cases(AvroDecoderOptions options, const DecodeCase *cases, size_t count) {
    Arena arena = {0};
    for (const DecodeCase *given = cases; given < cases + count; given++) {
        Error err;
        const AvroDecoder *decoder =
            avro_decoder_new(&arena, type_from(&arena, given->ddl), &options);
        const AvroPlan *plan =
            avro_plan_new(&arena, decoder, schema_from(&arena, given->writer), &err);
        const char *result = err.message;
        if (plan) {
            AvroDecoded decoded = decode_datum(&arena, plan, from_hex(&arena, given->hex));
            result = decoded.problem_count ? decoded.problems->reason
                                           : encoded(&arena, decoded.values, 0);
        }
        cr_expect_str_eq(result, requoted(&arena, given->expected), "%s %s gave %s", given->writer,
                         given->hex, result);
    }
    arena_free(&arena);
}

#define SCALE_2 DECIMAL("'precision':10,'scale':2")
#define ARRAY_OF(items) "{'type':'array','items':" items "}"

Test(avro_decoder, reads_logical_types) {
    const DecodeCase cases[] = {
        {SCALE_2, "DECIMAL(10,2)", "04 04d2", "12.34"},
        {SCALE_2, "DECIMAL(12,4)", "02 ff", "-0.0100"},
        {SCALE_2, "DECIMAL(5,1)", "04 04ce", "12.3"},
        {SCALE_2, "DECIMAL(5,1)", "04 04d2",
         "the record holds 12.34, which DECIMAL(5,1) cannot hold exactly"},
        {SCALE_2, "DECIMAL(3,2)", "04 04d2",
         "the record holds 12.34, which DECIMAL(3,2) cannot hold exactly"},
        {VARIABLE_DECIMAL, "DECIMAL(38,18)", "0a 06 04cb2f", "3.141590000000000000"},
        {VARIABLE_DECIMAL, "DECIMAL(6,0)", "03 02 f4", "-1200"},
        {VARIABLE_DECIMAL, "DECIMAL(3,1)", "50 22 1d6329f1c35ca4bfabb9f5610000000000", "1.0"},
        {LOGICAL("long", "timestamp-millis"), "TIMESTAMP", "01", "'1969-12-31T23:59:59.999Z'"},
        {LOGICAL("long", "timestamp-nanos"), "TIMESTAMP", "01", "'1969-12-31T23:59:59.999Z'"},
        {LOGICAL("long", "timestamp-millis"), "TIMESTAMP", "feffffffffffffffff01",
         "the record holds 9223372036854775807, which is out of range for TIMESTAMP"},
        {LOGICAL("int", "time-millis"), "TIME", "d20f", "'00:00:01.001'"},
        {DEBEZIUM("long", "time.MicroTimestamp"), "TIMESTAMP_NTZ", "d00f",
         "'1970-01-01T00:00:00.001'"},
        {DEBEZIUM("string", "time.ZonedTimestamp"), "TIMESTAMP", "<2024-02-29T08:04:56.789+01:00>",
         "'2024-02-29T07:04:56.789Z'"},
        {DEBEZIUM("string", "time.IsoDate"), "DATE", "<2024-02-29Z>", "'2024-02-29'"},
        {DEBEZIUM("int", "time.Time"), "STRING", "80f0b252", "'24:00:00'"},
        {DEBEZIUM("int", "time.Time"), "STRING", "b717", "'-00:00:01.5'"},
        {"{'type':'fixed','name':'u','size':16,'logicalType':'uuid'}", "STRING",
         "a0eebc999c0b4ef8bb6d6bb9bd380a11", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"},
        {"{'type':'fixed','name':'d','size':12,'logicalType':'duration'}", "INTERVAL",
         "01000000 02000000 dc050000", "'1 months 2 days 1.5 seconds'"},
    };
    expect_cases((AvroDecoderOptions){0}, cases, COUNT_OF(cases));
}

Test(avro_decoder, promotes_values_and_refuses_a_change_of_type) {
    const DecodeCase cases[] = {
        {RECORD(FIELD("A", "'int'") "," FIELD("x", "'string'") "," FIELD("b", "'float'")),
         "b DOUBLE, a BIGINT, c INT", "01 <skipped> 0000c03f", "{'b':1.5,'a':-1}"},
        {"'long'", "DOUBLE", "06", "3.0"},
        {"'bytes'", "STRING", "<hi>", "'hi'"},
        {"'int'", "TINYINT", "8002", "the record holds 128, which is out of range for TINYINT"},
        {RECORD(FIELD("a", "['null','string']")), "a INT", "",
         "field 'a' is written as string, which cannot be read as INT"},
        {"'long'", "INT", "", "the record is written as long, which cannot be read as INT"},
        {"'long'", "TIMESTAMP", "",
         "the record is written as long, which cannot be read as TIMESTAMP"},
        {LOGICAL("int", "date"), "INT", "",
         "the record is written as int (date), which cannot be read as INT"},
        {"['int','string']", "INT", "00 02", "1"},
        {"['int','string']", "INT", "02 <x>",
         "the record is written as string, which cannot be read as INT"},
        {"['boolean','null','string']", "member0 STRING, member1 BOOLEAN", "04 <x>",
         "{'member0':'x'}"},
        {"'string'", "member0 INT, member1 STRING", "<x>", "{'member1':'x'}"},
    };
    expect_cases((AvroDecoderOptions){0}, cases, COUNT_OF(cases));
    expect_cases((AvroDecoderOptions){.allow_raw = true},
                 &(DecodeCase){LOGICAL("int", "date"), "INT", "02", "1"}, 1);
}

Test(avro_decoder, never_takes_an_added_branch_for_the_old_type) {
    const char *grown = RECORD(FIELD("a", "['null','string','bytes']"));
    const DecodeCase cases[] = {
        {RECORD(FIELD("a", "['string','null']")), "a STRING", "02", "{}"},
        {grown, "a STRING", "00", "{}"},
        {grown, "a STRING", "02 <x>", "{'a':'x'}"},
        {grown, "a STRING", "04 <x>",
         "field 'a' is written as bytes, which cannot be read as STRING"},
        {"['double','long']", "DOUBLE", "02 02",
         "the record is written as long, which cannot be read as DOUBLE"},
        {"['string'," LOGICAL("int", "date") ",'long']", "BIGINT", "02 02",
         "the record is written as int (date), which cannot be read as BIGINT"},
    };
    expect_cases((AvroDecoderOptions){0}, cases, COUNT_OF(cases));
    expect_cases((AvroDecoderOptions){.allow_raw = true},
                 &(DecodeCase){"['double','long']", "DOUBLE", "02 02", "1.0"}, 1);
}

Test(avro_decoder, reads_one_instant_in_any_unit) {
    const char *instant = "'1970-01-01T00:00:01.000Z'";
    const DecodeCase cases[] = {
        {LOGICAL("long", "timestamp-millis"), "TIMESTAMP", "d00f", instant},
        {LOGICAL("long", "timestamp-micros"), "TIMESTAMP", "80897a", instant},
        {"['null'," LOGICAL("long", "timestamp-millis") "]", "TIMESTAMP", "02 d00f", instant},
        {"[" LOGICAL("long", "timestamp-micros") ",'null']", "TIMESTAMP", "00 80897a", instant},
        {LOGICAL("int", "date"), "DATE", "e331", "'1961-04-12'"},
        {LOGICAL("long", "fortnights"), "BIGINT", "d00f", "1000"},
    };
    expect_cases((AvroDecoderOptions){0}, cases, COUNT_OF(cases));
}

Test(avro_decoder, takes_defaults_aliases_and_symbols_from_the_reader) {
    Arena arena = {0};
    const AvroSchema *reader = schema_from(
        &arena,
        RECORD("{'name':'id','type':'long','aliases':['key']},"
               "{'name':'d','type':" SCALE_2 ",'default':'\\u0004\\u00d2'},"
               "{'name':'m','type':[{'type':'map','values':['null','int']},'null'],"
               "'default':{'k':7}},"
               "{'name':'e','type':{'type':'enum','name':'e','symbols':['A','Z'],'default':'Z'},"
               "'default':'A'}"));
    const char *ddl = "id BIGINT, d DECIMAL(10,2), m MAP<STRING, INT>, e STRING";
    const DecodeCase cases[] = {
        {RECORD(FIELD("key", "'int'")), ddl, "02", "{'id':1,'d':12.34,'m':{'k':7},'e':'A'}"},
        {RECORD(FIELD("e", "{'type':'enum','name':'e','symbols':['B','A']}") "," FIELD(
             "m", "'null'") "," FIELD("key", "'int'") "," FIELD("id", "'int'")),
         ddl, "00 02 04", "{'id':2,'d':12.34,'e':'Z'}"},
        {RECORD(""), ddl, "",
         "field 'id' is not in the schema that it was written with, and has no default"},
    };
    expect_cases((AvroDecoderOptions){.reader = reader, .requires_defaults = true}, cases,
                 COUNT_OF(cases));
    arena_free(&arena);
}

Test(avro_decoder, says_what_is_wrong_with_a_datum) {
    const char *text = RECORD(FIELD("s", "['null','string']"));
    const DecodeCase cases[] = {
        {text, "s STRING", "", "field 's' is cut off"},
        {text, "s STRING", "02 8080808010 61",
         "field 's' is cut off: it claims 2147483648 bytes, and 1 remain"},
        {text, "other INT", "02 01", "field 's' has a negative length"},
        {text, "s STRING", "04", "field 's' names branch 2, and its schema has 2"},
        {text, "s STRING", "02 02 c3", "field 's' is not UTF-8 text"},
        {text, "s STRING", "00 0000", "the record has 2 more bytes than its schema describes"},
        {"'long'", "BIGINT", "ffffffffffffffffff02",
         "the record holds a number of more than 64 bits"},
        {"'boolean'", "BOOLEAN", "02", "the record holds the byte 2, which is no boolean"},
        {"{'type':'enum','name':'e','symbols':['A']}", "STRING", "02",
         "the record names symbol 1, and its schema has 1"},
        {ARRAY_OF("'int'"), "ARRAY<INT>", "03 04 0204 02 06 00", "[1,2,3]"},
        {ARRAY_OF("'int'"), "ARRAY<INT>", "80808008 00",
         "the record is cut off: it claims 8388608 items, and 1 bytes remain"},
        {ARRAY_OF("'null'"), "ARRAY<INT>", "04 00", "[null,null]"},
        {ARRAY_OF("'null'"), "ARRAY<INT>", "8080808010 00",
         "the record claims more than 1000 items that take no bytes"},
        {RECORD(FIELD("a", ARRAY_OF("'null'"))), "b INT", "feffffffffffffffff01 00", "{}"},
        {RECORD(FIELD("a", "'r'") "," FIELD("b", "'int'")), "b INT", "00",
         "field 'a' is nested more than 1000 levels deep"},
    };
    expect_cases((AvroDecoderOptions){0}, cases, COUNT_OF(cases));
}

Test(avro_decoder, passes_over_unwanted_fields_and_fails_a_bad_record_alone) {
    Arena arena = {0};
    Error err;
    const AvroDecoder *decoder =
        avro_decoder_new(&arena, type_from(&arena, "id BIGINT, xs ARRAY<STRING>, unused INT"),
                         &(AvroDecoderOptions){.needed = (bool[]){true, true, false}});
    const AvroPlan *plan = avro_plan_new(
        &arena, decoder,
        schema_from(&arena,
                    RECORD(FIELD("xs", ARRAY_OF("'string'")) "," FIELD("id", "'long'") "," FIELD(
                        "added", "'null'") "," FIELD("unused", "'string'"))),
        &err);
    cr_assert(plan);

    const char *hex[] = {"02 <a> 00 02 <x>", "04 <b> <c> 00", "ff", "02 <d> 00 0a <y>"};
    Vector *datums = vector_new(&arena, type_of(TYPE_BINARY), COUNT_OF(hex));
    for (size_t i = 0; i < COUNT_OF(hex); i++)
        datums->bytes[i] = from_hex(&arena, hex[i]);
    datums->nulls[2] = 1;
    AvroDecoded decoded = avro_decode_all(plan, &arena, datums);
    cr_assert_eq(decoded.problem_count, 1);
    cr_expect_eq(decoded.problems->row, 1);
    cr_expect_null(decoded.values->children[2]);
    const char *expected[] = {"1 ['a']", "null null", "null null", "5 ['d']"};
    for (uint32_t row = 0; row < COUNT_OF(expected); row++)
        cr_expect_str_eq(arena_printf(&arena, "%s %s",
                                      encoded(&arena, decoded.values->children[0], row),
                                      encoded(&arena, decoded.values->children[1], row)),
                         requoted(&arena, expected[row]));
    arena_free(&arena);
}
