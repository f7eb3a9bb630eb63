"""Internal topics that are not as they should be, and what a cluster does not do."""

import pytest

from harness.kafka import Record


def recreate(topic):
    partitions = topic.partition_count()
    topic.delete()
    topic.create(partitions, {"retention.ms": "-1"})


DAMAGE = {
    "no changelog": ("changelog", lambda topic: topic.delete(), "is missing"),
    "new changelog": ("changelog", recreate, "re-created"),
    "cut changelog": ("changelog", lambda topic: topic.delete_before(1), "is truncated"),
    "wider changelog": ("changelog", lambda topic: topic.grow(5), "has 5 partitions"),
    "no ledger": ("ledger", lambda topic: topic.delete(), "has lost the commit"),
    "foreign ledger": (
        "ledger",
        lambda topic: topic.send([Record(b"hello", b"key", partition=0)]),
        "Weir did not write",
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_internal_topic_stops_the_start(shop, damage):
    suffix, harm, complaint = DAMAGE[damage]
    shop.form(0)
    shop.feed()
    shop.wait_for_output(40)
    shop.stop()
    harm(shop.internal(suffix))
    shop.feed()
    shop.refuses(1, "CLUSTER_TOPIC_DAMAGED", f"weir-{suffix}", complaint)
    assert shop.sink.ids() == list(range(40))


def test_a_changelog_that_is_cut_under_a_running_cluster_stops_it_and_pages_once(shop, pager):
    shop.form(0, 1)
    shop.internal("changelog").delete_before(1)
    for process in shop.processes.values():
        process.expect_exit(1, "CLUSTER_TOPIC_DAMAGED", "is truncated")
    assert len(pager.accepted()) == 1


def test_a_changelog_that_is_widened_under_a_running_cluster_stops_it(shop):
    shop.form(0)
    shop.internal("changelog").grow(5)
    shop.processes[0].expect_exit(1, "CLUSTER_TOPIC_DAMAGED", "has 5 partitions")


def test_a_topic_of_that_name_which_would_lose_records_is_refused(shop):
    shop.internal("changelog").create(4, {"retention.ms": "1000"})
    shop.refuses(0, "CLUSTER_TOPIC_DAMAGED", "Set retention.ms=-1")


def test_a_later_format_and_another_shard_count_are_refused(shop):
    shop.form(0)
    shop.stop()
    shop.refuses(1, "SHARD_COUNT_CHANGED", arguments=["--set=cluster.shards=8"])
    shop.internal("ledger").send([Record(b"weir\x02", b"commit", partition=0)])
    shop.refuses(0, "STATE_TOO_NEW", "format 2")


def test_another_pipeline_of_the_same_name_is_refused(shop):
    shop.form(0)
    shop.feed()
    shop.wait_for_output(40)
    shop.pipeline.sql = "CREATE STREAMING TABLE other AS SELECT * FROM STREAM topics.source;"
    del shop.pipeline.topics["sink.publish"]
    shop.refuses(1, "STATE_OF_ANOTHER_PIPELINE")
    shop.feed()
    shop.wait_for_output(80)
    assert shop.sink.ids() == list(range(80))


def test_starting_over_sends_again_only_when_asked(shop):
    shop.form(0)
    shop.feed()
    shop.wait_for_output(40)
    shop.stop()
    for suffix in ("ledger", "changelog", "exchange"):
        shop.internal(suffix).delete()
    shop.refuses(0, "CLUSTER_TOPIC_DAMAGED")
    shop.refuses(1, "OUTPUT_ALREADY_SENT", arguments=["--sinks=suppress"])
    assert shop.sink.ids() == list(range(40))
    shop.start(3, "--sinks=resend")
    shop.wait_for_output(80)
    assert shop.sink.ids() == sorted(2 * list(range(40)))


def test_the_exchange_holds_nothing_that_lasts(shop):
    shop.form(0, 1)
    shop.feed()
    shop.stop()
    shop.internal("exchange").delete()
    shop.form(0, 1)
    shop.feed()
    shop.expect_exact()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "--mode=triggered"], "triggered mode is not supported with cluster=true"),
        (["run", "--mode=realtime"], "realtime mode is not supported with cluster=true"),
        (["run", "--refresh=bronze"], "--refresh is not supported with cluster=true"),
        (["reset", "--flow=bronze", "--to=2000-01-01"], "cluster=true"),
    ],
)
def test_what_needs_one_machine_is_refused_by_name(shop, arguments, words):
    command, *options = arguments
    process = shop.pipeline.spawn(command, str(shop.pipeline.folder), *options)
    process.expect_exit(2, "UNSUPPORTED_FEATURE", words)


def test_deploy_creates_the_internal_topics_and_names_their_rights(shop):
    name = shop.pipeline.name
    deployment = shop.pipeline.spawn("deploy", str(shop.pipeline.folder))
    deployment.expect_exit(0)
    counts = [shop.internal(each).partition_count() for each in ("ledger", "changelog", "exchange")]
    assert counts == [2, 4, 5]
    for resource in (f"{name}.weir-shards", f"starting {name}.weir.", f"{name}.weir-ledger"):
        assert resource in deployment.stdout
    shop.form(0)
    shop.feed()
    shop.expect_exact()
