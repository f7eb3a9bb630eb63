/* processor/runtime/sinks/sinks.h: the topics that an update writes, each with its outbox and
 * sender. They outlive any one plan. For the update's own thread. */
#pragma once

#include "processor/runtime/cluster/publisher.h"
#include "processor/runtime/epochs/commit_writer.h"
#include "processor/runtime/sinks/sender.h"

/* A sink with this much unsent holds its flows back. */
enum { OUTBOX_MAX_BYTES = 64 << 20 };

typedef struct Update Update;

typedef struct {
    Outbox outbox; /* with what the next commit adds */
    size_t max_bytes;
    Sender *sender;
    ShardOutput *output; /* in its place, in a cluster */
    struct {
        uint64_t unsent_bytes, delivered, given_up;
    } elsewhere;      /* on the other shards */
    Express *express; /* in realtime mode */

    SenderStatus status; /* as of sinks_refresh */
    bool is_changed;     /* since the last commit */
    bool failure_is_reported;
    bool is_webhook; /* it has no sender, and is among the update's webhooks instead */
} Sink;

typedef struct {
    Sink **items;
    size_t count;
    Outbox *stored; /* as the update found them */
    size_t stored_count;
} Sinks;

const char *commits_topic_name(Arena *arena, const char *pipeline);
const char *sender_id(Arena *arena, const char *pipeline, const char *topic); /* transactional */
/* For output of no one flow: --sinks, or else the pipeline's own pipelines.reset.sinks. */
SinkChoice sinks_usual_choice(const Update *update);
/* With the stored outbox of that name, or a new one. Nothing sends it yet. */
Sink sink_as_stored(Update *update, const char *name);
/* The sink of that topic, started if it is new. It belongs to the update. */
Sink *sinks_open(Update *update, const TopicSpec *topic, SinkChoice choice, Error *err);
/* The same for dead letters, of which no offsets tell, so that they are never suppressed. */
Sink *sinks_open_for_letters(Update *update, const TopicSpec *topic, Error *err);
/* Waits until each sender knows where Kafka stands. */
MUST_CHECK bool sinks_wait_started(Update *update, Error *err);
/* Makes the next commit durable. Then, in each topic that was ahead of the state, replaces the
 * cursor with one that no earlier copy of the state agrees with. */
MUST_CHECK bool sinks_commit_takeovers(Update *update, Error *err);
/* Takes each sender's status, and reports those that have newly failed. */
void sinks_refresh(Update *update);
/* Adds what has changed, and the trimming of what was sent, to the next commit. */
AfterCommit sinks_save(Update *update);
/* Whether an outbox still holds output that was sent. */
bool sinks_can_trim(const Sinks *sinks);
/* Waits until all committed output is in Kafka, unless that takes too long. */
void sinks_drain(Update *update);
/* Drains them, and fails if this one still has output. */
MUST_CHECK bool sink_drain(Update *update, const Sink *sink, Error *err);
void sinks_free(Sinks *sinks);

/* Takes `records`. */
void sink_append(Update *update, Sink *sink, Buffer *records, Bytes covers);
uint64_t sink_unsent_bytes(const Sink *sink);
bool sink_is_full(const Sink *sink);
/* How long it has had output to send and made no progress. */
int64_t sink_stalled_us(const Sink *sink, int64_t now_us);
/* Fails with KAFKA_UNAVAILABLE if it has stalled for longer than a triggered update waits. */
MUST_CHECK bool sink_check_stall(const Sink *sink, int64_t now_us, Error *err);
