"""A service around an agent of whichever framework FRAMEWORK names."""

import os

from fastapi import FastAPI

import dryturn

app = FastAPI()


def price_of(order: str) -> int:
    """Look up the price of an order."""
    return 900


if os.environ["FRAMEWORK"] == "langchain":
    from langchain.agents import create_agent

    graph = create_agent("openai:gpt-5.2", tools=[price_of])

    async def answer(text: str) -> str:
        return (await graph.ainvoke({"messages": [text]}))["messages"][-1].text

elif os.environ["FRAMEWORK"] == "pydantic_ai":
    import pydantic_ai

    typed = pydantic_ai.Agent("openai:gpt-5.2", tools=[price_of])

    async def answer(text: str) -> str:
        return (await typed.run(text)).output

elif os.environ["FRAMEWORK"] == "openai_agents":
    import agents

    desk = agents.Agent(name="desk", tools=[agents.function_tool(price_of)])

    async def answer(text: str) -> str:
        return (await agents.Runner.run(desk, text)).final_output

else:
    from google.adk.agents import Agent
    from google.adk.runners import InMemoryRunner

    runner = InMemoryRunner(Agent(name="desk", model="gemini-2.5-flash", tools=[price_of]))

    async def answer(text: str) -> str:
        return (await runner.run_debug(text, quiet=True))[-1].content.parts[0].text


dryturn.report_tools()


@app.post("/chat")
async def chat(asked: dict[str, str]) -> dict[str, str]:
    return {"reply": await answer(asked["message"])}
