"""A real Apache Kafka broker on loopback, from Maven's jars. Needs Java 17 and mvn."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from harness.waiting import PATIENCE_S, wait_until

VERSION = "4.4.0"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "weir"
ARTIFACTS = [
    ("org.apache.kafka", "kafka_2.13", VERSION),
    ("org.apache.kafka", "kafka-tools", VERSION),
    ("org.slf4j", "slf4j-simple", "1.7.36"),
]
# A short-lived JVM never repays its second compiler, which takes the cores from Weir.
QUICK_JIT = "-XX:TieredStopAtLevel=1"
CLUSTER_ID = "d2Vpci1jaGVja3MtMDAwMQ"

SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.max.timeout.ms": "3600000",
    "log.retention.ms": "-1",
}


def maven_jars(folder_name: str, artifacts: list[tuple[str, str, str]]) -> str:
    """Their class path. Downloads them and what they need, the first time."""
    folder = CACHE / folder_name
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another process of tests may be downloading them
        if (folder / "complete").exists():
            return f"{folder}/libs/*"
        dependencies = "".join(
            f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>"
            f"<version>{version}</version></dependency>"
            for group, name, version in artifacts
        )
        (folder / "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>weir</groupId>"
            "<artifactId>broker</artifactId><version>1</version><packaging>pom</packaging>"
            f"<dependencies>{dependencies}</dependencies></project>"
        )
        goal = ["dependency:copy-dependencies", "-DoutputDirectory=libs", "-DincludeScope=runtime"]
        subprocess.run(["mvn", "-q", "-B", *goal], cwd=folder, check=True, stdout=2)
        (folder / "complete").touch()
    return f"{folder}/libs/*"


def class_path() -> str:
    return maven_jars(f"kafka-{VERSION}", ARTIFACTS)


def free_addresses(count: int) -> list[str]:
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    addresses = [f"127.0.0.1:{probe.getsockname()[1]}" for probe in probes]
    for probe in probes:
        probe.close()
    return addresses


class Broker:
    """One KRaft node in a temporary folder, with a listener for each of `protocols`.
    It starts empty, or with a copy of `saved`, the `data` of a broker that was stopped."""

    def __init__(
        self,
        protocols: tuple[str, ...] = ("PLAINTEXT",),
        settings: dict[str, str] | None = None,
        java_options: tuple[str, ...] = (),
        saved: Path | None = None,
    ) -> None:
        self.java = ["java", "-Xmx1g", "-XX:+UseSerialGC", *java_options, "-cp", class_path()]
        self.folder = Path(tempfile.mkdtemp(prefix="kafka-"))
        self.data = self.folder / "data"
        controller, *addresses = free_addresses(len(protocols) + 1)
        self.addresses = dict(zip(protocols, addresses, strict=True))
        self.address = self.addresses["PLAINTEXT"]
        listeners = ",".join(f"{name}://{address}" for name, address in self.addresses.items())
        protocol_map = ",".join(f"{name}:{name}" for name in protocols)
        properties = {
            **SETTINGS,
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": f"{protocol_map},CONTROLLER:PLAINTEXT",
            "log.dirs": str(self.data),
            **(settings or {}),
        }
        self.config = self.folder / "server.properties"
        self.config.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        if saved:
            shutil.copytree(saved, self.data)
            return
        formatter = ["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", str(self.config)]
        subprocess.run([*self.java, *formatter], check=True, capture_output=True)

    def start(self) -> None:
        log = self.folder / "server.log"
        with log.open("w") as output:
            command = [*self.java, "kafka.Kafka", str(self.config)]
            self.process = subprocess.Popen(command, stdout=output, stderr=output)

        def started() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(f"Kafka did not start:\n{log.read_text()[-3000:]}")
            return "Kafka Server started" in log.read_text()

        try:
            wait_until(started, "Kafka to start", timeout_s=180)
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE_S)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    @contextmanager
    def killed(self) -> Iterator[None]:
        self.kill()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """An outage in which connections stay open and nothing answers."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)
