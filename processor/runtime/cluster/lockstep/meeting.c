#include "processor/runtime/cluster/lockstep/meeting.h"

#include "processor/runtime/cluster/lockstep/mailbox.h"
#include "processor/runtime/cluster/shard.h"
#include "state/block.h"

#include <stdlib.h>

/* A member can be one meeting ahead, and no more. */
enum { MAILS_AHEAD = 2 };

typedef struct {
    Buffer mails[MAILS_AHEAD];
    uint64_t count;
} Tray;

typedef struct {
    Agreement *agreement;
    bool is_resting;
} Seat;

struct Meeting {
    Term *term;
    ShardRange shards;
    Wakeup ended, mailed;
    pthread_mutex_t mutex;
    uint64_t number; /* of those that have ended */
    uint32_t present_count;
    bool is_called, is_sitting;
    Seat *seats;
    Tray *trays; /* for each member */
};

/* What the speaker has gathered. The notes are borrowed. */
typedef struct {
    const Agreement *form;
    int64_t *values;
    Bytes *notes;
} Minutes;

Meeting *meeting_new(Term *term) {
    Meeting *self = heap_zeroed(1, sizeof *self);
    *self = (Meeting){term,
                      term->spec.shards,
                      WAKEUP_INIT,
                      WAKEUP_INIT,
                      PTHREAD_MUTEX_INITIALIZER,
                      .seats = heap_zeroed(term->spec.shards.count, sizeof(Seat)),
                      .trays = heap_zeroed(term->charter.ledger.member_count, sizeof(Tray))};
    return self;
}

static void call_to_order(Meeting *self) {
    self->is_called = true;
    for (uint32_t i = 0; i < self->shards.count; i++) {
        if (self->seats[i].is_resting)
            wakeup_notify(&self->term->shards[i].host.wakeup);
        self->seats[i].is_resting = false;
    }
}

void meeting_rest(Meeting *self, const Shard *shard, uint64_t seen, int64_t timeout_us) {
    uint32_t index = shard->index - self->shards.first;
    pthread_mutex_lock(&self->mutex);
    bool may_rest = self->seats[index].is_resting = !self->is_called;
    pthread_mutex_unlock(&self->mutex);
    if (may_rest)
        wakeup_wait(&self->term->shards[index].host.wakeup, seen, timeout_us);
    pthread_mutex_lock(&self->mutex);
    self->seats[index].is_resting = false;
    pthread_mutex_unlock(&self->mutex);
}

void meeting_deliver(Meeting *self, uint32_t member, Buffer *mail) {
    Tray *tray = &self->trays[member];
    pthread_mutex_lock(&self->mutex);
    ASSERT(tray->count - self->number < MAILS_AHEAD);
    tray->mails[tray->count++ % MAILS_AHEAD] = *mail;
    call_to_order(self);
    pthread_mutex_unlock(&self->mutex);
    *mail = (Buffer){0};
    wakeup_notify(&self->mailed);
}

static Buffer *parcel_at(const Meeting *self, uint32_t seat, size_t trade, uint32_t shard) {
    return &self->seats[seat].agreement->parcels[trade][shard];
}

static bool gather_own(Meeting *self, Minutes *minutes) {
    const Agreement *form = minutes->form;
    for (uint32_t seat = 0; seat < self->shards.count; seat++) {
        const Agreement *own = self->seats[seat].agreement;
        if (agreement_shape(own) != agreement_shape(form))
            return false;
        for (size_t i = 0; i < form->value_count; i++)
            minutes->values[i] = seat ? agreed_value_combine(&form->values[i], minutes->values[i],
                                                             own->values[i].own)
                                      : own->values[i].own;
        for (size_t i = 0; i < form->note_count; i++)
            if (!minutes->notes[i].size)
                minutes->notes[i] = buffer_view(own->notes[i]);
        for (size_t trade = 0; trade < form->parcel_count; trade++) {
            for (uint32_t other = 0; other < seat; other++) {
                Buffer *mine = parcel_at(self, seat, trade, self->shards.first + other);
                Buffer *theirs = parcel_at(self, other, trade, self->shards.first + seat);
                Buffer given = *mine;
                *mine = *theirs;
                *theirs = given;
            }
        }
    }
    return true;
}

static void write_to(Meeting *self, const Minutes *minutes, uint32_t member, Buffer *mail) {
    const Agreement *form = minutes->form;
    ShardRange theirs = self->term->charter.members[member].shards;
    mail->size = 0;
    wire_put_unsigned(mail, agreement_shape(form));
    for (size_t i = 0; i < form->value_count; i++)
        wire_put_signed(mail, minutes->values[i]);
    for (size_t i = 0; i < form->note_count; i++)
        wire_put_bytes(mail, minutes->notes[i]);
    for (size_t trade = 0; trade < form->parcel_count; trade++) {
        for (uint32_t seat = 0; seat < self->shards.count; seat++) {
            for (uint32_t to = theirs.first; to < theirs.first + theirs.count; to++) {
                wire_put_bytes(mail, buffer_view(parcel_at(self, seat, trade, to)));
                parcel_at(self, seat, trade, to)->size = 0;
            }
        }
    }
    mailbox_send(self->term->mailbox, member, MAIL_AGREEMENT, buffer_view(mail));
}

/* Has NULL data if the term breaks first. */
static Bytes await_mail(Meeting *self, uint32_t member) {
    const Tray *tray = &self->trays[member];
    for (;;) {
        uint64_t seen = wakeup_count(&self->mailed);
        pthread_mutex_lock(&self->mutex);
        bool has_come = tray->count > self->number;
        pthread_mutex_unlock(&self->mutex);
        if (has_come)
            return buffer_view(&tray->mails[self->number % MAILS_AHEAD]);
        if (term_is_broken(self->term))
            return (Bytes){0};
        wakeup_wait(&self->mailed, seen, TERM_POLL_US);
    }
}

/* The members are taken from the last to the first, so that the first one's note stands. */
static bool read_from(Meeting *self, Minutes *minutes, uint32_t member, const Bytes *own_notes) {
    const Agreement *form = minutes->form;
    ShardRange theirs = self->term->charter.members[member].shards;
    WireReader mail = {.rest = await_mail(self, member)};
    if (wire_unsigned(&mail) != agreement_shape(form))
        return false;
    for (size_t i = 0; i < form->value_count; i++)
        minutes->values[i] =
            agreed_value_combine(&form->values[i], minutes->values[i], wire_signed(&mail));
    for (size_t i = 0; i < form->note_count; i++) {
        Bytes note = wire_bytes(&mail);
        if (note.size && (member < self->term->member || !own_notes[i].size))
            minutes->notes[i] = note;
    }
    for (size_t trade = 0; trade < form->parcel_count; trade++)
        for (uint32_t from = theirs.first; from < theirs.first + theirs.count; from++)
            for (uint32_t seat = 0; seat < self->shards.count; seat++)
                buffer_append(parcel_at(self, seat, trade, from), wire_bytes(&mail));
    return !mail.failed;
}

static void hand_out(Meeting *self, const Minutes *minutes) {
    for (uint32_t seat = 0; seat < self->shards.count; seat++) {
        const Agreement *own = self->seats[seat].agreement;
        for (size_t i = 0; i < own->value_count; i++)
            agreed_value_set(&own->values[i], minutes->values[i]);
        for (size_t i = 0; i < own->note_count; i++) {
            if (!minutes->notes[i].size || minutes->notes[i].data == own->notes[i]->data)
                continue;
            Buffer note = {0};
            buffer_append(&note, minutes->notes[i]);
            buffer_free(own->notes[i]);
            *own->notes[i] = note;
        }
    }
}

/* Fails if the term breaks, or the shards have come about different things. */
static bool speak(Meeting *self, Agreement *form) {
    const Term *term = self->term;
    uint32_t member_count = term->charter.ledger.member_count;
    Minutes minutes = {form, ARENA_ARRAY(&form->arena, int64_t, form->value_count),
                       ARENA_ARRAY(&form->arena, Bytes, form->note_count)};
    if (!gather_own(self, &minutes))
        return false;
    Buffer mail = {0};
    for (uint32_t member = 0; member < member_count; member++)
        if (member != term->member)
            write_to(self, &minutes, member, &mail);
    buffer_free(&mail);
    Bytes *own_notes = ARENA_ARRAY(&form->arena, Bytes, form->note_count);
    memcpy(own_notes, minutes.notes, form->note_count * sizeof(Bytes));
    for (uint32_t member = member_count; member-- > 0;)
        if (member != term->member && !read_from(self, &minutes, member, own_notes))
            return false;
    hand_out(self, &minutes);
    return true;
}

static void adjourn(Meeting *self, bool is_agreed) {
    if (!is_agreed)
        term_break(self->term, NULL);
    pthread_mutex_lock(&self->mutex);
    self->is_sitting = false;
    if (is_agreed) {
        self->is_called = false;
        for (uint32_t i = 0; i < self->term->charter.ledger.member_count; i++) {
            buffer_free(&self->trays[i].mails[self->number % MAILS_AHEAD]);
            self->is_called |= self->trays[i].count > self->number + 1;
        }
        self->present_count = 0;
        self->number++;
    }
    pthread_mutex_unlock(&self->mutex);
    wakeup_notify(&self->ended);
}

/* Nobody leaves while the speaker holds the agreements, and nobody speaks once one has left. */
static bool sit(Meeting *self, uint32_t seat, Agreement *agreement) {
    pthread_mutex_lock(&self->mutex);
    uint64_t number = self->number;
    self->seats[seat].agreement = agreement;
    call_to_order(self);
    bool speaks = !term_is_broken(self->term) && ++self->present_count == self->shards.count;
    self->is_sitting |= speaks;
    pthread_mutex_unlock(&self->mutex);
    if (speaks)
        adjourn(self, speak(self, agreement));
    for (;;) {
        uint64_t seen = wakeup_count(&self->ended);
        pthread_mutex_lock(&self->mutex);
        bool is_agreed = self->number != number;
        bool may_leave = is_agreed || (term_is_broken(self->term) && !self->is_sitting);
        pthread_mutex_unlock(&self->mutex);
        if (may_leave)
            return is_agreed;
        wakeup_wait(&self->ended, seen, TERM_POLL_US);
    }
}

/* Each shard packs and unpacks its own, so that the speaker only copies. */
static bool repack_parcels(const Meeting *self, const Agreement *agreement, bool packs) {
    Buffer other_form = {0};
    bool ok = true;
    for (size_t trade = 0; trade < agreement->parcel_count; trade++) {
        for (uint32_t shard = 0; shard < self->term->charter.ledger.shard_count; shard++) {
            Buffer *parcel = &agreement->parcels[trade][shard];
            if (!parcel->size || shard - self->shards.first < self->shards.count)
                continue;
            other_form.size = 0;
            if (packs)
                block_pack(&other_form, buffer_view(parcel));
            else
                ok &= block_unpack(buffer_view(parcel), SIZE_MAX, &other_form);
            Buffer spare = *parcel;
            *parcel = other_form;
            other_form = spare;
        }
    }
    buffer_free(&other_form);
    return ok;
}

bool meeting_attend(Meeting *self, const Shard *shard, Agreement *agreement) {
    bool ok = repack_parcels(self, agreement, true) &&
              sit(self, shard->index - self->shards.first, agreement) &&
              repack_parcels(self, agreement, false);
    if (!ok)
        term_break(self->term, NULL);
    for (size_t trade = 0; !ok && trade < agreement->parcel_count; trade++)
        for (uint32_t i = 0; i < self->term->charter.ledger.shard_count; i++)
            agreement->parcels[trade][i].size = 0;
    arena_free(&agreement->arena);
    return ok;
}

void meeting_free(Meeting *self) {
    for (uint32_t i = 0; i < self->term->charter.ledger.member_count; i++)
        for (size_t j = 0; j < MAILS_AHEAD; j++)
            buffer_free(&self->trays[i].mails[j]);
    free(self->trays);
    free(self->seats);
    free(self);
}
