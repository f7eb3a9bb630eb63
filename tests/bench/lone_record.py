"""One record at a time through the medallion pipeline, exactly once, beside a bare librdkafka relay
that gives each record a transaction."""

import itertools
import json
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from bench.bids import PARTITIONS, VARIETY, Bids
from bench.measure import Bench, Figure
from bench.medallion import set_up
from bench.realtime import ROUNDS, start_relay
from harness.kafka import Topic
from harness.waiting import PATIENCE_S

UNMEASURED = 20
PAUSE_S = (0.03, 0.07)  # drawn at random, so that records do not fall in step with a timer


def time_each(bids: Bids, source: Topic, results: Topic, count: int) -> Iterator[float]:
    """A record is sent only after a read_committed consumer has had the one before, and a pause."""
    chance, producer = random.Random(1), source.cluster.producer({"linger.ms": 0})
    with closing(results.cluster.consumer()) as consumer:
        starts = [TopicPartition(results.name, i, OFFSET_BEGINNING) for i in range(PARTITIONS)]
        consumer.assign(starts)
        for number in itertools.islice(itertools.compress(range(VARIETY), bids.valid), count):
            time.sleep(chance.uniform(*PAUSE_S))
            sent = time.monotonic()
            producer.produce(source.name, bids.record(number), partition=number % PARTITIONS)
            row = consumer.poll(PATIENCE_S)
            delay_ms = (time.monotonic() - sent) * 1000
            if row is None or row.error() or json.loads(row.value() or b"")["auction"] != number:
                raise RuntimeError(f"the row of bid {number} did not come out next")
            producer.flush(PATIENCE_S)
            yield delay_ms


def delays_ms(bench: Bench, bids: Bids, is_relay: bool) -> list[float]:
    source = bench.cluster.new_topic(PARTITIONS)
    with bench.pipeline() as pipeline:
        results = set_up(pipeline, source)
        results.create(PARTITIONS)
        if is_relay:
            start_relay(bench, pipeline, source, results, has_transactions=True)
        else:
            pipeline.start()
        return list(time_each(bids, source, results, UNMEASURED + bench.scaled(100)))[UNMEASURED:]


def latency(bench: Bench) -> Iterator[Figure]:
    """The two take turns, so that a drift in the machine's speed falls on both."""
    bids = Bids()
    relay: list[float] = []
    weir: list[float] = []
    for _ in range(ROUNDS):
        relay += delays_ms(bench, bids, is_relay=True)
        weir += delays_ms(bench, bids, is_relay=False)
    relay_ms, weir_ms = statistics.median(relay), statistics.median(weir)
    yield Figure("lone record: median of a transactional relay", relay_ms, "ms")
    yield Figure("lone record: median of Weir", weir_ms, "ms")
    yield Figure("lone record: Weir / the relay", weir_ms / relay_ms, "x", below=2)
