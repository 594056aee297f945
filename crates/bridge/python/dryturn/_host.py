"""One run of a Python agent: import it, and give it each input."""

import contextlib
import importlib
import operator
import os
import sys
import traceback
from collections.abc import Callable

from ._adapters import adapter_for
from ._adapters.base import Adapter, Unsupported
from ._channel import Channel, ConversationOver, open_channel
from ._pending import Pending
from ._warm.places import Places


def serve(target: str, places: Places, on_loaded: Callable[[], None] = lambda: None) -> None:
    """Holds a conversation with the agent that `target` names as `module:name`."""
    channel = open_channel()
    try:
        adapter = adapter_for(target, load(target))
        on_loaded()
        try:
            converse(channel, adapter, Pending(places))
        finally:
            adapter.close()
    except ConversationOver:
        pass
    except Unsupported as why:
        sys.exit(str(why))


def load(target: str) -> object:
    module_name, _, name = target.partition(":")
    folder = os.getcwd()
    # Python leaves the folder out under PYTHONSAFEPATH.
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        raise Unsupported(f"there is no module `{error.name}` in {folder}, or installed for {sys.executable}") from None
    try:
        return operator.attrgetter(name)(module)
    except AttributeError:
        raise Unsupported(f"{module.__file__} has no `{name}`") from None


def converse(channel: Channel, adapter: Adapter, pending: Pending) -> None:
    """Takes turns until dryturn has no more to say, and then lets the work that they left behind end."""
    with contextlib.suppress(ConversationOver):
        take_turns(channel, adapter, pending)
    pending.finish(lambda names: channel.send({"type": "pending", "work": names}))


def take_turns(channel: Channel, adapter: Adapter, pending: Pending) -> None:
    take_turn = adapter.recover if "DRYTURN_RECOVER" in os.environ else adapter.turn
    while True:
        text = channel.receive()["text"]
        try:
            answer = take_turn(text)
        except ConversationOver:
            pending.forget_the_open_turn()
            raise
        except Unsupported:
            raise
        except Exception as error:  # noqa: BLE001 - Whatever the agent raises fails its turn.
            traceback.print_exc()
            channel.send({"type": "failed", "reason": "exception", "detail": f"{type(error).__name__}: {error}"})
        else:
            channel.send({"type": "answer", "text": answer.text, "data": answer.data})
        pending.turn_ended()
        take_turn = adapter.turn
