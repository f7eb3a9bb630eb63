"""A conformance case, rewritten to read topics and to share a pipeline with others."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conformance.check import Mismatch, Weir, check_pipeline, parse_rows
from through_topics import sql_text
from through_topics.sql_text import LeftOut
from through_topics.waves import Line, Timing, Wave, timing_of, waves_of

PARTITIONS = 4

UNSUPPORTED_STEPS = {
    "sql": "a step changes the SQL, which would restart the other cases",
    "args": "a step gives options to a triggered update",
    "fails": "a step expects a triggered update to fail",
}
UNSUPPORTED_SQL = {
    r"\bAS\s+IDENTITY\b": "it has an identity column, which a cluster refuses",
    r"\b_metadata\b": "it reads its files' _metadata",
    r"\bUSE\s+(?:CATALOG|SCHEMA)\b": "it chooses its own schema",
}


@dataclass(frozen=True)
class Step:
    waves: list[Wave]
    recorded: dict[str, list[Any]]  # the rows of each query


@dataclass(frozen=True)
class Case:
    name: str  # also that of its schema
    sql: str
    schemas: dict[str, str]  # by source, which is the NAME of topics.NAME
    partitions: int
    timing: Timing
    steps: list[Step]

    def most_waves(self) -> int:
        return max(len(step.waves) for step in self.steps)


def all_of(table: str) -> str:
    return f"SELECT * FROM `{table.lower()}`"


def load(path: Path, weir: Weir) -> Case:
    """Raises LeftOut."""
    name, original = path.stem, tomllib.loads(path.read_text(encoding="utf-8"))
    check_supported(original)

    def source_of(folder: str) -> str:
        return f"{name}__{folder}".lower()

    sql, schemas = sql_text.read_topics(original["sql"], source_of)
    timing = timing_of(sql, schemas)
    steps = []
    for step in original["step"]:
        lines = [
            Line(source_of(str(Path(file).parent)), text)
            for file, content in sorted(step.get("files", {}).items())
            for text in lines_of(content)
        ]
        if not all(line.source in schemas and is_object(line.text) for line in lines):
            raise LeftOut("a file is not lines of JSON objects in a folder that the SQL names")
        steps.append(Step(waves_of(lines, timing), recorded_in(step)))

    if len(steps[0].waves) > 1 and sql_text.find(r"\bONCE\b", sql):
        raise LeftOut("a ONCE flow needs the first step at the start, and that takes several waves")
    is_ordered = rests_on_order(original, weir)
    if is_ordered and timing.delays:
        raise LeftOut("its answer rests on the order of rows, which waves of event time change")
    partitions = 1 if is_ordered else PARTITIONS
    return Case(name, sql_text.within_schema(sql, name), schemas, partitions, timing, steps)


def check_supported(original: dict[str, Any]) -> None:
    if original.get("properties"):
        raise LeftOut("it has settings of its own, which would apply to the other cases")
    for key, reason in UNSUPPORTED_STEPS.items():
        if any(key in step for step in original["step"]):
            raise LeftOut(reason)
    for pattern, reason in UNSUPPORTED_SQL.items():
        if sql_text.find(pattern, original["sql"]):
            raise LeftOut(reason)
    queries = [query["sql"] for step in original["step"] for query in step.get("query", [])]
    if any(sql_text.find(r"\b(?:event_log|dead_letters)\b", sql) for sql in queries):
        raise LeftOut("it queries a table of the whole pipeline, which it shares with other cases")
    files = [file for step in original["step"] for file in step.get("files", {})]
    if len(set(files)) < len(files):
        raise LeftOut("it replaces a file, and a topic cannot take records back")


def lines_of(content: str) -> list[str]:
    return [text for text in content.split("\n") if text.strip()]


def is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except json.JSONDecodeError:
        return False


def recorded_in(step: dict[str, Any]) -> dict[str, list[Any]]:
    tables = {all_of(table): rows for table, rows in step.get("tables", {}).items()}
    queries = {query["sql"].strip(): query["rows"] for query in step.get("query", [])}
    return {sql: parse_rows(rows) for sql, rows in (tables | queries).items()}


def rests_on_order(original: dict[str, Any], weir: Weir) -> bool:
    """Whether it passes from its files, and fails with their lines reversed. That swaps every
    pair of rows, and so changes the winner of any tie that is settled by arrival."""

    def passes(steps: list[dict[str, Any]]) -> bool:
        try:
            check_pipeline(weir, original | {"step": steps})
        except Mismatch:
            return False
        return True

    def reverse(files: dict[str, str]) -> dict[str, str]:
        return {file: "\n".join(lines_of(text)[::-1]) + "\n" for file, text in files.items()}

    backwards = [step | {"files": reverse(step.get("files", {}))} for step in original["step"]]
    return not passes(backwards) and passes(original["step"])
