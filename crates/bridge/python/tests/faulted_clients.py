"""A program that meets faults with one of the official clients, and answers with what the client did.

Its input is a list of requests. Each says which API to ask, whether to stream, and whether the client may retry.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

Ask = Callable[[bool, bool], object]
MESSAGES: Any = [{"role": "user", "content": "Go."}]


def openai_apis() -> dict[str, Ask]:
    import openai

    clients = {True: openai.OpenAI(), False: openai.OpenAI(max_retries=0)}
    return {
        "chat": lambda stream, retry: clients[retry].chat.completions.create(
            model="m", messages=MESSAGES, stream=stream
        ),
        "responses": lambda stream, retry: clients[retry].responses.create(model="m", input="Go.", stream=stream),
    }


def anthropic_apis() -> dict[str, Ask]:
    import anthropic

    clients = {True: anthropic.Anthropic(), False: anthropic.Anthropic(max_retries=0)}
    return {
        "messages": lambda stream, retry: clients[retry].messages.create(
            model="m", max_tokens=9, messages=MESSAGES, stream=stream
        )
    }


def google_apis() -> dict[str, Ask]:
    from google import genai
    from google.genai import types

    # It retries only if it is told to.
    retrying = types.HttpOptions(retry_options=types.HttpRetryOptions())
    clients = {True: genai.Client(http_options=retrying), False: genai.Client()}

    def ask(stream: bool, retry: bool) -> object:
        models = clients[retry].models
        generate = models.generate_content_stream if stream else models.generate_content
        return generate(model="m", contents="Go.")

    return {"gemini": ask}


def attempt(ask: Ask, stream: bool, retry: bool) -> dict[str, Any]:
    """What the client raises, if anything, and how long it means to sleep before each retry."""
    seen: dict[str, Any]
    with mock.patch.object(time, "sleep") as sleep:
        try:
            response: Any = ask(stream, retry)
            seen = {"replied": "pong" in str(list(response) if stream else response)}
        except Exception as error:  # noqa: BLE001 - Its type is what is tested.
            name = getattr(error, "type", None) or getattr(error, "status", None)
            seen = {"raised": type(error).__name__, "name": name}
    return {**seen, "sleeps": [call.args[0] for call in sleep.call_args_list]}


def main() -> None:
    apis = {"openai": openai_apis, "anthropic": anthropic_apis, "google": google_apis}[sys.argv[1]]()
    print(json.dumps([attempt(apis[api], stream, retry) for api, stream, retry in json.load(sys.stdin)]))


if __name__ == "__main__":
    main()
