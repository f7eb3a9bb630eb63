"""The faults. One that acts on an instance gets it running, and leaves it started again.

Each returns what it did, or None if it hit nothing.
"""

import resource
import shutil
import signal
import time
from collections.abc import Callable
from random import Random

from campaign.definition import (
    PASSED,
    SESSION_TIMEOUT_S,
    TRANSACTION_TIMEOUT_S,
    read_table,
    transactional_ids,
)
from campaign.instance import Instance
from campaign.stage import Stage
from harness.pipeline import COMMIT_STEPS
from harness.replicated import Node

InstanceFault = Callable[[Stage, Instance, Random], str | None]
BrokerChoice = Callable[[Stage, Random], Node | None]

CLUSTER_COMMIT_STEPS = (*COMMIT_STEPS, "before-ledger", "after-ledger")
# How long a fault that waits for Weir to walk into it may take to hit.
TRAP_S = 20
LOG_ROOM_BYTES = 16 << 10


def stay_away(stage: Stage, chance: Random, seconds: float) -> str:
    """In a cluster, sometimes for as long as the others need to take over."""
    if chance.random() < 0.3 and stage.is_cluster and stage.long_absence.acquire(blocking=False):
        try:
            stage.traffic.wait_for_progress()
        finally:
            stage.long_absence.release()
        return "until the others had taken over"
    stage.crew.sleep(seconds)
    return f"for {seconds:.1f} s"


def kill(stage: Stage, instance: Instance, chance: Random) -> str:
    instance.kill()
    absence = stay_away(stage, chance, chance.uniform(0, 0.3))
    instance.start()
    return f"down {absence}"


def kill_twice(stage: Stage, instance: Instance, chance: Random) -> str:
    """The second time while it recovers from the first."""
    instance.kill()
    instance.start()
    life_s = chance.uniform(0.02, 0.6)
    stage.crew.sleep(life_s)
    instance.kill()
    instance.start()
    return f"again {life_s:.2f} s into its start"


def kill_in_commit(stage: Stage, instance: Instance, chance: Random) -> str | None:
    """Restarts it with an order to kill itself at one step of the commit."""
    steps = CLUSTER_COMMIT_STEPS if stage.is_cluster else COMMIT_STEPS
    moment = f"{chance.choice(steps)}:{chance.randint(1, 6)}"
    instance.kill()
    instance.start(environment={"WEIR_CRASH_AT": moment})
    has_hit = instance.exits_within(TRAP_S)
    instance.kill()
    instance.start()
    return f"at {moment}" if has_hit else None


def stop(stage: Stage, instance: Instance, chance: Random) -> str:
    instance.stop()
    absence = stay_away(stage, chance, chance.uniform(0, 0.3))
    instance.start()
    return f"down {absence}"


def pause(stage: Stage, instance: Instance, chance: Random) -> str:
    """For a moment, or past the session's timeout, or past the transaction's."""
    timeouts = (0, SESSION_TIMEOUT_S, TRANSACTION_TIMEOUT_S)
    timeout_s = chance.choices(timeouts, (3, 5, 1) if stage.is_cluster else (6, 1, 1))[0]
    instance.process.child.send_signal(signal.SIGSTOP)
    absence = stay_away(stage, chance, timeout_s + chance.uniform(0.3, 1))
    instance.expect_alive()
    instance.process.child.send_signal(signal.SIGCONT)
    return absence


def wipe_disk(stage: Stage, instance: Instance, _: Random) -> str | None:
    instance.kill()
    if stage.is_cluster:
        size = stored_bytes(instance)
        if instance.state.exists():
            shutil.rmtree(instance.state)
        instance.start()
        return f"{size >> 10} KB of cache" if size else None
    # The rebuilt table gets new tokens, while the topic keeps those that it was sent.
    rows = read_table(stage.pipeline, instance.state, PASSED.table)
    stage.wiped_tokens |= {(row["id"], row["token"]) for row in rows}
    stage.wipes_ms.append(time.time_ns() // 10**6)
    shutil.rmtree(instance.state)
    instance.start()
    instance.expect_exit(1, "OUTPUT_ALREADY_SENT")
    instance.start("--sinks", "suppress")
    instance.wait_until_running()
    return f"{len(rows)} orders; refused, then run with --sinks suppress"


def fill_disk(_: Stage, instance: Instance, chance: Random) -> str | None:
    """Makes writes fail beyond some offset. That goes for its log too, so that is left room."""
    process = instance.process
    least = process.stderr_path.stat().st_size + LOG_ROOM_BYTES
    limit = max(least, int(stored_bytes(instance) * chance.uniform(0, 0.5)))
    resource.prlimit(process.child.pid, resource.RLIMIT_FSIZE, (limit, limit))
    if not instance.exits_within(TRAP_S):
        process.kill()
    has_hit = process.child.returncode != -signal.SIGKILL or "DISK_FULL" in process.stderr
    if has_hit:
        instance.expect_exit(1, "DISK_FULL")
    instance.start()
    return f"at {limit >> 10} KB" if has_hit else None


def stored_bytes(instance: Instance) -> int:
    return sum(path.stat().st_size for path in instance.state.rglob("data.mdb"))


def a_leader(stage: Stage, chance: Random) -> Node | None:
    leaders = stage.kafka.leaders()
    return chance.choice(leaders) if leaders else None


def a_coordinator(stage: Stage, chance: Random) -> Node | None:
    return stage.kafka.coordinator(chance.choice(transactional_ids(stage.is_cluster)))


# With how many of each a deck is dealt, on one machine and in a cluster.
INSTANCE_FAULTS: dict[str, tuple[InstanceFault, int, int]] = {
    "kill": (kill, 5, 6),
    "kill twice": (kill_twice, 1, 2),
    "kill in commit": (kill_in_commit, 4, 4),
    "stop": (stop, 2, 2),
    "pause": (pause, 3, 4),
    "wipe disk": (wipe_disk, 1, 2),
    "fill disk": (fill_disk, 2, 2),
}
BROKER_FAULTS: dict[str, BrokerChoice] = {
    "kill coordinator": a_coordinator,
    "kill broker": a_leader,
}
