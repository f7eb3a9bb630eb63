"""Flink's figures and digests in a file, for --save and --against."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from nexmark.trial import Result


@dataclass(frozen=True)
class Saved:
    about: str
    events: int
    seed: int
    workers: int
    input: str  # the digests of its topics
    flink: dict[str, Result]  # by query

    @classmethod
    def read(cls, path: Path) -> Self:
        fields = json.loads(path.read_text())
        fields["flink"] = {name: Result(**result) for name, result in fields["flink"].items()}
        return cls(**fields)

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")
