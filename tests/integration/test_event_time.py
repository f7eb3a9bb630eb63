"""Windows, joins and views on real Kafka: their state comes through kill -9 exactly."""

import itertools
import random
import shutil
import signal
import time
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from harness.kafka import Topic
from harness.pipeline import COMMIT_STEPS

EXAMPLE = Path(__file__).parents[2] / "examples" / "ad-clicks"
START = datetime(2025, 1, 1)
ROUND_S = 120

SQL = """
CREATE FLOW counts AS INSERT INTO topics.counts BY NAME
SELECT unix_seconds(window.start) % 86400 AS start, ad, count(*) AS views
FROM STREAM topics.views WATERMARK at DELAY OF INTERVAL 5 SECONDS
GROUP BY window(at, '10 seconds'), ad;

CREATE OR REFRESH STREAMING TABLE outcomes AS
SELECT v.id, v.ad, c.id IS NOT NULL AS clicked
FROM STREAM topics.views WATERMARK at DELAY OF INTERVAL 5 SECONDS v
LEFT JOIN STREAM topics.clicks WATERMARK at DELAY OF INTERVAL 30 SECONDS c
  ON c.id = v.id AND c.at BETWEEN v.at AND v.at + INTERVAL 15 SECONDS;

CREATE OR REFRESH MATERIALIZED VIEW rates AS
SELECT ad, count_if(clicked) AS clicks FROM outcomes GROUP BY ad;
"""


def at(second):
    return (START + timedelta(seconds=second)).isoformat()


@pytest.mark.parametrize("memory", ["512m", "1"])
def test_a_window_and_an_outer_join_through_kills_at_each_step(kafka, pipeline, memory):
    views, clicks = kafka.new_topic(partitions=3), kafka.new_topic(partitions=2)
    pipeline.reads("views", views, schema="id INT, ad INT, at TIMESTAMP")
    pipeline.reads("clicks", clicks, schema="id INT, at TIMESTAMP")
    counts = pipeline.writes("counts")
    outcomes = pipeline.writes("outcomes", publish="outcomes")
    rates = pipeline.writes("rates", publish="rates", envelope="upsert", key="ad", partitions=1)
    pipeline.sql = SQL
    pipeline.settings["state.memory"] = memory

    chance = random.Random(1)
    expected_counts, expected_outcomes = Counter(), []
    for number, (arrival, step) in enumerate(itertools.product((1, 2), COMMIT_STEPS)):
        seen, clicked = [], []
        for second in range(number * ROUND_S, (number + 1) * ROUND_S):
            for _ in range(5):
                view = {"id": len(expected_outcomes), "ad": chance.randrange(7)}
                wait_s = chance.randrange(40)
                seen.append({**view, "at": at(second)})
                if wait_s < 20:
                    clicked.append({"id": view["id"], "at": at(second + wait_s)})
                expected_counts[second // 10 * 10, view["ad"]] += 1
                expected_outcomes.append({**view, "clicked": wait_s <= 15})
        views.send_rows(seen)
        clicks.send_rows(clicked)
        pipeline.settings["threads"] = 1 + number % 3
        # The first two commits to the store come before any input is read.
        crash = f"{step}:{arrival + 2 if 'store' in step else arrival}"
        process = pipeline.spawn_run("--mode", "continuous", environment={"WEIR_CRASH_AT": crash})
        process.expect_exit(-signal.SIGKILL)

    views.send_rows([{"id": -1, "at": at(10_000)}])
    clicks.send_rows([{"id": -2, "at": at(10_000)}])
    assert " late" not in pipeline.run().stderr

    found = sorted((row["start"], row["ad"], row["views"]) for row in counts.rows())
    assert found == sorted((*key, count) for key, count in expected_counts.items())
    assert sorted(outcomes.rows(), key=lambda row: row["id"]) == expected_outcomes
    latest = {row["ad"]: row["clicks"] for row in rates.rows()}
    assert latest == Counter(row["ad"] for row in expected_outcomes if row["clicked"])


def test_an_outage_does_not_count_towards_the_idle_timeout(broker, kafka, pipeline):
    timeout_s = 15
    views = kafka.new_topic()
    pipeline.reads("views", views, schema="id INT, at TIMESTAMP")
    pipeline.settings["pipelines.watermark.idleTimeout"] = f"{timeout_s} seconds"
    pipeline.sql = """
        CREATE STREAMING TABLE bronze AS SELECT * FROM STREAM topics.views;
        CREATE STREAMING TABLE counts AS SELECT count(*) AS id
        FROM STREAM bronze WATERMARK at DELAY OF INTERVAL 0 SECONDS GROUP BY window(at, '1 minute');
    """
    process = pipeline.start()
    views.send_rows([{"id": 1, "at": at(0)}])
    process.wait_until(lambda: pipeline.ids("bronze"), "the first row")
    with broker.killed():
        time.sleep(timeout_s)
    time.sleep(timeout_s / 3)  # The producer is slower than Weir to come back.
    views.send_rows([{"id": 2, "at": at(1)}, {"id": 3, "at": at(60)}])
    process.wait_until(lambda: pipeline.ids("counts"), "the window")
    assert pipeline.ids("counts") == [2]


def test_the_ad_clicks_example(kafka, pipeline, tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "example", ignore=shutil.ignore_patterns(".weir"))
    impressions, clicks = kafka.new_topic(), kafka.new_topic()
    impressions.send_rows(
        {"impression_id": number, "ad": "boots", "shown_at": at(second)}
        for number, second in enumerate([0, 10, 600])
    )
    clicks.send_rows(
        [{"impression_id": 0, "clicked_at": at(120)}, {"impression_id": 9, "clicked_at": at(600)}]
    )
    prefix = f"{kafka.new_name()}."
    settings = [
        f"kafka.bootstrap.servers={kafka.address}",
        f"prefix={prefix}",
        f"topics.impressions.topic={impressions.name}",
        f"topics.clicks.topic={clicks.name}",
    ]
    options = [word for setting in settings for word in ("--set", setting)]
    pipeline.spawn("run", str(folder), *options).expect_exit(0)
    last = Topic(kafka, prefix + "click_rates").rows()[-1]
    assert last == {"ad": "boots", "impressions": 2, "clicks": 1}
