"""A query as a Weir pipeline."""

import re
from contextlib import closing
from pathlib import Path

from harness.kafka import Topic
from harness.pipeline import Pipeline, Process
from harness.usage import measure_process
from nexmark.events import PARTITIONS, SCHEMAS, Events
from nexmark.queries import Query
from nexmark.trial import Result, Trial, expect_success

WORKERS = 2


def sources(query: Query, events: Events) -> dict[str, Topic]:
    return {name: topic for name, topic in events.topics.items() if f"topics.{name}" in query.weir}


def set_up(
    pipeline: Pipeline, query: Query, events: Events, output: Topic, workers: int = WORKERS
) -> None:
    pipeline.sql = query.weir
    pipeline.settings |= {"mode": "triggered", "threads": workers}
    for name, topic in sources(query, events).items():
        pipeline.reads(name, topic, schema=SCHEMAS[name])
    settings: dict[str, object] = {"partitions": PARTITIONS, "replication_factor": 1}
    if query.publish:
        settings["publish"] = query.publish
    if query.key:
        settings |= {"envelope": "upsert", "key": query.key}
    pipeline.reads("results", output, **settings)


def records_read(update: Process) -> int:
    found = re.search(r"having read (\d+) record", update.stdout + update.stderr)
    if not found:
        raise RuntimeError(f"weir did not say how much it read:\n{update.stderr}")
    return int(found[1])


def run(binary: Path, trial: Trial) -> Result:
    with closing(Pipeline(binary, trial.events.cluster, trial.folder)) as pipeline:
        del pipeline.settings["development"]
        set_up(pipeline, trial.query, trial.events, trial.output, trial.workers)
        process, usage = measure_process(lambda: pipeline.spawn_run(environment={"TZ": "UTC"}))
    expect_success(process, usage)
    return Result(
        usage.wall_s, usage.cpu_s, usage.peak_resident_mb, anonymous_mb=usage.peak_anonymous_mb
    )
