/* processor/runtime/cluster/instance.h: one process of a cluster. It keeps a place in the group
 * that shares out the shards, and takes part in one term after another. */
#pragma once

#include "processor/runtime/update.h"

/* As update_run. */
UpdateResult instance_run(const Settings *settings, const UpdateOptions *options, Host *host);
