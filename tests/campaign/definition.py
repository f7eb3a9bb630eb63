"""The pipeline's settings, and the topics that it reads and writes."""

import json
from dataclasses import dataclass
from pathlib import Path

from campaign import inputs
from harness.kafka import Row, Topic
from harness.pipeline import Pipeline

PIPELINE_ID = "campaign"
SESSION_TIMEOUT_S = 2
TRANSACTION_TIMEOUT_S = 5
OUTPUT_PARTITIONS = 2

# The partitions and the schema of each.
SOURCES = {
    "orders": (3, "id BIGINT, customer INT, product INT, quantity INT, placed_at TIMESTAMP"),
    "payments": (1, "id BIGINT, order_id BIGINT, cents INT, paid_at TIMESTAMP"),
    "products": (2, "id INT, name STRING, cents INT"),
    "changes": (2, "id BIGINT, version BIGINT, op STRING, balance INT"),
}


@dataclass(frozen=True)
class Output:
    """A table, and the topic that it is published to."""

    table: str
    key: tuple[str, ...]
    rising: str | None = None  # for an upsert topic: a column that grows with each change of a key

    @property
    def topic(self) -> str:
        return f"{self.table}_out"


PASSED = Output("passed", ("id",))
OUTPUTS = (
    PASSED,
    Output("windows", ("start_ms", "shelf")),
    Output("paid", ("order_id", "payment_id")),
    Output("priced", ("id",)),
    Output("totals", ("customer",), rising="orders"),
    Output("accounts", ("id",), rising="version"),
)


def transactional_ids(is_cluster: bool) -> list[str]:
    names = ["cluster"] if is_cluster else [output.topic for output in OUTPUTS]
    return [f"{PIPELINE_ID}.weir.{name}" for name in names]


def define(pipeline: Pipeline, is_cluster: bool) -> None:
    """Also creates the topics that it reads. Weir creates the others."""
    pipeline.sql = Path(__file__).with_name("pipeline.sql").read_text()
    pipeline.settings |= {
        "name": PIPELINE_ID,
        "development": "false",
        "mode": "continuous",
        "cluster": str(is_cluster).lower(),
        "cluster.shards": 6,
        "kafka.session.timeout.ms": SESSION_TIMEOUT_S * 1000,
        "kafka.transaction.timeout.ms": TRANSACTION_TIMEOUT_S * 1000,
        "order.delay.seconds": inputs.ORDER_DELAY_S,
        "payment.delay.seconds": inputs.PAYMENT_DELAY_S,
        "window.seconds": inputs.WINDOW_S,
        "join.seconds": inputs.JOIN_S,
    }
    for name, (partitions, schema) in SOURCES.items():
        topic = Topic(pipeline.cluster, name)
        topic.create(partitions)
        pipeline.reads(name, topic, schema=schema)
    for output in OUTPUTS:
        settings: dict[str, object] = {"publish": output.table, "partitions": OUTPUT_PARTITIONS}
        if output.rising:
            settings |= {"envelope": "upsert", "key": ",".join(output.key)}
        pipeline.reads(output.topic, Topic(pipeline.cluster, output.topic), **settings)


def read_table(pipeline: Pipeline, state: Path, table: str) -> list[Row]:
    """The rows, without their null fields."""
    options = ["--pipeline", str(pipeline.folder), "--set", f"state.dir={state}"]
    process = pipeline.spawn("sql", *options, "--format", "jsonl", f"SELECT * FROM {table}")
    process.expect_exit(0)
    rows = [json.loads(line) for line in process.stdout.splitlines()]
    process.stdout_path.unlink()
    return [{key: value for key, value in row.items() if value is not None} for row in rows]
