"""All that the faults act on."""

import threading
from contextlib import ExitStack
from pathlib import Path

from campaign.crew import Crew
from campaign.definition import define
from campaign.instance import Instance
from campaign.traffic import Traffic
from harness.kafka import Cluster
from harness.pipeline import Pipeline
from harness.replicated import ReplicatedKafka


class Stage:
    """Starts the brokers, the input and the instances. Closing `stack` ends them."""

    def __init__(self, stack: ExitStack, weir: Path, folder: Path, seed: int, count: int) -> None:
        self.is_cluster = count > 1
        self.crew = Crew(folder / "journal.txt")
        self.kafka = stack.enter_context(ReplicatedKafka(folder))
        self.crew.note(f"three brokers are up, at {self.kafka.address}")
        self.cluster = Cluster(self.kafka.address)
        self.pipeline = Pipeline(weir, self.cluster, folder)
        stack.callback(self.pipeline.close)
        stack.callback(self.crew.dismiss)
        define(self.pipeline, self.is_cluster)
        self.traffic = Traffic(self.cluster, self.crew, seed)
        self.instances = [Instance(self.pipeline, self.crew, n + 1) for n in range(count)]

        self.broker_claim = threading.Lock()  # held while a broker is dead or catching up
        self.long_absence = threading.Lock()  # held while the others must do without an instance
        # On one machine: when the disk was wiped, and the tokens that it held at those times.
        self.wipes_ms: list[int] = []
        self.wiped_tokens: set[tuple[int, str]] = set()

        self.crew.spawn(self.traffic.watch)
        self.crew.spawn(self.supervise)

    def supervise(self) -> None:
        """Fails when a process ends that no fault is acting on."""
        while True:
            for instance in self.instances:
                if instance.claim.acquire(blocking=False):
                    try:
                        instance.expect_alive()
                    finally:
                        instance.claim.release()
            if self.broker_claim.acquire(blocking=False):
                dead = [n for n, node in self.kafka.nodes.items() if not node.is_alive()]
                self.broker_claim.release()
                if dead:
                    raise RuntimeError(f"broker {dead[0]} ended by itself")
            self.crew.sleep(0.1)
