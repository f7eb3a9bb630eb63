#include "processor/runtime/cluster/members/roster.h"

#include "connectors/kafka/partition_scan.h"
#include "core/clock.h"
#include "core/thread.h"

#include <stdlib.h>
#include <unistd.h>

enum { POST_CLAIM = 1, POST_CHARTER = 2 };
/* A re-created topic gives a consumer no error, so a long silence has it start again. */
enum { RESTART_AFTER_US = 10 * CLAIM_EVERY_US, RESTART_PAUSE_US = 200 * 1000 };

typedef struct {
    Buffer posted;
    Claim claim; /* borrows that */
    int64_t heard_us;
} Entry;

struct Roster {
    Broker *broker;
    const InternalTopics *topics;
    Appender *exchange;
    Wakeup *news;
    pthread_t thread;
    int64_t offset, scan_began_us; /* the thread's */

    pthread_mutex_t mutex;
    Buffer own;
    bool is_echoed;
    uint64_t own_process, own_nonce;
    int64_t posted_us, echoed_us;
    Entry *entries;
    size_t count;
    Buffer charter;
    uint64_t latest_term, gap_count;
    Buffer own_request;
    RequestFate fate;
    uint64_t serving_nonce; /* of the first member of the term that has that request */
    Error failure;
};

static int64_t now_us(void) {
    return system_clock.monotonic_us(&system_clock);
}

static int32_t roster_partition(const InternalTopics *topics) {
    return (int32_t)topics->shard_count;
}

static bool find_offset(const Roster *self, int64_t when, int64_t *offset, Error *err) {
    const TopicSpec *topic = &self->topics->exchange;
    int64_t offsets[SETTINGS_MAX_SHARDS + 1];
    if (!self->broker->vtable->offsets(self->broker, topic->name, topic->partition_count, when,
                                       offsets, err))
        return false;
    *offset = offsets[roster_partition(self->topics)];
    return true;
}

static void remove_entry(Roster *self, size_t index) {
    buffer_free(&self->entries[index].posted);
    memmove(self->entries + index, self->entries + index + 1,
            (--self->count - index) * sizeof(Entry));
}

/* Returns whether it is news. */
static bool hear_claim(Roster *self, Bytes posted) {
    WireReader reader = {.rest = posted};
    Claim claim = claim_read(&reader);
    if (reader.failed)
        return false;
    int64_t heard_us = now_us();
    if (claim.process == self->own_process) {
        self->echoed_us = heard_us;
        self->is_echoed = memmem(self->own.data, self->own.size, posted.data, posted.size) != NULL;
    }
    self->fate.is_served |= claim.phase == PHASE_RUNNING && claim.nonce == self->serving_nonce;
    for (size_t i = self->count; i-- > 0;) {
        Entry *known = &self->entries[i];
        bool is_stale = heard_us - known->heard_us > CLAIM_LIFE_US;
        if (!is_stale && bytes_equal(buffer_view(&known->posted), posted)) {
            known->heard_us = heard_us;
            return false;
        }
        if (is_stale || strcmp(known->claim.instance, claim.instance) == 0)
            remove_entry(self, i);
    }
    Entry entry = {.heard_us = heard_us};
    buffer_append(&entry.posted, posted);
    entry.claim = claim_read(&(WireReader){.rest = buffer_view(&entry.posted)});
    self->entries = heap_resize(self->entries, self->count + 1, sizeof entry);
    self->entries[self->count++] = entry;
    return true;
}

static void follow_request(Roster *self, const Charter *charter) {
    self->fate.is_served |= charter->ledger.served_request == self->own_process;
    if (charter->request.size && bytes_equal(charter->request, buffer_view(&self->own_request))) {
        self->fate.offer_count++;
        self->serving_nonce = charter->members[0].nonce;
    }
}

static bool hear_charter(Roster *self, Bytes posted) {
    Arena arena = {0};
    WireReader reader = {.rest = posted};
    Charter charter = charter_read(&arena, &reader);
    for (uint32_t i = 0; !reader.failed && i < charter.ledger.member_count; i++) {
        uint64_t nonce = charter.members[i].nonce;
        if (nonce == self->own_nonce && !self->charter.size)
            buffer_append(&self->charter, posted);
        for (Entry *entry = self->entries; entry != self->entries + self->count; entry++)
            if (entry->claim.nonce == nonce && entry->claim.phase == PHASE_WAITING)
                entry->claim.phase = PHASE_RESTORING;
    }
    if (!reader.failed && charter.ledger.member_count && self->own_process)
        follow_request(self, &charter);
    if (!reader.failed && charter.ledger.term > self->latest_term)
        self->latest_term = charter.ledger.term;
    arena_free(&arena);
    return !reader.failed;
}

/* Nothing here lasts, so what cannot be read is passed over. */
static bool hear(void *context, const KafkaRecord *record, Error *err) {
    Roster *self = context;
    WireReader reader = {.rest = record->value};
    uint64_t kind =
        cluster_stamp_read(&reader, self->topics->exchange.name, err) ? wire_unsigned(&reader) : 0;
    pthread_mutex_lock(&self->mutex);
    bool is_news = kind == POST_CLAIM ? hear_claim(self, reader.rest)
                                      : kind == POST_CHARTER && hear_charter(self, reader.rest);
    pthread_mutex_unlock(&self->mutex);
    if (is_news && self->news)
        wakeup_notify(self->news);
    return true;
}

static void post_own(Roster *self) {
    self->posted_us = now_us();
    appender_post(self->exchange, roster_partition(self->topics), buffer_view(&self->own));
}

static bool repeat_claim(void *context, Error *err) {
    Roster *self = context;
    pthread_mutex_lock(&self->mutex);
    if (self->own.size && now_us() - self->posted_us >= CLAIM_EVERY_US)
        post_own(self);
    pthread_mutex_unlock(&self->mutex);
    return roster_silence_us(self) < RESTART_AFTER_US ||
           now_us() - self->scan_began_us < RESTART_AFTER_US ||
           error_set(err, "KAFKA_RETRY", NO_POS, "the roster is silent");
}

static bool scan(Roster *self, int64_t end, Error *err) {
    self->scan_began_us = now_us();
    PartitionScan posts = {self->topics->exchange.name,
                           roster_partition(self->topics),
                           self->offset,
                           end,
                           hear,
                           end == SCAN_FOR_EVER ? repeat_claim : NULL,
                           self};
    return partition_scan(self->broker, &posts, err);
}

static bool is_final(const Error *err) {
    return error_is(err, "KAFKA_CANCELLED") || error_is(err, "KAFKA_AUTHORIZATION") ||
           error_is(err, "KAFKA_TOPIC_NOT_FOUND");
}

static void *follow(void *argument) {
    Roster *self = argument;
    Error err;
    for (bool has_offset = true;;) {
        if (has_offset && scan(self, SCAN_FOR_EVER, &err))
            continue;
        if (is_final(&err))
            break;
        usleep(RESTART_PAUSE_US);
        has_offset = find_offset(self, OFFSET_LATEST_UNCOMMITTED, &self->offset, &err);
        pthread_mutex_lock(&self->mutex);
        self->gap_count += has_offset;
        pthread_mutex_unlock(&self->mutex);
    }
    pthread_mutex_lock(&self->mutex);
    self->failure = err;
    pthread_mutex_unlock(&self->mutex);
    wakeup_notify(self->news);
    return NULL;
}

Roster *roster_open(Broker *broker, const InternalTopics *topics, Appender *exchange, Wakeup *news,
                    Error *err) {
    Roster *self = heap_zeroed(1, sizeof *self);
    *self = (Roster){broker, topics, exchange, news, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (!find_offset(self, OFFSET_LATEST_UNCOMMITTED, &self->offset, err)) {
        free(self);
        return NULL;
    }
    self->echoed_us = now_us();
    self->thread = thread_start("weir-roster", follow, self);
    return self;
}

void roster_claim(Roster *self, const Claim *claim) {
    Buffer post = {0};
    cluster_stamp_write(&post);
    wire_put_unsigned(&post, POST_CLAIM);
    claim_write(&post, claim);
    pthread_mutex_lock(&self->mutex);
    bool differs = !bytes_equal(buffer_view(&post), buffer_view(&self->own));
    buffer_free(&self->own);
    self->own = post;
    if (claim->nonce != self->own_nonce)
        self->charter.size = 0;
    self->own_nonce = claim->nonce;
    self->own_process = claim->process;
    self->own_request.size = 0;
    buffer_append(&self->own_request, claim->request);
    self->is_echoed &= !differs;
    if (differs)
        post_own(self);
    pthread_mutex_unlock(&self->mutex);
}

void roster_announce(Roster *self, const Charter *charter) {
    Buffer post = {0};
    cluster_stamp_write(&post);
    wire_put_unsigned(&post, POST_CHARTER);
    charter_write(&post, charter);
    appender_post(self->exchange, roster_partition(self->topics), buffer_view(&post));
    buffer_free(&post);
}

Claim *roster_claims(Roster *self, Arena *arena, size_t *count) {
    Claim *claims = NULL;
    *count = 0;
    pthread_mutex_lock(&self->mutex);
    for (size_t i = self->count; i-- > 0;) {
        Claim claim = self->entries[i].claim;
        claim.request = arena_copy(arena, claim.request);
        claim.failure = arena_copy(arena, claim.failure);
        if (now_us() - self->entries[i].heard_us <= CLAIM_LIFE_US)
            ARENA_PUSH(arena, claims, *count, claim);
    }
    pthread_mutex_unlock(&self->mutex);
    return claims;
}

bool roster_find_charter(Roster *self, Arena *arena, Charter *charter) {
    pthread_mutex_lock(&self->mutex);
    bool is_found = self->charter.size > 0;
    if (is_found)
        *charter = charter_read(arena, &(WireReader){.rest = buffer_view(&self->charter)});
    pthread_mutex_unlock(&self->mutex);
    return is_found;
}

uint64_t roster_latest_term(Roster *self) {
    pthread_mutex_lock(&self->mutex);
    uint64_t term = self->latest_term;
    pthread_mutex_unlock(&self->mutex);
    return term;
}

RequestFate roster_request_fate(Roster *self) {
    pthread_mutex_lock(&self->mutex);
    RequestFate fate = self->fate;
    pthread_mutex_unlock(&self->mutex);
    return fate;
}

uint64_t roster_gap_count(Roster *self) {
    pthread_mutex_lock(&self->mutex);
    uint64_t count = self->gap_count;
    pthread_mutex_unlock(&self->mutex);
    return count;
}

int64_t roster_silence_us(Roster *self) {
    pthread_mutex_lock(&self->mutex);
    int64_t silence_us = now_us() - self->echoed_us;
    pthread_mutex_unlock(&self->mutex);
    return silence_us;
}

void roster_await_echo(Roster *self, int64_t patience_us) {
    for (int64_t end_us = now_us() + patience_us; now_us() < end_us;) {
        uint64_t seen = wakeup_count(self->news);
        pthread_mutex_lock(&self->mutex);
        bool is_echoed = self->is_echoed;
        pthread_mutex_unlock(&self->mutex);
        if (is_echoed)
            return;
        wakeup_wait(self->news, seen, end_us - now_us());
    }
}

bool roster_check(Roster *self, Error *err) {
    pthread_mutex_lock(&self->mutex);
    bool ok = !self->failure.error_class;
    if (!ok)
        *err = self->failure;
    pthread_mutex_unlock(&self->mutex);
    return ok;
}

static void forget_all(Roster *self) {
    while (self->count)
        remove_entry(self, self->count - 1);
    free(self->entries);
    buffer_free(&self->own);
    buffer_free(&self->own_request);
    buffer_free(&self->charter);
}

void roster_free(Roster *self) {
    if (!self)
        return;
    pthread_join(self->thread, NULL);
    forget_all(self);
    free(self);
}

static int compare_shards(const void *left, const void *right) {
    const Claim *a = left, *b = right;
    if (!a->shards.count != !b->shards.count)
        return a->shards.count ? -1 : 1;
    return (int)a->shards.first - (int)b->shards.first;
}

bool roster_recent_claims(Broker *broker, const InternalTopics *topics, Arena *arena,
                          Claim **claims, size_t *count, Error *err) {
    Roster self = {broker, topics, .mutex = PTHREAD_MUTEX_INITIALIZER};
    int64_t since_ms = (system_clock.wall_us(&system_clock) - CLAIM_LIFE_US) / 1000, end = 0;
    bool ok = find_offset(&self, since_ms, &self.offset, err) &&
              find_offset(&self, OFFSET_LATEST, &end, err) && scan(&self, end, err);
    *claims = roster_claims(&self, arena, count);
    if (*count)
        qsort(*claims, *count, sizeof(Claim), compare_shards);
    forget_all(&self);
    return ok;
}
