"""What the caller of a graph must remember across a crash."""

import uuid

from langchain_core.messages import BaseMessage, messages_from_dict, messages_to_dict

from ..kept import keep, kept


class ThreadState:
    """The conversation's thread, and where the open turn began. It is kept in the run's folder."""

    def __init__(self) -> None:
        # No two runs have the same thread, since they may share a checkpointer's database.
        self.thread = str(uuid.uuid4())
        self.checkpoint: str | None = None
        self.history: list[BaseMessage] = []
        """The messages of earlier turns, if there is no checkpointer to hold them."""
        if stored := kept():
            self.thread = stored["thread"]
            self.checkpoint = stored["checkpoint"]
            self.history = messages_from_dict(stored["history"])

    def begin_turn(self, checkpoint: str | None) -> None:
        self.checkpoint = checkpoint
        keep({"thread": self.thread, "checkpoint": checkpoint, "history": messages_to_dict(self.history)})
