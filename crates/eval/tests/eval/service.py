"""A service that does what its input says."""

import json
import os
import signal
import sys
import threading
import time
import urllib.request
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import dryturn

QUEUE = Path(os.environ["DRYTURN_RUN_DIR"], "queue")


def refund(key: str | None = None) -> None:
    headers = {"Idempotency-Key": key} if key else {}
    url = f"{os.environ['DRYTURN_TOOLS_URL']}/refund"
    urllib.request.urlopen(urllib.request.Request(url, b'{"pence": 900}', headers)).close()


def pay_out() -> None:
    urllib.request.urlopen(f"{os.environ['DRYTURN_TOOLS_URL']}/v1/payouts", b"pence=900").close()


def die() -> None:
    print("out of memory", file=sys.stderr, flush=True)
    os._exit(0)


def think(seconds: float) -> None:
    time.sleep(seconds)


def work_off_the_queue() -> None:
    if QUEUE.exists():
        refund()
        QUEUE.unlink()


def refund_and_exit(*_: object) -> None:
    refund()
    sys.exit()


def later(work: Callable[[], object]) -> None:
    threading.Timer(0.2, work).start()


def think_and_refund() -> None:
    dryturn.tool(think)(1.5)
    refund()


def answer(text: str, session: str) -> Any:
    match text:
        case "refund":
            refund()
        case "refund with a key":
            refund(session)
        case "refund later":
            later(refund)
        case "think, and refund later":
            later(think_and_refund)
        case "queue a refund":
            QUEUE.touch()
            later(work_off_the_queue)
        case "pay out":
            dryturn.tool(refund)
            dryturn.tool(pay_out)()
        case "die later":
            later(die)
        case "print":
            print("x" * 1_000_000, flush=True)
        case "raise":
            raise ValueError("out of kettles")
        case "exit":
            os._exit(3)
        case "who":
            return {"session": session, "pid": os.getpid(), "folder": os.environ["DRYTURN_RUN_DIR"]}
    return "Done."


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = json.dumps({"reply": answer(asked["text"], asked["session"])}).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(reply)


if "ON_SIGTERM" in os.environ:
    signal.signal(signal.SIGTERM, refund_and_exit if os.environ["ON_SIGTERM"] == "refund" else signal.SIG_IGN)
if "OWN_SESSION" in os.environ:
    os.setsid()
    threading.Timer(5, os._exit, [0]).start()
work_off_the_queue()
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
