"""The input, as numbered rounds that the seed alone decides. A round is a second of event time.

No row is ever late, whatever the timing. Payments have one partition, and are in order but for less
than their delay. Orders have several, which an outage can set apart by any length of time. So a
round is sent only once every order that it could make late has come out of the pipeline.
"""

import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from harness.kafka import Row

START = datetime(2026, 1, 1, tzinfo=UTC)
ORDERS_PER_ROUND = 10
CHANGES_PER_ROUND = 5
CUSTOMERS = 200
PRODUCTS = 40

ORDER_DELAY_S = 150
PAYMENT_DELAY_S = 30
WINDOW_S = 2
JOIN_S = 15
DISORDER_S = 3
SAFE_LEAD_ROUNDS = ORDER_DELAY_S - DISORDER_S - 2

Round = list[tuple[str, Row]]  # a topic and a row


def time_text(ms: int) -> str:
    """As to_json writes it."""
    moment = START + timedelta(milliseconds=ms)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Inputs:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(f"{seed} input")
        self.rounds = 0
        self.rows: dict[str, list[Row]] = defaultdict(list)
        self.payments_due: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.changes_due: dict[int, list[Row]] = defaultdict(list)

    def add(self, topic: str, **row: object) -> tuple[str, Row]:
        """Numbers the row, unless it has an id."""
        row = {"id": len(self.rows[topic]), **row}
        self.rows[topic].append(row)
        return topic, row

    def products(self) -> Round:
        """The static side, which is whole before the pipeline starts. It lacks some products."""
        return [
            self.add("products", id=n, name=f"product {n}", cents=self.chance.randrange(1, 5000))
            for n in range(PRODUCTS)
            if n % 10 != 9
        ]

    def next_round(self) -> Round:
        rows = [self.order() for _ in range(ORDERS_PER_ROUND)]
        rows += [self.payment(*due) for due in self.payments_due.pop(self.rounds, [])]
        for index in range(CHANGES_PER_ROUND):
            self.plan_change(self.rounds * CHANGES_PER_ROUND + index)
        rows += [self.add("changes", **row) for row in self.changes_due.pop(self.rounds, [])]
        self.rounds += 1
        return rows

    def last_round(self) -> Round:
        """Moves both watermarks past all that came before."""
        self.rounds += 10 * ORDER_DELAY_S
        return [self.order(), self.payment(-1, self.rounds * 1000)]

    def order(self) -> tuple[str, Row]:
        chance = self.chance
        placed_ms = self.rounds * 1000 + chance.randrange(-DISORDER_S * 1000, 1000)
        for _ in range(chance.choice((0, 1, 1, 2))):
            # On the join's bounds, just outside them, or anywhere near.
            bounds = (-1, 0, JOIN_S * 1000, JOIN_S * 1000 + 1)
            wait_ms = chance.choice(bounds) if chance.random() < 0.1 else chance.randrange(20_000)
            paid_ms = placed_ms + wait_ms
            due = self.payments_due[max(self.rounds, paid_ms // 1000)]
            due.append((len(self.rows["orders"]), paid_ms))
        return self.add(
            "orders",
            customer=chance.randrange(CUSTOMERS),
            product=chance.randrange(PRODUCTS),
            quantity=chance.randint(1, 9),
            placed_at=time_text(placed_ms),
        )

    def payment(self, order_id: int, paid_ms: int) -> tuple[str, Row]:
        cents = self.chance.randrange(1, 10_000)
        return self.add("payments", order_id=order_id, cents=cents, paid_at=time_text(paid_ms))

    def plan_change(self, version: int) -> None:
        """A key changes a few times and never again, so that no later event hides a mistake."""
        chance = self.chance
        change = {
            "id": version // 3 + chance.randrange(30),
            "version": version,
            "op": "delete" if chance.random() < 0.2 else "upsert",
            "balance": chance.randrange(100_000),
        }
        held_rounds = chance.randrange(25) if chance.random() < 0.3 else 0
        self.changes_due[self.rounds + held_rounds].append(change)
