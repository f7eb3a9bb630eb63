/* processor/runtime/cluster/admission.h: what an instance makes sure of before it joins, so that
 * one with wrong files or flags stops by itself and disturbs nobody. */
#pragma once

#include "processor/runtime/cluster/log/ledger.h"
#include "processor/runtime/update.h"

/* Fails for the modes and flags that a cluster does not have. */
MUST_CHECK bool admission_check_options(const UpdateOptions *options, Error *err);
/* Creates the internal topics of a new cluster, and checks those of one that has run. */
MUST_CHECK bool admission_check_topics(Broker *broker, const InternalTopics *topics, Arena *arena,
                                       Ledger *ledger, Error *err);
/* Prints why, unless the SQL is valid and, `with_state`, the cluster's state can serve it. What it
 * cannot find out is left to the update. */
UpdateResult admission_rehearse(const Settings *settings, const UpdateOptions *options, Host *host,
                                bool with_state);
