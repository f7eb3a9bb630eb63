/* processor/functions/cast/cast_functions.c: casts written as calls, such as int(x). */
#include "processor/functions/cast/cast.h"
#include "processor/functions/numeric/tables.h"

static bool bind_cast(Binding *binding, Error *err) {
    return binding_replace(binding, expr_cast(binding->builder, binding->args[0],
                                              type_of(binding->function->result), err));
}

const Function cast_functions[] = {
    {"boolean", "boolean(x)", "Casts x to BOOLEAN.", 1, 1, .result = TYPE_BOOLEAN,
     .bind = bind_cast},
    {"tinyint", "tinyint(x)", "Casts x to TINYINT.", 1, 1, .result = TYPE_TINYINT,
     .bind = bind_cast},
    {"smallint", "smallint(x)", "Casts x to SMALLINT.", 1, 1, .result = TYPE_SMALLINT,
     .bind = bind_cast},
    {"int", "int(x)", "Casts x to INT.", 1, 1, .result = TYPE_INT, .bind = bind_cast},
    {"bigint", "bigint(x)", "Casts x to BIGINT.", 1, 1, .result = TYPE_BIGINT, .bind = bind_cast},
    {"float", "float(x)", "Casts x to FLOAT.", 1, 1, .result = TYPE_FLOAT, .bind = bind_cast},
    {"double", "double(x)", "Casts x to DOUBLE.", 1, 1, .result = TYPE_DOUBLE, .bind = bind_cast},
    {"decimal", "decimal(x)", "Casts x to DECIMAL(10,0).", 1, 1, .result = TYPE_DECIMAL,
     .bind = bind_cast},
    {"string", "string(x)", "Casts x to STRING.", 1, 1, .result = TYPE_STRING, .bind = bind_cast},
    {"binary", "binary(x)", "Casts x to BINARY.", 1, 1, .result = TYPE_BINARY, .bind = bind_cast},
    {"date", "date(x)", "Casts x to DATE.", 1, 1, .result = TYPE_DATE, .bind = bind_cast},
    {"timestamp", "timestamp(x)", "Casts x to TIMESTAMP.", 1, 1, .result = TYPE_TIMESTAMP,
     .bind = bind_cast},
    {"time", "time(x)", "Casts x to TIME.", 1, 1, .result = TYPE_TIME, .bind = bind_cast},
    {0},
};
