"""The time and memory that a process takes. An MB is a million bytes."""

import os
import re
import select
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.pipeline import Process

MAX_RUN_S = 1800
SAMPLE_S = 0.005


@dataclass(frozen=True)
class Usage:
    wall_s: float
    cpu_s: float
    peak_anonymous_mb: float
    peak_resident_mb: float


def anonymous_mb(process: Process) -> float:
    """Leaves out the store's mapped file, which the kernel can drop at any time."""
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.child.pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0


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
    resident_mb = used.ru_maxrss * 1024 / 1e6
    return process, Usage(wall_s, used.ru_utime + used.ru_stime, peak_mb, resident_mb)
