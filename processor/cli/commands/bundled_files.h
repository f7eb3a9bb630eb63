/* processor/cli/commands/bundled_files.h: the examples that the build embeds in the binary. */
#pragma once

#include "core/bundled_file.h"

extern const BundledFile demo_files[], shop_files[], starter_files[];
