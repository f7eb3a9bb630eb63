/* processor/runtime/cluster/log/ledger.h: the cluster's commit: one record that says how far each
 * shard's changelog counts. Only the holder of one transactional id can write it. */
#pragma once

#include "core/random.h"
#include "processor/runtime/cluster/log/internal_topics.h"

/* The entries after number `start_number`, up to `number`, make a shard's store. */
typedef struct {
    uint64_t start_number, number;
    int64_t start, end;  /* offsets */
    uint64_t byte_count; /* of those entries, before compression */
} LogPlace;

/* The blocks of a shard's outbox before `next_block` are in their topic. */
typedef struct {
    uint64_t shard, outbox, next_block;
} SentMark;

/* Lives in an arena. */
typedef struct {
    char cluster[UUID_TEXT_SIZE + 1]; /* empty where there is no ledger yet */
    char changelog_id[TOPIC_ID_SIZE];
    uint64_t term; /* rises each time that the ledger changes hands */
    uint32_t member_count;
    int64_t sent_from;       /* the offset from which the term's members write their marks */
    uint64_t definition;     /* that ran last; 0 before the first */
    uint64_t served_request; /* the process whose flags were applied last */
    bool is_adopting;        /* one machine's state is being written into the changelog */
    bool was_adopted;
    uint32_t shard_count;
    LogPlace *places;
    SentMark *sent; /* as of the term's start */
    size_t sent_count;
} Ledger;

static inline bool ledger_has_state(const Ledger *ledger) {
    return ledger->definition || ledger->was_adopted;
}

/* The latest, or one with no cluster. Disturbs nobody. Fails if the shard count has changed. */
MUST_CHECK bool ledger_peek(Broker *broker, const InternalTopics *topics, Arena *arena,
                            Ledger *ledger, Error *err);
/* Fences the last holder and the members of its term, and gives the ledger of the next term, with
 * what they had sent. It founds the cluster if there is none. Nothing is written yet. */
Producer *ledger_take(Broker *broker, const InternalTopics *topics, Arena *arena, Ledger *ledger,
                      Error *err);
MUST_CHECK bool ledger_commit(Producer *holder, const InternalTopics *topics, const Ledger *ledger,
                              Error *err);
/* Fails unless the changelog is still the one that the ledger speaks of. */
MUST_CHECK bool ledger_check_topic(Broker *broker, const InternalTopics *topics,
                                   const Ledger *ledger, Error *err);
/* The same, and that it holds all of each place. Only sure while nobody commits. */
MUST_CHECK bool ledger_check_places(Broker *broker, const InternalTopics *topics,
                                    const Ledger *ledger, Error *err);

/* Adds a member's marks to its transaction. */
MUST_CHECK bool sent_marks_send(Producer *publisher, const InternalTopics *topics, uint32_t member,
                                const SentMark *marks, size_t count, Error *err);
void ledger_note_sent(Arena *arena, Ledger *ledger, SentMark mark);

void ledger_write(Buffer *out, const Ledger *ledger);
void ledger_read(Arena *arena, WireReader *reader, Ledger *ledger);
void log_place_write(Buffer *out, const LogPlace *place);
LogPlace log_place_read(WireReader *reader);
void sent_marks_write(Buffer *out, const SentMark *marks, size_t count);
void sent_marks_read(Arena *arena, WireReader *reader, Ledger *ledger); /* adds them */
