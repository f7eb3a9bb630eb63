"""What a benchmark is given, what it returns, and how it watches a process."""

import os
import re
import select
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.kafka import Cluster
from harness.pipeline import Pipeline, Process

MAX_RUN_S = 1800
SAMPLE_S = 0.005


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


@dataclass(frozen=True)
class Usage:
    wall_s: float
    cpu_s: float
    peak_anonymous_mb: float
    peak_resident_mib: float


def cpu_seconds(process: Process) -> float:
    return cpu_seconds_of(process.child.pid)


def cpu_seconds_of(pid: int) -> float:
    return cpu_seconds_in(Path(f"/proc/{pid}/stat").read_text())


def cpu_seconds_in(stat: str) -> float:
    fields = stat.rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def anonymous_mb(process: Process) -> float:
    """Leaves out the store's mapped file, which the kernel can drop at any time."""
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.child.pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0


def state_mb(pipeline: Pipeline) -> float:
    return sum(file.stat().st_size for file in pipeline.folder.rglob("data.mdb")) / 1e6


def measure_process(
    spawn: Callable[[], Process], samples_memory: bool = True
) -> tuple[Process, Usage]:
    """Runs a process to its end, or kills it after MAX_RUN_S. The kernel keeps no peak of RssAnon,
    so it is sampled."""
    started, peak_mb = time.monotonic(), 0.0
    process = spawn()
    ended = os.pidfd_open(process.child.pid)
    try:
        while not select.select([ended], [], [], SAMPLE_S if samples_memory else MAX_RUN_S)[0]:
            peak_mb = max(peak_mb, anonymous_mb(process))
            if time.monotonic() - started > MAX_RUN_S:
                signal.pidfd_send_signal(ended, signal.SIGKILL)
        _, status, used = os.wait4(process.child.pid, 0)
        wall_s = time.monotonic() - started
        process.child.returncode = os.waitstatus_to_exitcode(status)
    finally:
        os.close(ended)
        process.kill()
    return process, Usage(wall_s, used.ru_utime + used.ru_stime, peak_mb, used.ru_maxrss / 1024)


def measure_update(pipeline: Pipeline, *arguments: str) -> Usage:
    """Runs a triggered update, which must succeed."""
    process, usage = measure_process(lambda: pipeline.spawn_run(*arguments))
    process.expect_exit(0)
    return usage
