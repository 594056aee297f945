"""Diverting every call of a function, whoever holds it, by replacing its code.

The new code has the same parameters, file and first line, so the function's signature and source read as before.
"""

import inspect
from collections.abc import Callable
from types import CodeType, FunctionType

PLACEHOLDER = "the receiver"


def copy_of(function: FunctionType) -> FunctionType:
    """A function with the same body, which `divert` leaves alone."""
    copy = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def divert(function: FunctionType, receiver: Callable[..., object]) -> None:
    """From now on `function` only calls `receiver`, with its defaults filled in, and awaits that if it is async."""
    old = function.__code__
    (maker,) = codes_in(compile(source_for(function), old.co_filename, "exec"))
    (new,) = codes_in(maker)
    constants = [receiver if constant == PLACEHOLDER else constant for constant in new.co_consts]
    function.__code__ = new.replace(
        co_name=old.co_name,
        co_firstlineno=old.co_firstlineno,
        # What the body refers to can still be found from the function.
        co_consts=(*constants, old),
        co_names=(*new.co_names, *old.co_names),
    )


def codes_in(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if inspect.iscode(constant)]


def source_for(function: FunctionType) -> str:
    code = function.__code__
    declared = []
    passed = []
    for parameter in inspect.signature(copy_of(function)).parameters.values():
        bare = inspect.Parameter(parameter.name, parameter.kind)
        declared.append(bare)
        passed.append(f"{bare.name}={bare.name}" if bare.kind is bare.KEYWORD_ONLY else str(bare))
    call = f"{PLACEHOLDER!r}.__call__({', '.join(passed)})"
    # A function takes only code with as many free variables as its closure has cells.
    free = ", ".join(code.co_freevars)
    declaration = f"nonlocal {free}; " if free else ""
    if code.co_flags & inspect.CO_COROUTINE:
        inner = f"async def _diverted{inspect.Signature(declared)}: {declaration}return await {call}"
    else:
        inner = f"def _diverted{inspect.Signature(declared)}: {declaration}return {call}"
    return f"def maker({free}):\n {inner}"
