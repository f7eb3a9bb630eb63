"""Looking at a pipeline from another process: weir status, and queries of topics."""

import json
import subprocess
import time

WINDOWS = """CREATE STREAMING TABLE counts AS SELECT window(ts, '1 minute') AS w, count(*) AS n
FROM STREAM topics.orders WATERMARK ts DELAY OF INTERVAL 10 SECONDS GROUP BY 1;"""


def status(pipeline):
    """The pipeline's line, then each flow's."""
    process = pipeline.spawn("status", str(pipeline.folder), "--format", "jsonl")
    process.expect_exit(0)
    return [json.loads(line) for line in process.stdout.splitlines()]


def test_status_follows_a_run_from_start_to_kill(pipeline, kafka):
    orders = kafka.new_topic()
    pipeline.reads("orders", orders, schema="ts TIMESTAMP")
    pipeline.sql = WINDOWS
    assert status(pipeline)[0]["state"] == "new"
    run = pipeline.start()
    assert "has had no rows" in status(pipeline)[1]["waiting"]

    orders.send_rows([{"ts": "2024-01-01 10:05:30"}])
    run.wait_until(lambda: "watermark" in status(pipeline)[1], "a watermark")
    whole, flow = status(pipeline)
    assert whole["state"] == flow["state"] == "running"
    assert flow["watermark"] == "2024-01-01T10:05:20.000Z"
    assert flow["waiting"].endswith("when topics.orders reaches 2024-01-01 10:06:10")
    assert (flow["inputs"][0]["lag"], flow["state_keys"]) == (0, 1)

    run.kill()
    orders.send_rows([{"ts": "2024-01-01 10:05:31"}] * 3)
    whole, flow = status(pipeline)
    assert (whole["state"], flow["inputs"][0]["lag"]) == ("interrupted", 3)


def test_status_shows_a_view_that_a_fault_holds(pipeline, source):
    pipeline.sql += "CREATE MATERIALIZED VIEW v AS SELECT 1 / sum(id) AS x FROM bronze;"
    source.send_ids([0])
    run = pipeline.start()
    run.wait_until(lambda: status(pipeline)[2]["state"] == "held", "the fault")
    assert status(pipeline)[2]["error_class"] == "DIVIDE_BY_ZERO"
    source.send_ids([1])
    run.wait_until(lambda: status(pipeline)[2]["state"] == "running", "the recovery")


def test_status_shows_no_lag_for_rows_that_come_from_no_source(pipeline):
    pipeline.sql = """
        CREATE MATERIALIZED VIEW one AS SELECT 1 AS x;
        CREATE MATERIALIZED VIEW few AS SELECT id FROM range(5);
    """
    pipeline.run()
    flows = status(pipeline)[1:]
    assert [[source["lag"] for source in flow["inputs"]] for flow in flows] == [[], [0]]


def test_status_does_not_wait_long_for_a_broker_that_is_down(pipeline, source, broker):
    pipeline.run()
    with broker.frozen():
        started = time.monotonic()
        flow = status(pipeline)[1]
        assert time.monotonic() - started < 15
    assert "did not answer" in flow["inputs"][0]["lag_unknown"]


def test_status_does_not_ask_kafka_with_a_setting_that_is_missing(pipeline, source):
    pipeline.run()
    pipeline.settings["kafka.client.id"] = "${env:A_VARIABLE_THAT_IS_NOT_SET}"
    reason = status(pipeline)[1]["inputs"][0]["lag_unknown"]
    assert reason == '"kafka.client.id" lacks its environment variable or file'


def test_a_query_reads_topics_up_to_their_ends(pipeline, source, sink):
    source.send_ids(range(5000))
    pipeline.run()
    for topic in ("source", "sink"):
        assert pipeline.ids(f"topics.{topic}") == list(range(5000))


def test_a_blocked_query_sees_one_commit_and_does_not_hold_the_pipeline(pipeline, source):
    pipeline.sql += "CREATE STREAMING TABLE silver AS SELECT * FROM STREAM bronze;"
    source.send_ids(range(50_000))
    run = pipeline.start()

    def silver_has(count):
        return lambda: pipeline.query("SELECT count(*) AS n FROM silver") == [{"n": count}]

    run.wait_until(silver_has(50_000), "the first rows")
    both = "SELECT id FROM bronze UNION ALL SELECT id FROM silver"
    command = [pipeline.binary, "sql", "--pipeline", pipeline.folder, "--format", "jsonl", both]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={}) as query:
        query.stdout.readline()
        source.send_ids(range(50_000, 51_000))
        run.wait_until(silver_has(51_000), "rows beside the blocked query")
        assert query.poll() is None
        assert 1 + len(query.stdout.readlines()) == 100_000
