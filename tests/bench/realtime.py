"""The medallion pipeline in realtime mode, beside a bare librdkafka relay."""

import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench.bids import PARTITIONS, Bids
from bench.measure import Bench, Figure
from bench.medallion import RECORDS_PER_SECOND, receive, send_paced, set_up
from harness.kafka import Topic
from harness.pipeline import Pipeline, Process

ROUNDS = 3


def start_relay(
    bench: Bench, pipeline: Pipeline, source: Topic, results: Topic, has_transactions: bool
) -> None:
    """It runs in the pipeline's place, and ends with it."""
    command = [str(bench.tools / "relay"), bench.cluster.address, source.name, results.name]
    command += [str(PARTITIONS), *([pipeline.name] if has_transactions else [])]
    pipeline.processes.append(Process(command, {}, pipeline.scratch / "relay"))


def delays_ms(bench: Bench, is_relay: bool) -> list[float]:
    bids, source = Bids(), bench.cluster.new_topic(PARTITIONS)
    unmeasured = max(2 * RECORDS_PER_SECOND, bench.scaled(5 * RECORDS_PER_SECOND))
    count = unmeasured + bench.scaled(15 * RECORDS_PER_SECOND)
    with bench.pipeline() as pipeline, ThreadPoolExecutor(1) as sender:
        results = set_up(pipeline, source)
        results.create(PARTITIONS)
        if is_relay:
            start_relay(bench, pipeline, source, results, has_transactions=False)
        else:
            pipeline.spawn_run("--mode", "realtime")
        sending = sender.submit(send_paced, bids, source, count)
        received = receive(results, count if is_relay else bids.count_valid(count))
        due = sending.result()
    return [(at - due[i]) * 1000 for i, at in received.items() if i >= unmeasured]


def latency(bench: Bench) -> Iterator[Figure]:
    """The two take turns, so that a drift in the machine's speed falls on both."""
    relay: list[float] = []
    weir: list[float] = []
    for _ in range(ROUNDS):
        relay += delays_ms(bench, is_relay=True)
        weir += delays_ms(bench, is_relay=False)
    for name, delays in (("a bare relay", relay), ("realtime mode", weir)):
        yield Figure(f"median latency of {name}", statistics.median(delays), "ms")
        yield Figure(f"p99 latency of {name}", statistics.quantiles(delays, n=100)[98], "ms")
    ratio = statistics.median(weir) / statistics.median(relay)
    yield Figure("median of realtime mode / the relay's", ratio, "x", below=2)
