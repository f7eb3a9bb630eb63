"""How long a cluster's output pauses when an instance with much state is killed."""

import json
import time
from collections.abc import Iterator
from contextlib import closing

from bench.bids import SCHEMA, VARIETY, Bids
from bench.measure import Bench, Figure
from bench.upserts import Upserts
from harness.instances import Instances
from harness.kafka import Row, Topic
from harness.waiting import PATIENCE_S

PARTITIONS = 16
SHARDS = 4
SHARD_BYTES = 100 * 2**20
SESSION_TIMEOUT_S = 10
SQL = """
    CREATE FLOW totals AS INSERT INTO topics.totals BY NAME
    SELECT auction, count(*) AS bids, sum(price) AS total, max(url) AS url, max(extra) AS extra
    FROM STREAM topics.bids GROUP BY auction"""
# The auctions that go on getting bids: from every partition, and with a chance of 1 in 25 million
# that some shard has none.
BUSY_AUCTIONS = 64
# At the end one auction in this many gets a second bid, whose output shows that it was restored.
SAMPLE_STRIDE = 101


class Auctions:
    """Each has one bid, but for the busy ones, whose bid comes again in each round."""

    def __init__(self, source: Topic) -> None:
        self.source = source
        self.bids = Bids()
        self.parsed = [json.loads(self.bids.record(number)) for number in range(VARIETY)]
        self.producer = source.cluster.producer({"linger.ms": 50})
        self.count = 0
        self.rounds = 0
        self.sample = range(0)

    def add(self, count: int) -> None:
        numbers = range(self.count, self.count + count)
        self.bids.produce(self.producer, self.source, numbers, PARTITIONS)
        self.count += count

    def bid_again(self) -> None:
        self.bids.produce(self.producer, self.source, range(BUSY_AUCTIONS), PARTITIONS)
        self.rounds += 1

    def sample_again(self) -> None:
        self.sample = range(0, self.count, SAMPLE_STRIDE)
        self.bids.produce(self.producer, self.source, self.sample, PARTITIONS)

    def row_of(self, auction: int) -> Row:
        bid = self.parsed[auction % VARIETY]
        bids = 1 + self.rounds * (auction < BUSY_AUCTIONS) + (auction in self.sample)
        sums = {"auction": auction, "bids": bids, "total": bids * bid["price"]}
        return sums | {"url": bid["url"], "extra": bid["extra"]}


def build_state(instances: Instances, auctions: Auctions, wanted_bytes: int) -> int:
    """Adds auctions until `weir status` shows that much. Returns what it shows. A key takes
    100 to 200 bytes, depending on whether the state fits in memory, so they come in portions."""
    more = portion = max(BUSY_AUCTIONS, wanted_bytes // 1000)
    while True:
        auctions.add(more)
        instances.wait_until_read(5 * PATIENCE_S)
        stored: int = sum(flow["state_bytes"] for flow in instances.flows())
        if stored >= wanted_bytes:
            return stored
        if not stored:
            raise RuntimeError("weir status shows no keyed state")
        more = min(portion, round(auctions.count * (1.02 * wanted_bytes / stored - 1)))


def wait_for_round(instances: Instances, table: Upserts, auctions: Auctions, rounds: int) -> None:
    """Goes on bidding until every busy auction's committed output has had that many rounds."""

    def has_arrived() -> bool:
        auctions.bid_again()
        table.read(0.02)
        return all(table.row(key).get("bids", 0) > rounds for key in range(BUSY_AUCTIONS))

    instances.wait_until(has_arrived, f"the output of round {rounds}", 2 * PATIENCE_S)


def after_a_kill(bench: Bench) -> Iterator[Figure]:
    """Bids keep coming, so the instance may die with a transaction open. It gets its state only
    after the cluster has formed, so the other has never held those shards' keys."""
    source, results = bench.cluster.new_topic(PARTITIONS), bench.cluster.new_topic(PARTITIONS)
    auctions = Auctions(source)
    with bench.pipeline() as pipeline, closing(Upserts(results)) as table:
        pipeline.sql = SQL
        pipeline.settings["cluster.shards"] = SHARDS
        pipeline.settings["kafka.session.timeout.ms"] = SESSION_TIMEOUT_S * 1000
        pipeline.reads("bids", source, schema=SCHEMA)
        pipeline.reads("totals", results, envelope="upsert", key="auction")
        with Instances(pipeline, 2) as instances:
            stored = build_state(instances, auctions, bench.scaled(SHARDS * SHARD_BYTES))
            table.read_to_end()
            wait_for_round(instances, table, auctions, 30)
            killed_at = time.monotonic()
            instances.kill(0)
            wait_for_round(instances, table, auctions, auctions.rounds + 1)
            pause_s = time.monotonic() - killed_at
            auctions.sample_again()
            instances.wait_until_read()
            instances.stop()
        table.read_to_end()
        table.expect(range(auctions.count), auctions.row_of)
    bench.cluster.delete_own_topics()
    yield Figure("failover: keyed state a shard", stored / SHARDS / 2**20, "MB")
    yield Figure("  keys a shard", auctions.count / SHARDS, "")
    yield Figure("  until every shard has new output", pause_s, "s", below=SESSION_TIMEOUT_S + 5)
