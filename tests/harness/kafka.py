"""Topics as a user's own producers and consumers see them."""

import functools
import ipaddress
import itertools
import json
import os
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewPartitions, NewTopic

from harness.waiting import PATIENCE_S, wait_until

Row = dict[str, Any]
Headers = list[tuple[str, str | bytes | None]]


@dataclass(frozen=True)
class Record:
    value: bytes | None
    key: bytes | None = None
    partition: int = -1
    headers: Headers | None = None
    timestamp_ms: int = 0
    offset: int = -1


def is_loopback(servers: str) -> bool:
    hosts = [server.strip().rpartition(":")[0].strip("[]") for server in servers.split(",")]
    try:
        return all(host == "localhost" or ipaddress.ip_address(host).is_loopback for host in hosts)
    except ValueError:
        return False


class Cluster:
    def __init__(self, address: str) -> None:
        if not is_loopback(address) and os.environ.get("WEIR_TEST_BROKER_IS_DISPOSABLE") != "1":
            raise ValueError(
                f'the broker "{address}" is not a loopback HOST:PORT. The tests create and delete '
                "topics: set WEIR_TEST_BROKER_IS_DISPOSABLE=1 if that is safe there."
            )
        self.address = address
        self.settings: dict[str, Any] = {
            "bootstrap.servers": address,
            "log_level": 0,
            "retry.backoff.ms": 10,
            "reconnect.backoff.max.ms": 500,
        }
        self.prefix = f"weir_test_{uuid.uuid4().hex[:8]}_"
        self.numbers = itertools.count()

    @functools.cached_property
    def admin(self) -> AdminClient:
        return AdminClient(self.settings)

    def forget_connections(self) -> None:
        """An admin client that has lived through a frozen broker may lose its controller."""
        vars(self).pop("admin", None)

    def new_name(self) -> str:
        return f"{self.prefix}{next(self.numbers)}"

    def new_topic(self, partitions: int = 1, config: dict[str, str] | None = None) -> "Topic":
        topic = Topic(self, self.new_name())
        topic.create(partitions, config)
        return topic

    def producer(self, settings: dict[str, Any] | None = None) -> Producer:
        return Producer({**self.settings, "enable.idempotence": True, **(settings or {})})

    def transactional_producer(self) -> Producer:
        producer = self.producer({"transactional.id": self.new_name()})
        producer.init_transactions(PATIENCE_S)
        return producer

    def consumer(self, settings: dict[str, Any] | None = None) -> Consumer:
        return Consumer(
            {
                **self.settings,
                "group.id": f"{self.prefix}reader",
                "enable.auto.commit": False,
                "isolation.level": "read_committed",
                "fetch.queue.backoff.ms": 2,
                **(settings or {}),
            }
        )

    def group_offsets(self, group: str, topic: "Topic") -> dict[int, int]:
        request = [ConsumerGroupTopicPartitions(group)]
        reply = self.admin.list_consumer_group_offsets(request)[group].result()
        return {p.partition: p.offset for p in reply.topic_partitions if p.topic == topic.name}

    def delete_own_topics(self) -> None:
        known = self.admin.list_topics(timeout=PATIENCE_S).topics
        if names := [name for name in known if self.prefix in name]:
            for deletion in self.admin.delete_topics(names).values():
                deletion.result()


class Topic:
    """A name on the cluster. The topic need not exist yet."""

    def __init__(self, cluster: Cluster, name: str) -> None:
        self.cluster = cluster
        self.name = name

    @property
    def admin(self) -> AdminClient:
        return self.cluster.admin

    def create(self, partitions: int = 1, config: dict[str, str] | None = None) -> None:
        request = NewTopic(self.name, partitions, config=config or {})
        self.admin.create_topics([request])[self.name].result()
        self.wait_for_partitions(partitions)

    def delete(self) -> None:
        self.admin.delete_topics([self.name])[self.name].result()
        wait_until(lambda: self.partition_count() == 0, f"{self.name} to go")

    def grow(self, partitions: int) -> None:
        self.admin.create_partitions([NewPartitions(self.name, partitions)])[self.name].result()
        self.wait_for_partitions(partitions)

    def delete_before(self, offset: int, partition: int = 0) -> None:
        """Does what retention would."""
        request = [TopicPartition(self.name, partition, offset)]
        for deletion in self.admin.delete_records(request).values():
            deletion.result()

    def partition_count(self) -> int:
        return len(self.admin.list_topics(self.name, PATIENCE_S).topics[self.name].partitions)

    def wait_for_partitions(self, count: int) -> None:
        wait_until(lambda: len(self.ends()) == count, f"{count} partitions of {self.name}")

    def ends(self, isolation: IsolationLevel = IsolationLevel.READ_UNCOMMITTED) -> list[int]:
        """Waits while a partition has no leader, as when it is new or its broker has restarted."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            try:
                return self.ask_for_ends(isolation)
            except KafkaException:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def ask_for_ends(self, isolation: IsolationLevel) -> list[int]:
        partitions = [TopicPartition(self.name, i) for i in range(self.partition_count())]
        if not partitions:
            return []
        latest: Any = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        request = dict.fromkeys(partitions, latest)
        replies = self.admin.list_offsets(request, isolation_level=isolation)
        return [replies[partition].result().offset for partition in partitions]

    def send(self, records: Iterable[Record], producer: Producer | None = None) -> None:
        """Returns once the broker has them all."""
        failures: list[KafkaError] = []

        def delivered(error: KafkaError | None, _: Message) -> None:
            if error is not None:
                failures.append(error)

        if producer is None:
            producer = self.cluster.producer({"enable.idempotence": False, "max.in.flight": 1})
        for record in records:
            producer.produce(
                self.name,
                record.value,
                record.key,
                partition=record.partition,
                on_delivery=delivered,
                timestamp=record.timestamp_ms,
                headers=record.headers or [],
            )
        if producer.flush(PATIENCE_S) or failures:
            raise RuntimeError(f"could not write to {self.name}: {failures[:1]}")

    def send_rows(
        self, rows: Iterable[Row], partition: int = -1, producer: Producer | None = None
    ) -> None:
        self.send((Record(json.dumps(row).encode(), partition=partition) for row in rows), producer)

    def send_ids(
        self, ids: Iterable[int], partition: int = -1, producer: Producer | None = None
    ) -> None:
        self.send_rows(({"id": number} for number in ids), partition, producer)

    def wait_for_transactions(self) -> None:
        """A commit returns to its producer before readers can see it."""
        wait_until(
            lambda: self.ends(IsolationLevel.READ_COMMITTED) == self.ends(),
            f"the open transactions of {self.name} to end",
        )

    def visible_records(self) -> list[Record]:
        """What a read_committed consumer can read at this moment, by partition and offset."""
        unread = set(range(self.partition_count()))
        if not unread:
            return []
        records = []
        consumer = self.cluster.consumer({"enable.partition.eof": True, "fetch.wait.max.ms": 5})
        consumer.list_topics(self.name, PATIENCE_S)  # or it waits 500 ms to look for the leaders
        consumer.assign([TopicPartition(self.name, i, OFFSET_BEGINNING) for i in unread])
        deadline = time.monotonic() + PATIENCE_S
        try:
            while unread:
                if time.monotonic() > deadline:
                    raise TimeoutError(f"could not read {self.name} to its end")
                for message in consumer.consume(10_000, 0.01):
                    error = message.error()
                    if error is None:
                        records.append(record_of(message))
                    elif error.code() == KafkaError._PARTITION_EOF:
                        unread.discard(message.partition())
                    else:
                        raise KafkaException(error)
        finally:
            consumer.close()
        return sorted(records, key=lambda record: (record.partition, record.offset))

    def records(self) -> list[Record]:
        """All committed records, once no transaction is open."""
        self.wait_for_transactions()
        return self.visible_records()

    def rows(self) -> list[Row]:
        return [json.loads(record.value or b"null") for record in self.records()]

    def ids(self) -> list[int]:
        return sorted(row["id"] for row in self.rows())


def record_of(message: Any) -> Record:
    return Record(
        value=message.value(),
        key=message.key(),
        partition=message.partition(),
        headers=message.headers(),
        timestamp_ms=message.timestamp()[1],
        offset=message.offset(),
    )
