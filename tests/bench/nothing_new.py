"""How long a triggered update takes to find that it has nothing to do."""

import statistics
from collections.abc import Iterator

from bench.measure import Bench, Figure, measure_update, state_mb
from nexmark import weir
from nexmark.events import PARTITIONS, Events
from nexmark.queries import QUERIES

RUNS = 9
PIPELINES = {"medallion": "medallion", "q9": "join and ranking"}


def update_time(bench: Bench) -> Iterator[Figure]:
    """Whole processes, after an update that took a million Nexmark events."""
    events = Events(bench.cluster, bench.tools, bench.scaled(1_000_000))
    events.send_rest()
    for query, title in PIPELINES.items():
        output = bench.cluster.new_topic(PARTITIONS)
        with bench.pipeline() as pipeline:
            weir.set_up(pipeline, QUERIES[query], events, output)
            measure_update(pipeline)
            times_s = [measure_update(pipeline).wall_s for _ in range(RUNS)]
            first, *later = map(weir.records_read, pipeline.processes)
            if first == 0 or any(later):
                raise RuntimeError(f"{query} read {first} records, and then {later}")
            name = f"nothing new: {title}, {state_mb(pipeline):,.0f} MB stored"
        output.delete()
        yield Figure(name, statistics.median(times_s) * 1000, "ms", below=500)
    events.delete()
