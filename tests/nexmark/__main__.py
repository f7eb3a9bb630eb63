"""Starts a broker, fills it with events, and compares the engines on it."""

import argparse
import functools
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from harness.broker import Broker
from harness.kafka import Cluster
from nexmark import flink, markdown, report, spark, weir
from nexmark.comparison import Engine, compare
from nexmark.digest import digest_of
from nexmark.events import Events
from nexmark.floor import print_floor
from nexmark.options import parse_options
from nexmark.queries import QUERIES
from nexmark.saved import Saved


def prepare_engines(options: argparse.Namespace, classes: Path) -> dict[str, Engine]:
    """Flink comes first, since the others are judged by its output."""
    engines: dict[str, Engine] = {}
    if "flink" in options.engines:
        engines["flink"] = flink.Flink(classes, options.heap, options.warm_up, options.state).run
    if "spark" in options.engines:
        engines["spark"] = spark.Spark(classes, options.heap, options.warm_up).run
    if "weir" in options.engines:
        engines["weir"] = functools.partial(weir.run, options.weir)
    return engines


def adopt_saved(options: argparse.Namespace) -> Saved:
    saved = Saved.read(options.against)
    options.events, options.seed, options.workers = saved.events, saved.seed, saved.workers
    options.queries = options.queries or list(saved.flink)
    if missing := [name for name in options.queries if name not in saved.flink]:
        sys.exit(f"{options.against} has no result for {' '.join(missing)}")
    return saved


def print_ending(by_query: dict[str, report.Results], bad: list[str], is_flink_saved: bool) -> None:
    if bad:
        print(f"no geometric mean: WRONG or FAILED on {' '.join(bad)}")
    elif all("flink" in results and "weir" in results for results in by_query.values()):
        report.print_means(list(by_query.values()), is_flink_saved)
        print(f"\n{markdown.table(by_query)}")
    else:
        print("no geometric mean: it needs both Flink and Weir")


def main() -> int:
    options = parse_options()
    saved = adopt_saved(options) if options.against else None
    machine = f"{len(os.sched_getaffinity(0))} cores, {time.strftime('%F')}"
    about = f"Flink {flink.VERSION} with {options.state} state, {machine}"
    title = f"{options.events:,} events, seed {options.seed}, {options.workers} workers"
    if saved:
        title += f"; saved: {saved.about}"
    print(f"{title}; {about}" if "flink" in options.engines else title, flush=True)
    by_query: dict[str, report.Results] = {
        name: {"flink": saved.flink[name]} if saved else {} for name in options.queries or QUERIES
    }

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the broker ends too
    with (
        tempfile.TemporaryDirectory(prefix="nexmark-") as classes,
        Broker(settings={"log.segment.delete.delay.ms": "0"}) as broker,
    ):
        engines = prepare_engines(options, Path(classes))
        events = Events(Cluster(broker.address), options.tools, options.events, options.seed)
        events.send_rest()
        # Reading the input back also warms the broker for the first engine.
        source = " ".join(digest_of(options.tools, topic).hash for topic in events.topics.values())
        if saved and saved.input != source:
            sys.exit(f"{options.against} was made from other input; save it again")
        if options.floor:
            print_floor(events, options.workers)
        report.print_heading()
        bad = []
        for name, results in by_query.items():
            if not compare(engines, QUERIES[name], events, options.workers, results):
                bad.append(name)
    print_ending(by_query, bad, is_flink_saved=saved is not None)
    if options.save:
        flinks = {name: found["flink"] for name, found in by_query.items() if "flink" in found}
        new = Saved(about, options.events, options.seed, options.workers, source, flinks)
        new.write(options.save)
    return 1 if bad else 0


if __name__ == "__main__":
    sys.exit(main())
