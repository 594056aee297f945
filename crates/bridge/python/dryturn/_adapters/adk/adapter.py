"""One conversation with an ADK agent, which is one session of its runner."""

import uuid
from typing import Any

from google.adk.apps import App
from google.adk.events import Event
from google.adk.runners import InMemoryRunner, Runner
from google.adk.sessions import Session
from google.adk.workflow import BaseNode
from google.genai import types

from ..._loop import wait_for
from ..base import Adapter, Answer
from ..kept import keep, kept
from .answers import answer_in
from .confirmations import decide, open_requests
from .discovery import tools_under, watch_every_runner
from .executions import watch

USER = "user"


class AdkAdapter(Adapter):
    def __init__(self, agent: Any) -> None:
        self._runner = runner_for(agent)
        self._session_id: str | None = None
        watch_every_runner()
        watch(tools_under(self._runner.agent))

    @staticmethod
    def drives(agent: object) -> bool:
        return isinstance(agent, (Runner, App, BaseNode))

    @staticmethod
    def watch() -> None:
        watch_every_runner()

    def turn(self, text: str) -> Answer:
        return wait_for(self._turn(text))

    def recover(self, text: str) -> Answer:
        return wait_for(self._recover(text))

    def close(self) -> None:
        wait_for(self._runner.close())

    async def _turn(self, text: str) -> Answer:
        session = await self._session()
        keep({"session": session.id, "first_event": len(session.events)})
        message = types.Content(role="user", parts=[types.Part(text=text)])
        return await self._finish(await self._run(new_message=message))

    async def _recover(self, text: str) -> Answer:
        open_turn = kept()
        if open_turn is None:
            return await self._turn(text)
        self._session_id = open_turn["session"]
        session = await self._session()
        events = session.events[open_turn["first_event"] :]
        if open_requests(events):
            return await self._finish(events)
        resumability = self._runner.resumability_config
        if events and resumability and resumability.is_resumable:
            return await self._finish(events + await self._run(invocation_id=events[-1].invocation_id))
        if events and events[-1].author == "user" and events[-1].get_function_responses():
            # The decisions were stored and nothing has come of them, so a client would send them again.
            return await self._finish(events + await self._run(new_message=events[-1].content))
        return await self._turn(text)

    async def _session(self) -> Session:
        """The conversation's session, which is made if the service does not have it."""
        # A durable service may be shared by many runs.
        self._session_id = self._session_id or str(uuid.uuid4())
        key: dict[str, Any] = {"app_name": self._runner.app_name, "user_id": USER, "session_id": self._session_id}
        service = self._runner.session_service
        return await service.get_session(**key) or await service.create_session(**key)

    async def _finish(self, events: list[Event]) -> Answer:
        """Sees a turn that has had `events` through its confirmations."""
        while requests := open_requests(events):
            decisions = decide(requests)
            events.append(Event(author="user", content=decisions))
            events += await self._run(new_message=decisions)
        return answer_in(events, self._runner.agent)

    async def _run(self, **how: Any) -> list[Event]:
        assert self._session_id is not None
        run = self._runner.run_async(user_id=USER, session_id=self._session_id, **how)
        return [event async for event in run if not event.partial]


def runner_for(agent: Runner | App | BaseNode) -> Runner:
    if isinstance(agent, Runner):
        return agent
    if isinstance(agent, App):
        return InMemoryRunner(app=agent)
    return InMemoryRunner(node=agent, app_name=agent.name)
