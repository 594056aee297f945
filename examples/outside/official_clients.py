"""Checks the endpoints with the official clients, with their strictest validation on."""

import asyncio
import json
import os
from collections.abc import Iterator
from typing import Any

import openai as openai_module
from anthropic import Anthropic, AnthropicFoundry
from google import genai
from mcp import Client
from openai import AzureOpenAI, OpenAI

# A reply's text, and the name and arguments of each call.
Said = tuple[str, list[tuple[str, Any]]]
ASK: Any = [{"role": "user", "content": "Go."}]
openai = OpenAI(_strict_response_validation=True)
anthropic = Anthropic(_strict_response_validation=True)


def chat() -> Iterator[Said]:
    with openai.chat.completions.stream(model="m", messages=ASK, stream_options={"include_usage": True}) as stream:
        replies: list[Any] = [stream.get_final_completion(), openai.chat.completions.create(model="m", messages=ASK)]
    for reply in replies:
        assert reply.usage.total_tokens == 10
        said = reply.choices[0].message
        yield said.content, [(call.function.name, json.loads(call.function.arguments)) for call in said.tool_calls]


def responses() -> Iterator[Said]:
    with openai.responses.stream(model="m", input="Go.") as stream:
        replies: list[Any] = [stream.get_final_response(), openai.responses.create(model="m", input=ASK)]
    for reply in replies:
        assert reply.usage.total_tokens == 10
        yield reply.output_text, [(call.name, json.loads(call.arguments)) for call in reply.output[1:]]


def messages() -> Iterator[Said]:
    with anthropic.messages.stream(model="m", max_tokens=9, messages=ASK) as stream:
        replies: list[Any] = [stream.get_final_message()]
    replies.append(anthropic.messages.create(model="m", max_tokens=9, messages=ASK))
    for reply in replies:
        assert (reply.usage.input_tokens, reply.usage.output_tokens) == (7, 3)
        yield reply.content[0].text, [(call.name, call.input) for call in reply.content[1:]]


def gemini(vertex: bool) -> Iterator[Said]:
    with genai.Client(vertexai=vertex) as client:
        replies: list[Any] = [*client.models.generate_content_stream(model="m", contents="Go.")]
        replies.append(client.models.generate_content(model="m", contents="Go."))
    for reply in replies:
        assert reply.usage_metadata.total_token_count == 10
        yield reply.parts[0].text, [(call.name, call.args) for call in reply.function_calls]


def other_paths() -> None:
    azure = AzureOpenAI(api_version="2024-10-21", _strict_response_validation=True)
    assert azure.chat.completions.create(model="m", messages=ASK).choices[0].message.tool_calls
    assert AnthropicFoundry().messages.create(model="m", max_tokens=9, messages=ASK).stop_reason == "tool_use"
    assert [model.id for model in openai_module.models.list()] == ["dryturn"]
    assert [model.id for model in anthropic.models.list()] == ["dryturn"]
    assert anthropic.messages.count_tokens(model="m", messages=ASK).input_tokens > 0
    assert openai.responses.input_tokens.count(model="m", input="Go.").input_tokens > 0
    assert len(AzureOpenAI(api_version="1").embeddings.create(model="m", input="Go.").data[0].embedding) == 1536


async def main() -> None:
    replies = [*chat(), *responses(), *messages(), *gemini(vertex=False), *gemini(vertex=True)]
    text, calls = replies[0]
    assert text == 'One moment: "é"\n\n✓', text
    assert replies == [(text, calls)] * 10, replies
    other_paths()
    for mode in ["legacy", "auto"]:
        async with Client(os.environ["DRYTURN_MCP_URL"], mode=mode) as shop:
            assert (await shop.list_tools()).tools
    async with Client(os.environ["DRYTURN_MCP_URL"], mode="2026-07-28") as shop:
        assert [tool.name for tool in (await shop.list_tools()).tools] == ["issue_refund"]
        for name, arguments in calls:
            assert (await shop.call_tool(name, arguments)).structured_content == {"rows_affected": 1}
        assert (await shop.call_tool("issue_refund", {})).is_error
    openai.chat.completions.create(model="m", messages=[*ASK, {"role": "assistant", "content": "So."}, *ASK])
    print("all agree")


asyncio.run(main())
