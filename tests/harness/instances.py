"""The instances of one continuous pipeline, each with a state folder of its own."""

import json
import re
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from harness.kafka import Row
from harness.pipeline import Pipeline, Process
from harness.waiting import PATIENCE_S, wait_until

MEMBERSHIP = re.compile(r"^Instance runs shard.*, in a cluster of (\d+)\.$", re.MULTILINE)
RUNNING = re.compile(r'^Pipeline ".*" is running', re.MULTILINE)


class Instances:
    """`with` starts `count` of them, numbered from 0, waits for their cluster, and kills what is
    left at the end. With `is_cluster=False`, the one instance is a single machine."""

    def __init__(self, pipeline: Pipeline, count: int, *, is_cluster: bool = True) -> None:
        if not is_cluster and count != 1:
            raise ValueError(f"{count} instances need a cluster")
        pipeline.settings |= {"mode": "continuous", "cluster": str(is_cluster).lower()}
        self.pipeline = pipeline
        self.count = count
        self.is_cluster = is_cluster
        self.processes: dict[int, Process] = {}  # those that should be alive
        self.paused: set[int] = set()
        # For each process, how many of its announcements predate the last change of members.
        self.outdated: dict[Process, int] = {}

    def __enter__(self) -> Self:
        try:
            for number in range(self.count):
                self.start(number)
            self.wait_until_formed()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def state_option(self, number: int) -> str:
        return f"--set=state.dir={self.pipeline.scratch / f'state-{number}'}"

    def start(
        self, number: int, *arguments: str, environment: Mapping[str, str] | None = None
    ) -> Process:
        """Does not wait. A number that has run before finds its state folder again."""
        if number in self.processes:
            raise ValueError(f"instance {number} has not been stopped or killed")
        self.expect_change()
        self.processes[number] = self.pipeline.spawn_run(
            self.state_option(number), *arguments, environment=environment
        )
        return self.processes[number]

    def kill(self, number: int) -> None:
        """SIGKILL. Also how to give up an instance that has ended by itself."""
        self.release(number).kill()

    def stop(self, *numbers: int) -> None:
        """SIGTERM to these, or to all, at once. Each must exit 0."""
        stopping = [self.release(number) for number in numbers or list(self.processes)]
        for process in stopping:
            process.child.terminate()
            process.child.send_signal(signal.SIGCONT)
        for process in stopping:
            process.expect_exit(0)

    def close(self) -> None:
        for number in list(self.processes):
            self.kill(number)

    def pause(self, number: int) -> None:
        """SIGSTOP. Until `resume`, it does not count as a member."""
        self.processes[number].child.send_signal(signal.SIGSTOP)
        self.paused.add(number)

    def resume(self, number: int) -> None:
        if any(self.size_seen_by(member) != len(self.processes) for member in self.members()):
            self.expect_change()  # the others have gone on without it
        self.paused.remove(number)
        self.processes[number].child.send_signal(signal.SIGCONT)

    @contextmanager
    def frozen(self, number: int) -> Iterator[None]:
        self.pause(number)
        try:
            yield
        finally:
            self.resume(number)

    def release(self, number: int) -> Process:
        self.expect_change()
        self.paused.discard(number)
        return self.processes.pop(number)

    def expect_change(self) -> None:
        self.outdated = {
            process: len(MEMBERSHIP.findall(process.stderr)) for process in self.processes.values()
        }

    def members(self) -> list[Process]:
        return [process for number, process in self.processes.items() if number not in self.paused]

    def size_seen_by(self, process: Process) -> int | None:
        """The size of the cluster, if the process has announced one since the last change."""
        sizes = MEMBERSHIP.findall(process.stderr)[self.outdated.get(process, 0) :]
        return int(sizes[-1]) if sizes else None

    def is_formed(self) -> bool:
        members = self.members()
        if not self.is_cluster:
            return all(RUNNING.search(member.stderr) for member in members)
        return all(self.size_seen_by(member) == len(members) for member in members)

    def wait_until_formed(self, timeout_s: float = PATIENCE_S) -> None:
        """Until each member has announced a cluster of them all."""
        self.wait_until(self.is_formed, f"a cluster of {len(self.members())}", timeout_s)

    def wait_until(
        self, condition: Callable[[], object], what: str, timeout_s: float = PATIENCE_S
    ) -> None:
        """Fails at once if an instance ends first."""

        def holds() -> object:
            self.expect_alive()
            return condition()

        try:
            wait_until(holds, what, timeout_s)
        except TimeoutError as timeout:
            raise AssertionError(f"{timeout}:\n{self.logs()}") from None

    def expect_alive(self) -> None:
        for number, process in self.processes.items():
            assert process.is_alive(), (
                f"instance {number} exited {process.child.returncode}:\n{self.logs()}"
            )

    def logs(self) -> str:
        return "".join(
            f"-- instance {number}\n{process.stderr}" for number, process in self.processes.items()
        )

    def ask(self, *arguments: str) -> str:
        """What a command prints as JSON lines, given the first instance's state folder."""
        state = self.state_option(min(self.processes, default=0))
        process = self.pipeline.spawn(*arguments, "--format=jsonl", state)
        process.expect_exit(0)
        return process.stdout

    def query(self, sql: str) -> list[Row]:
        """The rows, without their null fields."""
        rows = objects_of(self.ask("sql", f"--pipeline={self.pipeline.folder}", sql))
        return [{key: value for key, value in row.items() if value is not None} for row in rows]

    def flows(self) -> list[Row]:
        """What `weir status` says of each flow."""
        return objects_of(self.ask("status", str(self.pipeline.folder)))[1:]

    def wait_until_read(self, timeout_s: float = PATIENCE_S) -> None:
        """Until the last commit holds all input."""
        self.wait_until(lambda: have_read_all(self.flows()), "all input to be read", timeout_s)


def have_read_all(flows: list[Row]) -> bool:
    return bool(flows) and all(
        flow["state"] != "new" and all(source.get("lag") == 0 for source in flow["inputs"])
        for flow in flows
    )


def objects_of(text: str) -> list[Row]:
    return [json.loads(line) for line in text.split("\n") if line]
