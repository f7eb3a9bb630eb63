"""What a later release stored is refused by name, and left as it is.

cluster/test_refusals.py has the internal topics.
"""

import ctypes
import re

import pytest

IDENTITY = re.compile(rb"(?s).(\x24[0-9a-f-]{36}.\x07xxh3-64).{8}")
IDENTITY_KEY = b"\x01"
BACKUP_MAGIC = b"Weir backup\n"
LATER = b"\x7f"  # format 127


def xxh3(data, seed=0):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    function.argtypes = (ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64)
    function.restype = ctypes.c_uint64
    return function(data, len(data), seed)


def with_checksum(data, seed=0):
    return data + xxh3(data, seed).to_bytes(8, "little")


def make_later(store):
    later, count = IDENTITY.subn(
        lambda found: with_checksum(LATER + found[1], xxh3(IDENTITY_KEY)), store.read_bytes()
    )
    assert count
    store.write_bytes(later)


def test_a_later_state_folder_is_refused_by_each_command(pipeline, source, tmp_path):
    source.send_ids([1])
    pipeline.run()
    store = pipeline.state / "data.mdb"
    make_later(store)
    later = store.read_bytes()
    folder = str(pipeline.folder)
    for command in (
        ["run", folder],
        ["run", folder, "--full-refresh"],
        ["status", folder],
        ["sql", f"--pipeline={folder}", "FROM bronze"],
        ["backup", f"--pipeline={folder}", str(tmp_path / "backup")],
    ):
        pipeline.spawn(*command).expect_exit(1, "STATE_TOO_NEW", "format 127", "Use the release")
    assert store.read_bytes() == later


@pytest.fixture
def backup(pipeline, source, tmp_path):
    source.send_ids([1])
    pipeline.run()
    folder = tmp_path / "backup"
    pipeline.spawn("backup", str(folder), f"--pipeline={pipeline.folder}").expect_exit(0)
    return folder


def restore(pipeline, backup):
    return pipeline.spawn("restore", str(backup), f"--pipeline={pipeline.folder}", "--replace")


def test_a_later_backup_is_refused(pipeline, backup):
    (file,) = backup.iterdir()
    sound = file.read_bytes()
    file.write_bytes(with_checksum(BACKUP_MAGIC + LATER + sound[len(BACKUP_MAGIC) + 1 : -8]))
    restore(pipeline, backup).expect_exit(1, "STATE_TOO_NEW")
    assert pipeline.ids("bronze") == [1]


def test_the_way_back_is_an_earlier_backup_over_later_state(pipeline, source, backup):
    make_later(pipeline.state / "data.mdb")
    restore(pipeline, backup).expect_exit(0)
    source.send_ids([2])
    pipeline.run()
    assert pipeline.ids("bronze") == [1, 2]


def test_a_later_export_is_not_written_to(pipeline, source):
    pipeline.settings["pipelines.export.path"] = "delta"
    source.send_ids([1])
    pipeline.run()
    log = pipeline.folder / "delta" / "bronze" / "_delta_log"
    versions = sorted(log.glob("*.json"))
    later = re.sub(r'"weir":{"format":\d+', '"weir":{"format":127', versions[-1].read_text())
    versions[-1].write_text(later)
    source.send_ids([2])
    pipeline.run_fails("a newer release of Weir")
    assert sorted(log.glob("*.json")) == versions
