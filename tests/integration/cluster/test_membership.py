"""Instances that join, leave, die, sleep and lose their disks."""

import random
import re
import shutil
from datetime import datetime, timedelta

from confluent_kafka import TopicPartition


def restored_bytes(process):
    sizes = re.findall(r"^Restored ([\d.,]+) (\w+) of", process.stderr, re.MULTILINE)
    units = {"KB": 1e3, "MB": 1e6}
    return sum(float(number.replace(",", "")) * units.get(unit, 1) for number, unit in sizes)


def test_no_row_is_lost_or_doubled_as_members_come_and_go(shop):
    shop.form(0)
    shop.feed()
    shop.form(1, 2)
    shop.feed()
    shop.kill(0)
    shop.feed()
    shop.wait_until_formed()
    shop.expect_exact()

    with shop.frozen(1):
        shop.feed()
        shop.expect_exact()
    shop.feed()
    shop.wait_until_formed()
    shop.expect_exact()

    shop.stop()
    shop.feed()
    shop.form(3)
    shop.expect_exact()


def test_an_instance_that_stops_hands_over_without_waiting_for_the_timeout(shop):
    shop.pipeline.settings["kafka.session.timeout.ms"] = 300_000
    shop.form(0, 1)
    shop.feed()
    shop.stop(0)
    shop.feed()
    shop.expect_exact()


def test_more_instances_than_shards_stand_by_and_take_over(shop):
    shop.pipeline.settings["cluster.shards"] = 1
    processes = [shop.start(0), shop.start(1)]
    shop.feed()
    shop.wait_until(lambda: "others have all the shards" in shop.logs(), "one to stand by")
    shop.kill(0 if "others have all" in processes[1].stderr else 1)
    shop.feed()
    shop.expect_exact()


def test_a_kept_disk_restores_only_what_it_lacks(shop):
    shop.pipeline.topics["source.schema"] = "id BIGINT, noise STRING"
    chance = random.Random(1)
    shop.source.send_rows({"id": i, "noise": chance.randbytes(500).hex()} for i in range(2000))
    shop.fed = 2000
    shop.form(0)
    shop.expect_exact()
    shop.stop()
    shop.form(1)
    shop.feed()
    shop.expect_exact()
    assert restored_bytes(shop.processes[1]) > 1e6
    shop.stop()

    shop.form(0)
    assert 0 < restored_bytes(shop.processes[0]) < 1e5
    shop.stop()
    state = shop.pipeline.scratch / "state-0" / "default"
    shutil.rmtree(state / "shard-1")
    (state / "shard-2" / "data.mdb").write_bytes(b"rubbish" * 2000)
    shop.form(0)
    shop.feed()
    shop.expect_exact()


def test_the_changelog_is_cut_and_still_restores_all(kafka, shop):
    shop.pipeline.settings |= {"cluster.shards": 1, "cluster.commit.interval": "0 seconds"}
    shop.pipeline.sql += """
        CREATE MATERIALIZED VIEW wide AS SELECT id % 40 AS kind,
          max(struct(id, transform(sequence(1, 400), i -> md5(concat(id, i))))) AS last
        FROM bronze GROUP BY 1;"""
    shop.form(0)
    consumer = kafka.consumer()
    changelog = TopicPartition(shop.internal("changelog").name, 0)

    def feed_until_cut():
        shop.feed()
        return consumer.get_watermark_offsets(changelog)[0] > 0

    shop.wait_until(feed_until_cut, "the changelog to be cut")
    consumer.close()
    shop.kill(0)
    shop.form(1)
    shop.expect_exact()
    lasts = sorted(row["id"] for row in shop.query("SELECT last.id FROM wide"))
    assert lasts == list(range(shop.fed - 40, shop.fed))


def test_a_shard_with_a_backlog_holds_the_watermark_back_for_all(shop):
    pipeline, start, seconds = shop.pipeline, datetime(2025, 1, 1), 60_000
    pipeline.topics["source.schema"] = "id BIGINT, at TIMESTAMP, padding STRING"
    pipeline.settings["state.memory"] = "8m"
    pipeline.sql += """
        CREATE STREAMING TABLE minutes AS SELECT window.start, count(*) AS n
        FROM STREAM topics.source WATERMARK at DELAY OF INTERVAL 1 SECOND
        GROUP BY window(at, '1 minute');"""

    def row(second):
        return {
            "id": 0,
            "at": (start + timedelta(seconds=second)).isoformat(),
            "padding": "x" * 400,
        }

    shop.source.send_rows(map(row, range(seconds)), partition=3)
    shop.source.send_rows([row(seconds + 600)], partition=0)
    shop.form(0, 1)
    shop.wait_until_read()
    total = "SELECT count(*) AS windows, sum(n) AS rows FROM minutes"
    shop.wait_until(lambda: shop.query(total)[0]["windows"] == seconds // 60, "all windows")
    assert shop.query(total)[0]["rows"] == seconds


def test_the_cluster_waits_out_a_broker_that_is_killed(broker, shop):
    shop.form(0, 1)
    shop.feed()
    with broker.killed():
        pass
    shop.feed()
    shop.expect_exact()
