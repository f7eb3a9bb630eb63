"""The pipelines whose state is saved: one machine, a cluster, and a reader of the first."""

import re

from releases.inputs import SKIPPED_RECORD
from releases.saved import FOLDER, Definition

# Accumulators are stored as they lie in memory, so each aggregate is a format of its own.
AGGREGATES = """
    count(*); count(note); count(DISTINCT product); count_if(quantity > 2)
    approx_count_distinct(note)
    sum(quantity); sum(amount); sum(weight); sum(make_dt_interval(quantity)); sum(DISTINCT quantity)
    avg(quantity); avg(amount); avg(weight); avg(make_ym_interval(quantity))
    try_sum(id); try_avg(amount); sum(amount) FILTER (WHERE quantity = 1)
    min(id); max(amount); min(weight); max(note); min(placed_at); max(array(quantity, id))
    min_by(note, amount); max_by(id, weight); max_by(id, amount, 3)
    bool_and(id > 5); bool_or(id < 5); bit_and(id); bit_or(id); bit_xor(id)
    md5(bitmap_construct_agg(id))
    md5(bitmap_or_agg(note::BINARY)); md5(bitmap_and_agg(note::BINARY))
    sort_array(collect_list(quantity)); sort_array(collect_set(product))
    sort_array(collect_union(array(id, quantity))); listagg(product) WITHIN GROUP (ORDER BY id)
    median(amount); mode(product); percentile(weight, 0.3, quantity); approx_percentile(id, 0.3)
    percentile_disc(0.3) WITHIN GROUP (ORDER BY weight)
    var_pop(weight); stddev(quantity); skewness(weight); kurtosis(weight)
    corr(weight, id); covar_samp(weight, id); regr_count(weight, id); regr_avgx(weight, id)
    regr_slope(weight, id); regr_r2(weight, id); regr_sxx(weight, id); regr_sxy(weight, id)
    schema_of_variant_agg(parse_json(if(id < 9, '{"early": 1}', '{"late": true}')))
    vector_sum(array(weight::FLOAT)); vector_avg(array(weight::FLOAT))
"""
ORDER = (
    "id BIGINT, customer INT, product STRING, amount DECIMAL(10,2), quantity INT, weight DOUBLE, "
    "note STRING, placed_at TIMESTAMP"
)
TOPICS: dict[str, object] = {
    "orders.schema": ORDER,
    "clicks.schema": "order_id BIGINT, clicked_at TIMESTAMP",
    "ticks.schema": "ticked_at TIMESTAMP, is_late BOOLEAN",
    "ticks.on.error": "dead-letter",
    "products.schema": "product STRING, price INT",
    "customer_events.schema": "customer INT, tier STRING, city STRING, op STRING, sequence INT",
    "articles.schema": "id INT, title STRING, body STRING",
    "articles.envelope": "debezium",
    "carts.schema": ORDER,
    "carts.envelope": "upsert",
    "carts.key": "id",
    "faults.schema": "id INT, owner STRING, divisor INT",
    "faults.envelope": "upsert",
    "faults.key": "id",
    "checked.schema": "divisor INT",
    "all_orders.publish": "orders",
    "all_orders.partitions": 2,
    "owners.envelope": "upsert",
    "owners.key": "owner",
    "top.publish": "top_orders",
    "top.envelope": "upsert",
    "top.key": "id",
    "cart_events.publish": "carts",
    "cart_events.envelope": "debezium",
    "cart_events.key": "id",
    "customer_updates.publish": "customers",
    "customer_updates.envelope": "debezium",
}
OUTPUT_TOPICS = {
    "all_orders": "append",
    "large_orders": "append",
    "ticks.dead-letters": "dead letters",
    "owners": "upsert",
    "top": "upsert",
    "cart_events": "debezium",
    "customer_updates": "debezium",
}
RATIOS_STATUS = "origin.flow_name = 'main.default.ratios' AND details:flow_progress.status"
WEBHOOKS = {"rows": "rows", "changes": "changes", "alerts": "alerts"}


def sql_of(name: str) -> str:
    return (FOLDER / "sql" / f"{name}.sql").read_text()


def queries_of(sql: str) -> dict[str, str]:
    tables = re.findall(r"CREATE (?:STREAMING TABLE|MATERIALIZED VIEW) (\w+)", sql)
    return {table: f"FROM {table}" for table in tables}


def shop(name: str, sql: str) -> Definition:
    calls = re.split(r"\s*[;\n]\s*", AGGREGATES.strip())
    settings: dict[str, object] = {
        "name": "shop",
        "prefix": f"{name}.",
        "cluster.shards": 2,
        "pipelines.reset.token": "spent",
        "reads_all_at_once": "false",
        "aggregates": ", ".join(f"{call} AS figure_{i}" for i, call in enumerate(calls)),
        "webhook.changes.publish": "top_carts",
        "webhook.alerts.when": f"{RATIOS_STATUS} = 'FAILED'",
        "webhook.alerts.resolve.when": f"{RATIOS_STATUS} IN ('RUNNING', 'COMPLETED')",
    }
    failed_rows = "SELECT error_class, row FROM dead_letters() WHERE flow = 'main.default.shares'"
    return Definition(
        settings,
        TOPICS,
        sql,
        queries_of(sql) | {"failed rows": failed_rows},
        {"event_log()": "FROM event_log()", "dead_letters()": "FROM dead_letters()"},
        {"table_changes()": "FROM table_changes('sensors', 0)"},
        OUTPUT_TOPICS,
        WEBHOOKS,
        fresh_settings={"reads_all_at_once": "true"},
    )


def machine() -> Definition:
    definition = shop("machine", sql_of("shop") + sql_of("machine"))
    definition.queries["numbered"] = "SELECT count(DISTINCT number), count(*) FROM numbered"
    definition.histories["identities"] = "FROM numbered"
    definition.exports = ["exported_orders", "exported_carts"]
    definition.fresh_settings["pipelines.skip"] = SKIPPED_RECORD
    return definition


def cluster() -> Definition:
    definition = shop("cluster", sql_of("shop"))
    definition.settings |= {
        "cluster": "true",
        "mode": "continuous",
        "kafka.session.timeout.ms": 3000,
    }
    return definition


def reader() -> Definition:
    settings: dict[str, object] = {
        "name": "reader",
        "prefix": "reader.",
        "external.main.default.pipeline": "../../machine/pipeline",
    }
    sql = sql_of("reader")
    return Definition(settings, {}, sql, queries_of(sql), {"event_log()": "FROM event_log()"})


def definitions() -> dict[str, Definition]:
    return {"machine": machine(), "cluster": cluster(), "reader": reader()}
