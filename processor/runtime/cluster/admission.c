#include "processor/runtime/cluster/admission.h"

#include "processor/runtime/control/refresh_loss.h"
#include "processor/runtime/control/rehearsal.h"

bool admission_check_options(const UpdateOptions *options, Error *err) {
    if (options->mode != MODE_CONTINUOUS || options->is_realtime) {
        error_set(err, "UNSUPPORTED_FEATURE", NO_POS, "%s mode is not supported with cluster=true",
                  update_mode_name(options));
        return error_hint(err, "Set mode=continuous, or cluster=false.");
    }
    if (!options->selected_count)
        return true;
    error_set(err, "UNSUPPORTED_FEATURE", NO_POS, "--refresh is not supported with cluster=true");
    return error_hint(err,
                      "A cluster runs all its flows. To rebuild some, use --full-refresh=a,b.");
}

bool admission_check_topics(Broker *broker, const InternalTopics *topics, Arena *arena,
                            Ledger *ledger, Error *err) {
    if (broker->is_embedded) {
        error_set(err, "UNSUPPORTED_FEATURE", NO_POS,
                  "the embedded broker is not supported with cluster=true");
        return error_hint(err, "Set kafka.bootstrap.servers to a real Kafka cluster.");
    }
    if (!ledger_peek(broker, topics, arena, ledger, err))
        return false;
    TopicInfo info;
    bool ok = ledger->cluster[0]
                  ? ledger_check_topic(broker, topics, ledger, err)
                  : internal_topic_create(broker, &topics->changelog, err) &&
                        internal_topic_check(broker, &topics->changelog, &info, err) &&
                        internal_topic_create(broker, &topics->ledger, err);
    return ok && internal_topic_create(broker, &topics->exchange, err) &&
           internal_topic_check(broker, &topics->exchange, &info, err);
}

/* A source that cannot be asked is left to the update. */
static void check_losses(Rehearsal *rehearsal, DryRun *run) {
    Dataflow *dataflow = &rehearsal->dataflow;
    Error err;
    for (size_t i = 0; i < dataflow->flow_count && !rehearsal->refusal.error_class; i++) {
        const Flow *flow = &dataflow->flows[i];
        if (!refresh_check_sources(dataflow, flow, rehearsal->snapshot, &run->brokers, &err) &&
            error_is(&err, "REFRESH_WOULD_LOSE_DATA"))
            rehearsal->refusal = err;
    }
}

static UpdateResult rehearse(DryRun *run, const UpdateOptions *options) {
    UpdateResult result = UPDATE_DONE;
    for (uint32_t i = 0; i < dry_run_shard_count(run) && result == UPDATE_DONE; i++) {
        Rehearsal rehearsal;
        Error err;
        if (rehearsal_open(&rehearsal, run, i, options, &err))
            check_losses(&rehearsal, run);
        if (rehearsal.refusal.error_class) {
            report_error(&run->reporter, &rehearsal.refusal);
            result =
                error_is(&rehearsal.refusal, "INVALID_REFRESH") ? UPDATE_INVALID : UPDATE_FAILED;
        }
        rehearsal_close(&rehearsal);
    }
    return result;
}

UpdateResult admission_rehearse(const Settings *settings, const UpdateOptions *options, Host *host,
                                bool with_state) {
    DryRun run;
    Error err;
    UpdateResult result = UPDATE_DONE;
    bool is_open = with_state ? dry_run_open_with_state(&run, settings, host, &err)
                              : dry_run_open(&run, settings, false, host, &err);
    if (is_open && !run.graph && !topic_schemas_have_failed(&run.schemas))
        result = dry_run_report(&run, NULL);
    else if (is_open && run.graph && run.store)
        result = rehearse(&run, options);
    dry_run_free(&run);
    return result;
}
