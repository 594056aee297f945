"""Runs a command with a stand-in for every provider on loopback. It exits as the command does.

The stand-in holds back the last event of a stream until it is sent `GET /release`. `GET /seen`
gives the last request for a reply.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

CHAT = {"id": "c", "model": "m", "created": 0}
RESPONSE = {"id": "r", "status": "completed", "output": [], "model": "m"}
MESSAGE = {"id": "m", "role": "assistant", "content": [], "usage": {"output_tokens": 1, "input_tokens": 1}}
CONTENT = {"role": "model", "parts": [{"text": "é"}]}

# By the end of its path: the whole reply of each API, and the events of its stream.
REPLIES: dict[str, tuple[Any, list[Any]]] = {
    "completions": (
        {**CHAT, "choices": [{"message": {"role": "assistant", "content": "é"}, "finish_reason": "stop"}]},
        [{**CHAT, "choices": [{"delta": {"content": "é"}}]}, {**CHAT, "choices": [{"finish_reason": "stop"}]}],
    ),
    "responses": (RESPONSE, [{"type": "response.created"}, {"type": "response.completed", "response": RESPONSE}]),
    "messages": (
        {**MESSAGE, "stop_reason": "pause_turn"},
        [
            {"type": "message_start", "message": MESSAGE},
            {"type": "message_delta", "delta": {"stop_reason": "stop_sequence"}, "usage": {"output_tokens": 2}},
            {"type": "message_stop"},
        ],
    ),
    "Content": (
        {"candidates": [{"finishReason": "STOP", "content": CONTENT}]},
        [{"candidates": [{"content": CONTENT}]}, {"candidates": [{"finishReason": "STOP", "content": CONTENT}]}],
    ),
}
released = threading.Event()
seen: dict[str, Any] = {}


class Provider(BaseHTTPRequestHandler):
    def begin(self, kind: str) -> None:
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()

    def do_GET(self) -> None:
        if self.path == "/release":
            released.set()
        self.begin("application/json")
        self.wfile.write(json.dumps(seen).encode())

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        seen.update(path=self.path, body=body, headers={name.lower(): value for name, value in self.headers.items()})
        whole, events = next(reply for end, reply in REPLIES.items() if self.path.split("?")[0].endswith(end))
        if not json.loads(body).get("stream") and "alt=sse" not in self.path:
            self.begin("application/json")
            self.wfile.write(json.dumps(whole, indent=3).encode())
            return
        released.clear()
        self.begin("text/event-stream")
        for event in events:
            if event is events[-1]:
                released.wait()
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
threading.Thread(target=server.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{server.server_port}"
urls = {"PROVIDER_URL": url, "OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url, "GOOGLE_GEMINI_BASE_URL": url}
keys = dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"], "local-provider-0123456789")
sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, **urls, **keys}))
