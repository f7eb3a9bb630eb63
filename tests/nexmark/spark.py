"""An append-only query as a Structured Streaming job, which SparkJob.java runs."""

from pathlib import Path

from harness.broker import maven_jars
from harness.kafka import Topic
from nexmark import jvm
from nexmark.events import START_MS, named_columns
from nexmark.trial import Result, Trial

VERSION = "4.3.0"
ARTIFACTS = [
    ("org.apache.spark", f"spark-{module}_2.13", VERSION) for module in ("sql", "sql-kafka-0-10")
]


class Spark:
    def __init__(self, classes: Path, heap: str, warm_up_events: int) -> None:
        jars = maven_jars(f"spark-{VERSION}", ARTIFACTS)
        self.program = jvm.Program("SparkJob", jars, classes, heap)
        self.warm_up_events = warm_up_events

    def run(self, trial: Trial) -> Result:
        jobs = []
        if self.warm_up_events:
            start_ms = START_MS + trial.events.count - self.warm_up_events
            jobs.append(write_job(trial, "warm-up", trial.warm_up_output, start_ms))
        jobs.append(write_job(trial, "timed", trial.output, START_MS))
        settings = {
            "master": f"local[{trial.workers}]",
            "sql.shuffle.partitions": trial.workers,
            "driver.host": "127.0.0.1",
            "driver.bindAddress": "127.0.0.1",
            "ui.enabled": "false",
            "sql.session.timeZone": "UTC",
        }
        options = [f"-Dspark.{key}={value}" for key, value in settings.items()]
        return self.program.run(options, jobs, trial.folder)


def write_job(trial: Trial, name: str, output: Topic, start_ms: int) -> Path:
    query, folder = trial.query, trial.folder / name
    folder.mkdir()
    sql = query.spark or query.weir.partition("BY NAME")[2].replace("STREAM topics.", "")
    schemas = {view: ", ".join(columns) for view, columns in named_columns(sql).items()}
    topics = {view: trial.events.topics[view].name for view in schemas}
    broker = {"bootstrap.servers": output.cluster.address}
    source = jvm.prefixed("kafka.", jvm.CONSUMER | broker) | {"startingTimestamp": start_ms}
    sink = jvm.prefixed("kafka.", jvm.PRODUCER | broker)
    sink |= {"topic": output.name, "checkpointLocation": folder / "checkpoints"}
    jvm.write_properties(folder / "schemas.properties", schemas)
    jvm.write_properties(folder / "topics.properties", topics)
    jvm.write_properties(folder / "source.properties", source)
    jvm.write_properties(folder / "sink.properties", sink)
    (folder / "job.sql").write_text(sql)
    return folder
