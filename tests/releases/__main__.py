"""Saves what this release of Weir stores, for every later one to open."""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.broker import QUICK_JIT, Broker
from harness.kafka import Cluster
from releases.coverage import check_coverage
from releases.definitions import definitions
from releases.saved import ARCHIVE, FOLDER, pack
from releases.scenario import write_state
from releases.site import Site


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m releases", description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, help="the release's binary")
    binary = parser.parse_args().weir.resolve()
    version = subprocess.check_output([binary, "--version"], text=True).split()[1]
    if (earlier := FOLDER / version / ARCHIVE).exists():
        raise SystemExit(f"{earlier} exists. Delete it only if {version} was never published.")
    with (
        tempfile.TemporaryDirectory(prefix="weir-release-") as scratch,
        Broker(java_options=(QUICK_JIT,)) as broker,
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


if __name__ == "__main__":
    main()
