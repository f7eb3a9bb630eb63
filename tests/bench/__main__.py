"""Measures Weir on a broker of its own. Exits 1 if a figure misses its target.

Use a quiet machine with 20 GB of free disk and 12 GB of memory. The broker and this script share
the cores with Weir.
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import (
    cdc,
    cluster,
    functions,
    loading,
    lone_record,
    medallion,
    meetings,
    nothing_new,
    realtime,
    scaling,
    state,
    tables,
    under_load,
    validation,
    views,
    watching,
)
from bench.measure import Bench, Figure
from harness.broker import Broker
from harness.kafka import Cluster
from harness.waiting import PATIENCE_S

# A new benchmark is a function that yields figures, and a row here.
BENCHMARKS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "backlog": medallion.backlog,
    "latency": medallion.latency,
    "lone-record": lone_record.latency,
    "under-load": under_load.latency,
    "realtime": realtime.latency,
    "idle": medallion.idle,
    "nothing-new": nothing_new.update_time,
    "scaling": scaling.ten_times_the_events,
    "watching": watching.cost,
    "deduplication": state.deduplication,
    "join": state.join,
    "long-run": state.long_run,
    "hot-key": state.hot_key,
    "restart": state.restart,
    "view": views.small_change,
    "cdc": cdc.speed_and_memory,
    "load": loading.against_duckdb,
    "large-file": loading.large_file,
    "many-files": loading.many_files,
    "clustered": tables.clustered,
    "tiny-commits": tables.tiny_commits,
    "validate": validation.large_pipeline,
    "cluster": cluster.cost_and_failover,
    "meetings": meetings.cost,
}
FUNCTIONS = "functions"  # runs first, with no broker beside it


def warm_up(bench: Bench) -> None:
    """A transaction costs the broker several times more until its JIT has seen thousands."""
    topic, producer = bench.cluster.new_topic(), bench.cluster.transactional_producer()
    for _ in range(bench.scaled(3000)):
        producer.begin_transaction()
        topic.send_ids(range(50), producer=producer)
        producer.commit_transaction(PATIENCE_S)


def describe(figure: Figure) -> str:
    value = f"{figure.value:,.0f}" if figure.value >= 1000 else f"{figure.value:.2f}"
    line = f"{figure.name:<48}{value:>12} {figure.unit:<13}"
    if figure.below is not None:
        line += f"target: under {figure.below:<6g}{'MISSED' if figure.is_missed() else 'met'}"
    return line.rstrip()


def measure(options: argparse.Namespace, names: list[str]) -> Iterator[Figure]:
    if FUNCTIONS in names:
        yield from functions.against_duckdb(options.weir, options.timer, options.scale)
    if not (with_broker := [name for name in names if name != FUNCTIONS]):
        return
    print(f"{len(os.sched_getaffinity(0))} cores. Starting and warming Kafka.", file=sys.stderr)
    with Broker(settings={"log.segment.delete.delay.ms": "1000"}) as broker:
        kafka = Cluster(broker.address)
        bench = Bench(options.weir, kafka, options.scale, options.tools, broker.process.pid)
        warm_up(bench)
        for name in with_broker:
            yield from BENCHMARKS[name](bench)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, help="the binary to measure")
    parser.add_argument("--tools", type=Path, default="build/release", help="the built C clients")
    parser.add_argument(
        "--timer", type=Path, default="build/release/query_timer", help="query_timer.c, built"
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies sizes and durations")
    known = [FUNCTIONS, *BENCHMARKS]
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; by default all")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no benchmark named {min(unknown)}")

    missed = False
    for figure in measure(options, options.names or known):
        print(describe(figure), flush=True)
        missed |= figure.is_missed()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
