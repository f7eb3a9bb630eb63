"""What the harness must know of a case's SQL, and the changes that it makes there."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta

STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
NOT_CODE = rf"{STRING}|--[^\n]*|/\*.*?\*/"
NAME = r"(?:LIVE\.)?`?((?:topics\.)?\w+)`?"
READ_FILES = (
    r"""read_files\(\s*['"]\$\{input\}/(?P<folder>\w+)['"]\s*,\s*format\s*=>\s*['"]json['"]\s*,"""
    rf"\s*schema\s*=>\s*(?P<schema>{STRING})\s*\)"
)
DELAY = r"\s+DELAY\s+OF\s+INTERVAL\s+(\d+)\s+(MILLISECOND|SECOND|MINUTE|HOUR|DAY)S?\b"
FLAGS = re.IGNORECASE | re.DOTALL


class LeftOut(Exception):
    """Why a case cannot go through topics."""


@dataclass(frozen=True)
class Statement:
    target: str
    streamed: set[str]
    static: set[str]  # read without STREAM
    has_watermark: bool


def substitute(pattern: str, replace: Callable[[re.Match[str]], str], sql: str) -> str:
    """As `re.sub`, outside strings and comments."""
    return re.sub(
        f"(?P<code>{pattern})|{NOT_CODE}",
        lambda found: replace(found) if found["code"] else found[0],
        sql,
        flags=FLAGS,
    )


def find(pattern: str, sql: str) -> list[str]:
    """As `re.findall` with at most one group, outside strings and comments, in lower case."""
    return re.findall(pattern, code_of(sql), FLAGS)


def code_of(sql: str) -> str:
    return re.sub(NOT_CODE, " ", sql, flags=FLAGS).lower()


def read_topics(sql: str, source_of: Callable[[str], str]) -> tuple[str, dict[str, str]]:
    """The SQL with a topic for each folder, and each topic's schema."""
    schemas: dict[str, str] = {}

    def replace(call: re.Match[str]) -> str:
        source, schema = source_of(call["folder"]), " ".join(call["schema"][1:-1].split())
        if schemas.setdefault(source, schema) != schema:
            raise LeftOut("it reads one folder with two schemas")
        return f"topics.{source}"

    sql = substitute(READ_FILES, replace, sql)
    if find(r"\bread_files\b", sql):
        raise LeftOut("it reads files other than a folder of JSON with a declared schema")
    return sql, schemas


def within_schema(sql: str, schema: str) -> str:
    """Keeps its names apart from other cases'. Temporary views belong to no schema."""
    for view in find(r"\b(?:TEMP|TEMPORARY|LIVE)\s+VIEW\s+(\w+)", sql):
        before = r"\b(?:VIEW|FROM|JOIN|STREAM)[\s(]+(?:LIVE\.)?"
        sql = substitute(
            rf"{before}{view}\b|(?<!\.)\b{view}(?=\.)", lambda use: f"{use[0]}_of_{schema}", sql
        )
    return f"USE SCHEMA {schema};\n{sql.rstrip().removesuffix(';')}\n;\n"


def statements_of(sql: str) -> list[Statement]:
    return [
        Statement(
            target=targets[0],
            streamed=set(find(rf"\bSTREAM[\s(]+{NAME}", text)),
            static=set(find(rf"\b(?:FROM|JOIN)\s+(?!STREAM\b){NAME}", text)),
            has_watermark=bool(find(r"\bWATERMARK\b", text)),
        )
        for text in code_of(sql).split(";")
        if (targets := find(rf"\b(?:TABLE|VIEW|INTO(?:\s+ONCE)?)\s+{NAME}", text))
    ]


def upstream_of(names: Iterable[str], statements: list[Statement]) -> set[str]:
    """These relations, and all that feed them."""
    found = set(names)
    for _ in statements:
        for statement in statements:
            if statement.target in found:
                found |= statement.streamed | statement.static
    return found


def topics_among(names: Iterable[str]) -> set[str]:
    return {name.removeprefix("topics.") for name in names if name.startswith("topics.")}


def watermarks_of(sql: str) -> list[tuple[str, timedelta]]:
    """Each WATERMARK's column and delay."""
    clauses = re.findall(rf"\bWATERMARK\s+(\w+){DELAY}", code_of(sql), FLAGS)
    if len(clauses) != len(find(r"\bWATERMARK\b", sql)):
        raise LeftOut("a WATERMARK is not a plain column with a delay in one unit")
    return [(column, timedelta(**{f"{unit}s": int(count)})) for column, count, unit in clauses]
