/* processor/runtime/inspect/monitor.h: where a process's updates leave their readings, their graph
 * and their store, for other threads to look at. It outlives the updates. */
#pragma once

#include "processor/runtime/inspect/reading.h"
#include "state/store.h"

typedef struct Monitor Monitor;

Monitor *monitor_new(void);
/* Closes the store, so no update or borrower may be left. Accepts NULL. */
void monitor_free(Monitor *monitor);

/* For the update's thread. Each accepts a NULL monitor. */

/* As store_open_to_write and store_close. A monitor keeps the store open from one update to the
 * next, since a process may open it only once and a query may be reading it. */
Store *monitor_open_store(Monitor *monitor, const char *folder, uint32_t shard_count, Error *err);
void monitor_close_store(Monitor *monitor, Store *store);
/* Shows the graph of a plan that is about to run. */
void monitor_note_plan(Monitor *monitor, const Dataflow *dataflow);
/* Takes a reading if one is due, and otherwise costs a comparison. */
void monitor_poll(Monitor *monitor, const Dataflow *dataflow, int64_t now_us);
/* Takes one now. The dataflow may be NULL. */
void monitor_observe(Monitor *monitor, const Update *update, const Dataflow *dataflow);

/* For any thread. */

/* In a cluster: what the instance does while it runs no shards, as a static word; or NULL. */
void monitor_note_phase(Monitor *monitor, const char *phase); /* accepts a NULL monitor */
const char *monitor_phase(Monitor *monitor);
/* The latest reading, to be given back. Holding it delays nobody. */
const Reading *monitor_borrow_reading(Monitor *monitor);
void monitor_return_reading(const Reading *reading);
/* The store, counted among its readers until store_end_reading. NULL before an update opens it. */
Store *monitor_borrow_store(Monitor *monitor);
/* Appends the latest plan's outline, if `out` is given. Returns a number that changes with it. */
uint64_t monitor_outline(Monitor *monitor, bool with_details, Buffer *out);
