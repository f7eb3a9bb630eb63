#include "processor/runtime/cluster/lockstep/mailbox.h"

#include "connectors/kafka/partition_scan.h"
#include "core/thread.h"

#include <stdlib.h>

typedef struct {
    uint64_t sent_count, received_count; /* of pieces */
    Buffer mail;                         /* as much as has come */
} Correspondent;

struct Mailbox {
    Term *term;
    MailHandler *handler;
    void *context;
    uint64_t era;
    pthread_t thread;
    pthread_mutex_t sending;
    Buffer piece;
    Correspondent members[];
};

Mailbox *mailbox_new(Term *term, MailHandler *handler, void *context) {
    Mailbox *self =
        heap_zeroed(1, sizeof *self + term->charter.ledger.member_count * sizeof(Correspondent));
    *self = (Mailbox){term, handler, context, appender_era(term->spec.exchange),
                      .sending = PTHREAD_MUTEX_INITIALIZER};
    return self;
}

void mailbox_send(Mailbox *self, uint32_t member, MailKind kind, Bytes mail) {
    const Term *term = self->term;
    if (member == term->member) {
        Buffer copy = {0};
        buffer_append(&copy, mail);
        self->handler(self->context, member, kind, &copy);
        buffer_free(&copy);
        return;
    }
    const Member *receiver = &term->charter.members[member];
    Buffer *piece = &self->piece;
    WireReader rest = {.rest = mail};
    pthread_mutex_lock(&self->sending);
    do {
        bool is_last = rest.rest.size <= APPENDER_PIECE_BYTES;
        piece->size = 0;
        cluster_stamp_write(piece);
        wire_put_unsigned(piece, receiver->nonce);
        wire_put_unsigned(piece, term->charter.ledger.term);
        wire_put_unsigned(piece, term->member);
        wire_put_unsigned(piece, self->members[member].sent_count++);
        wire_put_unsigned(piece, kind);
        wire_put_unsigned(piece, is_last);
        buffer_append(piece, wire_raw(&rest, is_last ? rest.rest.size : APPENDER_PIECE_BYTES));
        appender_post(term->spec.exchange, (int32_t)receiver->shards.first, buffer_view(piece));
    } while (rest.rest.size);
    pthread_mutex_unlock(&self->sending);
}

static bool receive(void *context, const KafkaRecord *record, Error *err) {
    Mailbox *self = context;
    const Term *term = self->term;
    const char *topic = term->spec.topics->exchange.name;
    WireReader reader = {.rest = record->value};
    if (!cluster_stamp_read(&reader, topic, err) || wire_unsigned(&reader) != term->spec.nonce ||
        wire_unsigned(&reader) != term->charter.ledger.term)
        return true; /* it is for another term */
    uint64_t member = wire_unsigned(&reader), number = wire_unsigned(&reader);
    MailKind kind = (MailKind)wire_unsigned(&reader);
    bool is_last = wire_unsigned(&reader);
    if (reader.failed || member >= term->charter.ledger.member_count ||
        number != self->members[member].received_count++)
        return error_set(err, "KAFKA_RETRY", NO_POS, "topic \"%s\" has lost a record", topic);
    Buffer *mail = &self->members[member].mail;
    buffer_append(mail, reader.rest);
    if (is_last) {
        self->handler(self->context, (uint32_t)member, kind, mail);
        mail->size = 0;
    }
    return true;
}

static bool check_sending(void *context, Error *err) {
    const Mailbox *self = context;
    return appender_check(self->term->spec.exchange, self->era, err);
}

static void *serve(void *argument) {
    Mailbox *self = argument;
    Term *term = self->term;
    const Member *own = &term->charter.members[term->member];
    PartitionScan scan = {term->spec.topics->exchange.name,
                          (int32_t)own->shards.first,
                          own->mailbox_offset,
                          SCAN_FOR_EVER,
                          receive,
                          check_sending,
                          self};
    Error err;
    if (term->charter.ledger.member_count > 1 && !partition_scan(term->broker, &scan, &err))
        term_break(term, &err);
    return NULL;
}

void mailbox_start(Mailbox *self) {
    self->thread = thread_start("weir-mailbox", serve, self);
}

void mailbox_stop(Mailbox *self) {
    pthread_join(self->thread, NULL);
}

void mailbox_free(Mailbox *self) {
    for (uint32_t i = 0; i < self->term->charter.ledger.member_count; i++)
        buffer_free(&self->members[i].mail);
    buffer_free(&self->piece);
    free(self);
}
