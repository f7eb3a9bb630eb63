"""The medallion pipeline's latency at a rate that only C can send and time cheaply."""

import array
import struct
import subprocess
from collections.abc import Iterator

from bench.bids import PARTITIONS, VARIETY, Bids
from bench.measure import Bench, Figure
from bench.medallion import set_up

RATE = 100_000
NO_ROW = -1  # as in paced_load.c, which also gives the form of its output
CPU_SECONDS = struct.Struct("d")


def latency(bench: Bench) -> Iterator[Figure]:
    """From when a record was due until a read_committed consumer has its row."""
    bids, source = Bids(), bench.cluster.new_topic(PARTITIONS)
    unmeasured = max(2 * RATE, bench.scaled(10 * RATE))
    count = unmeasured + bench.scaled(30 * RATE)
    with bench.pipeline() as pipeline:
        results = set_up(pipeline, source)
        results.create(PARTITIONS)
        process = pipeline.start()
        command = [str(bench.tools / "paced_load"), bench.cluster.address, source.name]
        command += map(str, (results.name, PARTITIONS, RATE, count, bids.count_valid(count)))
        output = subprocess.check_output(command, input=b"\n".join([*bids.tails, b""]))
        process.stop()
    source.delete()
    results.delete()

    (cpu_s,) = CPU_SECONDS.unpack_from(output)
    delays_us = array.array("i", output[CPU_SECONDS.size :])
    wrong = sum((delays_us[i] != NO_ROW) != bids.valid[i % VARIETY] for i in range(count))
    if wrong:
        raise RuntimeError(f"{wrong} of {count} bids were lost, or passed a failed expectation")
    measured = sorted(delay for delay in delays_us[unmeasured:] if delay != NO_ROW)
    median_ms, p99_ms = (measured[len(measured) * part // 100] / 1000 for part in (50, 99))
    yield Figure(f"median latency at {RATE:,} records/s", median_ms, "ms")
    yield Figure(f"p99 latency at {RATE:,} records/s", p99_ms, "ms", below=100)
    yield Figure("CPU of sending and timing them", 100 * cpu_s * RATE / count, "% of a core")
