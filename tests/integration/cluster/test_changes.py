"""New SQL, new columns, full refreshes, and the move from one machine."""

import json

import pytest

from harness.receiver import Answer, Receiver

ADDED = "CREATE STREAMING TABLE added AS SELECT id FROM STREAM bronze;"


def test_a_rolling_update_switches_once_most_instances_have_the_new_sql(shop):
    shop.form(0, 1, 2)
    shop.feed()
    shop.pipeline.sql += ADDED
    shop.stop(2)
    newcomer = shop.start(2)
    shop.wait_until(lambda: "stands by" in newcomer.stderr, "the newcomer to stand by")
    shop.feed()
    shop.expect_exact()
    assert not any(
        flow["flow"].endswith("added") and flow["state"] != "new" for flow in shop.flows()
    )

    for number in (1, 0):
        shop.stop(number)
        shop.start(number)
        shop.feed()
    shop.wait_until_formed()
    shop.expect_exact()
    shop.wait_until_read()
    assert sorted(row["id"] for row in shop.query("FROM added")) == list(range(shop.fed))


@pytest.mark.parametrize(
    ("old", "new", "status", "refusal"),
    [
        ("SELECT * FROM", "SELECT id::STRING AS id FROM", 1, "full-refresh"),
        ("SELECT * FROM", "SELECT nothing FROM", 2, "UNRESOLVED_COLUMN"),
    ],
)
def test_a_harmful_change_is_refused_before_it_joins(shop, old, new, status, refusal):
    pipeline = shop.pipeline
    shop.form(0)
    shop.feed()
    shop.expect_exact()
    sql = pipeline.sql
    pipeline.sql = sql.replace(old, new)
    shop.refuses(1, refusal, status=status)
    pipeline.sql = sql
    shop.feed()
    shop.expect_exact()
    assert shop.processes[0].stderr.count("Instance runs") == 1


def test_a_change_is_checked_against_rows_and_offsets_on_any_shard(shop):
    pipeline = shop.pipeline
    del pipeline.topics["sink.publish"]
    shop.form(0)
    sql = pipeline.sql

    def dry_run(*flags):
        process = pipeline.spawn_run("--dry-run", shop.state_option(9), *flags)
        process.expect_exit(0)
        return process.stdout

    for partition in range(4):
        pipeline.sql = sql
        shop.source.send_ids([1, 2], partition)
        shop.wait_until_read()
        assert f"bronze: keeps its {2 * partition + 2} rows" in dry_run()
        pipeline.sql = sql.replace("SELECT * FROM", "SELECT id::STRING AS id FROM")
        assert "--full-refresh=bronze" in dry_run()

    pipeline.sql = sql
    for partition in (0, 1):  # which two shards read
        shop.source.delete_before(1, partition)
        assert "Data would be lost" in dry_run("--full-refresh")
    shop.refuses(1, "REFRESH_WOULD_LOSE_DATA", arguments=["--set=pipelines.reset.token=one"])
    assert shop.processes[0].stderr.count("Instance runs") == 1


def test_a_view_with_rows_on_one_shard_is_recomputed_on_all(shop):
    pipeline, sql = shop.pipeline, shop.pipeline.sql
    view = "CREATE MATERIALIZED VIEW few AS SELECT {} AS n FROM bronze {};"
    steps = [
        ("count(*)", "", [40]),
        ("count(*)::STRING", "", ["40"]),
        ("count(*)::STRING", "GROUP BY id % 8", ["5"] * 8),
        ("id", "WHERE id = 3", [3]),
        ("id", "WHERE id < 2", [0, 1]),
    ]
    shop.feed()
    for column, clause, expected in steps:
        pipeline.sql = sql + view.format(column, clause)
        shop.form(0)
        shop.wait_until(
            lambda rows=expected: [row["n"] for row in shop.query("FROM few ORDER BY n")] == rows,
            f"{column} {clause}",
        )
        shop.stop()


def test_a_column_that_one_shard_meets_is_added_on_all(shop):
    del shop.pipeline.topics["source.schema"]
    shop.feed()
    shop.form(0, 1)
    shop.source.send_rows([{"id": 40, "note": "new"}], partition=3)
    shop.source.send_rows([{"id": 41, "size": 2}], partition=1)
    shop.fed += 2
    shop.expect_exact()
    assert shop.query("SELECT id, note, size FROM bronze WHERE id >= 39 ORDER BY id") == [
        {"id": 39},
        {"id": 40, "note": "new"},
        {"id": 41, "size": 2},
    ]


def test_a_full_refresh_needs_consent_and_happens_once(shop):
    shop.form(0, 1)
    shop.feed()
    shop.expect_exact()
    shop.refuses(2, "OUTPUT_ALREADY_SENT", arguments=["--full-refresh"])

    shop.start(2, "--full-refresh", "--sinks", "suppress")
    shop.wait_until_formed()
    shop.wait_until_read()
    shop.feed()
    shop.expect_exact()

    shop.stop(2)
    shop.start(2, "--full-refresh", "--sinks", "resend")
    shop.wait_for_output(2 * shop.fed)
    shop.kill(0)
    shop.wait_until_formed()
    shop.wait_until_read()
    shop.expect_totals()
    assert shop.sink.ids() == sorted(2 * list(range(shop.fed)))


def test_equal_flags_on_two_instances_are_applied_once_and_not_at_a_later_failover(shop):
    shop.form(0)
    shop.feed()
    shop.wait_for_output(40)
    shop.stop()
    shop.pipeline.sql += ADDED  # so that they listen for one another first
    for number in (0, 1):
        shop.start(number, "--full-refresh", "--sinks", "resend")
    shop.wait_until_formed()
    shop.wait_for_output(80)
    for number in (0, 1):
        shop.stop(number)
        shop.form(number)
    shop.wait_until_read()
    shop.stop()
    assert shop.sink.ids() == sorted(2 * list(range(40)))


def test_a_refresh_deletes_the_keys_that_an_upsert_topic_should_no_longer_have(shop):
    pipeline = shop.pipeline
    totals = pipeline.writes("totals", publish="totals", envelope="upsert", key="kind")

    def live():
        latest = {record.key: record.value for record in totals.visible_records()}
        return sorted(json.loads(value)["n"] for value in latest.values() if value)

    shop.form(0, 1)
    shop.feed(28)
    shop.wait_until(lambda: live() == [4] * 7, "seven keys")
    shop.stop()
    pipeline.sql = pipeline.sql.replace("% 7", "% 2")
    shop.start(0, "--full-refresh=totals")
    shop.start(1)
    shop.wait_until(lambda: live() == [14] * 2, "two keys")
    shop.feed(28)
    shop.wait_until(lambda: live() == [28] * 2, "their next values")


def test_a_reset_token_refreshes_once_in_a_rolling_update(shop):
    pipeline = shop.pipeline
    del pipeline.topics["sink.publish"], pipeline.topics["sink.topic"]
    shop.form(0, 1)
    shop.feed()
    shop.expect_totals()
    pipeline.settings["pipelines.reset.token"] = "one"
    for number in (1, 0):
        shop.stop(number)
        newcomer = shop.start(number)
        shop.wait_until(lambda new=newcomer: "Instance " in new.stderr, "its start")
        shop.expect_totals()
    shop.wait_until_formed()
    shop.feed()
    shop.expect_totals()
    resets = (
        "SELECT count(*) AS n FROM event_log() WHERE details:update_progress.state = 'RESETTING'"
    )
    assert shop.query(resets) == [{"n": 1}]


def test_one_machine_becomes_a_cluster_with_its_state(shop):
    pipeline = shop.pipeline
    pipeline.sql += """
        CREATE TEMPORARY VIEW kinds AS SELECT id % 5 AS kind, id FROM STREAM bronze;
        CREATE STREAMING TABLE latest;
        CREATE FLOW apply AS AUTO CDC INTO latest
        FROM STREAM kinds KEYS (kind) SEQUENCE BY id;
        CREATE STREAMING TABLE firsts AS SELECT DISTINCT id % 60 AS id FROM STREAM bronze;"""
    alone = ["--set=cluster=false", "--mode=triggered", shop.state_option(0)]
    shop.feed()
    pipeline.run(*alone)
    for partition in range(4):
        shop.source.delete_before(10, partition)

    shop.form(0)
    shop.form(1)
    shop.feed()
    shop.expect_exact()
    shop.wait_until_read()
    assert sorted(row["id"] for row in shop.query("FROM latest")) == list(range(75, 80))
    assert sorted(row["id"] for row in shop.query("FROM firsts")) == list(range(60))
    shop.stop()
    pipeline.sql += "CREATE MATERIALIZED VIEW sizes AS SELECT n, count(*) c FROM totals GROUP BY n;"
    shop.form(0, 1)
    sizes = [{"n": 11, "c": 4}, {"n": 12, "c": 3}]
    shop.wait_until(lambda: shop.query("FROM sizes ORDER BY n") == sizes, "a late reader")
    shop.stop()
    pipeline.spawn_run(*alone).expect_exit(1, "STATE_IS_IN_CLUSTER")


def test_a_partitions_old_rows_stay_before_its_new_ones_after_the_move(shop):
    pipeline = shop.pipeline
    del pipeline.topics["sink.publish"]
    shop.feed(4000)
    pipeline.run("--set=cluster=false", "--mode=triggered", shop.state_option(0))
    shop.form(0)
    shop.feed()
    shop.expect_totals()
    shop.stop()

    pipeline.sql += "CREATE STREAMING TABLE lanes AS SELECT id % 4 AS lane, id FROM STREAM bronze;"
    lanes = pipeline.writes("lanes", publish="lanes", key="lane", partitions=1)
    shop.form(0, 1)
    shop.wait_until(lambda: len(lanes.visible_records()) == shop.fed, "all rows")
    ids = [row["id"] for row in lanes.rows()]
    for lane in range(4):
        assert [number for number in ids if number % 4 == lane] == list(range(lane, shop.fed, 4))


def test_state_with_unsent_output_stays_on_its_machine(shop):
    with Receiver() as receiver:
        receiver.usual = Answer(401)
        shop.pipeline.settings |= {"webhook.all.url": receiver.url, "webhook.all.publish": "bronze"}
        shop.feed()
        alone = ["--set=cluster=false", "--mode=triggered", shop.state_option(0)]
        shop.pipeline.spawn_run(*alone).expect_exit(1, "WEBHOOK_REFUSED")
        shop.refuses(0, "STATE_NOT_ADOPTED", "webhook all")


def test_a_cluster_and_one_machine_never_send_what_the_other_has(shop):
    pipeline = shop.pipeline
    alone = ["--set=cluster=false", "--mode=triggered"]
    shop.feed()
    pipeline.run(*alone, shop.state_option(0))
    shop.refuses(1, "OUTPUT_ALREADY_SENT", "start that one first")
    shop.form(0)
    shop.feed()
    shop.expect_exact()
    for flags in ([], ["--sinks=resend"]):
        stray = pipeline.spawn_run(*alone, shop.state_option(2), *flags)
        stray.expect_exit(1, "STATE_IS_IN_CLUSTER")
    shop.expect_exact()
