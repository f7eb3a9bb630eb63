/* processor/runtime/cluster/publisher.h: a thread that drains the outboxes of all of a member's
 * shards into their topics, in transactions that also say how far it has come. Its transactional id
 * serves one term, and the next term fences it before it reads those marks. Any thread may call
 * these. */
#pragma once

#include "processor/runtime/sinks/sender.h"

typedef struct ShardOutput ShardOutput; /* one shard's outbox for one topic */
typedef struct Publisher Publisher;
typedef struct Term Term;

Publisher *publisher_start(Term *term);
/* A shard commits only after this. So no publisher takes its id once the next term has fenced it
 * and still gets output to send. */
MUST_CHECK bool publisher_await_id(Publisher *self, Error *err);
void publisher_free(Publisher *self); /* once the term is broken, and before the stores close */

/* Creates the topic if need be. With `is_unknown`, the shard's state has never written to it. The
 * output belongs to the publisher. */
ShardOutput *shard_output_open(Shard *shard, const TopicSpec *topic, const Outbox *outbox,
                               bool is_unknown, SinkChoice choice, Error *err);
/* As sender_release and sender_status. */
void shard_output_release(ShardOutput *output, const Outbox *outbox);
SenderStatus shard_output_status(ShardOutput *output);
