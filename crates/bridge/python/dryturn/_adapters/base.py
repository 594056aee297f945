"""What the host asks of the adapter for a framework."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any


class Unsupported(Exception):
    """The agent, or its framework's version, cannot be driven. The message is all that the user is shown."""


@dataclass(frozen=True)
class Answer:
    """How a turn ended: in text, or in `data` if the answer is structured."""

    text: str | None = None
    data: Any = None


class Adapter(ABC):
    """One conversation with an agent."""

    @abstractmethod
    def __init__(self, agent: Any) -> None:
        """Hooks into the agent's tools."""

    @staticmethod
    @abstractmethod
    def drives(agent: object) -> bool:
        """Whether `agent` is of this framework."""

    @staticmethod
    def watch() -> None:
        """Reports the tools of any agent that the team's own function runs, if the framework lets that be done."""

    @abstractmethod
    def turn(self, text: str) -> Answer:
        """Gives the agent an input, and sees it through its reviews to its answer."""

    def recover(self, text: str) -> Answer:
        """Finishes the turn that a crash cut short. With no checkpoint, it starts again from its input."""
        return self.turn(text)

    def close(self) -> None:
        """Ends whatever the adapter started, such as MCP servers."""
