"""What a benchmark is given, what it returns, and how it watches a process."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.kafka import Cluster
from harness.pipeline import Pipeline, Process
from harness.usage import Usage, measure_process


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
    tools: Path  # the folder of the built C programs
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


def cpu_seconds(process: Process) -> float:
    return cpu_seconds_of(process.child.pid)


def cpu_seconds_of(pid: int) -> float:
    return cpu_seconds_in(Path(f"/proc/{pid}/stat").read_text())


def cpu_seconds_in(stat: str) -> float:
    fields = stat.rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def state_mb(pipeline: Pipeline) -> float:
    return sum(file.stat().st_size for file in pipeline.folder.rglob("data.mdb")) / 1e6


def measure_update(pipeline: Pipeline, *arguments: str) -> Usage:
    """Runs a triggered update, which must succeed."""
    process, usage = measure_process(lambda: pipeline.spawn_run(*arguments))
    process.expect_exit(0)
    return usage
