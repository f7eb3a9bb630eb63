"""What a benchmark is given, what it returns, and how it watches a process."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.kafka import Cluster
from harness.pipeline import Pipeline, Process

MAX_RUN_S = 1800


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    below: float | None = None  # the target, if it has one

    def is_missed(self) -> bool:
        return self.below is not None and self.value >= self.below


@dataclass(frozen=True)
class Bench:
    binary: Path
    cluster: Cluster
    scale: float
    relay: Path  # built from relay.c
    broker_pid: int

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    @contextmanager
    def pipeline(self) -> Iterator[Pipeline]:
        with (
            tempfile.TemporaryDirectory(prefix="weir-bench-") as scratch,
            closing(Pipeline(self.binary, self.cluster, Path(scratch))) as pipeline,
        ):
            yield pipeline


@dataclass(frozen=True)
class Usage:
    wall_s: float
    cpu_s: float
    peak_anonymous_mb: float


def cpu_seconds(process: Process) -> float:
    return cpu_seconds_of(process.child.pid)


def cpu_seconds_of(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def anonymous_mb(process: Process) -> float:
    """Leaves out the store's mapped file, which the kernel can drop at any time."""
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.child.pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0


def state_mb(pipeline: Pipeline) -> float:
    return sum(file.stat().st_size for file in pipeline.folder.rglob("data.mdb")) / 1e6


def measure_update(pipeline: Pipeline, *arguments: str) -> Usage:
    """Runs a triggered update. The kernel keeps no peak of RssAnon, so it is sampled."""
    started, before = time.monotonic(), os.times()
    process = pipeline.spawn_run(*arguments)
    peak_mb = 0.0
    while process.is_alive() and time.monotonic() - started < MAX_RUN_S:
        peak_mb = max(peak_mb, anonymous_mb(process))
        time.sleep(0.005)
    wall_s, after = time.monotonic() - started, os.times()
    process.expect_exit(0, timeout_s=0)
    cpu_s = sum(after[2:4]) - sum(before[2:4])  # the user and system time of ended children
    return Usage(wall_s, cpu_s, peak_mb)
