"""Reading a turn's answer from its events."""

import json
from collections.abc import Sequence

from google.adk.events import Event

from ..base import Answer
from .discovery import nodes_under


def answer_in(events: Sequence[Event], root: object) -> Answer:
    """The last thing that an agent said or a node put out; or else a result that ended the turn."""
    result = None
    for event in reversed(events):
        if event.author == "user" or event.partial or event.get_function_calls():
            continue
        text = text_of(event)
        if text:
            return structured(text) if has_output_schema(event.author, root) else Answer(text=text)
        if event.output is not None:
            return Answer(text=event.output) if isinstance(event.output, str) else Answer(data=event.output)
        if event.error_code:
            # The model gave no reply, and what was said before is not the answer.
            break
        responses = event.get_function_responses()
        if responses and event.actions.skip_summarization and result is None:
            result = responses[-1].response
    return Answer(text="") if result is None else Answer(data=result)


def text_of(event: Event) -> str:
    parts = event.content.parts if event.content else None
    return "".join(part.text for part in parts or [] if part.text and not part.thought)


def has_output_schema(author: str, root: object) -> bool:
    return any(
        getattr(node, "name", None) == author and getattr(node, "output_schema", None) for node in nodes_under(root)
    )


def structured(text: str) -> Answer:
    try:
        return Answer(data=json.loads(text))
    except ValueError:
        return Answer(text=text)
