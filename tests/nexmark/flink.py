"""A query as a Flink SQL job, which FlinkJob.java runs."""

from pathlib import Path

from harness.broker import maven_jars
from harness.kafka import Topic
from nexmark import jvm
from nexmark.events import START_MS, named_columns
from nexmark.trial import Result, Trial

VERSION = "2.2.1"
MODULES = (
    "clients",
    "streaming-java",
    "table-api-java-bridge",
    "table-planner-loader",
    "table-runtime",
    "json",
    "connector-base",
    "connector-files",
    "statebackend-rocksdb",
)
ARTIFACTS = [
    *(("org.apache.flink", f"flink-{module}", VERSION) for module in MODULES),
    ("org.apache.flink", "flink-sql-connector-kafka", "5.0.0-2.2"),
    ("org.slf4j", "slf4j-simple", "1.7.36"),
]
STATE_BACKENDS = {"heap": "hashmap", "rocksdb": "rocksdb"}

HOSTS = (
    "rest.address",
    "rest.bind-address",
    "jobmanager.rpc.address",
    "jobmanager.bind-host",
    "taskmanager.host",
    "taskmanager.bind-host",
)
SETTINGS = {
    **dict.fromkeys(HOSTS, "127.0.0.1"),
    "rest.bind-port": "0",
    "execution.runtime-mode": "STREAMING",  # although the sources are bounded
    "execution.checkpointing.mode": "EXACTLY_ONCE",
    "execution.checkpointing.interval": "30 s",
    # Without a pause, the first checkpoint comes at a random time. The last does not wait for it.
    "execution.checkpointing.min-pause": "30 s",
    "execution.checkpointing.storage": "filesystem",
    "execution.checkpointing.incremental": "true",
    "restart-strategy.type": "none",
    "heartbeat.timeout": "10 min",
    "pipeline.object-reuse": "true",
    "taskmanager.memory.managed.size": "2 gb",
    "taskmanager.memory.network.min": "128 mb",
    "taskmanager.memory.network.max": "128 mb",
    "table.local-time-zone": "UTC",
    "table.exec.sink.upsert-materialize": "NONE",
}
UPDATING_SETTINGS = {
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.allow-latency": "2 s",
    "table.exec.mini-batch.size": "50000",
    "table.optimizer.agg-phase-strategy": "TWO_PHASE",
}
SOURCE = {
    "connector": "kafka",
    "format": "json",
    "json.timestamp-format.standard": "ISO-8601",
    "scan.startup.mode": "earliest-offset",
    "scan.topic-partition-discovery.interval": "0",
    "properties.commit.offsets.on.checkpoint": "false",
    "properties.register.consumer.metrics": "false",
    **jvm.prefixed("properties.", jvm.CONSUMER),
}
SINK = {
    "sink.delivery-guarantee": "exactly-once",
    "value.format": "json",
    "value.json.timestamp-format.standard": "ISO-8601",
    "properties.transaction.timeout.ms": "3600000",
    "properties.register.producer.metrics": "false",
    **jvm.prefixed("properties.", jvm.PRODUCER),
}
UPSERT_SINK = {
    "connector": "upsert-kafka",
    "key.format": "json",
    "sink.buffer-flush.max-rows": "50000",  # sends only the last of a key's changes, as Weir does
    "sink.buffer-flush.interval": "2 s",
}


class Flink:
    def __init__(self, classes: Path, heap: str, warm_up_events: int, state: str) -> None:
        jars = maven_jars(f"flink-{VERSION}", ARTIFACTS)
        self.program = jvm.Program("FlinkJob", jars, classes, heap)
        self.warm_up_events, self.state = warm_up_events, state

    def run(self, trial: Trial) -> Result:
        jobs = []
        if count := min(self.warm_up_events, trial.events.count):
            bound = {"mode": "timestamp", "timestamp-millis": str(START_MS + count)}
            jobs.append(self.write_job(trial, "warm-up", trial.warm_up_output, bound))
        jobs.append(self.write_job(trial, "timed", trial.output, {"mode": "latest-offset"}))
        return self.program.run([], jobs, trial.folder)

    def write_job(self, trial: Trial, name: str, output: Topic, bound: dict[str, str]) -> Path:
        query, folder = trial.query, trial.folder / name
        folder.mkdir()
        settings = {
            **SETTINGS,
            **(UPDATING_SETTINGS if query.key else {}),
            **query.settings,
            "parallelism.default": trial.workers,
            "state.backend.type": STATE_BACKENDS[self.state],
            "execution.checkpointing.dir": (folder / "checkpoints").as_uri(),
        }
        sink = {
            **SINK,
            **location(output),
            "sink.transactional-id-prefix": output.name,
            **({**UPSERT_SINK, "key": query.key} if query.key else {"connector": "kafka"}),
        }
        jvm.write_properties(folder / "flink.properties", settings)
        jvm.write_properties(folder / "sink.properties", sink)
        (folder / "job.sql").write_text(";\n".join([*source_tables(trial, bound), query.flink]))
        return folder


def location(topic: Topic) -> dict[str, str]:
    return {"properties.bootstrap.servers": topic.cluster.address, "topic": topic.name}


def source_tables(trial: Trial, bound: dict[str, str]) -> list[str]:
    statements = []
    for name, named in named_columns(trial.query.flink).items():
        columns = [column.replace("TIMESTAMP", "TIMESTAMP(3)") for column in named]
        if trial.query.watermark:
            columns.append("WATERMARK FOR `dateTime` AS `dateTime` - INTERVAL '4' SECOND")
        source = SOURCE | location(trial.events.topics[name]) | jvm.prefixed("scan.bounded.", bound)
        options = ", ".join(f"'{key}' = '{value}'" for key, value in source.items())
        statements.append(f"CREATE TABLE {name} ({', '.join(columns)}) WITH ({options})")
    return statements
