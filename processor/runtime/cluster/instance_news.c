/* What an instance tells its user and its peers. Declared in
 * processor/runtime/cluster/instance_state.h. */
#include "processor/runtime/cluster/instance_state.h"

#include "processor/runtime/inspect/monitor.h"
#include "processor/runtime/inspect/wording.h"
#include "processor/runtime/webhooks/last_resort.h"

#define FIRST_BACK_OFF_US (MICROS_PER_SECOND / 5)
#define LONGEST_BACK_OFF_US (5 * MICROS_PER_SECOND)
#define PROGRESS_EVERY_US (2 * MICROS_PER_SECOND)
/* An ordinary change of members is over before this, and is not worth a line. */
#define LONG_WAIT_US (15 * MICROS_PER_SECOND)

bool instance_will_retry(Instance *self, const Error *failure) {
    /* If an internal topic is the cause, the next term finds out and says so. */
    static const char *const passing[] = {"KAFKA_RETRY",
                                          "KAFKA_UNAVAILABLE",
                                          "KAFKA_ERROR",
                                          "KAFKA_OPEN_TRANSACTION",
                                          "KAFKA_TOPIC_NOT_FOUND",
                                          "KAFKA_PARTITION_NOT_FOUND",
                                          "KAFKA_OFFSET_OUT_OF_RANGE"};
    bool passes = false;
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        passes |= error_is(failure, passing[i]);
    if (!passes || (self->reporter.settings->operation.update_retries == 0 &&
                    error_is(failure, "KAFKA_UNAVAILABLE")))
        return false;
    Error warning = *failure;
    error_hint(&warning, "The instance tries again, from the cluster's last commit.");
    report_warning(&self->reporter, &warning);
    self->retry_at_us = host_monotonic_us(self->reporter.host) + self->back_off_us;
    self->back_off_us = self->back_off_us ? 2 * self->back_off_us : FIRST_BACK_OFF_US;
    if (self->back_off_us > LONGEST_BACK_OFF_US)
        self->back_off_us = LONGEST_BACK_OFF_US;
    return true;
}

void instance_tell_failure(Instance *self, const Error *failure, bool pages) {
    report_error(&self->reporter, failure);
    if (!pages)
        return;
    Update update = {.settings = self->reporter.settings,
                     .asked = self->options,
                     .options = self->options,
                     .host = self->reporter.host,
                     .reporter = self->reporter};
    last_resort_tell_of_start(&update, failure);
    event_log_free(&update.events);
    arena_free(&update.arena);
}

static uint32_t restored_percent(const Term *term) {
    int64_t wanted = term->progress.wanted_records;
    if (term->restored_count == term->spec.shards.count)
        return 100;
    return wanted ? (uint32_t)(99 * term->progress.records / wanted) : 0;
}

static void tell_user(Instance *self, Phase phase, bool is_new, int64_t quiet_us, Arena *arena) {
    const Term *term = self->term;
    const char *shards = shard_range_text(arena, self->claim.shards);
    ASSERT(term || (phase != PHASE_RUNNING && phase != PHASE_RESTORING));
    if (phase == PHASE_RUNNING && is_new) {
        if (term->progress.bytes)
            report_line(&self->reporter, "Restored %s of %s from the changelog.",
                        size_words(arena, (uint64_t)term->progress.bytes), shards);
        report_line(&self->reporter, "Instance runs %s, in a cluster of %u.", shards,
                    term->charter.ledger.member_count);
    } else if (phase == PHASE_RESTORING && quiet_us >= PROGRESS_EVERY_US &&
               self->claim.restored_percent < 100) {
        report_line(&self->reporter, "Restoring %s: %u%%, %s so far.", shards,
                    self->claim.restored_percent,
                    size_words(arena, (uint64_t)term->progress.bytes));
    } else if (phase == PHASE_STANDING_BY && is_new) {
        report_line(&self->reporter, "Instance stands by, since %s.",
                    self->is_outvoted ? "as many instances or more have other SQL or settings"
                                      : "others have all the shards");
    } else if (phase < PHASE_RUNNING && quiet_us >= LONG_WAIT_US) {
        report_line(&self->reporter, "Instance waits for %s.",
                    phase == PHASE_RESTORING   ? "the others to restore their shards"
                    : self->claim.shards.count ? "each shard to have a live owner"
                                               : "its group to share out the shards");
    } else if (!is_new) {
        return;
    }
    self->told_us = host_monotonic_us(self->reporter.host);
}

void instance_tell_phase(Instance *self, Phase phase) {
    Host *host = self->reporter.host;
    Claim *claim = &self->claim;
    claim->phase = phase;
    claim->shards = self->term ? self->term->spec.shards : (ShardRange){0};
    claim->restored_percent =
        self->term && phase == PHASE_RESTORING ? restored_percent(self->term) : 0;
    roster_claim(self->roster, claim);
    monitor_note_phase(host->monitor, phase == PHASE_RUNNING ? NULL : phase_name(phase));
    bool is_new = phase != self->told_phase || !self->told_us;
    Arena arena = {0};
    tell_user(self, phase, is_new, is_new ? 0 : host_monotonic_us(host) - self->told_us, &arena);
    self->told_phase = phase;
    arena_free(&arena);
}
