"""Weir spells the records of Kafka's batches itself. Here a plain librdkafka is the other end."""

import json
import struct
import time
from dataclasses import replace

import pytest

from harness.kafka import Record
from harness.waiting import wait_until

CODECS = ("none", "gzip", "snappy", "lz4", "zstd")  # by their number in a batch's attributes
COUNT = 2500  # a batch of them takes Weir several polls
NEW_YEAR_MS = 1_735_689_600_000
HEADER = struct.Struct(">qi9xhi")  # base offset, size, attributes and last offset delta
COPY = """
CREATE STREAMING TABLE bronze AS SELECT offset AS id, *
FROM STREAM read_kafka(
  subscribe => '${input}', startingOffsets => '${start}', includeHeaders => true);

CREATE FLOW copy AS INSERT INTO topics.copy BY NAME
SELECT key AS _key, headers AS _headers, timestamp AS _timestamp, value FROM STREAM bronze;
"""


def records(count, first=0):
    """Null, empty and long parts, and times that go back as well as forward."""
    parts = (None, b"", b"short", b"long " * 30)
    return [
        Record(
            value=f"{number} ".encode() * (number % 40) if number % 13 else None,
            key=parts[number % 4],
            headers=[(f"h{i}", parts[(number + i) % 4]) for i in range(number % 3)] or None,
            timestamp_ms=NEW_YEAR_MS + (number * 7919 + 50_000) % 100_000,
        )
        for number in range(first, first + count)
    ]


def contents(topic):
    return [replace(record, partition=-1, offset=-1) for record in topic.records()]


def batching_producer(kafka, topic, settings):
    """What it is given before a flush goes as one batch."""
    producer = kafka.producer({"linger.ms": 10_000, **settings})
    producer.list_topics(topic.name, 60)
    return producer


def batches(broker, topic):
    """Each batch of records in the broker's log, as its codec, count of offsets and size."""
    log = b"".join(path.read_bytes() for path in sorted(broker.data.glob(f"{topic.name}-0/*.log")))
    found, at = [], 0
    while at < len(log):
        _, size, attributes, last_delta = HEADER.unpack_from(log, at)
        at += 12 + size
        if not attributes & 0x20:
            found.append((CODECS[attributes & 7], last_delta + 1, 12 + size))
    return found


@pytest.fixture
def copy(pipeline, source):
    """A topic that gets each record of the source, whole."""
    pipeline.settings |= {"input": source.name, "start": "earliest"}
    pipeline.sql = COPY
    return pipeline.writes("copy", format="bytes", key_format="bytes")


@pytest.mark.parametrize("codec", CODECS)
def test_a_batch_is_read_from_its_middle_and_written_whole(
    broker, kafka, pipeline, source, copy, codec
):
    start = 777
    pipeline.settings["start"] = json.dumps({source.name: {"0": start}})
    pipeline.settings["kafka.compression.type"] = codec
    source.send(records(COUNT), batching_producer(kafka, source, {"compression.type": codec}))
    assert [batch[:2] for batch in batches(broker, source)] == [(codec, COUNT)]
    pipeline.run()
    assert pipeline.ids("bronze") == list(range(start, COUNT))
    assert contents(copy) == records(COUNT)[start:]
    assert max(batches(broker, copy), key=lambda batch: batch[1])[0] == codec
    assert len(batches(broker, copy)) < 10


def test_commits_may_end_inside_a_batch(kafka, pipeline, source, copy):
    pipeline.sql = COPY.replace("includeHeaders", "maxOffsetsPerTrigger => 300, includeHeaders")
    source.send(records(COUNT), batching_producer(kafka, source, {"compression.type": "lz4"}))
    pipeline.spawn_run(environment={"WEIR_CRASH_AT": "after-kafka-commit:1"}).expect_exit(-9)
    pipeline.run()
    assert pipeline.ids("bronze") == list(range(COUNT))
    assert contents(copy) == records(COUNT)


def test_aborted_batches_are_left_out_between_those_of_another_producer(
    kafka, pipeline, source, copy
):
    settings = {"compression.type": "zstd", "transactional.id": kafka.new_name()}
    undecided = batching_producer(kafka, source, settings)
    undecided.init_transactions(60)
    for round_number, ends in enumerate(["abort", "commit", "abort"]):
        undecided.begin_transaction()
        source.send(records(100, 300 * round_number), undecided)
        source.send(records(100, 300 * round_number + 100))
        source.send(records(100, 300 * round_number + 200), undecided)
        getattr(undecided, f"{ends}_transaction")(60)
    source.wait_for_transactions()
    pipeline.run()
    assert contents(copy) == records(100, 100) + records(300, 300) + records(100, 700)


def test_the_brokers_time_replaces_each_records_own(kafka, pipeline, copy):
    stamped = kafka.new_topic(config={"message.timestamp.type": "LogAppendTime"})
    pipeline.settings["input"] = stamped.name
    before_ms = int(time.time() * 1000)
    stamped.send(records(50), batching_producer(kafka, stamped, {}))
    pipeline.run()
    assert contents(copy) == contents(stamped)
    assert min(record.timestamp_ms for record in copy.records()) >= before_ms
    assert pipeline.query("SELECT DISTINCT timestampType FROM bronze") == [{"timestampType": 1}]


def test_a_batch_that_compaction_has_thinned_keeps_its_offsets_and_times(
    broker, kafka, pipeline, copy
):
    eager = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    thinned = kafka.new_topic(config=eager)
    pipeline.settings["input"] = thinned.name
    keyed = [replace(record, key=str(i).encode()) for i, record in enumerate(records(30))]
    producer = batching_producer(kafka, thinned, {"compression.type": "gzip"})
    thinned.send(keyed, producer)
    replaced = (0, 1, 10, 28, 29)
    thinned.send([keyed[i] for i in replaced], producer)
    # A newer record rolls the segment, and only closed ones are compacted.
    thinned.send([Record(b"last", b"last", timestamp_ms=NEW_YEAR_MS + 1_000_000)])
    kept = [offset for offset in range(36) if offset not in replaced]
    wait_until(lambda: [record.offset for record in thinned.records()] == kept, "compaction")
    pipeline.run()
    assert pipeline.ids("bronze") == kept
    assert contents(copy) == contents(thinned)


@pytest.mark.parametrize(
    "setting",
    ["topics.copy.config.max.message.bytes", "kafka.max.request.size", "kafka.batch.size"],
)
def test_many_batches_of_one_transaction_keep_to_a_limit_and_in_order(
    broker, pipeline, source, copy, setting
):
    limit = 8000
    pipeline.settings[setting] = limit
    source.send(records(COUNT))
    pipeline.run()
    assert contents(copy) == records(COUNT)
    assert limit / 2 < max(size for _, _, size in batches(broker, copy)) <= limit + 61
