"""Going on after a restore or a lost disk, when the sinks have had more than the state knows."""

import json
import shutil
from collections import Counter

import pytest

from harness.kafka import Topic
from harness.receiver import Receiver

PAGE = "CREATE FLOW page AS INSERT INTO webhooks.hook BY NAME SELECT * FROM STREAM bronze;"


@pytest.fixture
def receiver(pipeline, source):
    with Receiver() as new:
        pipeline.settings["webhook.hook.url"] = new.url
        pipeline.sql += PAGE
        yield new


def back_up(pipeline):
    folder = str(pipeline.scratch / "backup")
    pipeline.spawn("backup", folder, "--pipeline", str(pipeline.folder)).expect_exit(0)


def lose_disk(pipeline, restores):
    shutil.rmtree(pipeline.state)
    if restores:
        folder = str(pipeline.scratch / "backup")
        pipeline.spawn("restore", folder, "--pipeline", str(pipeline.folder)).expect_exit(0)


def alerts(receiver):
    return sorted(body["id"] for body in receiver.accepted())


def latest_values(topic):
    latest = {record.key: record.value for record in topic.records()}
    return sorted((json.loads(value) for value in latest.values() if value), key=str)


@pytest.mark.parametrize("restores", [True, False])
def test_one_command_resumes_with_each_row_once(kafka, pipeline, source, sink, receiver, restores):
    source.grow(3)
    pipeline.sql += """CREATE MATERIALIZED VIEW small AS
        SELECT id DIV 100 AS hundred, count(*) AS n FROM bronze GROUP BY ALL HAVING n < 100;"""
    keyed = pipeline.writes("keyed", publish="small", envelope="upsert", key="hundred")
    running = pipeline.start()
    source.send_ids(range(150))
    running.wait_for_records(sink, 150)
    back_up(pipeline)
    source.send_ids(range(150, 250))
    running.wait_until(lambda: len(receiver.requests) == 250, "the alerts")
    running.stop()
    source.send_ids(range(250, 320))
    lose_disk(pipeline, restores)

    pipeline.run_fails("OUTPUT_ALREADY_SENT", "--sinks suppress")
    pipeline.run("--sinks", "suppress")
    source.send_ids([320])
    pipeline.run()

    assert pipeline.ids("bronze") == sink.ids() == alerts(receiver) == list(range(321))
    assert latest_values(keyed) == [{"hundred": 3, "n": 21}]


def test_a_restore_warns_if_the_commits_topic_is_gone(kafka, pipeline, source, sink):
    source.send_ids(range(10))
    pipeline.run()
    back_up(pipeline)
    lose_disk(pipeline, restores=True)
    Topic(kafka, f"{pipeline.name}.weir-commits").delete()

    assert "OUTPUT_UNCERTAIN" in pipeline.run().stderr
    assert sink.ids() == list(range(10))


def test_a_kill_while_resuming_doubles_nothing(pipeline, source, sink):
    source.send_ids(range(10))
    pipeline.run()
    back_up(pipeline)
    source.send_ids(range(10, 20))
    pipeline.run()
    source.send_ids(range(20, 30))
    lose_disk(pipeline, restores=True)

    for step in ("before-kafka-commit:1", "after-kafka-commit:1", "after-store-commit:3"):
        crash = {"WEIR_CRASH_AT": step}
        pipeline.spawn_run("--sinks", "suppress", environment=crash).expect_exit(-9)
    pipeline.run()

    assert pipeline.ids("bronze") == sink.ids() == list(range(30))


@pytest.mark.parametrize("restores", [True, False])
def test_a_pipeline_that_only_alerts_waits_for_the_choice(pipeline, source, receiver, restores):
    source.send_ids([0])
    pipeline.run()
    back_up(pipeline)
    source.send_ids([1])
    pipeline.run()
    source.send_ids([2])
    lose_disk(pipeline, restores)

    for _ in range(2):
        pipeline.run_fails("OUTPUT_ALREADY_SENT", "webhook hook")
    pipeline.run("--sinks", "suppress")
    pipeline.run()
    assert alerts(receiver) == [0, 1, 2]

    lose_disk(pipeline, restores)
    pipeline.run("--sinks", "resend")
    assert Counter(alerts(receiver)) == {0: 1 if restores else 2, 1: 2, 2: 2}


def test_a_backup_that_misses_no_alert_needs_no_choice(pipeline, source, receiver):
    source.send_ids([0])
    pipeline.run()
    back_up(pipeline)
    lose_disk(pipeline, restores=True)
    source.send_ids([1])

    pipeline.run()

    assert alerts(receiver) == [0, 1]


@pytest.mark.parametrize("restores", [True, False])
def test_alerts_from_files_can_be_suppressed_as_a_whole(pipeline, receiver, restores):
    landing = pipeline.folder / "landing"
    landing.mkdir()
    pipeline.sql = f"""CREATE STREAMING TABLE bronze AS
        SELECT * FROM STREAM read_files('landing', format => 'json', schema => 'id INT'); {PAGE}"""
    (landing / "0.json").write_text('{"id": 0}')
    pipeline.run()
    back_up(pipeline)
    (landing / "1.json").write_text('{"id": 1}')
    pipeline.run()
    lose_disk(pipeline, restores)

    if restores:
        pipeline.run_fails("OUTPUT_ALREADY_SENT", "webhook hook")
    pipeline.run("--sinks", "suppress").expect_exit(0, "OUTPUT_UNCERTAIN")
    (landing / "2.json").write_text('{"id": 2}')
    pipeline.run()

    assert pipeline.ids("bronze") == alerts(receiver) == [0, 1, 2]


def test_windows_of_a_realtime_run_come_out_once_through_a_restore(kafka, pipeline, receiver):
    events = kafka.new_topic()
    pipeline.reads("events", events, schema="at TIMESTAMP")
    out = pipeline.writes("out")
    minutes = """SELECT minute(window.start) AS id, count(*) AS n FROM STREAM topics.events
        WATERMARK at DELAY OF INTERVAL 0 SECONDS GROUP BY window(at, '1 minute')"""
    pipeline.sql = f"""CREATE FLOW emit AS INSERT INTO topics.out BY NAME {minutes};
        CREATE FLOW page AS INSERT INTO webhooks.hook BY NAME {minutes};"""

    def close_minutes(running, first, end):
        events.send_rows({"at": f"2024-01-01T10:0{i}:30Z"} for i in range(first, end + 1))
        running.wait_for_records(out, end)
        running.wait_until(lambda: len(receiver.requests) >= end, "the alerts")

    running = pipeline.spawn_run("--mode", "realtime")
    close_minutes(running, 0, 3)
    back_up(pipeline)
    close_minutes(running, 4, 6)
    running.stop()
    lose_disk(pipeline, restores=True)
    running = pipeline.spawn_run("--mode", "realtime", "--sinks", "suppress")
    close_minutes(running, 7, 9)
    running.stop()

    assert out.ids() == alerts(receiver) == list(range(9))


def add_fragile_page(pipeline, divisor):
    pipeline.sql = pipeline.sql.partition("-- fragile")[0].replace(PAGE, "") + (
        f"""-- fragile
        CREATE STREAMING TABLE clean AS SELECT id, 6 DIV ({divisor}) AS n FROM STREAM bronze;
        CREATE FLOW page AS INSERT INTO webhooks.hook BY NAME SELECT * FROM STREAM clean;"""
    )


@pytest.mark.parametrize("sent_since", [[], [2]])
def test_a_rollback_sends_what_a_failed_flow_held_back_and_resolves_its_alert(
    pipeline, source, receiver, sent_since
):
    with Receiver() as pager:
        pipeline.settings |= {
            "webhook.pager.url": pager.url,
            "webhook.pager.when": "level = 'ERROR' AND origin.flow_name IS NOT NULL",
            "webhook.pager.resolve.when": "details:update_progress.state = 'COMPLETED'",
        }
        add_fragile_page(pipeline, "id")
        source.send_ids([1])
        pipeline.run()
        back_up(pipeline)
        add_fragile_page(pipeline, "id - 3")
        source.send_ids(sent_since)
        pipeline.run()
        source.send_ids([3])
        pipeline.run_fails("DIVIDE_BY_ZERO")

        add_fragile_page(pipeline, "id")
        backup = str(pipeline.scratch / "backup")
        restore = pipeline.spawn("restore", backup, "--replace", "--pipeline", str(pipeline.folder))
        restore.expect_exit(0)
        assert "--sinks suppress" in pipeline.run("--dry-run").stdout
        pipeline.run("--sinks", "suppress")
        assert alerts(receiver) == [1, *sent_since, 3]
        assert len(pager.accepted()) == 2


def test_a_refresh_sends_a_webhook_the_rows_that_its_flow_had_yet_to_read(
    pipeline, source, receiver
):
    source.send_ids([1, 2])
    pipeline.run()
    source.send_ids([3])
    pipeline.run("--refresh=bronze")
    source.send_ids([4])
    pipeline.run("--full-refresh", "--sinks", "suppress")
    assert alerts(receiver) == [1, 2, 3, 4]


def test_a_flow_that_returns_with_its_dropped_table_sends_nothing_twice(pipeline, source, sink):
    pipeline.settings["pipelines.dropInactiveTables"] = "true"
    whole, topics = pipeline.sql, pipeline.topics
    source.send_ids([1, 2])
    pipeline.run()
    pipeline.sql, pipeline.topics = "CREATE MATERIALIZED VIEW other AS SELECT 1 AS id", {}
    pipeline.run()
    pipeline.sql, pipeline.topics = whole, topics
    source.send_ids([3])
    assert "--full-refresh" in pipeline.run("--dry-run").stdout
    pipeline.run("--full-refresh", "--sinks", "suppress")
    assert sink.ids() == [1, 2, 3]


def test_state_in_a_shared_folder_belongs_to_one_pipeline(pipeline, source, tmp_path):
    pipeline.settings["state.dir"] = tmp_path / "shared"
    pipeline.run()
    pipeline.settings["name"] = f"{pipeline.name}_other"
    pipeline.run_fails("STATE_OF_ANOTHER_PIPELINE", pipeline.name)
