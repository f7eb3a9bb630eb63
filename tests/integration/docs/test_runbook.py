"""docs/runbook.md has a way out of each error class that the source names, and of no other."""

import re

from harness.doc_page import ROOT

CONSTANT = re.compile(r'"([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)[".]')
ONE_WORD_CLASS = re.compile(r'(?:error_set|reply_refuse)\([^"();]*"([A-Z]+)"')

# Spelt like a class, but values of the event log or of settings, or names in SQL.
NOT_CLASSES = re.compile(
    r"""CHANGE_SET_MISSING | COMPLETE_RECOMPUTE | GAVE_UP | MATERIALIZED_VIEW | NO_OP
    | PLAN_NOT_DETERMINISTIC | QUERY_FINGERPRINT_CHANGED | REFRESH_POLICY_FULL | RETRY_ON_FAILURE
    | ROW_BASED | SASL_INHERIT | SNAPSHOT_CHANGE | STATIC_TOKEN | STOP_AT_DELIMITER
    | CLUSTER_CHANGE | LOST_ELSEWHERE
    | CLUSTER_BY_AUTO | STATE_DISK | RESET_FLOW | SINK_REBUILD | SINK_REPAIR | SKIP_ROW
    | STREAMING_TABLE | TIMESTAMP_[LN]TZ | USER_ACTION | USER_INFO | UTF8_BINARY | WEIR_.*""",
    re.VERBOSE,
)


def classes_in_source():
    found = set()
    for layer in ("core", "state", "connectors", "processor"):
        for path in (ROOT / layer).rglob("*"):
            if path.suffix in (".c", ".h", ".cc", ".cpp"):
                text = path.read_text()
                found.update(CONSTANT.findall(text), ONE_WORD_CLASS.findall(text))
    return {name for name in found if not NOT_CLASSES.fullmatch(name)}


def classes_in_runbook():
    rows = re.findall(r"(?m)^\| (`.*?) \| .+ \| \S.* \|$", (ROOT / "docs/runbook.md").read_text())
    return [name for row in rows for name in re.findall(r"`(\w+)`", row)]


def test_each_class_has_one_row_with_its_cause_and_its_way_out():
    source, runbook = classes_in_source(), classes_in_runbook()
    assert {"DIVIDE_BY_ZERO", "SCHEMA_REFUSED", "UNAUTHENTICATED"} <= source
    assert not sorted(source - set(runbook)), "add these to docs/runbook.md, or to NOT_CLASSES"
    assert not sorted(set(runbook) - source), "Weir no longer has these classes"
    assert not {name for name in runbook if runbook.count(name) > 1}
