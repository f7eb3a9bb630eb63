"""CPU and memory of each Nexmark workload, on ten times the events."""

import statistics
from collections.abc import Iterator

from bench.measure import Bench, Figure, measure_update
from harness.usage import Usage
from nexmark import weir
from nexmark.events import PARTITIONS, Events
from nexmark.queries import QUERIES, Query

SMALL_RUNS = 3  # each is so short that one would be mostly noise


def run(bench: Bench, query: Query, events: Events) -> Usage:
    """A triggered update from empty state, with the default state.memory."""
    output = bench.cluster.new_topic(PARTITIONS)
    with bench.pipeline() as pipeline:
        weir.set_up(pipeline, query, events, output)
        usage = measure_update(pipeline)
        read = weir.records_read(pipeline.processes[-1])
    held = sum(sum(topic.ends()) for topic in weir.sources(query, events).values())
    if read < held or not any(output.ends()):
        raise RuntimeError(f"{query.name} read {read} of {held} records, or sent nothing")
    output.delete()
    return usage


def ten_times_the_events(bench: Bench) -> Iterator[Figure]:
    count = bench.scaled(500_000)
    small, large = (Events(bench.cluster, bench.tools, size) for size in (count, 10 * count))
    small.send_rest()
    large.send_rest()
    for name, query in QUERIES.items():
        before = [run(bench, query, small) for _ in range(SMALL_RUNS)]
        after = run(bench, query, large)
        before_s = statistics.median(usage.cpu_s for usage in before)
        peak_mb = max(usage.peak_anonymous_mb for usage in [*before, after])
        times = f"{after.cpu_s:.2f} s / {before_s:.2f} s"
        yield Figure(f"{name}: CPU, {times}", after.cpu_s / before_s, "x", below=11)
        yield Figure(f"{name}: peak anonymous memory", peak_mb, "MB", below=1000)
    small.delete()
    large.delete()
