"""An upsert topic, as a table of each key's last committed record."""

import json
import time
from collections.abc import Callable, Iterable

from confluent_kafka import OFFSET_BEGINNING, KafkaError, KafkaException, TopicPartition

from harness.kafka import Row, Topic
from harness.waiting import PATIENCE_S


class Upserts:
    """Reads these partitions, by default all, from their beginning. Keys are whole numbers."""

    def __init__(self, topic: Topic, partitions: Iterable[int] | None = None) -> None:
        self.topic = topic
        self.values: dict[bytes | None, bytes | None] = {}
        self.positions = dict.fromkeys(partitions or range(topic.partition_count()), 0)
        self.consumer = topic.cluster.consumer(
            {"enable.partition.eof": True, "fetch.wait.max.ms": 100}
        )
        self.consumer.list_topics(topic.name, PATIENCE_S)
        self.consumer.assign(
            [TopicPartition(topic.name, number, OFFSET_BEGINNING) for number in self.positions]
        )

    def read(self, wait_s: float = 0.05) -> None:
        for message in self.consumer.consume(50_000, wait_s):
            if (error := message.error()) is None:
                self.values[message.key()] = message.value()
            elif error.code() == KafkaError._PARTITION_EOF:
                self.positions[message.partition() or 0] = message.offset() or 0
            else:
                raise KafkaException(error)

    def read_to_end(self) -> None:
        ends, deadline = self.topic.ends(), time.monotonic() + 5 * PATIENCE_S
        while any(position < ends[number] for number, position in self.positions.items()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"could not read {self.topic.name} to its end")
            self.read()

    def row(self, key: int) -> Row:
        """Empty if the key has none."""
        row: Row = json.loads(self.values.get(b"%d" % key) or b"{}")
        return row

    def expect(self, keys: Iterable[int], row_of: Callable[[int], Row]) -> None:
        """That it holds exactly these rows."""
        count = 0
        for key in keys:
            count += 1
            if (got := self.row(key)) != (want := row_of(key)):
                raise RuntimeError(f"{self.topic.name} has {got} for key {key}, not {want}")
        if len(self.values) != count:
            raise RuntimeError(f"{self.topic.name} has {len(self.values)} keys, not {count}")

    def close(self) -> None:
        self.consumer.close()
