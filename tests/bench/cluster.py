"""What a keyed aggregation costs on a cluster, beside one process."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import astuple, dataclass

from bench import failover
from bench.bids import SCHEMA, VARIETY, Bids
from bench.measure import Bench, Figure, cpu_seconds, cpu_seconds_of
from bench.traffic import Traffic
from bench.upserts import Upserts
from harness.instances import Instances
from harness.kafka import Record, Topic
from harness.waiting import PATIENCE_S

PARTITIONS = 16
RECORDS = 4_000_000
SIZES = (1, 2, 4)
SQL = """
    CREATE FLOW totals AS INSERT INTO topics.totals BY NAME
    SELECT bidder, count(*) AS bids, sum(price) AS total FROM STREAM topics.bids GROUP BY bidder"""
# A bidder of its own, who bids once before all others, and last in each partition. Watching only
# that key's partition of the output takes little of the broker's time.
MARKER = 0
MARKER_BID = b'{"bidder":%d,"price":1}' % MARKER
# How long the output must stand still to count as complete. This time is not measured.
QUIET_S = 1.0


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    broker_cpu_s: float
    sent_bytes: float
    received_bytes: float

    def since(self, start: "Cost") -> "Cost":
        return Cost(*(now - then for now, then in zip(astuple(self), astuple(start), strict=True)))


class Meter:
    def __init__(self, bench: Bench, instances: Instances) -> None:
        self.broker_pid = bench.broker_pid
        self.processes = instances.members()
        self.traffic = Traffic(self.processes)

    def read(self) -> Cost:
        cpu_s = sum(map(cpu_seconds, self.processes))
        broker_cpu_s = cpu_seconds_of(self.broker_pid)
        return Cost(time.monotonic(), cpu_s, broker_cpu_s, *self.traffic.totals())


def measure(bench: Bench, bids: Bids, count: int, size: int, is_cluster: bool) -> Cost:
    """The bids wait in an open transaction, whose commit releases them all as a backlog."""
    source, results = bench.cluster.new_topic(PARTITIONS), bench.cluster.new_topic(PARTITIONS)
    source.send([Record(MARKER_BID, partition=0)])
    settings = {"transactional.id": bench.cluster.new_name(), "transaction.timeout.ms": 900_000}
    # Kafka cuts a fetch inside a batch, which is then fetched again. Small ones waste little.
    producer = bench.cluster.producer(settings | {"linger.ms": 50, "batch.size": 65_536})
    producer.init_transactions(PATIENCE_S)
    producer.begin_transaction()
    bids.produce(producer, source, range(count), PARTITIONS)
    source.send((Record(MARKER_BID, partition=number) for number in range(PARTITIONS)), producer)

    with bench.pipeline() as pipeline:
        pipeline.sql = SQL
        pipeline.reads("bids", source, schema=SCHEMA)
        pipeline.reads("totals", results, envelope="upsert", key="bidder")
        with Instances(pipeline, size, is_cluster=is_cluster) as instances:
            instances.wait_until(results.visible_records, "the first bid's output")
            meter = Meter(bench, instances)
            with closing(Upserts(results, [results.visible_records()[0].partition])) as watched:
                start = meter.read()
                producer.commit_transaction(PATIENCE_S)

                def has_last_bids() -> bool:
                    watched.read()
                    meter.traffic.watch()
                    return bool(watched.row(MARKER).get("bids", 0) > PARTITIONS)

                instances.wait_until(has_last_bids, "the last bids' output", 5 * PATIENCE_S)
            cost = reading_at_last_output(meter, results).since(start)
            instances.expect_alive()
    # The instances were killed, not stopped, so they cannot have put work off until their end.
    check_totals(results, bids, count)
    bench.cluster.delete_own_topics()
    return cost


def reading_at_last_output(meter: Meter, results: Topic) -> Cost:
    """Other instances may commit their share of the last epoch a little later."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        results.wait_for_transactions()
        ends, reading = results.ends(), meter.read()
        while results.ends() == ends:
            if time.monotonic() - reading.wall_s > QUIET_S:
                return reading
            time.sleep(0.05)
    raise TimeoutError("the output goes on after all input has been read")


def check_totals(results: Topic, bids: Bids, count: int) -> None:
    counts, totals = Counter({MARKER: 1 + PARTITIONS}), Counter({MARKER: 1 + PARTITIONS})
    for number in range(min(count, VARIETY)):
        bid, repeats = json.loads(bids.record(number)), len(range(number, count, VARIETY))
        counts[bid["bidder"]] += repeats
        totals[bid["bidder"]] += repeats * bid["price"]
    with closing(Upserts(results)) as table:
        table.read_to_end()
        table.expect(counts, lambda key: {"bidder": key, "bids": counts[key], "total": totals[key]})


def figures_of(name: str, cost: Cost, count: int) -> Iterator[Figure]:
    yield Figure(f"{name}: CPU for each record", cost.cpu_s / count * 1e6, "µs")
    yield Figure("  the broker's", cost.broker_cpu_s / count * 1e6, "µs")
    yield Figure("  received from Kafka for each record", cost.received_bytes / count, "bytes")
    yield Figure("  sent to Kafka for each record", cost.sent_bytes / count, "bytes")
    yield Figure("  throughput", count / cost.wall_s, "records/s")


def spread_percent(values: list[float]) -> float:
    return 100 * (max(values) / min(values) - 1)


def cost_and_failover(bench: Bench) -> Iterator[Figure]:
    bids, count = Bids(), bench.scaled(RECORDS)
    alone = measure(bench, bids, count, 1, is_cluster=False)
    yield from figures_of("one process", alone, count)
    costs = []
    for size in SIZES:
        costs.append(measure(bench, bids, count, size, is_cluster=True))
        yield from figures_of(f"a cluster of {size}", costs[-1], count)
        yield Figure("  CPU / one process's", costs[-1].cpu_s / alone.cpu_s, "x", below=2)
    cpu = [cost.cpu_s for cost in costs]
    traffic = [cost.sent_bytes + cost.received_bytes for cost in costs]
    yield Figure("1 to 4 instances: most CPU over the least", spread_percent(cpu), "%", below=25)
    yield Figure("  most Kafka bytes over the least", spread_percent(traffic), "%", below=25)
    yield from failover.after_a_kill(bench)
