"""Feeds conformance cases through topics, step by step, to one instance and to a cluster of three.

After each step, all tables must be the same on both, and equal the case's recorded answer.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from conformance.check import Weir
from harness.broker import QUICK_JIT, Broker
from harness.kafka import Cluster
from through_topics.cases import Case, load
from through_topics.sql_text import LeftOut
from through_topics.trial import Findings, Layout, Trial

CASES = Path(__file__).parent.parent / "conformance" / "pipelines"
FAMILIES = ("stream_", "window_", "join_", "view_", "cdc_")
ONE = Layout("one instance", 1, is_cluster=False)
THREE = Layout("three instances", 3, is_cluster=True)
ANOTHER = Layout("a second single machine", 1, is_cluster=False)


@contextmanager
def kafka_address() -> Iterator[str]:
    if address := os.environ.get("WEIR_TEST_BROKER"):
        yield address
    else:
        with Broker(java_options=(QUICK_JIT,)) as broker:
            yield broker.address


def load_all(paths: list[Path], weir: Weir) -> tuple[list[Case], dict[str, str]]:
    """The cases, and the reason for each that is left out."""
    cases, left_out = [], {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name, loading in {path.stem: pool.submit(load, path, weir) for path in paths}.items():
            try:
                cases.append(loading.result())
            except LeftOut as reason:
                left_out[name] = str(reason)
    return cases, left_out


def run(cases: list[Case], options: argparse.Namespace, scratch: Path) -> Findings:
    # A pipeline has as many waves as the most among its cases, so like goes with like.
    cases = sorted(cases, key=Case.most_waves)
    layouts, findings = (ONE, ANOTHER if options.no_cluster else THREE), Findings()
    with kafka_address() as address:
        for first in range(0, len(cases), options.together):
            group, kafka = cases[first : first + options.together], Cluster(address)
            started = time.monotonic()
            try:
                Trial(kafka, group, findings).run(options.weir, layouts, scratch / group[0].name)
            finally:
                if not options.keep:
                    kafka.delete_own_topics()
            seconds = time.monotonic() - started
            print(f"Ran {first + len(group)} of {len(cases)} ({seconds:.0f} s).", file=sys.stderr)
    return findings


def report(cases: list[Case], left_out: dict[str, str], findings: Findings, other: str) -> bool:
    """Returns whether all is well."""
    for heading, texts in {
        "LEFT OUT": left_out,
        "ONE PARTITION": {c.name: "it rests on row order" for c in cases if c.partitions == 1},
        "UNFINISHED": findings.unfinished,
        "NOT AS ON ONE INSTANCE": findings.between_sides,
        "NOT AS RECORDED": findings.from_recorded,
    }.items():
        for name, text in sorted(texts.items()):
            print(f"{heading} {name}\n  {text}")
    finished = {case.name for case in cases} - findings.unfinished.keys()
    print(
        f"{len(cases)} cases run, {len(findings.unfinished)} unfinished, {len(left_out)} left out; "
        f"{findings.compared_results:,} results of {findings.compared_rows:,} rows compared"
    )
    for claim, differing in (
        (f"the same on {other} as on {ONE.label}", findings.between_sides),
        ("as recorded on both", findings.from_recorded),
    ):
        print(f"{len(finished - differing.keys())} {claim}, {len(differing)} not")
    return not (findings.unfinished or findings.between_sides or findings.from_recorded)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev through-topics", description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, help="the binary to test")
    parser.add_argument("--cases", type=Path, default=CASES, help="folder of pipeline cases")
    parser.add_argument(
        "--no-cluster", action="store_true", help="use a second single machine for the cluster"
    )
    parser.add_argument(
        "--together", type=int, default=28, metavar="N", help="cases in one pipeline (%(default)s)"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="leave pipelines and logs in this new folder"
    )
    parser.add_argument("prefixes", nargs="*", help="run only the cases whose name starts so")
    options = parser.parse_args()
    wanted = tuple(prefix.removeprefix("pipelines/") for prefix in options.prefixes) or FAMILIES
    paths = sorted(path for path in options.cases.glob("*.toml") if path.name.startswith(wanted))
    if not paths:
        parser.error("no case matches")
    if options.together < 1:
        parser.error("--together must be at least 1")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists")

    cases, left_out = load_all(paths, Weir(options.weir))
    with tempfile.TemporaryDirectory(prefix="weir-topics-") as scratch:
        findings = run(cases, options, (options.keep or Path(scratch)).resolve())
    other = ANOTHER if options.no_cluster else THREE
    return int(not report(cases, left_out, findings, other.label))


if __name__ == "__main__":
    sys.exit(main())
