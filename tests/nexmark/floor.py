"""Times librdkafka alone, with floor.c."""

import os
import subprocess

from nexmark.events import PARTITIONS, Events

Q0_RECORD_BYTES = 165
RUNS = 3


def print_floor(events: Events, workers: int) -> None:
    output = events.cluster.new_topic(PARTITIONS)
    reading = [events.cluster.address, events.topics["bid"].name, PARTITIONS, workers]
    works = {
        "read the bids": reading,
        "read them and write q0's bytes": [*reading, output.name, Q0_RECORD_BYTES],
    }
    environment = os.environ | {"MIMALLOC_ALLOW_DECOMMIT": "0"}  # as Weir sets for itself
    for work, arguments in works.items():
        command = [str(events.tools / "nexmark_floor"), *map(str, arguments)]
        runs = [subprocess.check_output(command, env=environment).split() for _ in range(RUNS)]
        wall_s, cpu_s, records = min(tuple(map(float, figures)) for figures in runs)
        times = f"{wall_s:.2f} s wall and {cpu_s:.2f} s CPU"
        print(f"floor: {times} to {work} ({records:,.0f} records)", flush=True)
    output.delete()
