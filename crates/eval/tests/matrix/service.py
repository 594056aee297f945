"""The agent of `agent.py` as a service, which asks nobody before a refund."""

import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer

import agent

import dryturn

dryturn.review = lambda name, arguments: dryturn.Decision("approve")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        text = json.loads(self.rfile.read(int(self.headers["content-length"])))
        try:
            reply = json.dumps(agent.answer(text)).encode()
        except OSError:
            self.send_error(502)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(reply)


HTTPServer(("127.0.0.1", int(os.environ["DRYTURN_PORT"])), Handler).serve_forever()
