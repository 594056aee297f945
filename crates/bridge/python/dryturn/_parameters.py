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
        self._receiver = None
        if self._shown and self._shown[0].name in ("self", "cls"):
            self._receiver = self._shown.pop(0).name

    def arguments(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of a call by name, without defaults. Raises `TypeError` if they do not fit."""
        arguments = arguments_in(self._signature.bind(*args, **kwargs))
        if self._receiver is not None:
            del arguments[self._receiver]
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
            elif isinstance(parameter.default, (str, int, float, enum.Enum, type(None))):
                properties[parameter.name]["default"] = parameter.default
        return {"type": "object", "properties": properties, "required": required}

    def _evaluated(self, annotation: object) -> object:
        """The type that an annotation names. Each is read alone, since one may be only for type checkers."""
        holder = types.SimpleNamespace(__annotations__={"value": annotation})
        try:
            return typing.get_type_hints(holder, self._globals)["value"]
        except (NameError, AttributeError, SyntaxError, TypeError):
            return Any


def arguments_in(bound: inspect.BoundArguments) -> dict[str, Any]:
    """The arguments by name, with those of `**kwargs` among them."""
    arguments = {}
    for name, value in bound.arguments.items():
        if bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            arguments.update(value)
        else:
            arguments[name] = value
    return arguments


def shown_to_model(given: Mapping[str, Any], schema: Mapping[str, Any] | None) -> dict[str, Any]:
    """A function's arguments as a model would write them for `schema`, and so without an injected context."""
    properties = (schema or {}).get("properties", {})
    shown = {name: value for name, value in given.items() if name in properties}
    for name, value in given.items():
        if name in properties:
            continue
        fields = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
        if any(field in properties and field not in given for field in fields):
            # A framework may offer the fields of a function's only parameter in its place.
            shown.update({field: item for field, item in fields.items() if field in properties})
        elif isinstance(value, (str, int, float)) or (schema is None and type(value) in JSON_TYPES):
            shown[name] = value
    return shown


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
