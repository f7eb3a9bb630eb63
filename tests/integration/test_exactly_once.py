"""Whatever is killed, and whenever, each row reaches Kafka once and equals the stored row."""

import itertools
import random
import signal
import threading
import time
from contextlib import contextmanager

import pytest

from harness.pipeline import COMMIT_STEPS

MEDALLION = """
CREATE OR REFRESH STREAMING TABLE bronze AS SELECT * FROM STREAM topics.source;
CREATE OR REFRESH STREAMING TABLE silver
(CONSTRAINT kept EXPECT (id % 10 <> 3) ON VIOLATION DROP ROW)
AS SELECT id, uuid() AS token FROM STREAM bronze;
CREATE FLOW evens AS INSERT INTO topics.evens BY NAME SELECT * FROM STREAM silver WHERE id % 2 = 0;
"""


class Medallion:
    def __init__(self, kafka, pipeline):
        self.pipeline = pipeline
        self.source = kafka.new_topic(partitions=3)
        pipeline.reads("source", self.source, schema="id BIGINT")
        self.published = pipeline.writes("published", publish="silver", key="id", partitions=3)
        self.evens = pipeline.writes("evens")
        pipeline.sql = MEDALLION

    @contextmanager
    def fed(self):
        """Sends about 1,000 rows a second, through any outage."""
        producer = self.source.cluster.producer()
        stopped = threading.Event()

        def feed():
            for number in range(1_000_000):
                producer.produce(self.source.name, f'{{"id": {number}}}', partition=number % 3)
                if number % 10 == 0 and stopped.wait(0.01):
                    break
                producer.poll(0)

        feeder = threading.Thread(target=feed)
        feeder.start()
        try:
            yield
        finally:
            stopped.set()
            feeder.join()
        assert producer.flush(60) == 0

    def wait_for_new_output(self, process):
        """Waits until a row that is not yet in the source has been committed to the sink."""
        already_sent = sum(self.source.ends())
        process.wait_for_records(self.published, already_sent * 9 // 10 + 10)

    def check_each_row_is_there_once(self):
        ids = self.source.ids()
        assert self.pipeline.ids("bronze") == ids
        stored = self.pipeline.query("SELECT * FROM silver ORDER BY id")
        assert [row["id"] for row in stored] == [number for number in ids if number % 10 != 3]
        assert len({row["token"] for row in stored}) == len(stored)
        assert by_id(self.published.rows()) == stored
        assert by_id(self.evens.rows()) == [row for row in stored if row["id"] % 2 == 0]


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


@pytest.fixture
def medallion(kafka, pipeline):
    return Medallion(kafka, pipeline)


def kill_at_each_step(pipeline, arrivals):
    for arrival, step in itertools.product(arrivals, COMMIT_STEPS):
        crash = {"WEIR_CRASH_AT": f"{step}:{arrival}"}
        pipeline.spawn_run("--mode", "continuous", environment=crash).expect_exit(-signal.SIGKILL)


def kill_broker(broker, process):
    """Weir stands still meanwhile, wherever it is, so that the broker can finish any commit that it
    has decided. A lone broker that restarts with one unfinished may skip its markers ("Couldn't
    find leader endpoint"), and no consumer then ever gets past that transaction."""
    process.child.send_signal(signal.SIGSTOP)
    time.sleep(2)
    with broker.killed():
        process.child.send_signal(signal.SIGCONT)


def test_24_kills_at_the_steps_of_the_commit_and_one_of_the_broker(broker, pipeline, medallion):
    with medallion.fed():
        kill_at_each_step(pipeline, arrivals=(1, 7))
        process = pipeline.start()
        medallion.wait_for_new_output(process)
        kill_broker(broker, process)
        medallion.wait_for_new_output(process)
        process.kill()
        kill_at_each_step(pipeline, arrivals=(2, 12))
    pipeline.run()
    medallion.check_each_row_is_there_once()


def test_kills_at_random_moments_with_a_changing_number_of_threads(pipeline, medallion):
    moments = random.Random(1)
    with medallion.fed():
        for threads in (1, 2, 4, 3, 1, 2):
            pipeline.settings["threads"] = threads
            process = pipeline.start()
            time.sleep(moments.uniform(0, 1))
            assert process.is_alive(), process.stderr
            process.kill()
    pipeline.run()
    medallion.check_each_row_is_there_once()


def test_sigterm_in_mid_flow_commits_and_exits_0(pipeline, medallion):
    with medallion.fed():
        process = pipeline.start()
        medallion.wait_for_new_output(process)
        process.stop()
    assert by_id(medallion.published.rows()) == pipeline.query("SELECT * FROM silver ORDER BY id")
    pipeline.run()
    medallion.check_each_row_is_there_once()


def test_an_outage_longer_than_the_transaction_timeout(broker, pipeline, medallion):
    pipeline.settings["kafka.transaction.timeout.ms"] = 2000
    with medallion.fed():
        process = pipeline.start()
        medallion.wait_for_new_output(process)
        with broker.frozen():
            time.sleep(5)
        medallion.wait_for_new_output(process)
        process.stop()
    pipeline.run()
    medallion.check_each_row_is_there_once()


def test_sigterm_during_an_outage_ends_the_process(broker, pipeline, medallion):
    with medallion.fed():
        process = pipeline.start()
        medallion.wait_for_new_output(process)
        with broker.frozen():
            time.sleep(1)
            # Kubernetes allows 30 s before it kills.
            process.stop(timeout_s=25)
    pipeline.run()
    medallion.check_each_row_is_there_once()


def test_an_open_transaction_of_another_producer_does_not_hide_the_cursor(
    kafka, pipeline, source, sink
):
    source.send_ids(range(5))
    pipeline.run()
    process = pipeline.start()
    other = kafka.transactional_producer()
    other.begin_transaction()
    other.produce(f"{pipeline.name}.weir-commits", key="another sink", value="{}", partition=0)
    assert other.flush(60) == 0
    source.send_ids(range(5, 10))
    process.wait_for_records(sink, 10)
    process.kill()

    source.send_ids(range(10, 15))
    process = pipeline.spawn_run()
    process.wait_until(lambda: "waits for an open transaction" in process.stderr, "the warning")
    other.abort_transaction(60)
    process.expect_exit(0)
    assert sink.ids() == list(range(15))
