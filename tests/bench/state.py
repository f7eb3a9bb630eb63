"""Keyed state: beyond memory, over a long run, with a hot key, and after a restart."""

import hashlib
import random
from collections.abc import Iterator
from pathlib import Path

from bench.files import input_folder, read_files, write_lines
from bench.measure import Bench, Figure, measure_update, state_mb
from harness.kafka import Topic
from harness.pipeline import Pipeline
from harness.usage import Usage
from harness.waiting import PATIENCE_S

BUDGET_MB = 256
DEDUPLICATED_KEYS = 23_000_000
JOINED_ROWS = 6_800_000


def expect_count(pipeline: Pipeline, table: str, expected: int) -> None:
    if (count := pipeline.query(f"SELECT count(*) AS n FROM {table}")[0]["n"]) != expected:
        raise RuntimeError(f"{table} has {count} rows, not {expected}")


def run(bench: Bench, sql: str, expected: int, memory: str = "") -> Usage:
    """A triggered update from empty state, which fills the table `result`."""
    with bench.pipeline() as pipeline:
        pipeline.sql = sql
        pipeline.settings["state.memory"] = memory
        usage = measure_update(pipeline)
        expect_count(pipeline, "result", expected)
    return usage


def beyond_memory(bench: Bench, name: str, sql: str, expected: int) -> Iterator[Figure]:
    budget_mb = bench.scaled(BUDGET_MB)
    ample, tight = (run(bench, sql, expected, memory) for memory in ("64g", f"{budget_mb}m"))
    yield Figure(f"{name}: memory with no budget", ample.peak_anonymous_mb, "MB")
    yield Figure(f"{name}: time with no budget", ample.wall_s, "s")
    yield Figure(
        f"{name}: memory on {budget_mb} MB", tight.peak_anonymous_mb, "MB", budget_mb + 256
    )
    yield Figure(f"{name}: time on it / with none", tight.wall_s / ample.wall_s, "x", below=3)


def events(numbers: range) -> Iterator[str]:
    """Each key once, and after each tenth, a random earlier key again."""
    chance = random.Random(1)
    for number in numbers:
        for key in (number, chance.randrange(number + 1)) if number % 10 == 0 else (number,):
            yield f'{{"id":"{hashlib.sha256(b"%d" % key).hexdigest()}","n":{key}}}'


def deduplication_sql(folder: Path) -> str:
    source = read_files(folder, "id STRING, n BIGINT")
    return f"CREATE STREAMING TABLE result AS SELECT DISTINCT ON (id) n FROM STREAM {source}"


def deduplication(bench: Bench) -> Iterator[Figure]:
    count = bench.scaled(DEDUPLICATED_KEYS)
    with input_folder() as folder:
        write_lines(folder, events(range(count)))
        yield from beyond_memory(bench, "deduplication", deduplication_sql(folder), count)


def join(bench: Bench) -> Iterator[Figure]:
    """Each row of one stream has one partner, at a random place in the other."""
    count, chance = bench.scaled(JOINED_ROWS), random.Random(1)
    with input_folder() as folder:
        for side in "ab":
            rows = (
                f'{{"id":{key},"text":"{chance.randbytes(70).hex()}"}}'
                for key in chance.sample(range(count), count)
            )
            write_lines(folder / side, rows)
        a, b = (read_files(folder / side, "id BIGINT, text STRING") for side in "ab")
        sql = f"""CREATE STREAMING TABLE result AS SELECT id, a.text < b.text AS is_less
                  FROM STREAM {a} a JOIN STREAM {b} b USING (id)"""
        yield from beyond_memory(bench, "join", sql, count)


def restart(bench: Bench) -> Iterator[Figure]:
    """A whole triggered update of 1,000 new keys, after one that left at least 1 GB of state."""
    count = bench.scaled(14_000_000)
    with input_folder() as folder:
        write_lines(folder, events(range(count)))
        for memory in ("512m", "4g"):
            with bench.pipeline() as pipeline:
                pipeline.sql = deduplication_sql(folder)
                pipeline.settings["state.memory"] = memory
                measure_update(pipeline)
                write_lines(folder, events(range(count, count + 1000)))
                count += 1000
                usage = measure_update(pipeline)
                expect_count(pipeline, "result", count)
                name = f"restart on {state_mb(pipeline):,.0f} MB, state.memory={memory}"
            yield Figure(name, usage.wall_s, "s", below=5)


def hot_key(bench: Bench) -> Iterator[Figure]:
    """The best of three runs each, with keys that are uniform, or half of them the same."""
    count, keys, chance = bench.scaled(10_000_000), bench.scaled(100_000), random.Random(1)
    with input_folder() as folder:
        write_lines(folder / "names", (f'{{"k":{k},"name":"n{k}"}}' for k in range(keys)))
        for name, share in (("uniform", 0), ("hot", 0.5)):
            drawn = (0 if chance.random() < share else chance.randrange(keys) for _ in range(count))
            write_lines(folder / name, (f'{{"k":{k},"n":{k % 100}}}' for k in drawn))
        names = read_files(folder / "names", "k BIGINT, name STRING")
        queries = {
            "aggregation": (
                "SELECT k, sum(n) AS n, max(n) AS most FROM STREAM {} GROUP BY k",
                keys,
            ),
            "static join": (f"SELECT n, name FROM STREAM {{}} JOIN {names} USING (k)", count),
        }
        for name, (query, expected) in queries.items():
            times_s = []
            for source in ("uniform", "hot"):
                select = query.format(read_files(folder / source, "k BIGINT, n INT"))
                sql = f"CREATE STREAMING TABLE result AS {select}"
                times_s.append(min(run(bench, sql, expected).wall_s for _ in range(3)))
            yield Figure(f"{name}: hot key / uniform keys", times_s[1] / times_s[0], "x", 1.3)


def send_readings(topic: Topic, numbers: range) -> None:
    """Ten thousand a second of event time, from 20,000 devices."""
    producer = topic.cluster.producer({"linger.ms": 50})
    for first in range(0, len(numbers), 50_000):
        for n in numbers[first : first + 50_000]:
            value = b'{"device":%d,"value":%d,"ms":%d}' % (n * 7919 % 20_000, n % 1000, n // 10)
            producer.produce(topic.name, value, partition=n % 4)
        producer.flush(PATIENCE_S)


def long_run(bench: Bench) -> Iterator[Figure]:
    """Ten-second windows into a topic, over two lengths of input."""
    source, sent = bench.cluster.new_topic(4), 0
    peaks_mb, sizes_mb = [], []
    for count in (bench.scaled(4_000_000), bench.scaled(20_000_000)):
        send_readings(source, range(sent, count))
        sent = count
        with bench.pipeline() as pipeline:
            pipeline.reads("readings", source, schema="device INT, value INT, ms BIGINT")
            results = pipeline.writes("results", partitions=4)
            pipeline.sql = """
                CREATE FLOW means AS INSERT INTO topics.results BY NAME
                SELECT window.start, device, avg(value) AS mean
                FROM (SELECT *, timestamp_millis(ms) AS at FROM STREAM topics.readings)
                  WATERMARK at DELAY OF INTERVAL 1 SECOND
                GROUP BY window(at, '10 seconds'), device"""
            peaks_mb.append(measure_update(pipeline).peak_anonymous_mb)
            sizes_mb.append(state_mb(pipeline))
        results.delete()
        yield Figure(f"windows: memory, {count:,} records", peaks_mb[-1], "MB")
        yield Figure(f"windows: disk, {count:,} records", sizes_mb[-1], "MB")
    source.delete()
    yield Figure("windows: memory, 5 times the records", peaks_mb[1] / peaks_mb[0], "x", 1.5)
    yield Figure("windows: disk, 5 times the records", sizes_mb[1] / sizes_mb[0], "x", 1.5)
