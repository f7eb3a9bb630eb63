/* processor/runtime/cluster/lockstep/mailbox.h: mail between the members of a term, through the
 * exchange topic. Each reads the partition of its first shard. Mail comes whole and in order, or
 * else the term breaks. */
#pragma once

#include "processor/runtime/cluster/term.h"

/* Sent: never renumber. */
typedef enum { MAIL_AGREEMENT, MAIL_WRITTEN, MAIL_COMMITTED } MailKind;

/* May take the mail. Runs on the mailbox's thread, or for a member's own mail on the sender's. */
typedef void MailHandler(void *context, uint32_t member, MailKind kind, Buffer *mail);

Mailbox *mailbox_new(Term *term, MailHandler *handler, void *context);
void mailbox_start(Mailbox *self);
/* Any thread may send. It does not wait. */
void mailbox_send(Mailbox *self, uint32_t member, MailKind kind, Bytes mail);
/* Once the term is broken: waits until nothing more is delivered. */
void mailbox_stop(Mailbox *self);
void mailbox_free(Mailbox *self);
