"""Weir and Spark, each as a process that answers a line with a line. Tabs separate the words.

    zone NAME           starts a table, in that session time zone
    column NAME ARRAY   adds a column that holds the elements of a constant array
    evaluate SQL        gives the type, then for each row N, =HEX of its text, or !CLASS MESSAGE
    filter SQL          the same on Weir, where only the odd rows are evaluated and answered
    compile SQL         the same through Spark's generated code, and not its interpreter

A request that fails as a whole gives only !CLASS MESSAGE.
"""

import hashlib
import re
import sqlite3
import subprocess
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from harness.broker import QUICK_JIT
from spark.differential.table import ROWS, Table

JAVA_SOURCE = Path(__file__).with_name("Evaluator.java")


@dataclass(frozen=True)
class Cell:
    value: bytes | None = None
    error: str = ""  # the class, without any subclass
    message: str = field(default="", compare=False)

    def __str__(self) -> str:
        if self.error:
            return f"{self.error} ({self.message})"
        return "NULL" if self.value is None else repr(self.value.decode(errors="backslashreplace"))


@dataclass(frozen=True)
class Answer:
    type: str  # empty if the expression was rejected, and each cell is then that error
    cells: tuple[Cell, ...]


def parse_cell(text: str) -> Cell:
    head, _, rest = text[1:].partition(" ")
    if text[0] == "!":
        return Cell(error=head.split(".")[0] if head[0].isupper() else head, message=rest)
    # A TIMESTAMP also has its microseconds, since two instants may print alike.
    return (
        Cell(bytes.fromhex(head) + (f" @{rest}".encode() if rest else b""))
        if text != "N"
        else Cell()
    )


def parse_answer(line: str) -> Answer:
    if line.startswith("!"):
        return Answer("", (parse_cell(line),) * ROWS)
    type_name, *cells = line.split("\t")
    return Answer(type_name, tuple(map(parse_cell, cells)))


class Engine:
    """Starts at the first request, and again after a crash."""

    def __init__(self, command: list[str]) -> None:
        self.command = command
        self.process: subprocess.Popen[str] | None = None
        self.table: Table | None = None
        self.loaded: set[str] = set()

    def request(self, *words: str) -> str:
        if not self.process:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
            )
        assert self.process.stdin
        assert self.process.stdout
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            self.close()
            raise ChildProcessError(f"{self.command[0]} ended at: {' '.join(words)}")
        return line.removesuffix("\n")

    def prepare(self, *words: str) -> None:
        if (reply := self.request(*words)) != "ok":
            raise SystemExit(f"{self.command[0]} gave {reply}\nfor {' '.join(words)}")

    def ask(self, table: Table, verb: str, sql: str) -> str:
        if table is not self.table:
            self.prepare("zone", table.zone)
            self.table, self.loaded = table, set()
        # The first column gives a constant its number of rows.
        for name in [next(iter(table.columns)), *columns_in(table, sql)]:
            if name not in self.loaded:
                self.prepare("column", name, table.columns[name])
                self.loaded.add(name)
        return self.request(verb, sql)

    def close(self) -> None:
        if self.process:
            self.process.communicate()
        self.process = self.table = None


def columns_in(table: Table, sql: str) -> list[str]:
    return [word for word in dict.fromkeys(re.findall(r"\w+", sql)) if word in table.columns]


class Weir(Engine):
    def answer(self, table: Table, sql: str, verb: str = "evaluate") -> Answer:
        try:
            return parse_answer(self.ask(table, verb, sql))
        except ChildProcessError:
            return parse_answer("!CRASH the process ended")


class Spark(Engine):
    """Keeps its answers, by everything that they depend on."""

    def __init__(self, jars: Path, cache: Path) -> None:
        opened = ("java.lang", "java.nio", "java.util", "sun.nio.ch", "sun.util.calendar")
        super().__init__(
            [
                "java",
                *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in opened),
                *("-Xmx2g", "-Xss16m", "-XX:+UseSerialGC", QUICK_JIT),
                *("-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US"),
                f"-Dlog4j2.configurationFile={JAVA_SOURCE.with_name('log4j2.properties')}",
                *("-cp", f"{jars}/*", str(JAVA_SOURCE)),
            ]
        )
        # A TIME becomes a TIMESTAMP on the day of the run.
        self.version = (
            next(jars.glob("spark-catalyst*")).name,
            JAVA_SOURCE.read_text(),
            date.today(),
        )
        cache.parent.mkdir(parents=True, exist_ok=True)
        self.cache = sqlite3.connect(cache)
        self.cache.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, line TEXT)")

    def answer(self, table: Table, sql: str, verb: str = "evaluate") -> Answer:
        columns = [table.columns[name] for name in columns_in(table, sql)]
        key = hashlib.sha256(repr((self.version, table.zone, columns, verb, sql)).encode()).digest()
        kept = self.cache.execute("SELECT line FROM answers WHERE key = ?", [key]).fetchone()
        if kept:
            return parse_answer(kept[0])
        line = self.ask(table, verb, sql)
        self.cache.execute("INSERT INTO answers VALUES (?, ?)", [key, line])
        return parse_answer(line)

    def close(self) -> None:
        self.cache.commit()
        super().close()
