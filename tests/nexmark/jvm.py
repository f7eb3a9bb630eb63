"""What Flink and Spark share: the JVM's options, and those of Kafka's Java client."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from harness.pipeline import Process, properties_text
from harness.usage import measure_process
from nexmark.trial import Result, expect_success

OPENED_PACKAGES = (
    "sun.nio.ch",
    "java.lang",
    "java.lang.invoke",
    "java.nio",
    "java.util",
    "java.util.concurrent.atomic",
)
OPTIONS = [
    "-XX:+UseParallelGC",
    "-XX:+UseTransparentHugePages",
    "-XX:-UseDynamicNumberOfCompilerThreads",
    "-Xlog:disable",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
    *(f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in OPENED_PACKAGES),
]
CONSUMER = {
    "check.crcs": "false",  # as in librdkafka
    "max.poll.records": "5000",
    "receive.buffer.bytes": "-1",
    "fetch.max.wait.ms": "20",
}
PRODUCER = {
    "linger.ms": "100",
    "batch.size": "524288",
    "buffer.memory": "67108864",
    "send.buffer.bytes": "-1",
}


def prefixed(prefix: str, settings: Mapping[str, object]) -> dict[str, object]:
    return {prefix + key: value for key, value in settings.items()}


def write_properties(path: Path, values: Mapping[str, object]) -> None:
    path.write_text(properties_text(values))


class Program:
    """A Java class of this package, compiled into the folder `classes`."""

    def __init__(self, name: str, jars: str, classes: Path, heap: str) -> None:
        self.name, self.heap = name, heap
        self.class_path = f"{jars}:{classes}"
        sources = [Path(__file__).with_name(f"{source}.java") for source in (name, "Jobs")]
        compiler = ["javac", "-proc:none", "-cp", self.class_path, "-d", str(classes)]
        subprocess.run([*compiler, *sources], check=True)

    def run(self, options: list[str], jobs: list[Path], folder: Path) -> Result:
        """Runs the jobs in one JVM. The times are those of the last job alone."""
        java = ["java", f"-Xms{self.heap}", f"-Xmx{self.heap}", f"-Djava.io.tmpdir={folder}"]
        java += [*OPTIONS, *options, "-cp", self.class_path, self.name, *map(str, jobs)]
        command = ["env", f"--chdir={folder}", "TZ=UTC", *java]
        process, usage = measure_process(
            lambda: Process(command, dict(os.environ), folder / "java"), samples_memory=False
        )
        expect_success(process, usage)
        wall_s, cpu_s, jit_s = map(float, process.stdout.splitlines()[-1].split())
        return Result(wall_s, cpu_s, usage.peak_resident_mb, jit_s)
