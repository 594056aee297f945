"""Checks that an official client and `local_provider.py` exchange the same bytes through dryturn as without it."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any
from urllib.request import ProxyHandler, build_opener

import httpx2
from anthropic import Anthropic
from google import genai
from openai import OpenAI

PROVIDER = os.environ["PROVIDER_URL"]
ASK: Any = [{"role": "user", "content": "Go, é."}]
SCHEMA: Any = {"type": "object", "properties": {"reasoning": {"type": "string"}, "answer": {"type": "string"}}}
# The key is replaced, and the others belong to the connection.
MAY_DIFFER = {"authorization", "x-api-key", "x-goog-api-key", "host", "connection", "accept-encoding"}


class Tap(httpx2.HTTPTransport):
    """Keeps the bytes of the response, as the client reads them."""

    received = b""

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        response = super().handle_request(request)

        def chunks() -> Iterator[bytes]:
            for chunk in response.iter_raw():
                self.received += chunk
                yield chunk

        return httpx2.Response(response.status_code, headers=response.headers, content=chunks())


# Each takes a base URL, or `None` for the one that dryturn has put in the environment.
def chat(url: str | None, http: httpx2.Client, stream: bool) -> Any:
    client = OpenAI(base_url=url and f"{url}/v1", http_client=http)
    tool: Any = {"type": "function", "function": {"name": "t", "parameters": SCHEMA}}
    return client.chat.completions.create(model="m", messages=ASK, tools=[tool], stream=stream)


def responses(url: str | None, http: httpx2.Client, stream: bool) -> Any:
    client = OpenAI(base_url=url and f"{url}/v1", http_client=http)
    text: Any = {"format": {"type": "json_schema", "name": "a", "schema": SCHEMA}}
    return client.responses.create(model="m", input=ASK, text=text, stream=stream)


def messages(url: str | None, http: httpx2.Client, stream: bool) -> Any:
    client = Anthropic(base_url=url, http_client=http)
    return client.beta.messages.create(model="m", max_tokens=9, messages=ASK, betas=["a", "b"], stream=stream)


def gemini(url: str | None, http: httpx2.Client, stream: bool) -> Any:
    options: Any = {"base_url": url, "httpx_client": http}
    config: Any = {"response_json_schema": SCHEMA}
    client = genai.Client(http_options=options)
    open_clients.append(client)
    ask = client.models.generate_content_stream if stream else client.models.generate_content
    return ask(model="m", contents="Go, é.", config=config)


# Google's client closes its connections once nothing refers to it.
open_clients: list[genai.Client] = []
CLIENTS = {"openai": [chat, responses], "anthropic": [messages], "gemini": [gemini]}


def tell_provider(path: str) -> Any:
    with build_opener(ProxyHandler({})).open(PROVIDER + path) as response:
        return json.load(response)


def exchange(ask: Callable[..., Any], url: str | None, stream: bool) -> tuple[Any, bytes]:
    """What the provider saw, and what the client received."""
    tap = Tap()
    reply = ask(url, httpx2.Client(transport=tap), stream)
    if stream:
        # The provider sends its last event only after this has had the first.
        next(reply)
        tell_provider("/release")
        assert list(reply)
    seen = tell_provider("/seen")
    seen["headers"] = {name: value for name, value in seen["headers"].items() if name not in MAY_DIFFER}
    return seen, tap.received


for client in CLIENTS[sys.argv[1]]:
    for streams in [False, True]:
        direct = exchange(client, PROVIDER, streams)
        relayed = exchange(client, None, streams)
        assert direct[1] and relayed == direct, (direct, relayed)
print("the same")
