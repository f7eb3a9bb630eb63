/* processor/cli/deployment/deployment.h: the changes that make Kafka and the registry match a
 * pipeline's files. None deletes a topic, or touches one that the pipeline only reads. */
#pragma once

#include "processor/runtime/dry_run.h"

typedef enum { DEPLOY_TOPIC, DEPLOY_COMMITS_TOPIC, DEPLOY_CLUSTER_TOPIC, DEPLOY_SCHEMA } DeployKind;

typedef struct {
    DeployKind kind;
    const char *text; /* its lines of the plan */
    TopicChange change;
    TopicSpec topic;
    const OutputSchema *schema;
} DeployStep;

/* Start as {run, allows_data_loss}. It lives in the run's arena. */
typedef struct {
    DryRun *run;
    bool allows_data_loss;
    DeployStep *steps;
    size_t step_count;
    const char **seen; /* topics and subjects */
    size_t seen_count;
    Broker *broker;
} Deployment;

/* Changes nothing. A difference that cannot be mended joins the run's diagnostics. Fails only if
 * Kafka or the registry cannot be asked, or would not take a step. */
MUST_CHECK bool deployment_plan(Deployment *deployment, Error *err);
MUST_CHECK bool deployment_apply(Deployment *deployment, const DeployStep *step, Error *err);
