"""The campaign's threads and its journal. A failure in any thread ends the waits of all."""

import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from harness.waiting import wait_until

# Beyond every deadline that Weir keeps for a request to Kafka.
PATIENCE_S = 90.0


class DismissedError(Exception):
    """The campaign is over, so this thread has no more to do."""


class Crew:
    def __init__(self, journal: Path) -> None:
        self.journal = journal
        self.started = time.monotonic()
        self.threads: list[threading.Thread] = []
        self.failures: list[Exception] = []
        self.dismissed = threading.Event()

    def note(self, text: str) -> None:
        """The journal also has the time of day, to match it with the logs."""
        line = f"{time.monotonic() - self.started:7.1f} s  {text}"
        print(f"{line}\n", end="", file=sys.stderr, flush=True)
        with self.journal.open("a") as journal:
            journal.write(f"{time.strftime('%T')} {line}\n")

    def spawn(self, work: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                work()
            except DismissedError:
                pass
            except Exception as failure:
                self.failures.append(failure)

        thread = threading.Thread(target=run)
        self.threads.append(thread)
        thread.start()
        return thread

    def check(self) -> None:
        if self.failures and threading.current_thread() is threading.main_thread():
            raise self.failures[0]
        if self.failures or self.dismissed.is_set():
            raise DismissedError

    def sleep(self, seconds: float) -> None:
        self.dismissed.wait(seconds)
        self.check()

    def wait_until(
        self, condition: Callable[[], object], what: str, timeout_s: float = PATIENCE_S
    ) -> None:
        def holds() -> object:
            self.check()
            return condition()

        wait_until(holds, what, timeout_s)

    def join(self, threads: list[threading.Thread]) -> None:
        """Their own waits have deadlines."""
        while any(thread.is_alive() for thread in threads):
            self.sleep(0.02)
        self.check()

    def dismiss(self) -> None:
        self.dismissed.set()
        for thread in self.threads:
            thread.join()
