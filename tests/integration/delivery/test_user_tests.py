"""weir test: given rows, expected rows, the diff and the JUnit report. No broker is running."""

import json
from xml.etree import ElementTree

import pytest

from harness.receiver import Receiver

SHOP = {
    "pipeline.properties": "kafka.bootstrap.servers=${env:UNSET}\n",
    "topics.properties": "orders.schema=id INT, who STRING, amount DECIMAL(8,2)\nbig.key=id\n",
    "shop.sql": """
        CREATE STREAMING TABLE raw AS SELECT * FROM STREAM topics.orders;
        CREATE STREAMING TABLE clean (CONSTRAINT known EXPECT (id > 0) ON VIOLATION FAIL UPDATE)
        AS SELECT * FROM STREAM raw;
        CREATE MATERIALIZED VIEW totals AS SELECT who, sum(amount) AS total FROM clean GROUP BY who;
        CREATE FLOW f AS INSERT INTO topics.big BY NAME SELECT * FROM STREAM clean WHERE amount > 9;
    """,
}
ORDERS = [{"id": 1, "who": "ada", "amount": 2.5}, {"id": 2, "who": "zoë", "amount": 10}]
TOTALS = [{"who": "zoë", "total": 10}, {"who": "ada", "total": 2.5}]


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def add_case(folder, files, name="one"):
    folder.write(
        {
            f"tests/{name}/{path}": lines(rows) if isinstance(rows, list) else rows
            for path, rows in files.items()
        }
    )


@pytest.fixture
def shop(folder):
    folder.write(SHOP)
    return folder


def test_rows_match_in_any_order_and_nothing_is_left_behind(shop):
    big = [{"id": 2, "_key": "2"}]
    add_case(
        shop,
        {"given/orders.jsonl": ORDERS, "expect/totals.jsonl": TOTALS, "expect/big.jsonl": big},
    )
    assert shop.weir("test") == "PASS  one\n1 passed, 0 failed\n"
    assert not (shop.path / ".weir").exists()


def test_a_cluster_is_tested_as_one_machine(shop):
    shop.write({"pipeline.properties": "cluster=true\nmode=continuous\n"})
    add_case(shop, {"given/orders.jsonl": ORDERS, "expect/totals.jsonl": TOTALS})
    assert shop.weir("test") == "PASS  one\n1 passed, 0 failed\n"


def test_the_diff_names_the_line_and_the_column(shop):
    wrong = [{"who": "ada", "total": 3}, {"who": "bob", "total": 1}]
    add_case(shop, {"given/orders.jsonl": ORDERS, "expect/totals.jsonl": wrong})
    output = shop.weir("test", status=1)
    assert '- {"who": "ada", "total": 3.00}  (line 1)' in output
    assert "total: expected 3.00, got 2.50" in output
    assert '- {"who": "bob", "total": 1.00}  (line 2)' in output
    assert '+ {"who": "zoë", "total": 10.00}' in output


@pytest.mark.parametrize("expected", [[], TOTALS[:1], TOTALS + TOTALS[:1]])
def test_a_row_too_many_or_too_few_fails(shop, expected):
    add_case(shop, {"given/orders.jsonl": ORDERS, "expect/totals.jsonl": expected})
    assert "FAIL  one" in shop.weir("test", status=1)


def test_each_step_is_an_update_with_its_own_expectations(shop):
    files = {
        "given/orders.2.jsonl": ORDERS[:1],
        "given/orders.10.jsonl": ORDERS[1:],
        "expect/totals.2.jsonl": TOTALS[1:],
        "expect/totals.jsonl": TOTALS,
    }
    add_case(shop, files)
    shop.weir("test")
    add_case(shop, {"expect/totals.2.jsonl": TOTALS})
    assert "expect/totals.2.jsonl: 1 row missing" in shop.weir("test", status=1)


def test_a_given_table_takes_the_place_of_its_flows(shop):
    add_case(shop, {"given/clean.jsonl": ORDERS, "expect/totals.jsonl": TOTALS})
    add_case(shop, {"expect/raw.jsonl": []})
    shop.weir("test")


def test_a_failure_passes_only_where_it_is_expected(shop):
    add_case(shop, {"given/orders.jsonl": [{"id": 0}], "expect/totals.jsonl": []})
    assert "known" in shop.weir("test", status=1)
    add_case(shop, {"expect/error.txt": "known\n"})
    shop.weir("test")
    add_case(shop, {"expect/error.txt": "DIVIDE_BY_ZERO\n"})
    assert 'but not with "DIVIDE_BY_ZERO"' in shop.weir("test", status=1)
    add_case(shop, {"given/orders.jsonl": ORDERS})
    assert "the update did not fail" in shop.weir("test", status=1)


def test_a_window_closes_when_a_later_step_moves_the_watermark(folder):
    sql = """CREATE STREAMING TABLE per_hour AS SELECT window.start AS hour, count(*) AS n
             FROM STREAM topics.hits WATERMARK at DELAY OF INTERVAL 1 MINUTE
             GROUP BY window(at, '1 hour')"""
    folder.write(SHOP | {"shop.sql": sql, "topics.properties": "hits.schema=at TIMESTAMP"})
    files = {
        "given/hits.1.jsonl": [{"at": "2025-01-01 10:10:00"}],
        "expect/per_hour.1.jsonl": [],
        "given/hits.2.jsonl": [{"at": "2025-01-01T11:05:00Z"}],
        "expect/per_hour.jsonl": [{"hour": "2025-01-01T12:00:00+02:00", "n": 1}],
    }
    add_case(folder, files)
    folder.weir("test")


@pytest.mark.parametrize("envelope", ["upsert", "debezium"])
@pytest.mark.parametrize("wire_format", ["json", "avro"])
def test_changes_are_plain_rows_whatever_the_topic_holds(folder, envelope, wire_format):
    topics = f"people.envelope={envelope}\npeople.key=id\npeople.format={wire_format}\n"
    sql = """CREATE STREAMING TABLE mirror;
             CREATE FLOW f AS AUTO CDC INTO mirror FROM STREAM topics.people KEYS (id)
             APPLY AS DELETE WHEN _op = 'd' SEQUENCE BY _sequence COLUMNS id, name"""
    settings = "kafka.bootstrap.servers=${env:UNSET}\nschema.registry.url=${env:UNSET}\n"
    folder.write({"pipeline.properties": settings, "topics.properties": topics, "a.sql": sql})
    changes = [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}, {"id": 1, "name": "c", "_op": "u"}]
    add_case(folder, {"given/people.jsonl": [*changes, {"id": 2, "_op": "d"}]})
    add_case(folder, {"expect/mirror.jsonl": [{"id": 1, "name": "c"}]})
    folder.weir("test")


def test_a_record_that_cannot_be_decoded_becomes_a_dead_letter(shop):
    files = {
        "test.properties": "topics.orders.on.error=dead-letter\n",
        "given/orders.jsonl": [{"_value": "not json"}, *ORDERS],
        "expect/topics.orders.dead-letters.jsonl": [{"_value": "not json"}],
        "expect/totals.jsonl": TOTALS,
    }
    add_case(shop, files)
    shop.weir("test")


def test_a_webhooks_rows_are_compared_and_never_sent(shop):
    with Receiver() as receiver:
        hook = f"webhook.sales.url={receiver.url}\nwebhook.sales.when=true\n"
        flow = "CREATE FLOW page AS INSERT INTO webhooks.sales BY NAME SELECT * FROM STREAM clean"
        shop.write({"pipeline.properties": SHOP["pipeline.properties"] + hook, "page.sql": flow})
        add_case(shop, {"given/orders.jsonl": ORDERS, "expect/webhooks.sales.jsonl": ORDERS})
        shop.weir("test")
        add_case(shop, {"expect/webhooks.sales.jsonl": ORDERS[:1]})
        assert '"amount": 10.00' in shop.weir("test", status=1)
        add_case(shop, {"given/orders.jsonl": [{"id": 0}]})
        shop.weir("test", status=1)
        assert not receiver.requests


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n  \n" + text.replace("\n", " \n\n"),
        lambda text: text.rstrip(),
    ],
    ids=["bom", "crlf", "blank lines", "no last newline"],
)
@pytest.mark.parametrize("given", ["orders", "Clean"])
def test_files_may_be_as_editors_save_them(shop, saved, given):
    add_case(shop, {f"given/{given}.jsonl": saved(lines(ORDERS))})
    add_case(shop, {"expect/totals.jsonl": saved(lines(TOTALS))})
    shop.weir("test")


def test_letter_case_counts_only_in_a_topics_records_as_it_does_in_kafka(shop):
    orders, totals = (lines(rows).replace('"who"', '"WHO"') for rows in (ORDERS, TOTALS))
    add_case(shop, {"given/clean.jsonl": orders, "expect/totals.jsonl": totals})
    shop.weir("test")
    add_case(shop, {"given/orders.jsonl": orders})
    assert "another letter case" in shop.weir("test", status=1)


@pytest.mark.parametrize("target", ["dev", "prod"], ids=["files", "topic"])
def test_a_failed_case_names_the_given_values_that_do_not_fit(folder, target):
    folder.weir("init", ".")
    given = [{"order_id": 1, "amount": "N/A"}, {"order_id": 2, "amout": 5}]
    add_case(folder, {"given/orders.jsonl": given, "expect/revenue.jsonl": []})
    assert "note" not in folder.weir("test", "--target", target)
    add_case(folder, {"expect/revenue.jsonl": [{"orders": 2}]})
    notes = folder.weir("test", "--target", target, status=1).split("given/orders.jsonl:")
    assert notes[1].startswith('1: note: field "amount" holds "N/A"')
    assert notes[2].startswith("2: note:")
    assert "amout" in notes[2]


@pytest.mark.parametrize(
    ("path", "text", "complaint"),
    [
        ("given/ordres.jsonl", "", 'Did you mean "topics.orders"?'),
        ("given/orders.json", "", "does not end in .jsonl"),
        ("given/orders.jsonl", '{"id": 1}\n{"id": 2},\n', "given/orders.jsonl:2"),
        ("given/orders.jsonl", '[{"id": 1}]\n', "not one JSON object"),
        ("given/orders.jsonl", '{"_partition": -1}\n', '"_partition" must be'),
        ("given/orders.10000.jsonl", "", "a step above 9999"),
        ("expect/totals.jsonl", '{"totl": 1}\n', 'Did you mean "total"?'),
        ("expect/totals.jsonl", '{"total": "much"}\n', "expect/totals.jsonl:1"),
        ("expected/totals.jsonl", "", "is in neither given/ nor expect/"),
    ],
)
def test_a_slip_in_a_test_is_an_error_and_never_a_pass(shop, path, text, complaint):
    add_case(shop, {"given/orders.jsonl": ORDERS, "expect/totals.jsonl": TOTALS, path: text})
    assert complaint in shop.weir("test", status=2)


def test_nothing_to_check_is_an_error(shop):
    assert "has no tests" in shop.weir("test", status=2)
    add_case(shop, {"given/orders.jsonl": ORDERS})
    assert "expects nothing" in shop.weir("test", status=2)
    assert "no test named two" in shop.weir("test", "--case", "two", status=2)


def test_junit_has_each_outcome_and_keeps_text_as_text(shop):
    odd = [{"who": "</failure>&\uffff", "total": 1}]
    add_case(shop, {"given/orders.jsonl": ORDERS, "expect/totals.jsonl": TOTALS}, "a")
    add_case(shop, {"given/orders.jsonl": ORDERS, "expect/totals.jsonl": odd}, 'b <"&')
    add_case(shop, {"expect/nothing.jsonl": []}, "c")
    shop.weir("test", "--junit", "out/report.xml", status=2)
    suite = ElementTree.parse(shop.path / "out/report.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["3", "1", "1"]
    outcomes = {case.get("name"): [part.tag for part in case] for case in suite}
    assert outcomes == {"a": [], 'b <"&': ["failure"], "c": ["error"]}
    assert "</failure>&?" in suite[1][0].text
    assert shop.weir("test", "--case", "a*") == "PASS  a\n1 passed, 0 failed\n"
    assert "OUTPUT_FAILED" in shop.weir("test", "--case", "a", "--junit", "out", status=1)
