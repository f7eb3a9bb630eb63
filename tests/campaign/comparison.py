"""Finds the rows that were lost, doubled or wrong."""

import json
from bisect import bisect
from dataclasses import dataclass, field
from itertools import groupby

from campaign.definition import PASSED, Output
from campaign.expected import grouped
from harness.kafka import Record, Row

SHOWN = 3


@dataclass
class Comparison:
    subject: str
    rows: int
    lost: list[str] = field(default_factory=list)
    doubled: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)

    def is_equal(self) -> bool:
        return not (self.lost or self.doubled or self.wrong)

    def __str__(self) -> str:
        found = {"lost": self.lost, "doubled": self.doubled, "wrong": self.wrong}
        counts = ", ".join(f"{len(rows)} {name}" for name, rows in found.items())
        examples = [f"      {name}: {row}" for name, rows in found.items() for row in rows[:SHOWN]]
        return "\n".join([f"  {self.subject:36}{self.rows:7} rows: {counts}", *examples])


def compare_rows(subject: str, output: Output, rows: list[Row], expected: list[Row]) -> Comparison:
    def key_of(row: Row) -> tuple[object, ...]:
        return tuple(row.get(column) for column in output.key)

    if output is PASSED:
        rows = [{name: row[name] for name in row if name != "token"} for row in rows]
    result = Comparison(subject, len(rows))
    wanted = {key_of(row): row for row in expected}
    found = grouped(rows, key_of)
    result.lost = [str(row) for key, row in wanted.items() if key not in found]
    for key, group in found.items():
        result.doubled += map(str, group[1:])
        right = wanted.get(key)
        result.wrong += [f"{row} in place of {right}" for row in group if row != right]
    return result


def topic_rows(output: Output, records: list[Record]) -> list[Row]:
    """What a consumer ends up with."""
    if not output.rising:
        return [json.loads(record.value or b"{}") for record in records]
    latest = {record.key: record.value for record in records}
    return [json.loads(value) for value in latest.values() if value is not None]


def compare_topic(
    output: Output, records: list[Record], expected: list[Row], wipes_ms: list[int]
) -> Comparison:
    result = compare_rows(f"topic {output.topic}", output, topic_rows(output, records), expected)
    if output.rising:
        result.doubled += repeated_changes(output.rising, records, wipes_ms)
    return result


def repeated_changes(rising: str, records: list[Record], wipes_ms: list[int]) -> list[str]:
    """An upsert topic ends right even if changes go twice, so this follows each key's records.
    None may repeat or go back, except across a wipe, after which Weir repairs the topic."""
    repeats = []
    for key, changes in groupby(sorted(records, key=record_key), record_key):
        reached, is_deleted, life = -1, False, 0
        for record in changes:
            if (wipes_before := bisect(wipes_ms, record.timestamp_ms)) != life:
                reached, is_deleted, life = -1, False, wipes_before
            if record.value is None:
                is_repeat, is_deleted = is_deleted, True
            else:
                value = json.loads(record.value)[rising]
                is_repeat, is_deleted, reached = value <= reached, False, value
            if is_repeat:
                repeats.append(f"{key!r} at {record.partition}:{record.offset}: {record.value!r}")
    return repeats


def record_key(record: Record) -> bytes:
    return record.key or b""


def compare_tokens(
    subject: str, sent: list[Row], stored: list[Row], wiped: set[tuple[int, str]]
) -> Comparison:
    """Each uuid() in the topic must be one that the table has, or had on a disk that was wiped."""
    result = Comparison(subject, len(sent))
    known = wiped | {(row["id"], row.get("token")) for row in stored}
    result.wrong = [
        f"the table never held {row}" for row in sent if (row["id"], row.get("token")) not in known
    ]
    for token, rows in grouped(stored, lambda row: row.get("token")).items():
        if token is None or len(rows) > 1:
            result.wrong.append(f"{len(rows)} rows of the table have the token {token}")
    return result
