/* processor/runtime/cluster/lockstep/ballot.h: turns the entries that shards have written into
 * commits. The first member has a thread that adds them to the ledger: a shard's own entry at
 * once, and joint ones when every shard has written its part. */
#pragma once

#include "processor/runtime/cluster/lockstep/mailbox.h"

/* Borrows the ledger's holder, which only the first member has. */
Ballot *ballot_new(Term *term, Producer *holder);
/* Returns once the ledger has the place. One call at a time for each shard. */
MUST_CHECK bool ballot_commit(Ballot *self, uint32_t shard, const LogPlace *place, bool is_joint,
                              Error *err);
void ballot_deliver(Ballot *self, MailKind kind, Bytes mail);
/* On the first member, breaks the term if the changelog has twice running seemed damaged. The next
 * term then says how. */
void ballot_check_changelog(Ballot *self);
void ballot_free(Ballot *self); /* once the term is broken */
