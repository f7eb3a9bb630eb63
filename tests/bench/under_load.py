"""The medallion pipeline's latency at a rate that only C can send and time cheaply."""

import array
import struct
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bench.bids import PARTITIONS, VARIETY, Bids
from bench.measure import Bench, Figure, cpu_seconds_in
from bench.medallion import set_up

RATE = 100_000
START_S, WARM_UP_S, MEASURED_S = 3, 15, 30
MAX_WARM_UPS = 7
QUIET_COMPILER = 0.1  # of a core
NO_ROW = -1  # as in paced_load.c, which also gives the form of its output
CPU_SECONDS = struct.Struct("d")


@dataclass(frozen=True)
class Run:
    delays_us: list[int]  # from when a record was due until a read_committed consumer had its row
    load_cores: float
    compiler_cores: float


def compiler_seconds(bench: Bench) -> float:
    """The CPU time of the broker's JIT."""
    total_s = 0.0
    for thread in Path(f"/proc/{bench.broker_pid}/task").iterdir():
        with suppress(OSError):  # it has ended
            if " CompilerThre)" in (stat := (thread / "stat").read_text()):
                total_s += cpu_seconds_in(stat)
    return total_s


def run(bench: Bench, bids: Bids, measured_s: int) -> Run:
    source, seconds = bench.cluster.new_topic(PARTITIONS), START_S + measured_s
    count = seconds * RATE
    with bench.pipeline() as pipeline:
        results = set_up(pipeline, source)
        results.create(PARTITIONS)
        process = pipeline.start()
        command = [str(bench.tools / "paced_load"), bench.cluster.address, source.name]
        command += map(str, (results.name, PARTITIONS, RATE, count, bids.count_valid(count)))
        before_s = compiler_seconds(bench)
        output = subprocess.check_output(command, input=b"\n".join([*bids.tails, b""]))
        compiler_s = compiler_seconds(bench) - before_s
        process.stop()
    source.delete()
    results.delete()

    (cpu_s,) = CPU_SECONDS.unpack_from(output)
    delays_us = array.array("i", output[CPU_SECONDS.size :])
    if wrong := sum((delays_us[i] != NO_ROW) != bids.valid[i % VARIETY] for i in range(count)):
        raise RuntimeError(f"{wrong} of {count} bids were lost, or passed a failed expectation")
    measured = [delay for delay in delays_us[START_S * RATE :] if delay != NO_ROW]
    return Run(measured, cpu_s / seconds, compiler_s / seconds)


def latency(bench: Bench) -> Iterator[Figure]:
    """A new broker's JIT takes half a core under this load, so that is waited out first."""
    bids = Bids()
    for _ in range(bench.scaled(MAX_WARM_UPS)):
        if run(bench, bids, bench.scaled(WARM_UP_S)).compiler_cores < QUIET_COMPILER:
            break
    timed = run(bench, bids, bench.scaled(MEASURED_S))
    delays_us = sorted(timed.delays_us)
    median_ms, p99_ms = (delays_us[len(delays_us) * part // 100] / 1000 for part in (50, 99))
    yield Figure(f"median latency at {RATE:,} records/s", median_ms, "ms")
    yield Figure(f"p99 latency at {RATE:,} records/s", p99_ms, "ms", below=100)
    yield Figure("CPU of sending and timing them", 100 * timed.load_cores, "% of a core")
    yield Figure("CPU of the broker's JIT meanwhile", 100 * timed.compiler_cores, "% of a core")
