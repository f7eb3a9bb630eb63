/* processor/plan/pipeline/targets/webhook_target.h: fits flows to a webhook. Each row becomes a
 * record whose value is its JSON, and one that can change also gets a key. */
#pragma once

#include "processor/plan/pipeline/analysis.h"

/* Adds a dataset for each webhook, and checks its conditions. Call it before flows are declared. */
void declare_webhooks(Analysis *analysis);
/* The dataset that webhooks.NAME stands for. NULL after an error. */
Dataset *webhook_dataset(Analysis *analysis, const char *name, SourcePos pos);
/* Its flows have been bound. */
void build_webhook(Analysis *analysis, Dataset *target);
