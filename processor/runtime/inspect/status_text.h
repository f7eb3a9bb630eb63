/* processor/runtime/inspect/status_text.h: a report, for people. */
#pragma once

#include "processor/runtime/inspect/status.h"

void status_write_text(Buffer *out, const PipelineReport *report);
