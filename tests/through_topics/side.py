"""One side of the comparison: a pipeline of several cases, on one machine or on a cluster."""

import itertools
import json
import time
from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from conformance.check import parse_rows
from harness.instances import Instances, have_read_all
from harness.kafka import Row
from harness.waiting import PATIENCE_S
from through_topics.cases import Case, all_of

# A statement may chain 400 levels.
QUERIES_AT_ONCE = 150
STUCK_STATES = {"failed", "skipped", "held"}

Answers = dict[str, list[Any]]  # the rows of each query


class Side:
    def __init__(self, label: str, instances: Instances) -> None:
        self.label = label
        self.instances = instances
        self.tables: dict[str, set[str]] = defaultdict(set)  # by case

    def settle(self, cases: list[Case]) -> dict[str, str]:
        """Waits until the last commit holds all that was sent, and has moved each watermark as far
        as that allows. Returns what is wrong with each case that does not get there."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            self.instances.expect_alive()
            flows = self.flows_by_case()
            stuck, busy = {}, {}
            for case in cases:
                own = flows[case.name]
                if failed := [flow for flow in own if flow["state"] in STUCK_STATES]:
                    stuck[case.name] = f"a flow has stopped: {json.dumps(failed[0])}"
                elif not have_read_all(own) or not all(
                    has_final_watermark(flow, case.timing.delays) for flow in own
                ):
                    busy[case.name] = f"not settled in {PATIENCE_S:g} s: {json.dumps(own)}"
            if not busy or time.monotonic() > deadline:
                return stuck | busy

    def flows_by_case(self) -> dict[str, list[Row]]:
        flows = defaultdict(list)
        for flow in self.instances.flows():
            _, case, table = flow["target"].split(".", 2)
            flows[case].append(flow)
            self.tables[case].add(table)
        return flows

    def answers(self, cases: list[Case], step: int) -> dict[str, Answers]:
        """For each case, all its tables and the step's own queries. Few commands read them all."""
        answers: dict[str, Answers] = {
            case.name: {
                sql: []
                for sql in (
                    *map(all_of, sorted(self.tables[case.name])),
                    *case.steps[step].recorded,
                )
            }
            for case in cases
        }
        queries = [(case, sql) for case, own in answers.items() for sql in own]
        parts = [self.as_json(number, *query) for number, query in enumerate(queries)]
        for first in range(0, len(parts), QUERIES_AT_ONCE):
            union = " UNION ALL ".join(parts[first : first + QUERIES_AT_ONCE])
            for row in self.instances.query(union):
                case, sql = queries[row["number"]]
                answers[case][sql] += parse_rows(row["json"])
        return answers

    def as_json(self, number: int, case: str, sql: str) -> str:
        used = [table for table in sorted(self.tables[case]) if table in sql.lower()]
        names = ", ".join(f"`{table}` AS (SELECT * FROM {case}.`{table}`)" for table in used)
        rows = f"WITH {names} SELECT * FROM ({sql})" if used else sql
        return f"SELECT {number} AS number, to_json(struct(*)) AS json FROM ({rows})"


def has_final_watermark(flow: Row, delays: set[timedelta]) -> bool:
    """A watermark stands still while Kafka is slow to answer, also when nothing is left to read.
    The status does not say which input has which of the case's delays, so any choice will do."""
    newest = [source.get("newest") for source in flow["event_times"]]
    if not newest or None in newest:
        return True
    times = [datetime.fromisoformat(text) for text in newest]
    finals = {
        min(at - delay for at, delay in zip(times, choice, strict=True))
        for choice in itertools.product(delays, repeat=len(times))
    }
    return "watermark" in flow and datetime.fromisoformat(flow["watermark"]) in finals
