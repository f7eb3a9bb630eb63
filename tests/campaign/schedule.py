"""Deals the faults in bursts, and demands progress after each.

The seed decides the kinds, their order and their lengths. What they interrupt is up to the timing.
"""

import itertools
import threading
from collections.abc import Iterator
from random import Random

from campaign.faults import BROKER_FAULTS, INSTANCE_FAULTS
from campaign.instance import Instance
from campaign.stage import Stage

BROKER_FAULT_EVERY = 10
# A kind that misses this often without one hit is not being tested.
MISSES_ALLOWED = 3


def instance_kinds(chance: Random, is_cluster: bool) -> Iterator[str]:
    """One of each comes first, so that a short run has them all."""
    deck = [
        kind
        for kind, (_, alone, clustered) in INSTANCE_FAULTS.items()
        for _copy in range(clustered if is_cluster else alone)
    ]
    hand = list(dict.fromkeys(deck))
    while True:
        yield from chance.sample(hand, len(hand))
        hand = deck


def kinds(chance: Random, is_cluster: bool) -> Iterator[str]:
    others = instance_kinds(chance, is_cluster)
    for broker_kind in itertools.cycle(BROKER_FAULTS):
        yield broker_kind
        yield from itertools.islice(others, BROKER_FAULT_EVERY - 1)


class Schedule:
    def __init__(self, stage: Stage, seed: int) -> None:
        self.stage = stage
        self.crew = stage.crew
        self.seed = seed
        self.hits: list[str] = []
        self.misses: list[str] = []
        self.progress_checks = 0

    def run(self, count: int) -> None:
        stage = self.stage
        dealt = enumerate(kinds(Random(f"{self.seed} kinds"), stage.is_cluster), 1)
        bursts = Random(f"{self.seed} bursts")
        stage.traffic.wait_for_progress()
        while len(self.hits) < count:
            # A cluster takes seconds to recover, so more must happen in that time.
            size = bursts.randint(2, 5) if stage.is_cluster else bursts.randint(1, 3)
            threads = []
            for number, kind in itertools.islice(dealt, min(size, count - len(self.hits))):
                chance = Random(f"{self.seed} fault {number}")
                if kind in BROKER_FAULTS:
                    self.strike_broker(kind, chance)
                else:
                    threads.append(self.strike_instance(kind, chance))
            self.crew.join(threads)
            stage.traffic.wait_for_progress()
            self.progress_checks += 1

    def record(self, kind: str, target: str, outcome: str | None) -> None:
        if outcome is not None:
            self.hits.append(kind)
            self.crew.note(f"{len(self.hits):4} {kind}: {target}, {outcome}")
            return
        self.misses.append(kind)
        self.crew.note(f"   - {kind}: {target}, hit nothing")
        if kind not in self.hits and self.misses.count(kind) > MISSES_ALLOWED:
            raise AssertionError(f'the fault "{kind}" never hits anything')

    def claim_instance(self, chance: Random) -> Instance:
        candidates = chance.sample(self.stage.instances, len(self.stage.instances))
        claimed: list[Instance] = []

        def claim() -> bool:
            for instance in candidates:
                if instance.claim.acquire(blocking=False):
                    if instance.is_running():
                        claimed.append(instance)
                        return True
                    instance.claim.release()
            return False

        self.crew.wait_until(claim, "a running instance")
        return claimed[0]

    def strike_instance(self, kind: str, chance: Random) -> threading.Thread:
        """Returns while the fault goes on, so that the next may overlap it."""
        instance = self.claim_instance(chance)
        self.crew.sleep(chance.uniform(0, 0.5))

        def strike() -> None:
            target = str(instance)
            instance.expect_alive()
            outcome = INSTANCE_FAULTS[kind][0](self.stage, instance, chance)
            instance.claim.release()
            self.record(kind, target, outcome)

        return self.crew.spawn(strike)

    def strike_broker(self, kind: str, chance: Random) -> None:
        """Returns once it is dead. It comes back while the next faults happen."""
        stage = self.stage
        self.crew.wait_until(lambda: stage.broker_claim.acquire(blocking=False), "three brokers")
        self.crew.wait_until(stage.kafka.is_in_sync, "every partition to have three replicas")
        node = BROKER_FAULTS[kind](stage, chance)
        self.crew.wait_until(lambda: any(map(Instance.is_running, stage.instances)), "Weir to run")
        if node is None or not node.is_alive():
            stage.broker_claim.release()
            self.record(kind, "no broker", None)
            return
        node.kill()
        down_s = chance.uniform(0, 3)
        self.record(kind, f"broker {node.number}", f"down for {down_s:.1f} s and its start")

        def revive() -> None:
            self.crew.sleep(down_s)
            node.start()
            stage.broker_claim.release()

        self.crew.spawn(revive)

    def counts(self) -> list[str]:
        return [
            f"  {kind:18}{self.hits.count(kind):5}"
            + (f", and {self.misses.count(kind)} that hit nothing" if kind in self.misses else "")
            for kind in (*INSTANCE_FAULTS, *BROKER_FAULTS)
            if kind in self.hits or kind in self.misses
        ]
