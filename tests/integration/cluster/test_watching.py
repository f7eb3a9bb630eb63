"""Whichever instance is asked, it speaks for the whole cluster."""

import json
import re

from harness.kafka import Record, Topic
from harness.receiver import Receiver
from harness.served import Served


def test_dead_letters_expectations_and_metrics_count_all_shards(kafka, shop):
    pipeline = shop.pipeline
    letters = Topic(kafka, kafka.new_name())
    pipeline.reads("source", shop.source, on_error="dead-letter", dead_letter_topic=letters.name)
    pipeline.settings["http.listen"] = "127.0.0.1:0"
    pipeline.sql += """CREATE STREAMING TABLE even (CONSTRAINT is_even EXPECT (id % 2 = 0)
        ON VIOLATION DROP ROW) AS SELECT * FROM STREAM bronze;"""
    shop.form(0, 1)
    shop.feed()
    shop.source.send(Record(f"bad {i}".encode(), partition=i) for i in range(4))
    shop.expect_exact()
    shop.wait_until(lambda: len(letters.visible_records()) == 4, "the dead letters")

    for process in shop.processes.values():
        served = Served(process)
        served.wait_for_status("ok")
        served.wait_for_rows("bronze", 40)
        served.wait_for_rows("even", 20)
        assert served.query("SELECT sum(n) AS n FROM totals") == [{"n": 40}]
    status = shop.ask("status", str(pipeline.folder))
    assert len(json.loads(status.split("\n")[0])["instances"]) == 2

    shop.stop()
    counts = shop.query("""
        SELECT sum(details:flow_progress.data_quality.dropped_records::int) AS dropped,
          sum(details:flow_progress.metrics.num_dead_letters::int) AS letters,
          count(*) - count(DISTINCT sequence) AS repeats FROM event_log()""")
    assert counts == [{"dropped": 20, "letters": 4, "repeats": 0}]
    assert sorted(record.value for record in letters.records()) == [
        f"bad {i}".encode() for i in range(4)
    ]


def test_a_failure_on_all_shards_pages_once_and_a_fix_goes_on_from_there(shop, pager):
    sql = shop.pipeline.sql
    risky = "CREATE STREAMING TABLE risky AS SELECT id, {} AS n FROM STREAM bronze;"
    shop.pipeline.sql = sql + risky.format("1 / (id DIV 20 - 1)")
    shop.form(0, 1)
    shop.feed()
    shop.expect_exact()
    shop.wait_until(lambda: shop.logs().count("DIVIDE_BY_ZERO") == 2, "both to tell of it")
    shop.wait_until(pager.accepted, "the page")
    for process in shop.processes.values():
        process.child.terminate()
    for number, process in list(shop.processes.items()):
        process.expect_exit(1)
        shop.kill(number)
    pages = [event["event_type"] for event in pager.accepted()]
    assert pages.count("flow_progress") == 1

    shop.pipeline.sql = sql + risky.format("try_divide(1, id DIV 20 - 1)")
    shop.form(0, 1)
    shop.expect_exact()
    shop.wait_until_read()
    assert sorted(row["id"] for row in shop.query("FROM risky")) == list(range(40))
    assert len(pager.accepted()) == len(pages)


def test_the_hint_of_a_bad_row_names_a_way_that_a_cluster_has(shop):
    shop.pipeline.sql += "CREATE STREAMING TABLE risky AS SELECT 1 / (id - 7) n FROM STREAM bronze;"
    shop.form(0)
    shop.feed()
    offer = re.compile(r"add (\S+) to the setting pipelines.skip")
    shop.wait_until(lambda: offer.search(shop.logs()), "the hint")
    shop.pipeline.settings["pipelines.skip"] = offer.search(shop.logs())[1]
    shop.kill(0)
    shop.start(0)
    shop.wait_until(lambda: len(shop.query("FROM risky")) == 39, "the other rows")
    assert len(shop.query("FROM dead_letters()")) == 1


def test_a_flow_that_fails_is_retried_while_the_others_go_on(shop, pager):
    pipeline = shop.pipeline
    pipeline.settings |= {"development": "false", "pipelines.maxFlowRetryAttempts": 50}
    pipeline.sql += """CREATE STREAMING TABLE late AS SELECT * FROM STREAM
        read_files('arrives', format => 'json', schema => 'id INT');"""
    shop.form(0, 1)
    shop.feed()
    shop.expect_exact()
    arriving = pipeline.scratch / "arrives"
    arriving.mkdir()
    (arriving / "a.json").write_text('{"id": 1}\n')
    arriving.rename(pipeline.folder / "arrives")
    shop.wait_until(lambda: shop.query("FROM late") == [{"id": 1}], "the retry")
    assert {event["origin"]["flow_name"] for event in pager.accepted()} == {"main.default.late"}


def test_a_webhook_gets_each_row_of_each_shard(shop):
    with Receiver() as receiver:
        shop.pipeline.settings |= {"webhook.all.url": receiver.url, "webhook.all.publish": "bronze"}
        shop.form(0, 1)
        shop.feed()
        shop.kill(1)
        shop.feed()

        def distinct():
            return sorted(
                {request.id: request.json["id"] for request in receiver.requests}.values()
            )

        shop.wait_until(lambda: len(distinct()) >= 80, "all messages")
        assert distinct() == list(range(80))


def test_the_changes_of_a_view_come_from_all_shards(shop):
    shop.form(0, 1)
    for _ in range(2):
        shop.feed(28)
        shop.expect_exact()
    net = """SELECT sum(if(_change_type IN ('insert', 'update_postimage'), n, -n)) AS n
        FROM table_changes('totals', 0)"""
    assert shop.query(net) == [{"n": 56}]
