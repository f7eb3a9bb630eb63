"""Reads a store's keys, to check that the saved state holds each kind of record."""

import ctypes
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from releases.saved import FOLDER, Manifest
from releases.site import Site

STATE_SOURCE = FOLDER.parents[1] / "state"
READ_ONLY_UNLOCKED, CURSOR_NEXT = 0x20000 | 0x400000, 8
# These last only from one command to the next, or need a token that an error has named.
NEVER_SAVED = {"PART_RESTORED", "PART_REBUILDS", "PART_SKIP_USES"}


class Value(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("data", ctypes.c_void_p))


def keys_of(store: Path) -> Iterator[bytes]:
    lmdb = ctypes.CDLL("liblmdb.so.0")
    environment, transaction, cursor = (ctypes.c_void_p() for _ in range(3))
    database, key, value = ctypes.c_uint(), Value(), Value()
    if (
        lmdb.mdb_env_create(ctypes.byref(environment))
        or lmdb.mdb_env_open(environment, bytes(store), READ_ONLY_UNLOCKED, 0)
        or lmdb.mdb_txn_begin(environment, None, READ_ONLY_UNLOCKED, ctypes.byref(transaction))
        or lmdb.mdb_dbi_open(transaction, None, 0, ctypes.byref(database))
        or lmdb.mdb_cursor_open(transaction, database, ctypes.byref(cursor))
    ):
        raise OSError(f"cannot read the store in {store}")
    while not lmdb.mdb_cursor_get(cursor, ctypes.byref(key), ctypes.byref(value), CURSOR_NEXT):
        yield ctypes.string_at(key.data, key.size)
    lmdb.mdb_cursor_close(cursor)
    lmdb.mdb_txn_abort(transaction)
    lmdb.mdb_env_close(environment)


def constants(source: str, prefix: str) -> dict[int, str]:
    """From the C source, so that a new kind of record is missed until the pipeline makes one."""
    text = (STATE_SOURCE / source).read_text()
    numbers = dict(re.findall(rf"\b({prefix}\w+) = (\d+)\b", text))
    if unnumbered := set(re.findall(rf"\b{prefix}\w+", text)) - set(numbers):
        raise SystemExit(f"In state/{source}, {sorted(unnumbered)} need a number written out.")
    return {int(number): name for name, number in numbers.items()}


def missing_kinds(stores: Iterable[Path]) -> set[str]:
    spaces = constants("keys.h", "SPACE_")
    keyed_parts = constants("keyed/shelf.h", "PART_")
    control_parts = constants("stored_control.c", "PART_")
    missing = {*spaces.values(), *keyed_parts.values(), *control_parts.values()}
    missing |= {"compacted parts", "marks"}
    for key in (key for store in stores for key in keys_of(store)):
        space = spaces[key[0]]
        numbers = [int.from_bytes(key[at : at + 8]) for at in range(1, len(key), 8)]
        missing.discard(space)
        if space == "SPACE_KEYED":
            missing.discard(keyed_parts[numbers[1]])
        elif space == "SPACE_CONTROL":
            missing.discard(control_parts[numbers[0]])
        elif space == "SPACE_SEGMENTS" and len(numbers) == 4 and numbers[2]:
            missing.discard("marks" if numbers[2] == 2**64 - 1 else "compacted parts")
    return missing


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
