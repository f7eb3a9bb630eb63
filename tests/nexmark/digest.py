"""What a topic holds, summed up by digest.c."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.kafka import Topic
from nexmark.events import PARTITIONS


@dataclass(frozen=True)
class Digest:
    records: int
    rows: int  # fewer than the records, when upserts replace one another
    hash: str


def digest_of(tools: Path, topic: Topic, is_upsert: bool = False) -> Digest:
    topic.wait_for_transactions()
    arguments = [topic.cluster.address, topic.name, str(PARTITIONS)]
    command = [str(tools / "nexmark_digest"), *arguments, "upsert" if is_upsert else "append"]
    records, rows, digits = subprocess.check_output(command, text=True).split()
    return Digest(int(records), int(rows), digits)
