/* processor/runtime/cluster/lockstep/meeting.h: where an instance's shards come with their
 * agreements. The last to come speaks for all: one mail to each other member, and one from it. */
#pragma once

#include "processor/runtime/cluster/lockstep/agreement.h"
#include "processor/runtime/cluster/term.h"

Meeting *meeting_new(Term *term);
/* On the shard's own thread. Frees the agreement's arena. Fails only when the term breaks, and
 * then leaves the parcels empty. */
MUST_CHECK bool meeting_attend(Meeting *self, const Shard *shard, Agreement *agreement);
/* As wakeup_wait on the shard's host, but it also ends when any shard calls a meeting. */
void meeting_rest(Meeting *self, const Shard *shard, uint64_t seen, int64_t timeout_us);
/* Takes the mail. */
void meeting_deliver(Meeting *self, uint32_t member, Buffer *mail);
void meeting_free(Meeting *self);
