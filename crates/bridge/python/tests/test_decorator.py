"""`@dryturn.tool`, with the requests that it makes caught before they are sent."""

import asyncio
import enum
import functools
from typing import TYPE_CHECKING, Annotated, Any, Literal

import pytest

import dryturn
from dryturn import _reporting

if TYPE_CHECKING:
    from decimal import Decimal


@pytest.fixture
def add() -> Any:
    """A new function for each test, since one that was marked stays watched."""

    def add(left: int, right: int = 1) -> int:
        return left + right

    return add


def test_outside_a_run_the_function_is_left_as_it_is(add: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv(_reporting.URL_VARIABLE, raising=False)
    assert dryturn.tool(add) is add
    assert dryturn.tool(name="sum")(add) is add


def test_outside_a_run_nothing_is_approved() -> None:
    with pytest.raises(RuntimeError, match="only an agent that dryturn runs"):
        dryturn.review("issue_refund", {})


def test_arguments_are_named_and_defaults_left_out(add: Any, sent: list[Any]) -> None:
    assert dryturn.tool(add)(2) == 3
    assert sent[1]["arguments"] == {"left": 2}
    assert sent[2] == {"call": 1, "result": 3}


def test_a_call_that_does_not_fit_never_starts(add: Any, sent: list[Any]) -> None:
    with pytest.raises(TypeError):
        dryturn.tool(add)(wrong=2)
    assert len(sent) == 1


def test_no_kind_of_method_reports_its_receiver(sent: list[Any]) -> None:
    class Till:
        @dryturn.tool
        def of_instance(self, pence: int) -> None: ...

        @dryturn.tool
        @classmethod
        def of_class(cls, pence: int) -> None: ...

        @dryturn.tool
        @staticmethod
        def static(pence: int) -> None: ...

        def bound(self, pence: int) -> None: ...

    till = Till()
    for method in (till.of_instance, till.of_class, till.static, dryturn.tool(till.bound)):
        method(5)
    assert [body["arguments"] for body in sent if "arguments" in body] == [{"pence": 5}] * 4


def test_a_callable_without_a_name_needs_one(add: Any, sent: list[Any]) -> None:
    add_two = functools.partial(add, 2)
    with pytest.raises(TypeError, match="name="):
        dryturn.tool(add_two)
    assert dryturn.tool(add_two, name="add_two")(right=3) == 5
    assert sent[1]["name"] == "add_two"


def test_a_returned_coroutine_ends_when_it_has_been_awaited(sent: list[Any]) -> None:
    later = dryturn.tool(lambda: asyncio.sleep(0, "paid"), name="pay")()
    assert len(sent) == 2
    assert asyncio.run(later) == "paid"
    assert sent[2] == {"call": 1, "result": "paid"}


def test_a_returned_generator_is_a_failure(sent: list[Any]) -> None:
    with pytest.raises(TypeError, match="generator"):
        dryturn.tool(lambda: (letter for letter in "ab"), name="spell")()
    assert "generator" in sent[2]["error"]


class Speed(enum.Enum):
    SLOW = "slow"


def test_simple_annotations_make_the_schema(sent: list[Any]) -> None:
    @dryturn.tool
    def ship(
        number: "str",
        boxes: Annotated[list[int], "sizes"],
        price: "Decimal",
        speed: Speed,
        by: Literal["air", "sea"] = "air",
        note: str | None = None,
        **more: Any,
    ) -> None:
        """Ship an order."""

    properties = {
        "number": {"type": "string"},
        "boxes": {"type": "array", "items": {"type": "integer"}},
        "price": {},
        "speed": {"enum": ["slow"]},
        "by": {"enum": ["air", "sea"], "default": "air"},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None},
    }
    parameters = {"type": "object", "properties": properties, "required": ["number", "boxes", "price", "speed"]}
    named = {"name": "ship", "description": "Ship an order.", "parameters": parameters, "watched": None}
    assert sent[0]["tools"] == [named]
