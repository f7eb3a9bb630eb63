"""The input, a minute of event time at a time. Later minutes lean on what earlier ones stored."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from harness.kafka import Row
from releases.saved import Input, Message

PARTITIONS = {"orders": 2} | dict.fromkeys(
    ("clicks", "ticks", "notes", "products", "customer_events", "articles", "carts", "faults"), 1
)
PARTITIONS["checked"] = 1

FAULT_MINUTE = 2  # brings the rows on which views fail
FIRST_LATER_MINUTE = 4  # the first that the release does not see
END_MINUTE = 8
SKIPPED_RECORD = f"checked:0:{FIRST_LATER_MINUTE}"
COMMITS_TO_COMPACT = 36
START = datetime(2026, 1, 1, tzinfo=UTC)


def time_of(second: int) -> str:
    return (START + timedelta(seconds=second)).isoformat()


def message(topic: str, row: Row | None, key: object = None, partition: int = 0) -> Message:
    value = None if row is None else json.dumps(row)
    return Message(topic, value, None if key is None else json.dumps(key), partition)


def order(number: int) -> Row:
    return {
        "id": number,
        "customer": number % 7,
        "product": f"p{number * number % 23}",
        "amount": number * 37 % 401 / 4,
        "quantity": number % 5 + 1,
        "weight": number * 53 % 487 / 8,
        "note": None if number % 11 == 0 else f"note {number * 71 % 499} of the day",
        "placed_at": time_of(number),
    }


def orders(minute: int) -> Iterator[Message]:
    for number in range(minute * 60, minute * 60 + 60):
        yield message("orders", order(number), partition=number % 2)


def clicks(minute: int) -> Iterator[Message]:
    """Each is for an order of the minute before. That minute's last clicks come again."""
    for second in range(max(minute * 60 - 12, 0), minute * 60 + 60, 3):
        yield message("clicks", {"order_id": second - 60, "clicked_at": time_of(second)})


def ticks(minute: int) -> Iterator[Message]:
    if minute == FIRST_LATER_MINUTE:
        yield message("ticks", {"ticked_at": time_of(1), "is_late": True})
    yield message("ticks", {"ticked_at": time_of(minute * 60 + 30), "is_late": False})
    yield Message("ticks", f"no JSON in minute {minute}")


def notes(minute: int) -> Iterator[Message]:
    """Only the stored schema still knows `size`."""
    own = {"size": {"width": minute}} if minute < FIRST_LATER_MINUTE else {"colour": "red"}
    yield message("notes", {"minute": minute} | own)


def products(minute: int) -> Iterator[Message]:
    for number in range(12 if minute == 0 else 0):
        yield message("products", {"product": f"p{number}", "price": number})


def customer_events(minute: int) -> Iterator[Message]:
    def event(customer: int | None, sequence: int, op: str = "set", **cells: str) -> Message:
        row = {"customer": customer, "op": op, "sequence": sequence}
        return message("customer_events", row | cells)

    sequence = 100 * minute + 100
    for customer in range(minute % 3, 9, 3):
        yield event(customer, sequence, tier=f"tier {minute // 2}")
        yield event(customer, sequence - 350, city=f"city {minute}")  # is older than the row
    if minute == 0:
        yield event(20, 300, tier="deleted")
        yield event(None, 50, "truncate")
    if minute == 1:
        yield event(20, 500, "delete")
    if minute == FIRST_LATER_MINUTE:
        yield event(20, 400, tier="loses to the tombstone")
        yield event(21, 40, tier="loses to the truncate")


def articles(minute: int) -> Iterator[Message]:
    """A row's key changes, and only the stored large value can complete it."""

    def event(op: str, number: int, body: str | None, headers: dict[str, str]) -> Message:
        row = {"id": number, "title": "title", "body": body}
        source = {"connector": "postgresql", "lsn": 100 + minute}
        value = {"op": op, "before" if op == "d" else "after": row, "source": source}
        return Message("articles", json.dumps(value), json.dumps({"id": number}), 0, headers)

    if minute < 2:
        yield event("c", minute, f"long text {minute} " * 200, {})
    if minute == FIRST_LATER_MINUTE:
        yield event("d", 0, None, {"__debezium.newkey": '{"id": 9}'})
        yield event("c", 9, "__debezium_unavailable_value", {"__debezium.oldkey": '{"id": 0}'})


def carts(minute: int) -> Iterator[Message]:
    """Rows are replaced and deleted, and some of the first minute's last to the end."""
    for cart in range(60):
        if minute == 0 or cart % 11 == minute:
            yield message("carts", order(minute * 60 + cart) | {"id": cart}, cart)
        elif cart % 17 == minute:
            yield message("carts", None, cart)


def faults(minute: int) -> Iterator[Message]:
    if minute == FAULT_MINUTE:
        yield message("faults", {"id": 10, "owner": "owner 0", "divisor": 0}, 10)
    if minute == FIRST_LATER_MINUTE:
        yield message("faults", {"id": 10, "owner": "owner 10", "divisor": 5}, 10)
    yield message("faults", {"id": minute, "owner": f"owner {minute}", "divisor": 3}, minute)


def checked(minute: int) -> Iterator[Message]:
    yield message("checked", {"divisor": minute - FIRST_LATER_MINUTE})


def files(minute: int) -> Iterator[tuple[str, str]]:
    first = minute * 100
    for number in range(first, first + (COMMITS_TO_COMPACT if minute == 0 else 1)):
        rows = (
            {"sensor": f"s{(number + i) % 9}", "level": number * i % 13, "number": number}
            for i in range(4)
        )
        yield f"readings/{number:03}.json", "".join(f"{json.dumps(row)}\n" for row in rows)
    stock = (f"{minute},p{i},{minute // (i + 1)}\n" for i in range(8) if i != minute)
    yield f"stock/{minute}.csv", "day,product,units\n" + "".join(stock)


def input_of(*minutes: int) -> Input:
    makers = (products, orders, clicks, ticks, notes, customer_events, articles, carts, faults)
    return Input(
        [each for make in (*makers, checked) for minute in minutes for each in make(minute)],
        {path: text for minute in minutes for path, text in files(minute)},
    )
