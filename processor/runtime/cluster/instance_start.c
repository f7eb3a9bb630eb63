/* Readies an instance to join. Declared in processor/runtime/cluster/instance_state.h. */
#include "processor/runtime/cluster/instance_state.h"

#include "processor/runtime/cluster/admission.h"
#include "processor/runtime/cluster/log/adoption.h"
#include "processor/runtime/state_check.h"
#include "state/stored_control.h"
#include "state/stored_flow.h"

#include <unistd.h>

/* Long enough to hear each live instance once. */
enum { LISTEN_US = CLAIM_EVERY_US * 3 / 2 };

static bool open_home(Instance *self, bool *has_own_state, Error *err) {
    const Settings *settings = self->reporter.settings;
    self->home = store_open_to_write(settings->state_dir, settings->shards, err);
    if (!self->home && error_is(err, "STATE_LOCKED"))
        return error_hint(err, "Give each instance a state.dir of its own.");
    Snapshot *snapshot = self->home ? snapshot_open(self->home, err) : NULL;
    Bytes cluster = {0};
    StoredFlow *flows = NULL;
    size_t flow_count = 0;
    bool ok = snapshot && stored_cluster_load(snapshot, &cluster, err) &&
              stored_flows_load(&self->arena, snapshot, &flows, &flow_count, err);
    if (cluster.size == UUID_TEXT_SIZE)
        bytes_write(self->cluster, cluster);
    *has_own_state = flow_count && !cluster.size;
    ok = ok && (!*has_own_state || state_check_fits(settings, self->home, snapshot, err));
    snapshot_close(snapshot);
    return ok;
}

bool instance_note_cluster(Instance *self, const char *cluster, Error *err) {
    if (strcmp(self->cluster, cluster) == 0)
        return true;
    memcpy(self->cluster, cluster, sizeof self->cluster);
    Changes changes = {0};
    stored_cluster_save(&changes, cluster);
    Committer *committer = store_committer(self->home);
    bool ok = committer->commit(committer, &changes, err);
    changes_free(&changes);
    return ok;
}

static bool check_same_cluster(const Instance *self, const Ledger *ledger, Error *err) {
    if (!self->cluster[0] || strcmp(self->cluster, ledger->cluster) == 0)
        return true;
    return internal_topic_damaged(err, self->topics.ledger.name,
                                  "%s the cluster that the state folder \"%s\" is part of",
                                  ledger->cluster[0] ? "is not that of" : "is missing, or has lost",
                                  store_folder(self->home));
}

static bool open_appender(Instance *self, const TopicSpec *topic, Appender **appender, Error *err) {
    if (!*appender)
        *appender = appender_open(self->broker, topic->name, topic->partition_count, err);
    return *appender != NULL;
}

static bool connect_to_kafka(Instance *self, bool has_own_state, Ledger *ledger, Error *err) {
    const InternalTopics *topics = &self->topics;
    const char *own_id = store_identity(self->home)->id;
    if (!admission_check_topics(self->broker, topics, &self->arena, ledger, err) ||
        !check_same_cluster(self, ledger, err) ||
        !open_appender(self, &topics->changelog, &self->changelog, err) ||
        !open_appender(self, &topics->exchange, &self->exchange, err))
        return false;
    if (has_own_state && !(ledger->was_adopted && strcmp(ledger->cluster, own_id) == 0) &&
        !adoption_run(&self->reporter, self->broker, topics, self->changelog, self->home, err))
        return false;
    return !has_own_state || instance_note_cluster(self, own_id, err);
}

static bool start_on_kafka(Instance *self, bool has_own_state, Ledger *ledger, Error *err) {
    const Settings *settings = self->reporter.settings;
    Host *host = self->reporter.host;
    self->broker = brokers_get(&self->brokers, &settings->kafka, err);
    while (self->broker && !connect_to_kafka(self, has_own_state, ledger, err))
        if (!instance_will_retry(self, err) ||
            !retries_wait(host, self->retry_at_us - host_monotonic_us(host)))
            return false;
    return self->broker != NULL;
}

static void write_claim(Instance *self) {
    Claim *claim = &self->claim;
    *claim = (Claim){.process = random_next(&self->random) | 1,
                     .started_us = host_wall_us(self->reporter.host),
                     .definition = self->reporter.settings->cluster.definition,
                     .request = request_write(&self->arena, self->options)};
    memcpy(claim->instance, store_identity(self->home)->id, sizeof claim->instance);
    (void)gethostname(claim->host, sizeof claim->host - 1);
}

static UpdateResult fail_to_start(Instance *self, const Error *err) {
    if (atomic_load(&self->reporter.host->stop_requested))
        return UPDATE_DONE;
    instance_tell_failure(self, err, false);
    return error_is(err, "UNSUPPORTED_FEATURE") ? UPDATE_INVALID : UPDATE_FAILED;
}

UpdateResult instance_prepare(Instance *self) {
    const Settings *settings = self->reporter.settings;
    Host *host = self->reporter.host;
    bool has_own_state = false;
    Ledger ledger = {0};
    Error err;
    if (!admission_check_options(self->options, &err) || !open_home(self, &has_own_state, &err) ||
        !start_on_kafka(self, has_own_state, &ledger, &err))
        return fail_to_start(self, &err);
    write_claim(self);
    bool is_known = ledger.definition == self->claim.definition;
    self->is_admitted = ledger_has_state(&ledger);
    UpdateResult result =
        is_known && !self->claim.request.size
            ? UPDATE_DONE
            : admission_rehearse(settings, self->options, host, self->is_admitted);
    if (result != UPDATE_DONE)
        return result;
    if (ledger.definition && !is_known)
        self->listens_until_us = host_monotonic_us(host) + LISTEN_US;
    while (!(self->roster =
                 roster_open(self->broker, &self->topics, self->exchange, &host->wakeup, &err)))
        if (!instance_will_retry(self, &err) ||
            !retries_wait(host, self->retry_at_us - host_monotonic_us(host)))
            return fail_to_start(self, &err);
    return UPDATE_DONE;
}
