"""Made-up auction bids of about 200 bytes, in the shape of Nexmark's."""

import random
import string
from datetime import datetime, timedelta

from confluent_kafka import Producer

from harness.kafka import Topic
from harness.waiting import PATIENCE_S

SCHEMA = (
    "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, "
    "dateTime TIMESTAMP, extra STRING"
)
PARTITIONS = 4
# Bids repeat after this many, but for their number. No block that Weir compresses is as long.
VARIETY = 100_000


class Bids:
    def __init__(self) -> None:
        chance = random.Random(1)
        self.tails: list[bytes] = []
        self.valid: list[bool] = []
        for i in range(VARIETY):
            bidder = 1000 + chance.randrange(100_000)
            price = round(100 * 10 ** chance.uniform(0, 6))
            path = "/".join(letters(chance, 4) for _ in range(3))
            at = datetime(2025, 1, 1) + timedelta(milliseconds=i)
            tail = (
                f'"bidder":{bidder},"price":{price},"channel":"Channel-{chance.randrange(10_000)}",'
                f'"url":"https://www.example.com/{path}/item.htm?query=1",'
                f'"dateTime":"{at.isoformat(timespec="milliseconds")}Z",'
                f'"extra":"{letters(chance, chance.randrange(20, 60))}"}}'
            )
            self.tails.append(tail.encode())
            self.valid.append(150 <= price <= 75_000_000 and bidder % 97 != 0)

    def record(self, number: int) -> bytes:
        """Its `auction` is the number, so that output can be traced to it."""
        return b'{"auction":%d,%b' % (number, self.tails[number % VARIETY])

    def count_valid(self, count: int) -> int:
        """How many of the first `count` pass the medallion's expectations."""
        rounds, rest = divmod(count, VARIETY)
        return rounds * sum(self.valid) + sum(self.valid[:rest])

    def send(self, topic: Topic, numbers: range) -> None:
        self.produce(topic.cluster.producer({"linger.ms": 50}), topic, numbers, PARTITIONS)
        if sum(topic.ends()) != numbers.stop:
            raise RuntimeError(f"{topic.name} does not hold {numbers.stop} bids")

    def produce(self, producer: Producer, topic: Topic, numbers: range, partitions: int) -> None:
        for first in range(0, len(numbers), 50_000):
            for number in numbers[first : first + 50_000]:
                producer.produce(topic.name, self.record(number), partition=number % partitions)
            producer.flush(PATIENCE_S)


def letters(chance: random.Random, count: int) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=count))
