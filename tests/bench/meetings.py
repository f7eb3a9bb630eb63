"""What it costs a cluster to keep its instances in step, however little they read."""

import time
from collections.abc import Iterator

from bench.measure import Bench, Figure, cpu_seconds
from harness.instances import Instances
from harness.kafka import Topic

SIZES = (2, 4, 8, 16)
SECONDS = 10
RECORDS_A_SECOND = 50
SQL = """
    CREATE STREAMING TABLE copy AS SELECT id, now() AS epoch FROM STREAM topics.ids;
    CREATE FLOW totals AS INSERT INTO topics.totals BY NAME
    SELECT id % 100 AS kind, count(*) AS n FROM STREAM copy GROUP BY 1"""


def measure(bench: Bench, size: int) -> Iterator[Figure]:
    source, producer = bench.cluster.new_topic(16), bench.cluster.producer()
    with bench.pipeline() as pipeline:
        pipeline.sql = SQL
        pipeline.reads("ids", source, schema="id BIGINT")
        results = pipeline.writes("totals", envelope="upsert", key="kind")
        exchange = Topic(bench.cluster, f"{pipeline.name}.weir-exchange")
        with Instances(pipeline, size) as instances:
            source.send_ids([0], producer=producer)
            instances.wait_until(results.visible_records, "the first output")

            def reading() -> tuple[float, float, int]:
                cpu_s = sum(map(cpu_seconds, instances.members()))
                return time.monotonic(), cpu_s, sum(exchange.ends())

            start = reading()
            for number in range(bench.scaled(SECONDS * RECORDS_A_SECOND)):
                source.send_ids([number], producer=producer)
                time.sleep(1 / RECORDS_A_SECOND)
            wall_s, cpu_s, mails = (now - then for now, then in zip(reading(), start, strict=True))
            epochs = instances.query("SELECT count(DISTINCT epoch) - 1 AS n FROM copy")[0]["n"]
    yield Figure(f"{size} instances: epochs", epochs / wall_s, "a second")
    yield Figure("  records in the exchange for each epoch", mails / epochs, "")
    yield Figure("  CPU of all instances for each epoch", 1e3 * cpu_s / epochs, "ms")
    bench.cluster.delete_own_topics()


def cost(bench: Bench) -> Iterator[Figure]:
    for size in SIZES:
        yield from measure(bench, size)
