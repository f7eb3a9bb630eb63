"""One place where Weir runs: a state folder, and the process that has it now."""

import signal
import threading
from collections.abc import Mapping

from campaign.crew import Crew
from harness.pipeline import Pipeline, Process


class Instance:
    def __init__(self, pipeline: Pipeline, crew: Crew, number: int) -> None:
        self.pipeline = pipeline
        self.crew = crew
        self.name = f"instance {number}"
        self.state = pipeline.scratch / f"state-{number}"
        # Held by the fault that is acting on it. At any other time the process must be alive.
        self.claim = threading.Lock()
        self.start()

    def __str__(self) -> str:
        return f"{self.name} ({self.process.stderr_path.name})"

    def start(self, *options: str, environment: Mapping[str, str] | None = None) -> None:
        self.crew.check()
        self.process: Process = self.pipeline.spawn_run(
            "--set", f"state.dir={self.state}", *options, environment=environment
        )

    def is_running(self) -> bool:
        """Whether it has got past its start, and reads input."""
        said = self.process.stderr
        return self.process.is_alive() and (" is running" in said or "Instance runs" in said)

    def wait_until_running(self) -> None:
        process = self.process
        self.crew.wait_until(lambda: self.is_running() or not process.is_alive(), f"{self} to run")
        self.expect_alive()

    def expect_alive(self) -> None:
        if not self.process.is_alive():
            raise self.unexpected("while it should run")

    def exits_within(self, timeout_s: float) -> bool:
        try:
            self.crew.wait_until(lambda: not self.process.is_alive(), "an exit", timeout_s)
        except TimeoutError:
            return False
        return True

    def expect_exit(self, status: int, word: str = "") -> None:
        self.crew.wait_until(lambda: not self.process.is_alive(), f"{self} to exit {status} {word}")
        if self.process.child.returncode != status or word not in self.process.stderr:
            raise self.unexpected(f"in place of {status} {word}".rstrip())

    def kill(self) -> None:
        self.process.kill()
        self.expect_exit(-signal.SIGKILL)

    def stop(self) -> None:
        self.process.child.terminate()
        self.expect_exit(0)

    def unexpected(self, when: str) -> AssertionError:
        status = self.process.child.returncode
        return AssertionError(f"{self} exited {status} {when}:\n{self.process.stderr[-3000:]}")
