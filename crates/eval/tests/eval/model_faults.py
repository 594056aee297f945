"""An agent with no SDK. Its input says what it does when the model fails, and `--serve` makes it a service."""

import json
import os
import sys
import urllib.request
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


def post(variable: str, path: str, body: object, timeout: float = 60) -> Any:
    with urllib.request.urlopen(f"{os.environ[variable]}/{path}", json.dumps(body).encode(), timeout) as response:
        return json.load(response)


def ask(messages: list[Any], habits: list[str]) -> Any:
    timeout = 0.3 if "impatient" in habits else 60
    retries = 2 if "retry" in habits else 0
    while True:
        try:
            reply = post("OPENAI_BASE_URL", "chat/completions", {"model": "m", "messages": messages}, timeout)
            return reply["choices"][0]["message"]
        except (OSError, HTTPException, ValueError):
            if not retries:
                raise
            retries -= 1


def answer(text: str) -> Any:
    habits = text.split()
    messages: list[Any] = [{"role": "user", "content": text}]
    if "die-first" in habits:
        raise RuntimeError("a bug")
    while True:
        try:
            message = ask(messages, habits)
        except (OSError, HTTPException, ValueError):
            if "apologise" in habits:
                return "Sorry."
            if "exit" in habits:
                os._exit(3)
            raise
        messages.append(message)
        if "die-later" in habits:
            raise RuntimeError("a bug")
        if not message.get("tool_calls"):
            return message["content"]
        for call in message["tool_calls"]:
            result = post("DRYTURN_TOOLS_URL", call["function"]["name"], json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        text = json.loads(self.rfile.read(int(self.headers["content-length"])))
        try:
            status, reply = 200, answer(text)
        except (OSError, RuntimeError) as error:
            status, reply = 503, str(error)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


if "--serve" in sys.argv:
    HTTPServer(("127.0.0.1", int(os.environ["DRYTURN_PORT"])), Handler).serve_forever()
elif __name__ == "__main__":
    print(answer(sys.stdin.read()))
