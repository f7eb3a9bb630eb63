"""The workloads of queries.toml."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Query:
    name: str
    title: str
    kind: str
    flink: str
    weir: str
    key: str = ""
    publish: str = ""
    spark: str = ""
    watermark: bool = False
    settings: dict[str, str] = field(default_factory=dict)


QUERIES = {
    name: Query(name, **entry)
    for name, entry in tomllib.loads(Path(__file__).with_suffix(".toml").read_text()).items()
}
