/* processor/runtime/sinks/sender.h: a thread that drains one outbox into its topic, exactly once.
 * Whenever it is unsure what Kafka holds, it fences itself and reads its cursor from there.
 * Any thread may call these. */
#pragma once

#include "connectors/kafka/topic_writer.h"
#include "processor/runtime/report.h"
#include "processor/runtime/sinks/express.h"
#include "state/outbox.h"

#define SINK_CHOICE_HINT                                                                           \
    "Add --sinks suppress to send only what is new, or --sinks resend if readers can take rows "   \
    "twice. The setting pipelines.reset.sinks does the same."
/* How the covers of a block end. A cursor's say false instead once more has been sent. */
#define COVERS_EXACT_END "\"exact\":true}"

typedef struct {
    const Reporter *reporter;
    Store *store;
    Broker *broker;
    TopicWriterSpec writer;
    TopicSpec topic; /* created if need be */
    Outbox outbox;   /* as last committed */
    SinkChoice
        choice; /* if any, it goes on though Kafka holds output that this state does not know */
} SenderSpec;

typedef enum { SENDER_STARTING, SENDER_RUNNING, SENDER_FAILED } SenderState;

typedef struct {
    SenderState state;
    bool has_started; /* it has been running, even if it has failed since */
    /* It has found such output, and waits for a new block to take over with. */
    bool is_behind_topic;
    bool lacked_cursor; /* the outbox has had output, and Kafka no longer said how much */
    uint64_t sent_blocks, sent_bytes; /* comparable with the outbox's end and byte_count */
    int64_t waiting_since_us;         /* when it last made progress; 0 while it has nothing to do */
    size_t record_limit;              /* these two are known once it is running */
    int32_t partition_count;
} SenderStatus;

typedef struct Sender Sender;

/* Copies the spec, and borrows what it points to. Notifies the host at each change of status. */
Sender *sender_start(const SenderSpec *spec);
/* Says that the outbox is durable up to here. */
void sender_release(Sender *sender, const Outbox *outbox);
SenderStatus sender_status(Sender *sender);
/* The latest covers that Kafka has, in the arena; empty if none. */
Bytes sender_covers(Sender *sender, Arena *arena);
/* It then leaves out the records that the express has delivered. Borrows it. */
void sender_use_express(Sender *sender, Express *express);
/* Of a sender that has failed. */
const Error *sender_error(const Sender *sender);
/* Waits for a call to the broker that is under way, so cancel those first. Accepts NULL. */
void sender_free(Sender *sender);
