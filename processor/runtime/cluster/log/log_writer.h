/* processor/runtime/cluster/log/log_writer.h: adds a shard's commits to its changelog, where they
 * count once the ledger names them. For one thread.
 *
 * When the log outweighs the store, a sweep writes the store again, a slice with each commit. What
 * came before the sweep is then no longer needed, which bounds the log. */
#pragma once

#include "connectors/kafka/appender.h"
#include "processor/runtime/cluster/log/ledger.h"
#include "state/store.h"

/* What each record of an entry begins with. */
typedef struct {
    uint64_t cluster_hash, term, number, piece;
    bool is_last;
} PieceHead;

typedef struct {
    Appender *appender;
    uint64_t era;
    const atomic_bool *cancelled;
    uint32_t shard;
    LogPlace place;
    PieceHead head;
    Key sweep_next; /* of no size between sweeps */
    LogPlace sweep_from;
    Buffer plain, record;
} LogWriter;

/* Goes on from the ledger, in its term. Borrows the appender and the flag. */
LogWriter log_writer_of(const Ledger *ledger, uint32_t shard, Appender *appender,
                        const atomic_bool *cancelled);
/* Returns once Kafka has the entry, and moves `place`. `store` holds all entries before this one;
 * with NULL there is no sweep. */
MUST_CHECK bool log_writer_append(LogWriter *self, Store *store, const Changes *changes,
                                  Error *err);
void log_writer_free(LogWriter *self);

PieceHead piece_head_read(WireReader *reader);
