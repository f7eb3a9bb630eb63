"""Lets the pipeline finish, stops it, and compares all that it committed with the answer."""

import time

from campaign.comparison import Comparison, compare_rows, compare_tokens, compare_topic, topic_rows
from campaign.definition import OUTPUTS, PASSED, Output, read_table
from campaign.expected import expected_tables
from campaign.stage import Stage
from harness.kafka import Row, Topic

QUIET_S = 30


def wait_for_the_rest(stage: Stage, expected: dict[str, list[Row]]) -> None:
    """Until nothing is missing, or nothing has come for so long that it will stay missing."""
    seen = stage.traffic.seen

    def is_complete(output: Output) -> bool:
        rows = topic_rows(output, list(seen[output.topic]))
        result = compare_rows(output.topic, output, rows, expected[output.table])
        return result.is_equal() if output.rising else not result.lost

    count, grew_at = 0, time.monotonic()
    while not all(map(is_complete, OUTPUTS)) and time.monotonic() < grew_at + QUIET_S:
        stage.crew.sleep(0.3)
        if (now := sum(map(len, seen.values()))) > count:
            count, grew_at = now, time.monotonic()


def judge(stage: Stage) -> list[Comparison]:
    stage.traffic.end_input()
    expected = expected_tables(stage.traffic.inputs.rows)
    wait_for_the_rest(stage, expected)
    for instance in stage.instances:
        instance.claim.acquire()
        instance.wait_until_running()
    for instance in stage.instances:
        instance.stop()

    # In a cluster a state folder is only a cache, so an empty one must give the same.
    states = [stage.instances[0].state]
    if stage.is_cluster:
        states.append(stage.pipeline.scratch / "state-empty")
    stage.cluster.forget_connections()
    results = []
    for output in OUTPUTS:
        right = expected[output.table]
        records = Topic(stage.cluster, output.topic).records()
        results.append(compare_topic(output, records, right, stage.wipes_ms))
        for state in states:
            stored = read_table(stage.pipeline, state, output.table)
            table = f"table {output.table} in {state.name}"
            results.append(compare_rows(table, output, stored, right))
            if output is PASSED:
                sent, subject = topic_rows(output, records), f"uuid() in topic and {state.name}"
                results.append(compare_tokens(subject, sent, stored, stage.wiped_tokens))
    stage.crew.check()
    return results
