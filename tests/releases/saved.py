"""A release's archive. Archives are never rewritten, so a new field here needs a default."""

import json
import tarfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

FOLDER = Path(__file__).parent
ARCHIVE = "stored.tar.xz"
MANIFEST = "manifest.json"

Results = dict[str, list[str]]  # each query's rows, as sorted JSON


@dataclass
class Message:
    topic: str
    value: str | None
    key: str | None = None
    partition: int = 0
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Input:
    messages: list[Message]
    files: dict[str, str]


@dataclass
class Post:
    """A request that a webhook's receiver accepted."""

    webhook: str
    id: str
    body: dict[str, Any]


@dataclass
class Definition:
    settings: dict[str, object]
    topics: dict[str, object]
    sql: str
    queries: dict[str, str]  # whose rows follow from the input alone
    histories: dict[str, str]  # whose rows tell of commits, and are only added to
    lapsing: dict[str, str] = field(
        default_factory=dict
    )  # whose rows a run frees, once they are old
    # Each topic and webhook by its kind, which says how to compare it.
    output_topics: dict[str, str] = field(default_factory=dict)
    webhooks: dict[str, str] = field(default_factory=dict)
    exports: list[str] = field(default_factory=list)
    fresh_settings: dict[str, object] = field(default_factory=dict)  # for a run with no state

    def all_queries(self) -> dict[str, str]:
        return self.queries | self.histories | self.lapsing


@dataclass
class Manifest:
    """All that a test needs beside the stored files, so that it rests on no later generator."""

    definitions: dict[str, Definition]
    results: dict[str, Results]
    posts: dict[str, list[Post]]
    read_ends: dict[str, list[int]]  # the offsets that every flow had passed
    later_input: Input

    @classmethod
    def parse(cls, text: str) -> Self:
        saved = json.loads(text)
        later = saved["later_input"]
        return cls(
            {name: Definition(**fields) for name, fields in saved["definitions"].items()},
            saved["results"],
            {name: [Post(**post) for post in posts] for name, posts in saved["posts"].items()},
            saved["read_ends"],
            Input([Message(**message) for message in later["messages"]], later["files"]),
        )


def releases() -> list[Path]:
    return sorted(archive.parent for archive in FOLDER.glob(f"*/{ARCHIVE}"))


def pack(release: Path, manifest: Manifest, root: Path, paths: Iterable[Path]) -> Path:
    def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        return member

    (root / MANIFEST).write_text(json.dumps(asdict(manifest)))
    release.mkdir(parents=True, exist_ok=True)
    with tarfile.open(release / ARCHIVE, "x:xz") as archive:
        for path in [root / MANIFEST, *paths]:
            archive.add(path, str(path.relative_to(root)), filter=without_owner)
    return release / ARCHIVE


def unpack(release: Path, root: Path) -> Manifest:
    with tarfile.open(release / ARCHIVE) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in 3.11.4
        archive.extractall(root)
    return Manifest.parse((root / MANIFEST).read_text())
