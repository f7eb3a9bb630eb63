"""The command line."""

import argparse
import os
from pathlib import Path

from nexmark.flink import STATE_BACKENDS
from nexmark.queries import QUERIES
from nexmark.weir import WORKERS

ENGINES = ("flink", "spark", "weir")


def new_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev nexmark",
        description="Times Weir against Flink and Spark on Nexmark, over a broker of its own. "
        "Exits 1 if an engine fails or its output is wrong. Use a quiet machine with 16 GB.",
    )
    add = parser.add_argument
    add("queries", nargs="*", help=f"any of {', '.join(QUERIES)}; by default all")
    add("--weir", metavar="BIN", type=Path, default="build/weir", help="the binary (%(default)s)")
    add("--tools", metavar="DIR", type=Path, default="build/release", help="the built C programs")
    add("--engines", metavar="LIST", help="of flink,spark,weir (flink,weir; with --against, weir)")
    add("--events", metavar="N", type=int, default=5_000_000, help="(%(default)s)")
    add("--seed", metavar="N", type=int, default=1, help="(%(default)s)")
    add("--workers", metavar="N", type=int, default=WORKERS, help="of each engine (%(default)s)")
    add("--state", choices=STATE_BACKENDS, default="heap", help="Flink's backend (%(default)s)")
    add("--heap", metavar="SIZE", default="8g", help="the Java heap (%(default)s)")
    add(
        "--warm-up",
        metavar="N",
        type=int,
        default=1_000_000,
        help="events in each JVM's untimed first pass (%(default)s)",
    )
    add("--floor", action="store_true", help="first time librdkafka alone")
    add("--save", metavar="FILE", type=Path, help="store Flink's figures and digests")
    add("--against", metavar="FILE", type=Path, help="reuse them, with their events and seed")
    return parser


def parse_options() -> argparse.Namespace:
    parser = new_parser()
    options = parser.parse_intermixed_args()
    engines = (options.engines or ("weir" if options.against else "flink,weir")).split(",")
    options.engines = engines
    if unknown := (set(options.queries) - set(QUERIES)) | (set(engines) - set(ENGINES)):
        parser.error(f"unknown query or engine: {' '.join(sorted(unknown))}")
    if options.events < 10_000 or options.workers < 1:
        parser.error("--events must be at least 10000, and --workers at least 1")
    if options.warm_up < 0 or options.seed < 0:
        parser.error("--warm-up and --seed must not be negative")
    if options.against and ("flink" in engines or not options.against.is_file()):
        parser.error("--against needs a file from --save, and takes the place of the engine flink")
    if options.save and ("flink" not in engines or not os.access(options.save.parent, os.W_OK)):
        parser.error("--save needs the engine flink, and a folder that it can write to")
    if "weir" in engines and not options.weir.is_file():
        parser.error(f"found no program {options.weir}; give --weir BIN")
    return options
