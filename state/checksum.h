/* state/checksum.h: XXH3-64 of long values, with the widest vectors that the processor has. */
#pragma once

#include "core/bytes.h"

uint64_t checksum_of(Bytes bytes, uint64_t seed);
