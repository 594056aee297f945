"""Calls of a tool's plain function, with the requests that they make caught before they are sent."""

import asyncio
import dataclasses
import functools
import inspect
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import dryturn
from dryturn._functions import watch
from dryturn._reporting import Tool


def starts(sent: list[Any]) -> list[tuple[str, Any]]:
    return [(body["name"], body["arguments"]) for body in sent if "arguments" in body]


def test_a_function_reads_and_works_as_before(sent: list[Any]) -> None:
    fee = 3

    def pay(order: str, /, pence: int = 1, *more: int, note: str = "", **rest: int) -> Any:
        return order, pence + fee, more, note, rest

    signature = inspect.signature(pay)
    source = inspect.getsource(pay)
    dryturn.tool(pay)
    assert inspect.signature(pay) == signature
    assert inspect.getsource(pay) == source
    assert pay("A", 2, 7, note="late", tip=4) == ("A", 5, (7,), "late", {"tip": 4})
    assert starts(sent) == [("pay", {"order": "A", "pence": 2, "note": "late", "tip": 4})]


def test_each_call_counts_once_however_it_is_made(sent: list[Any]) -> None:
    async def pay(pence: int) -> int:
        return await pay(pence - 1) if pence else 0

    marked = dryturn.tool(pay)
    assert inspect.iscoroutinefunction(pay)
    asyncio.run(marked(1))
    with ThreadPoolExecutor() as threads:
        threads.submit(asyncio.run, pay(1)).result()
    assert [arguments["pence"] for _, arguments in starts(sent)] == [1, 0, 1, 0]


def test_a_function_behind_two_tools_is_a_call_of_each(sent: list[Any]) -> None:
    def pay(pence: int) -> None: ...

    small = dryturn.tool(pay, name="small")
    dryturn.tool(pay, name="large")
    small(1)
    pay(2)
    assert starts(sent) == [("small", {"pence": 1}), ("large", {"pence": 2}), ("small", {"pence": 2})]


def test_a_method_is_told_by_its_receiver(sent: list[Any]) -> None:
    class Counter:
        def pay(self, pence: int) -> int:
            return pence

    class Till(Counter):
        def pay(self, pence: int) -> int:
            return super().pay(pence)

    front = Till()
    dryturn.tool(front.pay, name="front")
    dryturn.tool(Till().pay, name="back")
    assert front.pay(5) == 5
    assert starts(sent) == [("front", {"pence": 5})]


def test_a_partial_is_told_by_what_it_fixes(sent: list[Any]) -> None:
    def send(kind: str, order: str) -> None: ...

    dryturn.tool(functools.partial(send, "refund"), name="refund")
    send("receipt", "A")
    send("refund", "B")
    assert starts(sent) == [("refund", {"order": "B"})]


def test_a_decorator_is_part_of_the_body(sent: list[Any]) -> None:
    def twice(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> None:
            function(*args, **kwargs)
            function(*args, **kwargs)

        return call

    def pay(pence: int) -> None: ...

    decorated = twice(pay)
    dryturn.tool(decorated)(1)
    decorated(2)
    pay(3)
    assert [arguments for _, arguments in starts(sent)] == [{"pence": 1}, {"pence": 2}, {"pence": 3}]


def test_the_fields_of_an_only_parameter_are_the_arguments(sent: list[Any]) -> None:
    @dataclasses.dataclass
    class Refund:
        pence: int

    def pay(context: object, refund: Refund) -> None: ...

    watch(Tool("pay", parameters={"properties": {"pence": {}}}), pay)
    pay(object(), Refund(9))
    assert starts(sent) == [("pay", {"pence": 9})]


def test_pythons_own_functions_are_left_alone() -> None:
    assert watch(Tool("write"), json.dumps).watched is False
