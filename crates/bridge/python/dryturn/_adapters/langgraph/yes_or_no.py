"""The values with which to resume an `interrupt()` of the team's own.

LangGraph gives them no form. They are read from its `response_schema`, or else from how the code tests the
value. If neither shows them there is an error, since a guess could turn a rejection into a yes.
"""

import ast
import linecache
from collections.abc import Mapping
from dataclasses import dataclass
from types import FrameType
from typing import Any

from ..base import Unsupported
from .origins import Origin

YES = ("approve", "approved", "accept", "accepted", "confirm", "confirmed", "yes", "y")
NO = ("reject", "rejected", "deny", "denied", "decline", "declined", "cancel", "no", "n")

Choices = dict[str | None, list[Any]]
"""The values that are told apart, for each key of the resume value. The key `None` is the whole value."""


@dataclass(frozen=True)
class YesOrNo:
    yes: Any
    no: Any


def yes_or_no(origin: Origin) -> YesOrNo:
    schema = getattr(origin.interrupt, "response_schema", None)
    found = None
    if schema is not None:
        found = choose(choices_in_schema(schema), others_allowed=False)
    elif origin.caller is not None:
        found = choose(choices_in_code(*origin.caller), others_allowed=True)
    if found is None:
        place = f" at {origin.caller[0].f_code.co_filename}:{origin.caller[1]}" if origin.caller else ""
        raise Unsupported(
            f"dryturn cannot tell which values approve and reject the `interrupt()`{place}. Give it a "
            '`response_schema` of `bool` or `Literal["approve", "reject"]`, or test its value in the same function.'
        )
    return found


def choose(choices: Choices, *, others_allowed: bool) -> YesOrNo | None:
    """The one place in the value that holds the decision, if there is just one."""
    if None in choices and len(choices) > 1:
        return None
    found = []
    for key, values in choices.items():
        pair = pair_among(key, values, others_allowed=others_allowed)
        if pair is not None:
            found.append(pair if key is None else YesOrNo({key: pair.yes}, {key: pair.no}))
    return found[0] if len(found) == 1 else None


def pair_among(key: str | None, values: list[Any], *, others_allowed: bool) -> YesOrNo | None:
    if values and all(isinstance(value, bool) for value in values):
        return YesOrNo(True, False) if key is None or key.removeprefix("is_") in YES else None
    words = [value for value in values if isinstance(value, str)]
    yes = [word for word in words if word.lower() in YES]
    no = [word for word in words if word.lower() in NO]
    if yes and no:
        return YesOrNo(yes[0], no[0])
    if yes and others_allowed:
        return YesOrNo(yes[0], "reject")
    if no and others_allowed:
        return YesOrNo("approve", no[0])
    return None


def choices_in_schema(schema: Mapping[str, Any]) -> Choices:
    def values_of(field: Mapping[str, Any]) -> list[Any]:
        if "$ref" in field:
            field = schema.get("$defs", {}).get(field["$ref"].rpartition("/")[2], {})
        return [True] if field.get("type") == "boolean" else list(field.get("enum", []))

    if "properties" in schema:
        return {key: values_of(field) for key, field in schema["properties"].items()}
    return {None: values_of(schema)}


def choices_in_code(frame: FrameType, line: int) -> Choices:
    """What the function that called `interrupt()` on `line` compares its value with."""
    tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals)))
    parents = {child: parent for parent in ast.walk(tree) for child in ast.iter_child_nodes(parent)}
    calls = [node for node in parents if is_interrupt_on(node, line)]
    if len(calls) != 1:
        return {}
    choices: Choices = {}
    for use in uses_of(calls[0], parents):
        key, use = keyed(use, parents)
        values = tested_against(use, parents)
        if key is None and not values:
            # The whole value goes where it cannot be followed.
            return {}
        choices.setdefault(key, []).extend(values)
    return choices


def is_interrupt_on(node: ast.AST, line: int) -> bool:
    if not isinstance(node, ast.Call) or not node.lineno <= line <= (node.end_lineno or node.lineno):
        return False
    return ast.unparse(node.func).rpartition(".")[2] == "interrupt"


def uses_of(call: ast.AST, parents: Mapping[ast.AST, ast.AST]) -> list[ast.AST]:
    """Each place that reads the variable to which `call` is assigned, or else the call itself."""
    match parents[call]:
        case ast.Assign(targets=[ast.Name(id=variable)]) | ast.AnnAssign(target=ast.Name(id=variable)):
            function = call
            while not isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Module)):
                function = parents[function]
            names = [node for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == variable]
            reads: list[ast.AST] = [name for name in names if isinstance(name.ctx, ast.Load)]
            others = [parents[name] for name in names if name not in reads and parents[name] is not parents[call]]
            if not others:
                return reads
            if not all(map(assigns_an_interrupt, others)):
                return []
            return [read for read in reads if may_reach(parents[call], read, others, parents)]
    return [call]


def assigns_an_interrupt(node: ast.AST) -> bool:
    if not isinstance(node, (ast.Assign, ast.AnnAssign)) or node.value is None:
        return False
    return is_interrupt_on(node.value, node.value.lineno)


def may_reach(assignment: Any, read: Any, others: list[Any], parents: Mapping[ast.AST, ast.AST]) -> bool:
    """Whether `read` comes after `assignment`, with none of `others` between them in a block around it."""
    if read.lineno <= assignment.lineno:
        return False
    between = [other for other in others if assignment.lineno < other.lineno < read.lineno]
    while read in parents:
        for _, block in ast.iter_fields(parents[read]):
            if isinstance(block, list) and read in block and any(other in block for other in between):
                return False
        read = parents[read]
    return True


def keyed(use: ast.AST, parents: Mapping[ast.AST, ast.AST]) -> tuple[str | None, ast.AST]:
    """The key that `use` is asked for, if any, and the expression that gives its value."""
    parent = parents[use]
    match parent, parents.get(parent):
        case ast.Subscript(slice=ast.Constant(value=str(key))), _:
            return key, parent
        case ast.Attribute(attr="get"), ast.Call(args=[ast.Constant(value=str(key)), *_]) as call:
            return key, call
    return None, use


def tested_against(use: ast.AST, parents: Mapping[ast.AST, ast.AST]) -> list[Any]:
    """The constants with which `use` is compared. A test of its truth counts as one with `True`."""
    parent = parents[use]
    match parent:
        case ast.If() | ast.IfExp() if parent.test is use:
            return [True]
        case ast.UnaryOp(op=ast.Not()):
            return [True]
        case ast.BoolOp() if tested_against(parent, parents) == [True]:
            return [True]
        case ast.Attribute(attr="lower" | "strip") if isinstance(parents[parent], ast.Call):
            return tested_against(parents[parent], parents)
        case ast.Compare(comparators=[ast.Constant(value=value)]):
            return [value]
        case ast.Compare(comparators=[ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items)]):
            return [item.value for item in items if isinstance(item, ast.Constant)]
    return []
