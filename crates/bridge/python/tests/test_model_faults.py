"""The official clients raise or retry for each scripted fault as their source says they do for the real one."""

import itertools
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from test_frameworks import scenarios_of


class Expected(NamedTuple):
    fault: int | str
    raises: str
    # The provider's name for the error, which the client reads from the body.
    name: str | None
    is_retried: bool


# From each client's `_exceptions.py`, and the retry policy in its `_base_client.py`.
OPENAI = [
    Expected(400, "BadRequestError", "invalid_request_error", False),
    Expected(401, "AuthenticationError", "invalid_request_error", False),
    Expected(403, "PermissionDeniedError", "invalid_request_error", False),
    Expected(404, "NotFoundError", "invalid_request_error", False),
    Expected(408, "APIStatusError", "invalid_request_error", True),
    Expected(409, "ConflictError", "invalid_request_error", True),
    Expected(429, "RateLimitError", "requests", True),
    Expected(500, "InternalServerError", "server_error", True),
    Expected(503, "InternalServerError", "server_error", True),
    Expected(529, "InternalServerError", "server_error", True),
    Expected("disconnect", "APIConnectionError", None, True),
    Expected("garbage", "JSONDecodeError", None, False),
]
ANTHROPIC = [
    Expected(400, "BadRequestError", "invalid_request_error", False),
    Expected(401, "AuthenticationError", "authentication_error", False),
    Expected(403, "PermissionDeniedError", "permission_error", False),
    Expected(404, "NotFoundError", "not_found_error", False),
    Expected(408, "RequestTimeoutError", "invalid_request_error", True),
    Expected(409, "ConflictError", "invalid_request_error", True),
    Expected(413, "ContentTooLargeError", "request_too_large", False),
    Expected(429, "RateLimitError", "rate_limit_error", True),
    Expected(500, "InternalServerError", "api_error", True),
    Expected(529, "OverloadedError", "overloaded_error", True),
    Expected("disconnect", "APIConnectionError", None, True),
    Expected("garbage", "JSONDecodeError", None, False),
]
# From `raise_error` in `errors.py`, and `retry_args` in `_api_client.py`.
GOOGLE = [
    Expected(400, "ClientError", "INVALID_ARGUMENT", False),
    Expected(401, "ClientError", "UNAUTHENTICATED", False),
    Expected(404, "ClientError", "NOT_FOUND", False),
    Expected(408, "ClientError", "DEADLINE_EXCEEDED", True),
    Expected(409, "ClientError", "ABORTED", False),
    Expected(429, "ClientError", "RESOURCE_EXHAUSTED", True),
    Expected(500, "ServerError", "INTERNAL", True),
    Expected(501, "ServerError", "UNIMPLEMENTED", False),
    Expected(503, "ServerError", "UNAVAILABLE", True),
    # Of httpx's errors, it retries only timeouts and failures to connect.
    Expected("disconnect", "RemoteProtocolError", None, False),
    Expected("garbage", "JSONDecodeError", None, False),
]
# Only in a stream does it wrap that error in one of its own.
GOOGLE_GARBAGE_IN_A_STREAM = "UnknownApiResponseError"


def run_client(client: str, requests: list[Any], script: list[Any], folder: Path) -> Any:
    """What the client did for each request. The run passes only if it read the whole script."""
    scenario = {
        "name": client,
        "agent": {"run": [sys.executable, str(Path(__file__).with_name("faulted_clients.py")), client]},
        "input": json.dumps(requests),
        "script": script,
        "timeout": "5m",
        "expect": ["turn_completed"],
    }
    file = folder / "faults.eval.yaml"
    file.write_text(json.dumps({"scenarios": [scenario]}), encoding="utf-8")
    [result], printed = scenarios_of(file)
    assert result["status"] == "passed", printed
    return json.loads(result["runs"][0]["answer"])


@pytest.mark.parametrize(
    ("client", "apis", "table"),
    [("openai", ["chat", "responses"], OPENAI), ("anthropic", ["messages"], ANTHROPIC), ("google", ["gemini"], GOOGLE)],
    ids=["openai", "anthropic", "google"],
)
def test_a_client_raises_or_retries(client: str, apis: list[str], table: list[Expected], tmp_path: Path) -> None:
    cases = list(itertools.product(apis, [False, True], [False, True], table))
    script: list[Any] = []
    for _, _, retry, expected in cases:
        script.append({"error": expected.fault})
        if retry and expected.is_retried:
            script.append({"text": "pong"})

    outcomes = run_client(client, [case[:3] for case in cases], script, tmp_path)

    for case, outcome in zip(cases, outcomes, strict=True):
        _, stream, retry, expected = case
        if (client, stream, expected.fault) == ("google", True, "garbage"):
            expected = expected._replace(raises=GOOGLE_GARBAGE_IN_A_STREAM)
        if not (retry and expected.is_retried):
            assert outcome == {"raised": expected.raises, "name": expected.name, "sleeps": []}, case
            continue
        assert outcome.get("replied"), (case, outcome)
        [sleep] = outcome["sleeps"]
        # Google's client reads no hint, and a dropped connection can carry none.
        if client != "google" and expected.fault != "disconnect":
            assert sleep <= 0.001, case
