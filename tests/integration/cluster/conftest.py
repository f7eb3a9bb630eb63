from collections import Counter

import pytest

from harness.instances import Instances
from harness.kafka import Topic
from harness.receiver import Receiver

SHOP = """
CREATE STREAMING TABLE bronze AS SELECT * FROM STREAM topics.source;
CREATE MATERIALIZED VIEW totals AS SELECT id % 7 AS kind, count(*) AS n FROM bronze GROUP BY 1;
"""


class Shop(Instances):
    """A table that is published, and a view whose keys lie on all shards."""

    def __init__(self, kafka, pipeline):
        super().__init__(pipeline, 0)
        self.source = kafka.new_topic(partitions=4)
        pipeline.reads("source", self.source, schema="id BIGINT")
        self.sink = pipeline.writes("sink", publish="bronze")
        pipeline.sql = SHOP
        self.fed = 0

    def form(self, *numbers):
        for number in numbers:
            self.start(number)
        self.wait_until_formed()

    def feed(self, count=40):
        for partition in range(4):
            self.source.send_ids(range(self.fed + partition, self.fed + count, 4), partition)
        self.fed += count

    def wait_for_output(self, count):
        self.wait_until(lambda: len(self.sink.visible_records()) >= count, f"{count} records")

    def expect_exact(self):
        """Each row that was fed is in the topic and the view once."""
        self.wait_for_output(self.fed)
        assert self.sink.ids() == list(range(self.fed))
        self.expect_totals()

    def expect_totals(self):
        expected = Counter(number % 7 for number in range(self.fed))
        self.wait_until(
            lambda: {row["kind"]: row["n"] for row in self.query("FROM totals")} == expected,
            "the totals",
        )

    def refuses(self, number, *words, status=1, arguments=()):
        """Starts an instance that must end by itself."""
        self.start(number, *arguments).expect_exit(status, *words)
        self.kill(number)

    def internal(self, suffix):
        return Topic(self.pipeline.cluster, f"{self.pipeline.name}.weir-{suffix}")


@pytest.fixture
def shop(kafka, pipeline):
    pipeline.settings |= {"cluster.shards": 4, "kafka.session.timeout.ms": 2000}
    with Shop(kafka, pipeline) as new:
        yield new


@pytest.fixture
def pager(pipeline):
    """Hears of each error."""
    with Receiver() as new:
        pipeline.settings |= {"webhook.page.url": new.url, "webhook.page.when": "level = 'ERROR'"}
        yield new
