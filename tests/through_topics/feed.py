"""The topics that stand for the cases' folders."""

import itertools
from collections.abc import Iterable

from confluent_kafka import KafkaError, Message
from confluent_kafka.cimpl import NewTopic

from harness.kafka import Cluster, Topic
from harness.waiting import PATIENCE_S
from through_topics.cases import Case
from through_topics.waves import Line


class Feed:
    def __init__(self, kafka: Cluster, cases: list[Case]) -> None:
        counts = {source: case.partitions for case in cases for source in case.schemas}
        self.topics = {source: Topic(kafka, kafka.prefix + source) for source in counts}
        self.turns = {source: itertools.cycle(range(count)) for source, count in counts.items()}
        requests = [NewTopic(self.topics[source].name, count) for source, count in counts.items()]
        for creation in kafka.admin.create_topics(requests).values():
            creation.result()
        self.producer = kafka.producer()
        for source, count in counts.items():
            self.topics[source].wait_for_partitions(count)
            self.producer.list_topics(self.topics[source].name, PATIENCE_S)

    def send(self, lines: Iterable[Line]) -> None:
        """Deals each source's lines to its partitions in turn, and waits until Kafka has them."""
        failures: list[KafkaError] = []

        def delivered(error: KafkaError | None, _: Message) -> None:
            if error is not None:
                failures.append(error)

        for line in lines:
            self.producer.produce(
                self.topics[line.source].name,
                line.text.encode(),
                partition=next(self.turns[line.source]),
                on_delivery=delivered,
            )
        if self.producer.flush(PATIENCE_S) or failures:
            raise RuntimeError(f"could not write a wave: {failures[:1]}")
