"""What each table of pipeline.sql must hold, computed from the input alone."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime
from typing import TypeVar

from campaign.inputs import JOIN_S, ORDER_DELAY_S, PAYMENT_DELAY_S, WINDOW_S
from harness.kafka import Row

Key = TypeVar("Key", bound=Hashable)


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def millis(text: str) -> int:
    return round(datetime.fromisoformat(text).timestamp() * 1000)


def watermark_ms(rows: list[Row], column: str, delay_s: int) -> int:
    return max(millis(row[column]) for row in rows) - delay_s * 1000


def windows(orders: list[Row]) -> list[Row]:
    size_ms = WINDOW_S * 1000
    closed_ms = watermark_ms(orders, "placed_at", ORDER_DELAY_S)
    groups = grouped(orders, lambda o: (millis(o["placed_at"]) // size_ms, o["product"] % 4))
    return [
        {
            "start_ms": window * size_ms,
            "shelf": shelf,
            "orders": len(group),
            "quantity": sum(order["quantity"] for order in group),
            "id_sum": sum(order["id"] for order in group),
        }
        for (window, shelf), group in groups.items()
        if (window + 1) * size_ms <= closed_ms
    ]


def paid(orders: list[Row], payments: list[Row]) -> list[Row]:
    closed_ms = min(
        watermark_ms(orders, "placed_at", ORDER_DELAY_S),
        watermark_ms(payments, "paid_at", PAYMENT_DELAY_S),
    )
    of_order = grouped(payments, lambda payment: payment["order_id"])
    rows = []
    for order in orders:
        first_ms = millis(order["placed_at"])
        last_ms = first_ms + JOIN_S * 1000
        left = {"order_id": order["id"], "customer": order["customer"]}
        matches = [
            {**left, "payment_id": payment["id"], "cents": payment["cents"]}
            for payment in of_order.get(order["id"], [])
            if first_ms <= millis(payment["paid_at"]) <= last_ms
        ]
        rows += matches or ([left] if last_ms < closed_ms else [])
    return rows


def priced(orders: list[Row], products: list[Row]) -> list[Row]:
    by_id = grouped(products, lambda product: product["id"])
    return [
        {"id": order["id"], "name": product["name"], "cents": order["quantity"] * product["cents"]}
        for order in orders
        for product in by_id.get(order["product"], [])
    ]


def totals(orders: list[Row]) -> list[Row]:
    return [
        {
            "customer": customer,
            "orders": len(group),
            "quantity": sum(order["quantity"] for order in group),
            "last_id": max(order["id"] for order in group),
        }
        for customer, group in grouped(orders, lambda order: order["customer"]).items()
        if len(group) % 7 != 0
    ]


def accounts(changes: list[Row]) -> list[Row]:
    latest = {change["id"]: change for change in sorted(changes, key=lambda c: c["version"])}
    return [
        {"id": change["id"], "version": change["version"], "balance": change["balance"]}
        for change in latest.values()
        if change["op"] != "delete"
    ]


def expected_tables(inputs: dict[str, list[Row]]) -> dict[str, list[Row]]:
    """A row leaves out its NULLs, and `passed` its token, which only Weir can know."""
    orders = inputs["orders"]
    return {
        "passed": orders,
        "windows": windows(orders),
        "paid": paid(orders, inputs["payments"]),
        "priced": priced(orders, inputs["products"]),
        "totals": totals(orders),
        "accounts": accounts(inputs["changes"]),
    }
