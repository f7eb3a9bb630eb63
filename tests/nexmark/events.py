"""The input: three topics that generate.c fills."""

import re
import subprocess
from pathlib import Path

from harness.kafka import Cluster, Topic

PARTITIONS = 4
START_MS = 1735714740000  # the first event's time, as in generate.c. One follows each millisecond
SCHEMAS = {
    "person": "id BIGINT, name STRING, emailAddress STRING, creditCard STRING, city STRING, "
    "state STRING, dateTime TIMESTAMP, extra STRING",
    "auction": "id BIGINT, itemName STRING, description STRING, initialBid BIGINT, reserve BIGINT, "
    "expires TIMESTAMP, seller BIGINT, category BIGINT, dateTime TIMESTAMP, extra STRING",
    "bid": "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, "
    "dateTime TIMESTAMP, extra STRING",
}


class Events:
    """New topics for `count` events. `tools` is the folder of the built C programs."""

    def __init__(self, cluster: Cluster, tools: Path, count: int, seed: int = 1) -> None:
        self.cluster, self.tools, self.count, self.seed = cluster, tools, count, seed
        self.sent = 0
        self.prefix = f"{cluster.new_name()}_"
        self.topics = {name: Topic(cluster, self.prefix + name) for name in SCHEMAS}
        for topic in self.topics.values():
            topic.create(PARTITIONS)

    def send_until(self, end: int) -> None:
        numbers = map(str, (PARTITIONS, self.seed, self.count, self.sent, end))
        program = self.tools / "nexmark_generate"
        subprocess.run([program, self.cluster.address, self.prefix, *numbers], check=True)
        self.sent = end

    def send_rest(self) -> None:
        self.send_until(self.count)

    def delete(self) -> None:
        for topic in self.topics.values():
            topic.delete()


def named_columns(sql: str) -> dict[str, list[str]]:
    """The topics and columns that a query names. Flink and Spark decode all that is declared."""
    words = set(re.findall(r"\w+", sql))
    return {
        topic: [
            f"`{name}` {kind}"
            for name, kind in map(str.split, SCHEMAS[topic].split(","))
            if name in words
        ]
        for topic in re.findall(r"(?:FROM|JOIN|TABLE) (\w+)", sql)
        if topic in SCHEMAS
    }
