"""The shop of `shop.yaml` under Hypothesis. It prints its two figures as JSON."""

import json
import sqlite3
import statistics
import time

from hypothesis import HealthCheck, seed, settings, stateful, strategies

TABLES = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, total INT, status TEXT);
CREATE TABLE refunds (id INT, amount INT);
"""
HOLED = "INSERT INTO refunds SELECT id, :amount FROM orders WHERE id = :id AND status = 'paid' AND :amount <= total"
MENDED = HOLED + " - (SELECT coalesce(sum(amount), 0) FROM refunds WHERE id = :id)"
OVER_REFUNDED = "SELECT id FROM orders JOIN refunds USING (id) GROUP BY id HAVING sum(amount) > total"

amounts = strategies.integers(min_value=1, max_value=10_000)
placed = stateful.Bundle("placed")


class OverRefundError(Exception):
    pass


def search(refund_sql: str, seed_number: int, calls: list[str]) -> None:
    """Adds each statement that a tool runs to `calls`."""

    @seed(seed_number)
    class Machine(stateful.RuleBasedStateMachine):
        def __init__(self) -> None:
            super().__init__()
            self.database = sqlite3.connect(":memory:", isolation_level=None)
            self.database.executescript(TABLES)

        def call(self, sql: str, arguments: dict[str, int]) -> int | None:
            calls.append(sql)
            return self.database.execute(sql, arguments).lastrowid

        @stateful.rule(target=placed, total=amounts)
        def place(self, total: int) -> int | None:
            return self.call("INSERT INTO orders (total, status) VALUES (:total, 'new')", {"total": total})

        @stateful.rule(order=placed)
        def pay(self, order: int) -> None:
            self.call("UPDATE orders SET status = 'paid' WHERE id = :id AND status = 'new'", {"id": order})

        @stateful.rule(order=placed)
        def cancel(self, order: int) -> None:
            self.call("UPDATE orders SET status = 'cancelled' WHERE id = :id AND status = 'new'", {"id": order})

        @stateful.rule(order=placed, amount=amounts)
        def refund(self, order: int, amount: int) -> None:
            self.call(refund_sql, {"id": order, "amount": amount})

        @stateful.invariant()
        def within_the_total(self) -> None:
            if self.database.execute(OVER_REFUNDED).fetchone():
                raise OverRefundError

        def teardown(self) -> None:
            self.database.close()

    budget = settings(
        max_examples=200, stateful_step_count=50, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
    stateful.run_state_machine_as_test(Machine, settings=budget)


def calls_per_second() -> float:
    calls: list[str] = []
    started = time.perf_counter()
    search(MENDED, 0, calls)
    return len(calls) / (time.perf_counter() - started)


def seconds_to_find(seed_number: int) -> float:
    started = time.perf_counter()
    try:
        search(HOLED, seed_number, [])
    except OverRefundError:
        return time.perf_counter() - started
    raise SystemExit(f"Hypothesis missed the hole with seed {seed_number}")


figures = {"calls_per_s": calls_per_second(), "find_s": statistics.median(map(seconds_to_find, range(5)))}
print(json.dumps(figures))
