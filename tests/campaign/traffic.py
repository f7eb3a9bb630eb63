"""A producer that feeds the pipeline, and a read_committed consumer that follows its output."""

import json
import threading
import time

from confluent_kafka import OFFSET_BEGINNING, KafkaError, KafkaException, Message, TopicPartition

from campaign.crew import PATIENCE_S, Crew
from campaign.definition import OUTPUT_PARTITIONS, OUTPUTS, PASSED, SOURCES
from campaign.inputs import ORDER_DELAY_S, ORDERS_PER_ROUND, SAFE_LEAD_ROUNDS, Inputs, Round
from harness.kafka import Cluster, Record, Topic, record_of

ROUND_S = 0.2
# A backlog to start with, so that windows close from the first second on.
HEAD_START_ROUNDS = ORDER_DELAY_S + 10
# The clients find a new leader as soon as there is one.
FAILOVER = {"retry.backoff.max.ms": 200, "topic.metadata.refresh.interval.ms": 2000}


class Traffic:
    def __init__(self, cluster: Cluster, crew: Crew, seed: int) -> None:
        self.cluster = cluster
        self.crew = crew
        self.inputs = Inputs(seed)
        self.producer = cluster.producer({**FAILOVER, "message.timeout.ms": 0})
        self.seen: dict[str, list[Record]] = {output.topic: [] for output in OUTPUTS}
        self.orders_out = 0  # every order with a lower id has been seen
        self.is_ending = threading.Event()
        self.send(self.inputs.products())
        self.flush()
        self.feeder = crew.spawn(self.feed)

    def send(self, rows: Round) -> None:
        def delivered(error: KafkaError | None, _: Message) -> None:
            if error is not None:
                raise KafkaException(error)

        for topic, row in rows:
            # By version, so that the changes of one key race through different partitions.
            partition = row["version" if topic == "changes" else "id"] % SOURCES[topic][0]
            value = json.dumps(row)
            self.producer.produce(topic, value, partition=partition, on_delivery=delivered)
        self.producer.poll(0)

    def flush(self) -> None:
        self.crew.wait_until(lambda: self.producer.flush(0.1) == 0, "Kafka to take the input")

    def feed(self) -> None:
        due = time.monotonic() - HEAD_START_ROUNDS * ROUND_S
        while not self.is_ending.is_set():
            if self.inputs.rounds < self.orders_out // ORDERS_PER_ROUND + SAFE_LEAD_ROUNDS:
                self.send(self.inputs.next_round())
            due += ROUND_S
            self.crew.sleep(max(0, due - time.monotonic()))

    def watch(self) -> None:
        for name in self.seen:
            topic = Topic(self.cluster, name)
            self.crew.wait_until(topic.partition_count, f"Weir to create {name}")
        numbers = range(OUTPUT_PARTITIONS)
        partitions = [TopicPartition(t, n, OFFSET_BEGINNING) for t in self.seen for n in numbers]
        consumer = self.cluster.consumer({**FAILOVER, "fetch.error.backoff.ms": 100})
        consumer.assign(partitions)
        ahead = set()
        try:
            while True:
                self.crew.check()
                for message in consumer.consume(10_000, 0.05):
                    if message.error() is not None:
                        continue  # an outage; one that lasts shows as a lack of progress
                    record = record_of(message)
                    self.seen[str(message.topic())].append(record)
                    if message.topic() == PASSED.topic:
                        ahead.add(json.loads(record.value or b"{}").get("id"))
                while self.orders_out in ahead:
                    ahead.remove(self.orders_out)
                    self.orders_out += 1
        finally:
            consumer.close()

    def wait_for_progress(self) -> None:
        """Until every topic has grown, and all orders up to one that is not yet sent are out."""
        newest = len(self.inputs.rows["orders"])
        before = {topic: len(records) for topic, records in self.seen.items()}

        def awaited() -> list[str]:
            silent = [topic for topic, count in before.items() if len(self.seen[topic]) == count]
            return silent + ([f"order {self.orders_out}"] if self.orders_out <= newest else [])

        try:
            self.crew.wait_until(lambda: not awaited(), "progress")
        except TimeoutError:
            missing = ", ".join(awaited())
            raise AssertionError(f"waited {PATIENCE_S:g} s for output: {missing}") from None

    def end_input(self) -> None:
        self.is_ending.set()
        self.crew.join([self.feeder])
        count = len(self.inputs.rows["orders"])
        self.crew.wait_until(lambda: self.orders_out >= count, "the last orders to come out")
        self.send(self.inputs.last_round())
        self.flush()
