/* connectors/formats/avro/avro_plan.h: how one writer's schema is read into one SQL type: a tree of
 * steps, in the writer's order. Private to the decoder. */
#pragma once

#include "connectors/formats/avro/avro_decoder.h"

typedef enum {
    AVRO_STEP_INTEGER, /* these first few are run in line, in a record's loop */
    AVRO_STEP_STRING,
    AVRO_STEP_DOUBLE,
    AVRO_STEP_SKIP_INTEGER,
    AVRO_STEP_SKIP_BYTES,

    AVRO_STEP_SKIP,
    AVRO_STEP_NULL,
    AVRO_STEP_RECORD,
    AVRO_STEP_ITEMS,
    AVRO_STEP_UNION,
    AVRO_STEP_DEFAULT, /* runs its one step over `datum` */
    AVRO_STEP_REFUSE,  /* a branch that the SQL type cannot hold */

    AVRO_STEP_BOOLEAN, /* the rest are in avro_scalars.h */
    AVRO_STEP_FLOAT,
    AVRO_STEP_BYTES,
    AVRO_STEP_ENUM,
    AVRO_STEP_PROMOTED, /* an integer, as FLOAT, DOUBLE or DECIMAL */
    AVRO_STEP_MOMENT,   /* a number of milli-, micro- or nanoseconds */
    AVRO_STEP_ISO_TEXT,
    AVRO_STEP_DECIMAL,
    AVRO_STEP_UUID,
    AVRO_STEP_DURATION,
} AvroStepKind;

typedef struct AvroStep AvroStep;
struct AvroStep {
    AvroStepKind kind;
    /* For a union of null and one type, which is the usual field: the branch of null. Else -1. */
    int32_t null_branch;
    uint32_t column; /* within a record's step: the STRUCT's field */
    uint32_t step_count;
    int64_t least, greatest; /* of an integer */
    const AvroStep *steps;
    const AvroSchema *writer;
    const char *path;
    int scale;
    size_t item_cost;     /* in values */
    const Bytes *symbols; /* by the writer's index. Data is NULL for one that the reader lacks */
    Bytes datum;
    const char *refusal;
};

struct AvroDecoder {
    const Type *type;
    AvroDecoderOptions options;
};

struct AvroPlan {
    const AvroDecoder *decoder;
    AvroStep root;
};

/* For messages: field "a.b", or the record. */
const char *avro_place(Arena *arena, const char *path);
const char *avro_path(Arena *arena, const char *parent, const char *name);
