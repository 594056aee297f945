"""Taking an agent through its turns and their approvals."""

from typing import Any

from agents import Agent, RunContextWrapper, Runner, RunResult, RunState, ToolApprovalItem

from ..._channel import Review, review_all
from ..._loop import wait_for
from ..base import Adapter, Answer, Unsupported
from ..kept import keep, kept
from . import built_in, inventory
from .executions import Call, json_or_text
from .servers import Connections

# The SDK has no way to change a call's arguments.
DECISIONS = ("approve", "reject")


class OpenAiAdapter(Adapter):
    def __init__(self, agent: Any) -> None:
        self.watch()
        self._agents = inventory.reachable_from(agent)
        self._current = agent
        self._history: list[Any] = []
        self._connections = Connections()
        inventory.name_all(self._agents)
        wait_for(self._connect())

    @staticmethod
    def drives(agent: object) -> bool:
        return isinstance(agent, Agent)

    @staticmethod
    def watch() -> None:
        inventory.hook()

    def turn(self, text: str) -> Answer:
        result = wait_for(Runner.run(self._current, [*self._history, {"role": "user", "content": text}]))
        while result.interruptions:
            result = wait_for(Runner.run(self._current, decided(result)))
        self._current = result.last_agent
        self._history = result.to_input_list(mode="normalized")
        self._save()
        if isinstance(result.final_output, str):
            return Answer(text=result.final_output)
        return Answer(data=result.final_output)

    def recover(self, text: str) -> Answer:
        if saved := kept():
            self._load(saved)
        return self.turn(text)

    def close(self) -> None:
        wait_for(self._connections.close())

    async def _connect(self) -> None:
        servers = {id(server): server for agent in self._agents for server in agent.mcp_servers}
        await self._connections.open(list(servers.values()))
        for agent in self._agents:
            if agent.mcp_servers:
                inventory.name(await agent.get_mcp_tools(RunContextWrapper(None)))

    def _save(self) -> None:
        """Keeps the finished turns, as an application would, for the process that follows a crash."""
        place = next((place for place, agent in enumerate(self._agents) if agent is self._current), None)
        keep({"agent": place, "name": self._current.name, "history": self._history})

    def _load(self, saved: dict[str, Any]) -> None:
        if saved["agent"] is None:
            raise Unsupported(
                f"the conversation cannot go on after a crash: it was with {saved['name']}, "
                "an agent that only the code of a handoff leads to"
            )
        self._current = self._agents[saved["agent"]]
        self._history = saved["history"]


def decided(result: RunResult) -> RunState[Any]:
    """The state of a paused run, with the reviewer's decision on each call that waits."""
    state = result.to_state()
    decisions = review_all([review_of(item) for item in result.interruptions])
    for item, decision in zip(result.interruptions, decisions, strict=True):
        if decision.kind == "approve":
            state.approve(item)
        else:
            state.reject(item, rejection_message=decision.reason or None)
    return state


def review_of(item: ToolApprovalItem) -> Review:
    call = built_in.call_in(item.raw_item) or Call(item.name or "", json_or_text(item.arguments), item.call_id)
    return Review(call.name, call.arguments, call.id, DECISIONS, item.agent.name)
