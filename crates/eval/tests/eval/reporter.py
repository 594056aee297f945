"""An agent with no checkpoints that reports its own tools. Its argument is code that changes its habits."""

import json
import os
import socket
import sys
import time  # noqa: F401 - For the code in the argument.

SCHEMA = {"properties": {"pence": {"type": "integer"}, "currency": {"default": "GBP"}}}
TOOLS = ["look", "pay", "delegate"]
OFFERED = [*TOOLS]
OUTPUT_TOOLS = []
GATED = []
ALLOWED = None
PARALLEL = False
HAS_CRASHED = "DRYTURN_RECOVER" in os.environ


def post(variable, path, body):
    _, _, address, prefix = os.environ[variable].split("/", 3)
    host, port = address.split(":")
    data = json.dumps(body)
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(f"POST /{prefix}/{path} HTTP/1.0\r\nContent-Length: {len(data)}\r\n\r\n{data}".encode())
        return json.loads(connection.makefile().read().split("\n\n", 1)[1])


def report(path, **body):
    return post("DRYTURN_REPORT_URL", path, body)


def name_tools():
    tools = [{"name": name, "parameters": SCHEMA} for name in TOOLS]
    report("tools", tools=tools, output_tools=OUTPUT_TOOLS, parallel=PARALLEL)


def say(**line):
    print(json.dumps(line), flush=True)


def hear():
    return json.loads(sys.stdin.readline() or sys.exit())


def review(calls):
    say(type="reviews", calls=[{**call, "allowed": ALLOWED} for call in calls])
    return hear()["decisions"]


def body(call):
    """Leaves a line in the file `acted` of the run's folder."""
    if call["name"] == "delegate":
        return converse([{"role": "system", "content": "You help."}, {"role": "user", "content": "Do it."}])
    with open(os.environ["DRYTURN_RUN_DIR"] + "/acted", "a") as acted:
        print(call["name"], file=acted)
    return "own result"


def run(call):
    told = report("start", **call)
    if told["action"] != "run":
        return told.get("result", told.get("error"))
    try:
        result = body(call)
    except ValueError as error:
        report("end", call=told["call"], error=str(error))
        return str(error)
    report("end", call=told["call"], result=result)
    return result


def run_with(call, **arguments):
    return run({**call, "arguments": {**call["arguments"], **arguments}})


def ask_in_body(call):
    """Pauses in the body, which is entered again with the same arguments whatever is decided."""
    told = report("start", **call)
    if told["action"] == "run":
        report("end", call=told["call"], paused=True)
        review([call])
        return run(call)
    return "stubbed"


def take(call):
    return run(call)


def obey(call, decision):
    if decision["kind"] == "reject":
        return "rejected"
    return take({**call, "arguments": decision.get("arguments", call["arguments"])})


def in_order(jobs):
    return [job() for job in jobs]


def in_any_order(jobs):
    """Stands for threads: which job comes first differs from one process to the next."""
    return in_order(jobs) if os.urandom(1)[0] % 2 else in_order(jobs[::-1])[::-1]


def step(calls):
    gated = [call for call in calls if call["name"] in GATED]
    decisions = dict(zip([call["id"] for call in gated], review(gated))) if gated else {}
    return schedule([lambda call=call: obey(call, decisions.get(call["id"], {"kind": "approve"})) for call in calls])


def converse(messages):
    tools = [{"type": "function", "function": {"name": name}} for name in OFFERED + OUTPUT_TOOLS]
    while True:
        request = {"model": "m", "messages": messages, "tools": tools}
        reply = post("OPENAI_BASE_URL", "chat/completions", request)["choices"][0]["message"]
        messages.append(reply)
        calls = [
            {"id": call["id"], "name": call["function"]["name"], "arguments": json.loads(call["function"]["arguments"])}
            for call in reply.get("tool_calls") or []
        ]
        if not calls:
            return reply["content"]
        if calls[0]["name"] in OUTPUT_TOOLS:
            return json.dumps({"through_tool": calls[0]["arguments"]})
        for call, result in zip(calls, step(calls)):
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})


def fail(error):
    raise error


schedule = in_order
exec(sys.argv[1])  # noqa: S102 - Each test gives its own.
name_tools()
text = hear()["text"]
try:
    say(type="answer", text=converse([{"role": "user", "content": text}]))
except RuntimeError as error:
    sys.excepthook(*sys.exc_info())
    say(type="failed", reason="exception", detail=str(error))
hear()
