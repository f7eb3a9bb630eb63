/* processor/runtime/control/stale_keys.h: deletes the keys of a topic that its table no longer has.
 * Once all rows have been sent anew, they are the keys with no record past the place where that
 * began. For the update's own thread. */
#pragma once

#include "processor/runtime/update_state.h"

/* Both need the sink drained. This gives the rebuild a mark at the end of each partition. */
MUST_CHECK bool stale_keys_mark(Update *update, Sink *sink, StoredRebuild *rebuild, Error *err);
/* Reads the topic, and adds the tombstones to the next commit. */
MUST_CHECK bool stale_keys_delete(Update *update, Sink *sink, StoredRebuild *rebuild, Error *err);
