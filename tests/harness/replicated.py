"""Three real Kafka brokers on loopback, of which any one may die."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, PartitionMetadata  # type: ignore[attr-defined]

from harness.broker import QUICK_JIT, Broker, class_path, free_addresses

NODE_IDS = (1, 2, 3)
TRANSACTION_TOPIC = "__transaction_state"

JAVA_OPTIONS = (
    "-Xms128m",
    "-Xmx384m",
    QUICK_JIT,
    "-XX:-UsePerfData",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
)

SETTINGS = {
    "default.replication.factor": "3",
    "min.insync.replicas": "2",
    "offsets.topic.replication.factor": "3",
    "offsets.topic.num.partitions": "2",
    "transaction.state.log.replication.factor": "3",
    "transaction.state.log.min.isr": "2",
    "transaction.state.log.num.partitions": "3",
    "group.min.session.timeout.ms": "1000",
    # Failover in seconds.
    "broker.heartbeat.interval.ms": "300",
    "broker.session.timeout.ms": "2000",
    "controller.quorum.fetch.timeout.ms": "1500",
    "controller.quorum.election.timeout.ms": "700",
    "controller.quorum.election.backoff.max.ms": "500",
    "replica.fetch.backoff.ms": "100",
    "replica.lag.time.max.ms": "5000",
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": "500",
    # Leaders move only when a test moves them.
    "auto.leader.rebalance.enable": "false",
    # Small, since the three share a machine.
    "log.cleaner.dedupe.buffer.size": str(8 << 20),
    "num.network.threads": "2",
    "num.io.threads": "4",
    "background.threads": "2",
}


def java_hash(text: str) -> int:
    """String.hashCode, for ASCII."""
    value = 0
    for byte in text.encode("ascii"):
        value = (31 * value + byte) % 2**32
    return value - 2**32 if value >= 2**31 else value


class Node(Broker):
    """A broker that is also one of the quorum's controllers."""

    def __init__(self, number: int, address: str, controllers: dict[int, str], logs: Path) -> None:
        settings = {
            **SETTINGS,
            "node.id": str(number),
            "controller.quorum.voters": ",".join(f"{n}@{at}" for n, at in controllers.items()),
            "listeners": f"PLAINTEXT://{address},CONTROLLER://{controllers[number]}",
            "advertised.listeners": f"PLAINTEXT://{address}",
        }
        super().__init__(settings=settings, java_options=JAVA_OPTIONS)
        self.number = number
        self.address = self.addresses["PLAINTEXT"] = address
        self.history = logs / f"broker-{number}.log"

    def is_alive(self) -> bool:
        return hasattr(self, "process") and self.process.poll() is None

    def kill(self) -> None:
        """Also saves the log, which the next start would overwrite."""
        if hasattr(self, "process"):
            super().kill()
        log = self.folder / "server.log"
        if log.exists():
            with self.history.open("ab") as history:
                history.write(log.read_bytes())
            log.write_bytes(b"")


class ReplicatedKafka:
    """Every topic has three replicas, and a write needs two. Leaves the brokers' logs in `logs`."""

    def __init__(self, logs: Path) -> None:
        class_path()  # one download, and not three at once
        free = free_addresses(2 * len(NODE_IDS))
        addresses = dict(zip(NODE_IDS, free[::2], strict=True))
        controllers = dict(zip(NODE_IDS, free[1::2], strict=True))
        with ThreadPoolExecutor() as pool:
            nodes = pool.map(lambda n: Node(n, addresses[n], controllers, logs), NODE_IDS)
        self.nodes = {node.number: node for node in nodes}
        self.address = ",".join(addresses.values())

    def partitions(self) -> dict[tuple[str, int], PartitionMetadata]:
        """Those of all topics, Kafka's own included. Empty if no broker answers."""
        alive = ",".join(node.address for node in self.nodes.values() if node.is_alive())
        admin = AdminClient({"bootstrap.servers": alive, "log_level": 0})
        try:
            topics = admin.list_topics(timeout=3).topics
        except KafkaException:
            return {}
        return {
            (name, number): partition
            for name, topic in topics.items()
            for number, partition in topic.partitions.items()
        }

    def is_in_sync(self) -> bool:
        """Whether every partition has all its replicas, so that a broker may die."""
        partitions = self.partitions().values()
        return bool(partitions) and all(len(p.isrs) == len(NODE_IDS) for p in partitions)

    def leaders(self) -> list[Node]:
        """The brokers that lead a partition of a topic other than Kafka's own."""
        partitions = self.partitions().items()
        leading = {p.leader for (topic, _), p in partitions if not topic.startswith("__")}
        return [node for number, node in self.nodes.items() if number in leading]

    def coordinator(self, transactional_id: str) -> Node | None:
        """By Kafka's rule: the leader of the partition that the id's hash chooses."""
        count = int(SETTINGS["transaction.state.log.num.partitions"])
        number = abs(java_hash(transactional_id)) % 2**31 % count
        partition = self.partitions().get((TRANSACTION_TOPIC, number))
        return self.nodes.get(partition.leader) if partition else None

    def __enter__(self) -> Self:
        # No node finishes starting until a majority is there.
        with ThreadPoolExecutor() as pool:
            try:
                list(pool.map(Node.start, self.nodes.values()))
            except BaseException:
                self.__exit__()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        for node in self.nodes.values():
            node.kill()
        for node in self.nodes.values():
            shutil.rmtree(node.folder, ignore_errors=True)
