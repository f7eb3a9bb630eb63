"""AUTO CDC from Kafka to Kafka: against a plain copy, in JSON and Avro, and beyond memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bench.bids import PARTITIONS
from bench.change_events import COLUMNS, SCHEMA, Avro, Changes, Json, send
from bench.measure import Bench, Figure, measure_update
from bench.medallion import count_committed
from bench.state import BUDGET_MB, expect_count
from harness.kafka import Topic
from harness.registry import OwnRegistry, Registry
from harness.usage import Usage

KEYS = 1_000_000
EVENTS_FOR_EACH_KEY = 3
RUNS = 3
COPY, TYPE_1, TYPE_2 = "plain copy", "type 1", "type 2"


def auto_cdc(kind: str) -> str:
    return f"""
        CREATE STREAMING TABLE accounts;
        CREATE FLOW apply AS AUTO CDC INTO accounts FROM STREAM(topics.changes) KEYS (id)
        APPLY AS DELETE WHEN _op = 'd' SEQUENCE BY _sequence COLUMNS {COLUMNS}
        STORED AS SCD {kind}"""


@dataclass(frozen=True)
class Backlog:
    """A topic that holds the changes. Results go out in its format."""

    bench: Bench
    registry: Registry
    topic: Topic
    format: str
    changes: Changes

    def run(self, job: str, memory: str = "") -> Usage:
        """A triggered update from empty state, whose results are then counted."""
        formats = {"format": self.format, "key_format": self.format}
        declared = {"schema": SCHEMA} if self.format == "json" else {}
        with self.bench.pipeline() as pipeline:
            pipeline.settings |= {"schema.registry.url": self.registry.url, "state.memory": memory}
            pipeline.reads("changes", self.topic, envelope="debezium", **formats, **declared)
            if job == COPY:
                pipeline.sql = f"""CREATE FLOW copy AS INSERT INTO topics.results BY NAME
                                   SELECT {COLUMNS} FROM STREAM topics.changes"""
                output, rows = {"key": "id"}, self.changes.count
            else:
                pipeline.sql = auto_cdc(job)
                output = {"publish": "accounts", "envelope": "upsert"}
                rows = self.changes.rows if job == TYPE_1 else self.changes.versions
            results = pipeline.writes("results", partitions=PARTITIONS, **formats, **output)
            usage = measure_update(pipeline)
            if job != COPY:
                expect_count(pipeline, "accounts", rows)
        # A row that changes in several commits goes out several times.
        if (sent := count_committed(results)) < rows or (job == COPY and sent != rows):
            raise RuntimeError(f"{job}: {sent} records came out, for {rows} rows")
        results.delete()
        return usage


@contextmanager
def backlog(bench: Bench, registry: Registry, format: str, changes: Changes) -> Iterator[Backlog]:
    topic = bench.cluster.new_topic(PARTITIONS)
    send(topic, changes, Json() if format == "json" else Avro(registry, topic))
    yield Backlog(bench, registry, topic, format, changes)
    topic.delete()


def speed(bench: Bench, registry: Registry) -> Iterator[Figure]:
    """The best of three runs each."""
    keys = bench.scaled(KEYS)
    changes = Changes(keys, EVENTS_FOR_EACH_KEY * keys)
    times_s = {}
    for format, jobs in (("json", (COPY, TYPE_1, TYPE_2)), ("avro", (COPY, TYPE_1))):
        with backlog(bench, registry, format, changes) as source:
            for job in jobs:
                best = min((source.run(job) for _ in range(RUNS)), key=lambda run: run.wall_s)
                times_s[format, job] = best.wall_s
                name = f"{job}, {format}, {keys:,} keys"
                yield Figure(name, changes.count / best.wall_s, "events/s")
                yield Figure(f"{name}: CPU", best.cpu_s / changes.count * 1e9, "ns an event")
    for job, most in ((TYPE_1, 2), (TYPE_2, 3)):
        yield Figure(
            f"time of {job} / {COPY}", times_s["json", job] / times_s["json", COPY], "x", most
        )
    for job in (COPY, TYPE_1):
        yield Figure(
            f"{job}: time of avro / json", times_s["avro", job] / times_s["json", job], "x", 1
        )


def memory(bench: Bench, registry: Registry) -> Iterator[Figure]:
    keys, budget_mb = bench.scaled(10 * KEYS), bench.scaled(BUDGET_MB)
    changes = Changes(keys, keys + keys // 4)
    with backlog(bench, registry, "avro", changes) as source:
        for job in (TYPE_1, TYPE_2):
            usage = source.run(job, f"{budget_mb}m")
            name = f"{job}, {keys:,} keys on {budget_mb} MB"
            yield Figure(f"{name}: memory", usage.peak_anonymous_mb, "MB", budget_mb + 256)
            yield Figure(name, changes.count / usage.wall_s, "events/s")


def speed_and_memory(bench: Bench) -> Iterator[Figure]:
    with OwnRegistry() as registry:
        yield from speed(bench, registry)
        yield from memory(bench, registry)
