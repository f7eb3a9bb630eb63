#include "processor/runtime/sources/kafka/topic_watch.h"

/* How long the broker may leave a round unanswered before that counts as an outage. */
#define OUTAGE_US MICROS_PER_SECOND
/* Only one this long restarts idle timeouts, so that a slow broker does not put them off for ever.
 */
#define LONG_OUTAGE_US (5 * MICROS_PER_SECOND)

/* No cursor depends on these offsets, so a failure is left for the next round. */
static void tell_group(TopicWatch *watch, Arena *arena) {
    KafkaCursor now = {0};
    pthread_mutex_lock(&watch->mutex);
    kafka_cursor_copy(&now, &watch->slowest);
    pthread_mutex_unlock(&watch->mutex);
    Error err;
    if (!kafka_cursor_equal(&now, &watch->told) &&
        kafka_cursor_commit_group(&now, arena, watch->broker, &err))
        kafka_cursor_copy(&watch->told, &now);
    kafka_cursor_free(&now);
}

static void note_ends(TopicWatch *watch, const Survey *survey) {
    pthread_mutex_lock(&watch->mutex);
    kafka_cursor_copy(&watch->surveyed, &watch->slowest);
    for (size_t i = 0; i < watch->surveyed.count; i++) {
        CursorEntry *entry = &watch->surveyed.entries[i];
        entry->end = entry->is_elsewhere ? OFFSET_GONE : survey_end(survey, entry);
    }
    pthread_mutex_unlock(&watch->mutex);
}

static void look_at_topics(TopicWatch *watch, Arena *arena) {
    Host *host = watch->update->host;
    bool follows_ends = watch->update->options->mode == MODE_CONTINUOUS;
    if (follows_ends && !atomic_load(&watch->unheard_since_us))
        atomic_store(&watch->unheard_since_us, host_monotonic_us(host));
    Survey survey;
    Error err;
    if (!survey_topics(&survey, arena, watch->broker, watch->options, &err))
        return;
    if (survey.fingerprint != atomic_load(&watch->fingerprint)) {
        atomic_store(&watch->is_stale, true);
        wakeup_notify(&host->wakeup);
    }
    if (follows_ends && survey_offsets(&survey, &err)) {
        note_ends(watch, &survey);
        if (host_monotonic_us(host) - atomic_load(&watch->unheard_since_us) > LONG_OUTAGE_US)
            atomic_store(&watch->outage_end_us, host_wall_us(host));
        atomic_store(&watch->unheard_since_us, 0);
    }
}

void topic_watch_round(TopicWatch *watch, bool is_last) {
    Arena arena = {0};
    if (!is_last)
        look_at_topics(watch, &arena);
    if (!commit_writer_has_failed(watch->update->writer))
        tell_group(watch, &arena);
    arena_free(&arena);
}

void topic_watch_follow(TopicWatch *watch, const KafkaCursor *slowest) {
    pthread_mutex_lock(&watch->mutex);
    kafka_cursor_copy(&watch->slowest, slowest);
    pthread_mutex_unlock(&watch->mutex);
}

/* A partition that cannot be reached may have records, so an outage counts as a backlog. */
void topic_watch_note_backlog(TopicWatch *watch, Input *input, const KafkaCursor *cursor,
                              Arena *arena) {
    int64_t unheard_us = atomic_load(&watch->unheard_since_us);
    if (atomic_load(&watch->is_stale) ||
        (unheard_us && host_monotonic_us(watch->update->host) - unheard_us > OUTAGE_US))
        backlog_add_lane(arena, &input->backlog, LANE_FROZEN);
    input->backlog.outage_end_us = atomic_load(&watch->outage_end_us);
    pthread_mutex_lock(&watch->mutex);
    for (size_t i = 0; i < cursor->count; i++) {
        const CursorEntry *entry = &cursor->entries[i];
        const CursorEntry *heard = kafka_cursor_match(&watch->surveyed, cursor, i);
        if (entry->next < entry->end ||
            (heard && entry->next != OFFSET_GONE && entry->next < heard->end))
            backlog_add_lane(arena, &input->backlog, input_lane(input, i));
    }
    pthread_mutex_unlock(&watch->mutex);
}

uint64_t topic_watch_unread(TopicWatch *watch, const KafkaCursor *cursor) {
    uint64_t unread = 0;
    pthread_mutex_lock(&watch->mutex);
    for (size_t i = 0; i < cursor->count; i++) {
        const CursorEntry *entry = &cursor->entries[i];
        const CursorEntry *heard = kafka_cursor_match(&watch->surveyed, cursor, i);
        int64_t end = heard && heard->end > entry->end ? heard->end : entry->end;
        if (entry->next != OFFSET_GONE && end > entry->next)
            unread += (uint64_t)(end - entry->next);
    }
    pthread_mutex_unlock(&watch->mutex);
    return unread;
}

void topic_watch_free(TopicWatch *watch) {
    kafka_cursor_free(&watch->slowest);
    kafka_cursor_free(&watch->surveyed);
    kafka_cursor_free(&watch->told);
}
