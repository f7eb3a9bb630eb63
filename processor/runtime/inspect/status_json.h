/* processor/runtime/inspect/status_json.h: a report, for programs. */
#pragma once

#include "processor/runtime/inspect/status.h"

/* A line for the pipeline, and one for each flow. What is unknown or absent is left out. */
void status_write_json(Buffer *out, const PipelineReport *report);
