"""What the caller of a graph must remember across a crash."""

import json
import os
import uuid
from pathlib import Path

from langchain_core.messages import BaseMessage, messages_from_dict, messages_to_dict

from ..._json import plain


class Bookmark:
    """The conversation's thread, and where the open turn began. It is kept in the run's folder."""

    def __init__(self) -> None:
        self._file = Path(os.environ["DRYTURN_RUN_DIR"], "langgraph-thread.json")
        # No two runs have the same thread, since they may share a checkpointer's database.
        self.thread = str(uuid.uuid4())
        self.checkpoint: str | None = None
        self.history: list[BaseMessage] = []
        """The messages of earlier turns, if there is no checkpointer to hold them."""
        if "DRYTURN_RECOVER" in os.environ and self._file.exists():
            stored = json.loads(self._file.read_text())
            self.thread = stored["thread"]
            self.checkpoint = stored["checkpoint"]
            self.history = messages_from_dict(stored["history"])

    def begin_turn(self, checkpoint: str | None) -> None:
        self.checkpoint = checkpoint
        stored = {"thread": self.thread, "checkpoint": checkpoint, "history": messages_to_dict(self.history)}
        self._file.write_text(json.dumps(plain(stored)))
