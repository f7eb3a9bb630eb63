"""A whole run as one table for the docs."""

from nexmark.queries import QUERIES, Query
from nexmark.report import Results, mean_ratio, ratio

KINDS = {"stateless": "Stateless", "stream": "Streams with state", "view": "Materialized views"}
COLUMNS = {
    "query": "Query",
    "flink_wall": "Flink wall s",
    "spark_wall": "Spark wall s",
    "weir_wall": "Weir wall s",
    "wall_ratio": "Flink / Weir",
    "flink_cpu": "Flink CPU s",
    "weir_cpu": "Weir CPU s",
    "cpu_ratio": "Flink / Weir",
    "memory": "Weir `RssAnon` MB",
}


def query_row(query: Query, results: Results) -> dict[str, str]:
    against_flink = ratio("flink", results)
    return {
        "query": f"{query.name}, {query.title}",
        **{f"{engine}_wall": f"{result.wall_s:.1f}" for engine, result in results.items()},
        **{f"{engine}_cpu": f"{result.cpu_s:.1f}" for engine, result in results.items()},
        "wall_ratio": f"{against_flink.wall:.1f}",
        "cpu_ratio": f"{against_flink.cpu:.1f}",
        "memory": f"{results['weir'].anonymous_mb:.0f}",
    }


def mean_row(title: str, queries: list[Results]) -> dict[str, str]:
    mean = mean_ratio("flink", queries)
    return {
        "query": f"**{title}, geometric mean**",
        "wall_ratio": f"**{mean.wall:.1f}**",
        "cpu_ratio": f"**{mean.cpu:.1f}**",
    }


def table(by_query: dict[str, Results]) -> str:
    """Each query needs results of Flink and Weir."""
    rows = [COLUMNS, dict.fromkeys(COLUMNS, "---:") | {"query": "---"}]
    for kind, title in KINDS.items():
        if names := [name for name in by_query if QUERIES[name].kind == kind]:
            rows += [query_row(QUERIES[name], by_query[name]) for name in names]
            rows.append(mean_row(title, [by_query[name] for name in names]))
    rows.append(mean_row("All", list(by_query.values())))
    has_spark = any("spark" in results for results in by_query.values())
    columns = [column for column in COLUMNS if has_spark or column != "spark_wall"]
    return "\n".join(
        "|" + "".join(f" {row[column]} |" if column in row else " |" for column in columns)
        for row in rows
    )
