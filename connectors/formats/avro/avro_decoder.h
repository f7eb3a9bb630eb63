/* connectors/formats/avro/avro_decoder.h: Avro datums to columns. A decoder stands for one SQL
 * type, and a plan reads one writer's schema into it. Both are immutable, so workers share them.
 *
 *     decoder = avro_decoder_new(arena, type, &options);
 *     plan = avro_plan_new(arena, decoder, writer, err);     once for each writer's schema
 *     decoded = avro_decode_all(plan, arena, datums);        for each batch
 */
#pragma once

#include "connectors/formats/avro/avro_schema.h"
#include "core/vector.h"

/* Of one datum. An element that is a struct counts as a value for each of its fields. */
enum {
    AVRO_MAX_VALUES = 16 << 20,
    AVRO_MAX_EMPTY_ITEMS = 1000, /* items that take no bytes, beyond one for each byte */
    AVRO_MAX_DEPTH = 1000,
};

typedef struct AvroDecoder AvroDecoder;
typedef struct AvroPlan AvroPlan;

typedef struct {
    /* Optional. Gives the type's fields their defaults and aliases, and its enums their symbols. */
    const AvroSchema *reader;
    /* Of a STRUCT's fields: the others are skipped. NULL for all. To skip a field further down,
     * leave it out of the type. */
    const bool *needed;
    /* Avro's own rules: letter case counts, and a field of `reader` that a writer lacks must have a
     * default. Without them such a field is NULL. */
    bool requires_defaults;
    /* For a type that the user declared: a date, time or decimal may also be read as the number or
     * bytes beneath it. Without this, a writer that gives an INT column dates is refused. */
    bool allow_raw;
    /* For a type that was mapped without connect_types: the same, where Connect gave the meaning.
     */
    bool ignores_connect;
    bool allow_trailing; /* ignores bytes after the datum, as from_avro does */
    bool allow_bad_text; /* keeps a string that is not UTF-8, as Spark does */
} AvroDecoderOptions;

typedef struct {
    uint32_t row;
    const char *reason; /* names the field */
} AvroProblem;

typedef struct {
    /* Of the decoder's type. A NULL datum, or a bad one, gives a NULL row whose fields are NULL
     * too. A field that is not needed has a NULL child pointer. Strings borrow the input and the
     * plan. */
    Vector *values;
    AvroProblem *problems; /* one for each bad datum, in row order */
    size_t problem_count;
} AvroDecoded;

/* Borrows the type and the reader's schema, and copies the options. */
const AvroDecoder *avro_decoder_new(Arena *arena, const Type *type,
                                    const AvroDecoderOptions *options);

/* Fields match by name, then by alias, then letter case aside. Fails, naming the field, if a needed
 * one cannot be read as its SQL type. Borrows the decoder and the schema. */
MUST_CHECK const AvroPlan *avro_plan_new(Arena *arena, const AvroDecoder *decoder,
                                         const AvroSchema *writer, Error *err);

/* `datums` is a BINARY vector, with no framing. Reads no byte outside the values. */
AvroDecoded avro_decode_all(const AvroPlan *plan, Arena *arena, const Vector *datums);
/* Takes `count` datums that lie end to end off the front of `block`. It stops at the first bad one,
 * since nothing says where the next begins. */
AvroDecoded avro_decode_block(const AvroPlan *plan, Arena *arena, Bytes *block, uint32_t count);
