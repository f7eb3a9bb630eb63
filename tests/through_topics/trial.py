"""Runs some cases as one pipeline on both sides, which read the same topics."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from conformance.check import Mismatch, compare_rows
from harness.instances import Instances
from harness.kafka import Cluster
from harness.pipeline import Pipeline
from through_topics.cases import Case
from through_topics.feed import Feed
from through_topics.side import Answers, Side

SHARDS = 4

Result = TypeVar("Result")


@dataclass(frozen=True)
class Layout:
    label: str
    count: int
    is_cluster: bool


@dataclass
class Findings:
    """Each case's first trouble of each kind."""

    unfinished: dict[str, str] = field(default_factory=dict)
    between_sides: dict[str, str] = field(default_factory=dict)
    from_recorded: dict[str, str] = field(default_factory=dict)
    compared_results: int = 0
    compared_rows: int = 0


class Trial:
    def __init__(self, kafka: Cluster, cases: list[Case], findings: Findings) -> None:
        self.kafka = kafka
        self.cases = cases
        self.findings = findings
        self.feed = Feed(kafka, cases)
        self.sides: list[Side] = []

    def run(self, binary: Path, layouts: tuple[Layout, Layout], scratch: Path) -> None:
        with ExitStack() as stack:
            for number, layout in enumerate(layouts):
                pipeline = Pipeline(binary, self.kafka, scratch / f"side-{number + 1}")
                self.define(stack.enter_context(closing(pipeline)))
                instances = Instances(pipeline, layout.count, is_cluster=layout.is_cluster)
                self.sides.append(Side(layout.label, instances))
            try:
                self.run_steps(stack)
                if self.cases_with(0) == self.cases:  # or a failed flow would make it exit 1
                    self.on_both(lambda side: side.instances.stop())
            except AssertionError as failure:
                names = [case.name for case in self.cases_with(0)]
                for name in names:
                    self.findings.unfinished[name] = f"its pipeline failed: see {names[0]}"
                self.findings.unfinished[(names or [self.cases[0].name])[0]] = str(failure)

    def define(self, pipeline: Pipeline) -> None:
        pipeline.sql = "\n".join(case.sql for case in self.cases)
        # Each topic has consumers of its own, whose empty fetches would keep the broker busy.
        pipeline.settings |= {"cluster.shards": SHARDS, "kafka.fetch.wait.max.ms": 500}
        for case in self.cases:
            for source, schema in case.schemas.items():
                pipeline.reads(source, self.feed.topics[source], schema=schema)

    def run_steps(self, stack: ExitStack) -> None:
        for step in range(max(len(case.steps) for case in self.cases)):
            own_waves = [case.steps[step].waves for case in self.cases_with(step)]
            waves = list(itertools.zip_longest(*own_waves, fillvalue=[])) or [()]
            for number, wave in enumerate(waves):
                self.feed.send(itertools.chain(*wave))
                if step == number == 0:  # only now, since a ONCE flow reads what is there
                    self.on_both(lambda side: stack.enter_context(side.instances))
                self.settle(step)
            self.compare(step)

    def cases_with(self, step: int) -> list[Case]:
        unfinished = self.findings.unfinished
        return [c for c in self.cases if step < len(c.steps) and c.name not in unfinished]

    def on_both(self, work: Callable[[Side], Result]) -> list[Result]:
        with ThreadPoolExecutor(len(self.sides)) as pool:
            return list(pool.map(work, self.sides))

    def settle(self, step: int) -> None:
        cases = self.cases_with(step)
        troubles = self.on_both(lambda side: side.settle(cases))
        for side, own in zip(self.sides, troubles, strict=True):
            for name, trouble in own.items():
                self.findings.unfinished[name] = f"step {step + 1}, on {side.label}: {trouble}"

    def compare(self, step: int) -> None:
        cases, findings = self.cases_with(step), self.findings
        answers = self.on_both(lambda side: side.answers(cases, step))
        for case in cases:
            first, second = (own[case.name] for own in answers)
            findings.compared_results += len(first)
            findings.compared_rows += sum(map(len, first.values()))
            recorded = case.steps[step].recorded
            checks = [
                (findings.between_sides, self.sides[1], first, second),
                (findings.from_recorded, self.sides[0], recorded, first),
                (findings.from_recorded, self.sides[1], recorded, second),
            ]
            for found, side, want, got in checks:
                if text := difference(want, got):
                    found.setdefault(case.name, f"step {step + 1}, on {side.label}: {text}")


def difference(want: Answers, got: Answers) -> str | None:
    for sql, rows in want.items():
        if sql not in got:
            return f"{sql}\n    no flow writes that table"
        try:
            compare_rows(sql, rows, got[sql], ordered=False)
        except Mismatch as mismatch:
            return str(mismatch)
    return None
