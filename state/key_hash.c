#include "state/key_hash.h"

#include "state/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t key_hash(Bytes key) {
    return key.size <= XXH3_MIDSIZE_MAX ? XXH3_64bits(key.data, key.size) : checksum_of(key, 0);
}
