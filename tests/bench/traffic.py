"""The bytes that some processes send and receive, from the kernel's counters of their sockets."""

import re
import subprocess
import time

from harness.pipeline import Process

SAMPLE_S = 0.25


class Traffic:
    """A socket's counters go when it closes, so `watch` keeps the last that it saw of each."""

    def __init__(self, processes: list[Process]) -> None:
        self.pids = {process.child.pid for process in processes}
        self.by_socket: dict[str, tuple[int, int]] = {}
        self.sampled_at = 0.0

    def watch(self) -> None:
        if time.monotonic() - self.sampled_at >= SAMPLE_S:
            self.totals()

    def totals(self) -> tuple[int, int]:
        """Sent and received so far, over TCP and without its headers."""
        command = ["ss", "--tcp", "--info", "--processes", "--numeric", "--oneline", "--no-header"]
        listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        self.sampled_at = time.monotonic()
        for line in listing.splitlines():
            if number_after("pid=", line) in self.pids:
                ends = " ".join(line.split()[3:5])
                counts = number_after("bytes_acked:", line), number_after("bytes_received:", line)
                self.by_socket[ends] = counts
        if not self.by_socket:
            raise RuntimeError("ss shows no socket of these processes")
        sent, received = map(sum, zip(*self.by_socket.values(), strict=True))
        return sent, received


def number_after(label: str, line: str) -> int:
    found = re.search(rf"\b{label}(\d+)", line)
    return int(found[1]) if found else 0
