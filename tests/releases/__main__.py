"""Saves what this release of Weir stores, for every later one to open."""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.broker import Broker
from harness.instances import Instances
from harness.kafka import Cluster, Topic
from harness.receiver import Answer
from releases.coverage import missing_kinds
from releases.definitions import WEBHOOKS, definitions
from releases.inputs import (
    END_MINUTE,
    FAULT_MINUTE,
    FIRST_LATER_MINUTE,
    PARTITIONS,
    SKIPPED_RECORD,
    input_of,
    orders,
)
from releases.saved import FOLDER, Input, Manifest, pack
from releases.site import Site

NO_MEMORY = "--set=state.memory=1 KB"
CRASH = {"WEIR_CRASH_AT": "mid-send:1"}
KILLED = -9
LAST_MINUTE = FIRST_LATER_MINUTE - 1
# These last only from one command to the next, or need a token that an error has named.
NEVER_SAVED = {"PART_RESTORED", "PART_REBUILDS", "PART_SKIP_USES"}


def has_read_all(kafka: Cluster, group: str) -> bool:
    topics = (Topic(kafka, name) for name in PARTITIONS if name != "checked")
    return all(kafka.group_offsets(group, each) == dict(enumerate(each.ends())) for each in topics)


def run_first_minutes(site: Site, cluster: Instances) -> None:
    """The first minute's keyed state moves to the store, and the second's stays in the log."""
    for minute, arguments in enumerate([[NO_MEMORY], []]):
        site.feed(input_of(minute))
        cluster.start(0, *arguments)
        site.pipelines["machine"].run(*arguments)
        site.pipelines["reader"].run()
        site.wait_for_cluster(cluster, site)
        if arguments:
            cluster.stop()


def run_into_faults(site: Site, cluster: Instances) -> None:
    """Views are held up and an alert opens, while the webhooks' receiver is down."""
    machine = site.pipelines["machine"]
    site.receiver.usual = Answer(503)
    most = input_of(FAULT_MINUTE, LAST_MINUTE)
    last_orders = list(orders(LAST_MINUTE))
    site.feed(Input([each for each in most.messages if each not in last_orders], most.files))
    hurried = (f"--set=webhook.{name}.drain.timeout=1 millisecond" for name in WEBHOOKS)
    machine.spawn_run(*hurried).expect_exit(1, "DIVIDE_BY_ZERO", "UPSERT_KEY_NOT_UNIQUE")
    skip = machine.spawn("reset", str(machine.folder), "--flow=checked", f"--skip={SKIPPED_RECORD}")
    skip.expect_exit(0)
    site.wait_for_cluster(cluster, site)
    cluster.wait_until(lambda: has_read_all(site.kafka, "cluster.shop"), "all input to be read")
    cluster.wait_until(lambda: "DIVIDE_BY_ZERO" in cluster.logs(), "a view to fail")
    cluster.stop()


def crash_with_unsent_output(site: Site, cluster: Instances) -> None:
    """Only orders come, so the commit before the crash is theirs."""
    site.feed(Input(list(orders(LAST_MINUTE)), {}))
    cluster.start(0, environment=CRASH)
    site.pipelines["machine"].spawn_run("--mode=continuous", environment=CRASH).expect_exit(KILLED)
    cluster.release(0).expect_exit(KILLED)


def write_state(site: Site, root: Path) -> Manifest:
    for name, count in PARTITIONS.items():
        Topic(site.kafka, name).create(count)
    with Instances(site.pipelines["cluster"], 0) as cluster:
        run_first_minutes(site, cluster)
        run_into_faults(site, cluster)
        read_ends = {name: Topic(site.kafka, name).ends() for name in PARTITIONS}
        crash_with_unsent_output(site, cluster)
    machine = site.pipelines["machine"]
    machine.spawn("backup", str(root / "backup"), f"--pipeline={machine.folder}").expect_exit(0)
    return Manifest(
        site.definitions,
        {name: site.results(name) for name in site.pipelines},
        {name: site.posts(name) for name in site.pipelines},
        read_ends,
        input_of(*range(FIRST_LATER_MINUTE, END_MINUTE)),
    )


def check_coverage(site: Site, manifest: Manifest) -> None:
    machine = [site.pipelines["machine"].state]
    shards = [data.parent for data in site.pipelines["cluster"].scratch.glob("state-0/**/data.mdb")]
    absent = {
        "machine": missing_kinds(machine) - NEVER_SAVED - {"SPACE_REPLICA", "PART_CLUSTER"},
        "cluster": missing_kinds(shards) - NEVER_SAVED - {"PART_SKIPS"},
    }
    for name, kinds in absent.items():
        results = manifest.results[name]
        kinds |= {f"rows of {label}" for label, rows in results.items() if not rows}
        if len(site.output_topic(name, "all_orders").visible_records()) >= len(results["orders"]):
            kinds.add("unsent output")
    if any(absent.values()):
        raise SystemExit(f"The state lacks {absent}. Make the pipelines in {FOLDER} store that.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m releases", description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, help="the release's binary")
    binary = parser.parse_args().weir.resolve()
    version = subprocess.check_output([binary, "--version"], text=True).split()[1]
    with (
        tempfile.TemporaryDirectory(prefix="weir-release-") as scratch,
        Broker(java_options=("-XX:TieredStopAtLevel=1",)) as broker,
    ):
        root = Path(scratch)
        with Site(binary, Cluster(broker.address), root, definitions()) as site:
            manifest = write_state(site, root)
            check_coverage(site, manifest)
        broker.stop()
        shutil.move(broker.data, root / "broker")
        kept = ("broker", "backup", "landing", "cluster/state-0")
        stored = [root / name for name in kept] + [site.pipelines["reader"].state]
        stored += [site.pipelines["machine"].state, site.pipelines["machine"].folder / "delta"]
        archive = pack(FOLDER / version, manifest, root, stored)
    print(f"Wrote {archive}, of {archive.stat().st_size // 1024} KB.")


main()
