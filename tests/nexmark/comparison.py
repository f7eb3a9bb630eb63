"""Runs each engine on each query, and judges its output by Flink's."""

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from nexmark import report
from nexmark.digest import digest_of
from nexmark.events import PARTITIONS, Events
from nexmark.queries import Query
from nexmark.trial import EngineError, Result, Trial

Engine = Callable[[Trial], Result]


def run_trial(engine: Engine, query: Query, events: Events, workers: int) -> Result:
    """Runs one engine from a clean state, and reads back what it committed."""
    output, warm_up_output = (events.cluster.new_topic(PARTITIONS) for _ in range(2))
    os.sync()  # so that no engine waits for another's writes
    try:
        with tempfile.TemporaryDirectory(prefix="nexmark-") as folder:
            result = engine(Trial(query, events, workers, output, warm_up_output, Path(folder)))
        digest = digest_of(events.tools, output, is_upsert=bool(query.key))
        # A commit marker takes an offset, but is no record.
        has_markers = sum(output.ends()) > digest.records
        return replace(result, rows=digest.rows, digest=digest.hash, transactional=has_markers)
    finally:
        output.delete()
        warm_up_output.delete()


def fault(engine_name: str, result: Result, flink: Result | None) -> str:
    """Says why a result does not count, if it does not."""
    if flink and (result.rows, result.digest) != (flink.rows, flink.digest):
        return f"Flink has {flink.rows} rows with digest {flink.digest}"
    if result.rows == 0:
        return "no rows"
    return "" if result.transactional or engine_name == "spark" else "not written in transactions"


def compare(
    engines: dict[str, Engine], query: Query, events: Events, workers: int, results: report.Results
) -> bool:
    """Prints a row for each engine, and adds those that count to `results`, which may hold a saved
    one of Flink's. Returns whether all count."""
    if "flink" in results:
        report.print_row(query, "flink", results["flink"], "(saved)")
    all_count = True
    for name, engine in engines.items():
        if name == "spark" and query.key:
            continue
        try:
            result = run_trial(engine, query, events, workers)
        except EngineError as error:
            report.print_failure(query, name)
            print(error, file=sys.stderr)
            all_count = False
            continue
        if reason := fault(name, result, results.get("flink")):
            note = f"WRONG: {reason}"
            all_count = False
        else:
            results[name] = result
            note = report.note_on(name, results)
        report.print_row(query, name, result, note)
    return all_count
