"""One engine on one query: what it is given, and what it returns."""

from dataclasses import dataclass
from pathlib import Path

from harness.kafka import Topic
from harness.pipeline import Process
from harness.usage import Usage
from nexmark.events import Events
from nexmark.queries import Query


@dataclass(frozen=True)
class Trial:
    query: Query
    events: Events
    workers: int
    output: Topic
    warm_up_output: Topic
    folder: Path  # empty, and the engine's own


@dataclass(frozen=True)
class Result:
    """Files from --save hold these fields."""

    wall_s: float
    cpu_s: float
    rss_mb: float
    jit_s: float = 0  # of a JVM
    anonymous_mb: float = 0  # of Weir
    rows: int = 0
    digest: str = ""
    transactional: bool = False


class EngineError(Exception):
    """An engine gave no result."""


def expect_success(process: Process, usage: Usage) -> None:
    if status := process.child.returncode:
        # Java's stack frames start with a tab.
        lines = [line for line in process.stderr.splitlines() if not line.startswith("\t")]
        ending = f"exit status {status} after {usage.wall_s:.0f} s"
        raise EngineError("\n".join([ending, *lines[-12:]]))
