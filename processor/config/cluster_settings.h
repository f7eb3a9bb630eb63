/* processor/config/cluster_settings.h: reads the settings of a cluster. */
#pragma once

#include "processor/config/loader.h"

/* After the SQL files and all entries. */
void cluster_settings_load(Loader *loader);
