"""The parameters of a function, as a model sees them."""

import enum
import inspect
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}


class Parameters:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._signature = inspect.signature(function)
        self._globals = getattr(inspect.unwrap(function), "__globals__", {})
        self._shown = list(self._signature.parameters.values())
        if self._shown and self._shown[0].name in ("self", "cls"):
            del self._shown[0]

    def arguments(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of a call by name, without defaults. Raises `TypeError` if they do not fit."""
        given = self._signature.bind(*args, **kwargs).arguments
        arguments = {}
        for parameter in self._shown:
            if parameter.name not in given:
                continue
            if parameter.kind is parameter.VAR_KEYWORD:
                arguments.update(given[parameter.name])
            else:
                arguments[parameter.name] = given[parameter.name]
        return arguments

    def schema(self) -> dict[str, Any]:
        properties = {}
        required = []
        for parameter in self._shown:
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            properties[parameter.name] = schema_of(self._evaluated(parameter.annotation))
            if parameter.default is parameter.empty:
                required.append(parameter.name)
        return {"type": "object", "properties": properties, "required": required}

    def _evaluated(self, annotation: object) -> object:
        """The type that an annotation names. Each is read alone, since one may be only for type checkers."""
        holder = types.SimpleNamespace(__annotations__={"value": annotation})
        try:
            return typing.get_type_hints(holder, self._globals)["value"]
        except (NameError, AttributeError, SyntaxError, TypeError):
            return Any


def schema_of(annotation: Any) -> dict[str, Any]:
    """The JSON Schema of a simple type. That of any other type allows every value."""
    origin = typing.get_origin(annotation) or annotation
    parts = typing.get_args(annotation)
    if origin is typing.Literal:
        return {"enum": list(parts)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [schema_of(part) for part in parts]}
    if origin is list and parts:
        return {"type": "array", "items": schema_of(parts[0])}
    if isinstance(origin, enum.EnumMeta):
        return {"enum": list(origin)}
    if isinstance(origin, type) and origin in JSON_TYPES:
        return {"type": JSON_TYPES[origin]}
    return {}
