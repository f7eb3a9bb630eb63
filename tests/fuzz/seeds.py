"""Sound inputs for each target to start from."""

import gzip
import io
import json
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import fastavro

ROOT = Path(__file__).parents[2]

JSON_RECORD = (
    rb'{"id":1,"n":-2,"x":1.5e3,"p":"12.50","s":"\u00e9\n","b":true,"y":"YQ==","d":"2024-02-29",'
    rb'"t":"2024-01-02T03:04:05.678+01:00","v":{"k":[null]},"a":[{"n":1,"f":2}],"m":{"k":[1]}}'
)
CSV_FILE = b'id,s,x,p,d,t,b\n1,"a ""b""\nc",1.5,12.50,2024-02-29,2024-01-02 03:04:05,true\n,,,,,,\n'
KAFKA_RECORDS = (
    b"\x10\x00\x00\x00\x02k\x02v\x00"
    b"\x0e\x00\x80\x01\x02\x01\x01\x00"
    b"\x1c\x00\x01\x04\x01\x02x\x04\x02a\x021\x02b\x01"
)
AVRO_FIELDS: list[tuple[Any, Any]] = [
    (["null", "string", "double"], "text"),
    ({"type": "array", "items": {"type": "map", "values": "long"}}, [{"k": 1}]),
    ({"type": "enum", "name": "E", "symbols": ["A", "B"]}, "B"),
    ({"type": "fixed", "name": "F", "size": 2}, b"ab"),
    ({"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}, b"\x01"),
    ({"type": "long", "logicalType": "timestamp-millis"}, 1),
    ({"type": "int", "connect.name": "io.debezium.time.Date"}, 1),
    ({"type": "string", "connect.name": "io.debezium.time.ZonedTimestamp"}, "2024-01-02T03:04:05Z"),
    (["null", "R"], None),
]


def sql() -> Iterator[bytes]:
    for path in ROOT.glob("examples/**/*.sql"):
        yield path.read_bytes()
    for path in ROOT.glob("tests/conformance/pipelines/*.toml"):
        yield tomllib.loads(path.read_text()).get("sql", "").encode()
    for path in ROOT.glob("tests/conformance/expressions/*.jsonl"):
        for line in path.read_text().split("\n")[:-1:5]:
            yield f"SELECT {json.loads(line)['expr']}".encode()


def properties() -> Iterator[bytes]:
    yield b"a\\ b : \\u00e9\\\r\n  c\n! note\n"
    for path in ROOT.glob("examples/**/*.properties"):
        yield path.read_bytes()


def json_files() -> Iterator[bytes]:
    yield b"\x00" + JSON_RECORD + b"\n" + JSON_RECORD
    yield b"\xfc[" + JSON_RECORD + b",\n/* note */ {id: '007'}]"
    yield b"\x00" + gzip.compress(JSON_RECORD, mtime=0)


def csv_files() -> Iterator[bytes]:
    yield b"\x00" + CSV_FILE
    yield b"\x7d" + CSV_FILE.replace(b",", b";")
    yield b"\xc0" + CSV_FILE.decode().encode("utf-16")


def avro() -> Iterator[bytes]:
    for fields in [AVRO_FIELDS, *([field] for field in AVRO_FIELDS)]:
        named = [{"name": f"f{i}", "type": kind} for i, (kind, _) in enumerate(fields)]
        schema = {"type": "record", "name": "R", "fields": named}
        record = {f"f{i}": value for i, (_, value) in enumerate(fields)}
        datum = io.BytesIO()
        fastavro.schemaless_writer(datum, schema, record)
        yield json.dumps(schema).encode() + b"\0" + datum.getvalue()
        for codec in ("null", "deflate"):
            container = io.BytesIO()
            fastavro.writer(container, schema, [record] * 2, codec, sync_marker=b"s" * 16)
            yield container.getvalue()


def blocks() -> Iterator[bytes]:
    return (bytes([seed]) for seed in range(256))


def batches() -> Iterator[bytes]:
    """Long enough for the reader to fetch ahead."""
    for choices in range(0, 256, 7):
        yield bytes([choices]) + KAFKA_RECORDS * (50 if choices % 2 else 1)


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "sql": sql,
    "properties": properties,
    "json": json_files,
    "csv": csv_files,
    "avro": avro,
    "blocks": blocks,
    "batch": batches,
}
