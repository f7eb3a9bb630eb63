"""The rows that a run prints as it goes, and their means."""

import statistics
from typing import NamedTuple

from nexmark.queries import Query
from nexmark.trial import Result

Results = dict[str, Result]  # of one query, by engine


class Ratio(NamedTuple):
    """Another engine's figures over Weir's."""

    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"wall {self.wall:.2f}x, CPU {self.cpu:.2f}x"


def ratio(engine: str, results: Results) -> Ratio:
    other, weir = results[engine], results["weir"]
    return Ratio(other.wall_s / weir.wall_s, other.cpu_s / weir.cpu_s)


def mean_ratio(engine: str, queries: list[Results]) -> Ratio:
    ratios = (ratio(engine, results) for results in queries)
    return Ratio(*map(statistics.geometric_mean, zip(*ratios, strict=True)))


def note_on(engine: str, results: Results) -> str:
    if "flink" not in results:
        return "unchecked: no answer from Flink"
    if engine != "weir":
        return "(at least once)" if engine == "spark" else ""
    against_spark = f"; Spark / Weir {ratio('spark', results)}" if "spark" in results else ""
    return f"{ratio('flink', results)}{against_spark}"


def print_heading() -> None:
    print(
        f"{'query':<10}{'engine':<7}{'wall s':>8}{'CPU s':>8}{'JIT s':>7}{'RSS MB':>8}"
        f"{'rows':>11}  {'digest':<16}  Flink / Weir",
        flush=True,
    )


def print_row(query: Query, engine: str, result: Result, note: str) -> None:
    jit = f"{result.jit_s:.1f}" if result.jit_s else "-"
    row = (
        f"{query.name:<10}{engine:<7}{result.wall_s:8.2f}{result.cpu_s:8.2f}{jit:>7}"
        f"{result.rss_mb:8.0f}{result.rows:11,}  {result.digest}"
    )
    print(f"{row}  {note}".rstrip(), flush=True)


def print_failure(query: Query, engine: str) -> None:
    print(f"{query.name:<10}{engine:<7}FAILED", flush=True)


def print_means(queries: list[Results], is_flink_saved: bool) -> None:
    for engine in ("spark", "flink"):
        if ran := [results for results in queries if engine in results]:
            is_saved = is_flink_saved and engine == "flink"
            manner = "NOT side by side: Flink's figures are saved" if is_saved else "side by side"
            title = f"geometric mean of {engine.title()} / Weir over {len(ran)} queries"
            print(f"{title} ({manner}): {mean_ratio(engine, ran)}")
