"""A pipeline folder, and the weir commands that a user runs on it."""

import itertools
import json
import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from harness.kafka import Cluster, Row, Topic
from harness.waiting import PATIENCE_S, wait_until

# At which WEIR_CRASH_AT can kill one machine.
COMMIT_STEPS = (
    "before-store-commit",
    "after-store-commit",
    "mid-send",
    "before-kafka-commit",
    "after-kafka-commit",
    "before-trim",
)


class Process:
    """One weir command, whose output goes to files so that it never blocks on a pipe."""

    def __init__(self, command: list[str], environment: dict[str, str], log: Path) -> None:
        self.stdout_path, self.stderr_path = log.with_suffix(".out"), log.with_suffix(".err")
        with self.stdout_path.open("w") as stdout, self.stderr_path.open("w") as stderr:
            self.child = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )

    @property
    def stdout(self) -> str:
        return self.stdout_path.read_text(encoding="utf-8", errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_path.read_text(encoding="utf-8", errors="replace")

    def is_alive(self) -> bool:
        return self.child.poll() is None

    def expect_exit(self, status: int, *words: str, timeout_s: float = PATIENCE_S) -> None:
        """Waits for the end, which must have this status and these words on standard error."""
        try:
            actual = self.child.wait(timeout_s)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"weir still runs after {timeout_s} s:\n{self.stderr}") from None
        assert actual == status, f"weir exited {actual}, not {status}:\n{self.stderr}"
        for word in words:
            assert word in self.stderr, f'weir did not say "{word}":\n{self.stderr}'

    def wait_until(
        self, condition: Callable[[], object], what: str, timeout_s: float = PATIENCE_S
    ) -> None:
        """Fails at once if the process ends first."""

        def holds() -> object:
            alive = self.is_alive()
            result = condition()
            assert result or alive, f"weir exited {self.child.returncode}:\n{self.stderr}"
            return result

        try:
            wait_until(holds, what, timeout_s)
        except TimeoutError as timeout:
            raise AssertionError(f"{timeout}:\n{self.stderr}") from None

    def wait_for_records(self, topic: Topic, count: int, timeout_s: float = PATIENCE_S) -> None:
        self.wait_until(
            lambda: len(topic.visible_records()) >= count,
            f"{count} records in {topic.name}",
            timeout_s,
        )

    def stop(self, timeout_s: float = PATIENCE_S) -> None:
        self.child.terminate()
        self.expect_exit(0, timeout_s=timeout_s)

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()


class Pipeline:
    """Each command first writes `settings`, `topics` and `sql` to the folder."""

    def __init__(self, binary: Path, cluster: Cluster, scratch: Path) -> None:
        self.binary = binary.resolve()
        self.cluster = cluster
        self.name = cluster.new_name()
        self.scratch = scratch
        self.folder = scratch / "pipeline"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.state = self.folder / ".weir" / "default"
        self.settings: dict[str, object] = {
            "name": self.name,
            "development": "true",  # a failure then ends the run at once
            "kafka.bootstrap.servers": cluster.address,
        }
        self.topics: dict[str, object] = {}
        self.sql = ""
        self.processes: list[Process] = []
        self.numbers = itertools.count(1)

    def reads(self, name: str, topic: Topic, **settings: object) -> None:
        """Declares topics.NAME. In a setting's name, _ stands for a dot."""
        self.topics[f"{name}.topic"] = topic.name
        self.topics |= {f"{name}.{key.replace('_', '.')}": value for key, value in settings.items()}

    def writes(self, name: str, **settings: object) -> Topic:
        """As `reads`, for a new topic that Weir will create."""
        topic = Topic(self.cluster, self.cluster.new_name())
        self.reads(name, topic, **settings)
        return topic

    def spawn(
        self,
        *arguments: str,
        environment: Mapping[str, str] | None = None,
        wrapper: Sequence[str] = (),
    ) -> Process:
        write_file(self.folder / "pipeline.properties", properties_text(self.settings))
        write_file(self.folder / "topics.properties", properties_text(self.topics))
        write_file(self.folder / "pipeline.sql", self.sql)
        # The binary would read the tests' own WEIR_* variables as settings.
        inherited = {key: text for key, text in os.environ.items() if not key.startswith("WEIR_")}
        process = Process(
            [*wrapper, str(self.binary), *arguments],
            {**inherited, "no_proxy": "127.0.0.1", **(environment or {})},
            self.scratch / f"command-{next(self.numbers)}",
        )
        self.processes.append(process)
        return process

    def spawn_run(
        self,
        *arguments: str,
        environment: Mapping[str, str] | None = None,
        wrapper: Sequence[str] = (),
    ) -> Process:
        folder = str(self.folder)
        return self.spawn("run", folder, *arguments, environment=environment, wrapper=wrapper)

    def run(self, *arguments: str) -> Process:
        """A triggered update that must succeed."""
        process = self.spawn_run(*arguments)
        process.expect_exit(0)
        return process

    def run_fails(self, *words: str) -> Process:
        """A triggered update that must fail, saying these words."""
        process = self.spawn_run()
        process.expect_exit(1, *words)
        return process

    def start(self) -> Process:
        """A continuous update, once it is running."""
        process = self.spawn_run("--mode", "continuous")
        process.wait_until(lambda: "running" in process.stderr, "the update to start")
        return process

    def spawn_query(self, sql: str) -> Process:
        return self.spawn("sql", "--pipeline", str(self.folder), "--format", "jsonl", sql)

    def query(self, sql: str) -> list[Row]:
        """The rows, without their null fields."""
        process = self.spawn_query(sql)
        process.expect_exit(0)
        rows = (json.loads(line) for line in process.stdout.split("\n") if line)
        return [{key: value for key, value in row.items() if value is not None} for row in rows]

    def ids(self, table: str) -> list[int]:
        return sorted(row["id"] for row in self.query(f"SELECT id FROM {table}"))

    def close(self) -> None:
        for process in self.processes:
            process.kill()


def properties_text(properties: Mapping[str, object]) -> str:
    return "".join(f"{key}={value}\n" for key, value in properties.items())


def write_file(path: Path, text: str) -> None:
    """Leaves an unchanged file alone, since a command that has just started may be reading it."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.write_text(text, encoding="utf-8")
