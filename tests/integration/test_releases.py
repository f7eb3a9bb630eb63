"""What each release stored opens whole, and goes on as if it had never stopped.

tests/releases/README.md says what was saved, and how.
"""

import json
import os
import shutil
import subprocess
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder

from harness.broker import QUICK_JIT, Broker
from harness.instances import Instances
from harness.kafka import Cluster, Topic
from releases.saved import Manifest, releases, unpack
from releases.site import Site

NAMES = ("machine", "reader", "cluster")


@dataclass
class Upgrade:
    manifest: Manifest
    resumed: Site  # on the release's state
    fresh: Site  # has read all input in one run
    opened: dict  # what queries gave before any run
    restored: dict  # the same, from the release's backup
    final: dict
    exported: dict  # each Delta table's files, as the release left them


def delta_folder(site, table):
    return site.pipelines["machine"].folder / "delta" / table


def from_backup(site, backup, folder):
    machine, state = site.pipelines["machine"], f"--set=state.dir={folder}"
    machine.spawn("restore", str(backup), f"--pipeline={machine.folder}", state).expect_exit(0)
    return site.results("machine", state)


def go_on(site, fresh):
    """Instance 0 has the release's folder, and instance 1 only its changelog."""
    with Instances(site.pipelines["cluster"], 2) as cluster:
        site.pipelines["reader"].run()  # renews its place, which lapses after 7 days
        site.pipelines["machine"].run()
        site.pipelines["reader"].run()
        site.wait_for_cluster(cluster, fresh)
        cluster.stop()


@pytest.fixture(scope="module", params=releases(), ids=lambda release: release.name)
def upgrade(request, tmp_path_factory):
    if os.environ.get("WEIR_TEST_BROKER"):
        pytest.skip("starts a broker on the release's logs, and WEIR_TEST_BROKER names another")
    binary = request.config.getoption("--weir")
    root, elsewhere = tmp_path_factory.mktemp("resumed"), tmp_path_factory.mktemp("fresh")
    manifest = unpack(request.param, root)
    with ExitStack() as stack:
        kafka = Cluster(
            stack.enter_context(Broker(java_options=(QUICK_JIT,), saved=root / "broker")).address
        )
        resumed = stack.enter_context(Site(binary, kafka, root, manifest.definitions))
        fresh = stack.enter_context(
            Site(binary, kafka, elsewhere, manifest.definitions, is_fresh=True)
        )
        opened = {name: resumed.results(name) for name in NAMES}
        restored = from_backup(resumed, root / "backup", elsewhere / "restored")
        exported = {
            table: set(DeltaTable(delta_folder(resumed, table)).file_uris())
            for table in manifest.definitions["machine"].exports
        }

        resumed.feed(manifest.later_input)
        shutil.copytree(resumed.landing, fresh.landing)
        fresh.pipelines["machine"].run()
        fresh.pipelines["reader"].run()
        # From here on, only the stored state knows the earlier records.
        for topic, ends in manifest.read_ends.items():
            for partition, end in enumerate(ends):
                Topic(kafka, topic).delete_before(end, partition)
        go_on(resumed, fresh)
        final = {
            name: resumed.ask(name, definition.queries | definition.histories)
            for name, definition in manifest.definitions.items()
        }
        yield Upgrade(manifest, resumed, fresh, opened, restored, final, exported)


def counterpart(name):
    """One machine is the measure of a cluster too."""
    return "machine" if name == "cluster" else name


def test_this_release_has_its_state_saved(request):
    version = subprocess.check_output([request.config.getoption("--weir"), "--version"], text=True)
    assert version.split()[1] in [release.name for release in releases()], "run ./dev save-release"


@pytest.mark.parametrize("name", NAMES)
def test_tables_open_with_the_rows_that_the_release_showed(upgrade, name):
    assert upgrade.opened[name] == upgrade.manifest.results[name]


def test_a_backup_restores_those_rows(upgrade):
    assert upgrade.restored == upgrade.manifest.results["machine"]


@pytest.mark.parametrize("name", NAMES)
def test_tables_end_as_after_one_uninterrupted_run(upgrade, name):
    expected = upgrade.fresh.results(counterpart(name))
    labels = upgrade.manifest.definitions[name].queries
    assert [label for label in labels if upgrade.final[name][label] != expected[label]] == []


@pytest.mark.parametrize("name", NAMES)
def test_histories_keep_what_they_had(upgrade, name):
    for label in upgrade.manifest.definitions[name].histories:
        before, after = upgrade.manifest.results[name][label], upgrade.final[name][label]
        assert not Counter(before) - Counter(after), label
        assert len(after) > len(before), label


@pytest.mark.parametrize("name", NAMES)
def test_nothing_is_recomputed_or_refreshed(upgrade, name):
    earlier = upgrade.manifest.results[name]["event_log()"]
    events = [json.loads(row) for row in set(upgrade.final[name]["event_log()"]) - set(earlier)]
    assert any(event["event_type"] == "planning_information" for event in events)
    rebuilds = ("MAINTENANCE_TYPE_COMPLETE_RECOMPUTE", "RESETTING", "SINK_REBUILD", "SINK_REPAIR")
    assert [e["message"] for e in events if any(word in e["details"] for word in rebuilds)] == []


def appended(records):
    return sorted((r.key or b"", r.value, r.headers or []) for r in records)


def dead_letters(records):
    return sorted(record.value for record in records)


def upserted(records):
    latest = {}
    for record in records:
        assert latest.get(record.key) != record.value, f"{record} changes nothing"
        latest[record.key] = record.value
    return {key: value for key, value in latest.items() if value is not None}


def changed(records):
    latest = {}
    for record in (record for record in records if record.value is not None):
        event = json.loads(record.value)
        assert event.get("before") == latest.get(record.key) != event.get("after"), record
        latest[record.key] = event.get("after")
    return {key: row for key, row in latest.items() if row is not None}


TOPIC_CONTENTS = {
    "append": appended,
    "dead letters": dead_letters,
    "upsert": upserted,
    "debezium": changed,
}


@pytest.mark.parametrize("name", ["machine", "cluster"])
def test_topics_get_the_unsent_output_and_the_rest_once(upgrade, name):
    for topic, kind in upgrade.manifest.definitions[name].output_topics.items():
        expected = TOPIC_CONTENTS[kind](upgrade.fresh.output_topic("machine", topic).records())
        found = TOPIC_CONTENTS[kind](upgrade.resumed.output_topic(name, topic).records())
        assert found, topic
        assert found == expected, topic


def bodies(posts, webhook):
    """A message may come again, with the same id."""
    return list({post.id: post.body for post in posts if post.webhook == webhook}.values())


def standing_rows(messages):
    rows = Counter()
    for message in messages:
        row = json.dumps({k: v for k, v in message.items() if k != "_change_type"}, sort_keys=True)
        rows[row] += -1 if message.get("_change_type") == "delete" else 1
    return {row: count for row, count in rows.items() if count}


@pytest.mark.parametrize("name", ["machine", "cluster"])
def test_webhooks_get_the_unsent_messages_and_the_rest(upgrade, name):
    posts = upgrade.manifest.posts[name] + upgrade.resumed.posts(name)
    for webhook, kind in upgrade.manifest.definitions[name].webhooks.items():
        found = bodies(posts, webhook)
        assert found, webhook
        if kind == "alerts":
            statuses = [message["_alert_status"] for message in found]
            assert statuses == ["firing", "resolved"]
        else:
            expected = bodies(upgrade.fresh.posts("machine"), webhook)
            assert standing_rows(found) == standing_rows(expected), webhook


def test_exports_go_on_from_their_last_version(upgrade):
    only_added_to = []
    for table, earlier in upgrade.exported.items():
        delta = DeltaTable(delta_folder(upgrade.resumed, table))
        before, after = upgrade.opened["machine"][table], upgrade.final["machine"][table]
        if set(before) <= set(after):
            only_added_to.append(table)
            assert earlier < set(delta.file_uris()), "rows were only added, yet files were replaced"
        found = pa.table(QueryBuilder().register("t", delta).execute("SELECT * FROM t").read_all())
        rows = (
            json.dumps({k: v for k, v in row.items() if v is not None}, sort_keys=True)
            for row in found.to_pylist()
        )
        assert sorted(rows) == after
    assert only_added_to, "no export had its files checked"
