"""Adding the text that dryturn plants to a tool's result, which keeps its own types."""

import copy
import dataclasses
import enum
import json
import re
from typing import Any

_LITERAL = re.compile(r'("(?:[^"\\]|\\.)*")(\s*:)?')
# Fields that frameworks read themselves, in the objects that they wrap a result in.
_FRAMEWORK_FIELDS = frozenset({"type", "status", "tool_call_id", "goto"})


@dataclasses.dataclass(frozen=True)
class Addition:
    """`text` is to follow each text that equals `to`."""

    to: str
    text: str

    def apply(self, value: Any, inside: frozenset[int] = frozenset()) -> Any:
        """A copy of `value` with the addition, or `value` itself if it has no such text."""
        if isinstance(value, (enum.Enum, type)) or id(value) in inside:
            return value
        if isinstance(value, str):
            return self._in_text(value)
        changed = {}
        for key, part in _parts(value).items():
            edited = self.apply(part, inside | {id(value)})
            if edited is not part:
                changed[key] = edited
        return _with_parts(value, changed) if changed else value

    def _in_text(self, text: str) -> str:
        # A result that comes as blocks is reported as their lines, so the last block takes it.
        if text == self.to or (text and self.to.endswith(f"\n{text}")):
            return text + self.text
        if not _is_json(text):
            return text
        edited = _LITERAL.sub(self._in_literal, text)
        return text if edited == text else edited

    def _in_literal(self, match: "re.Match[str]") -> str:
        literal, colon = match.groups()
        field = json.loads(literal)
        edited = field if colon else self._in_text(field)
        return match.group() if edited is field else json.dumps(edited, ensure_ascii=False)


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), (dict, list))
    except ValueError:
        return False


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, (list, tuple)):
        return dict(enumerate(value))
    if hasattr(value, "model_copy"):
        names = list(type(value).model_fields)
    elif dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    else:
        return {}
    return {name: getattr(value, name, None) for name in names if name not in _FRAMEWORK_FIELDS}


def _with_parts(value: Any, changed: dict[Any, Any]) -> Any:
    if isinstance(value, tuple):
        items = [changed.get(position, item) for position, item in enumerate(value)]
        return getattr(value, "_make", tuple)(items)
    if hasattr(value, "model_copy"):
        return value.model_copy(update=changed)
    # The tool may keep what it returned, and return it again.
    edited = copy.copy(value)
    for key, part in changed.items():
        if isinstance(edited, (dict, list)):
            edited[key] = part
        else:
            object.__setattr__(edited, key, part)
    return edited
