"""The runs, faults and crash that leave the state which a release saves."""

from pathlib import Path

from harness.instances import Instances
from harness.kafka import Cluster, Topic
from harness.receiver import Answer
from releases.definitions import WEBHOOKS
from releases.inputs import (
    END_MINUTE,
    FAULT_MINUTE,
    FIRST_LATER_MINUTE,
    PARTITIONS,
    SKIPPED_RECORD,
    input_of,
    orders,
)
from releases.saved import Input, Manifest
from releases.site import Site

NO_MEMORY = "--set=state.memory=1 KB"
CRASH = {"WEIR_CRASH_AT": "mid-send:1"}
KILLED = -9
LAST_MINUTE = FIRST_LATER_MINUTE - 1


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
