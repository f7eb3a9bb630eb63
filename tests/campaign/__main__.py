"""Runs a pipeline on three real brokers while instances, brokers and disks fail. Exits 1 unless its
topics and tables end up equal to an answer computed in Python.

It starts the brokers itself, on loopback and in temporary folders.
"""

import argparse
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

from campaign.comparison import Comparison
from campaign.schedule import Schedule
from campaign.stage import Stage
from campaign.verdict import judge


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev campaign", description=__doc__)
    add = parser.add_argument
    add("--weir", type=Path, required=True, help="the binary")
    add("--seed", type=int, default=random.randrange(10**6), help="default: a random one")
    add("--faults", type=positive, help="how many must hit (default: 500, or 30 with --planted)")
    add("--instances", type=positive, default=1, help="over 1 makes a cluster (default: 1)")
    add("--planted", action="store_true", help="succeed only if doubled rows are found")
    add("--keep", action="store_true", help="keep the logs and state of a run that succeeds too")
    arguments = parser.parse_args()
    arguments.faults = arguments.faults or (30 if arguments.planted else 500)
    if not arguments.weir.is_file():
        parser.error(f"there is no binary at {arguments.weir}")
    return arguments


def run(arguments: argparse.Namespace, folder: Path) -> list[Comparison]:
    with ExitStack() as stack:
        stage = Stage(stack, arguments.weir, folder, arguments.seed, arguments.instances)
        schedule = Schedule(stage, arguments.seed)
        try:
            schedule.run(arguments.faults)
        finally:
            checks = f"{schedule.progress_checks} checks of progress"
            print(f"{len(schedule.hits)} faults, with {checks}:", *schedule.counts(), sep="\n")
        return judge(stage)


def conclude(results: list[Comparison], is_planted: bool) -> bool:
    print("Against the answer:", *results, sep="\n")
    if is_planted:
        is_caught = any(result.doubled for result in results)
        print(f"The planted fault was {'caught' if is_caught else 'NOT caught'}.")
        return is_caught
    is_right = all(result.is_equal() for result in results)
    print("No row was lost, doubled or wrong." if is_right else "The output is NOT right.")
    return is_right


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no child outlives us
    folder = Path(tempfile.mkdtemp(prefix="weir-campaign-"))
    options = f"--seed {arguments.seed} --faults {arguments.faults}"
    options += f" --instances {arguments.instances}{' --planted' * arguments.planted}"
    print(f"Campaign {options}, in {folder}", flush=True)
    started = time.monotonic()
    has_passed = False
    try:
        has_passed = conclude(run(arguments, folder), arguments.planted)
    except (AssertionError, TimeoutError) as failure:
        print(f"error: {failure}")
    except (Exception, KeyboardInterrupt):
        traceback.print_exc()
    outcome = "Passed" if has_passed else "FAILED"
    print(f"{outcome} after {time.monotonic() - started:.0f} s: ./dev campaign {options}")
    if has_passed and not arguments.keep:
        shutil.rmtree(folder)
    else:
        print(f"The journal, logs and state are in {folder}")
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
