"""The server. Its stdin is a socket, on which each message from dryturn asks for one run.

The message carries a socket for that run, and the run's stdin, stdout and stderr. On that socket the
server gives the run's process id, dryturn gives the run's variables, and the server gives its exit
status. If the server ends instead, dryturn starts its runs cold.
"""

import contextlib
import gc
import json
import os
import select
import signal
import socket
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from . import caches, certificates, run
from .learning import Learner
from .places import Places
from .preloaded import Offers, Preloaded

PLACEHOLDER = "/dev/null/set-for-each-run"
"""What the server has for each variable that differs between runs."""
SECONDS_FOR_THE_FIRST_RUN = 5
SECONDS_TO_LOAD = 60
LONGEST_REPORT = 1 << 20

Serve = Callable[[str, Places, Callable[[], None]], None]
"""Holds one conversation with an agent. It calls its last argument once that agent is loaded."""


@dataclass
class Request:
    connection: socket.socket
    stdio: list[int]

    def tell(self, number: int) -> None:
        # dryturn may have given the run up.
        with contextlib.suppress(OSError):
            self.connection.sendall(number.to_bytes(4, "big"))

    def close_stdio(self) -> None:
        for descriptor in self.stdio:
            os.close(descriptor)


def fork_runs(target: str, namespace: str, per_run: list[str], serve: Serve) -> NoReturn:
    """Runs `serve` for each conversation with `target`, in a process of its own.

    `per_run` names the variables that differ.
    """
    places = Places(target)
    if not _can_serve(places, namespace, per_run):
        sys.exit("this interpreter cannot be forked")
    # Libraries that keep a stream at import must keep the one that they would in a run.
    stdout = sys.stdout
    sys.stdout = sys.stderr
    certificates.read_on_first_use(places)
    preloaded = Preloaded(places, per_run)
    server = Server(preloaded)
    request = server.fork_for_each_request()
    sys.stdout = stdout
    run.begin(request.connection, request.stdio)
    preloaded.reseed()
    learner = Learner(preloaded, places, per_run, server.reports_from_runs)
    serve(target, places, learner.agent_is_loaded)
    # To look costs some milliseconds, so only runs 1, 2, 4, 8 and so on do.
    if server.forks.bit_count() == 1:
        learner.report_caches()
    run.end(preloaded)


def _can_serve(places: Places, namespace: str, per_run: list[str]) -> bool:
    # In a container, the process ids that it gives would be those of other processes to dryturn.
    if sys.implementation.name != "cpython" or os.readlink("/proc/self/ns/pid") != namespace:
        return False
    # A wrapper around Python may have changed a run's variable, or made another from it.
    if {name: value for name, value in os.environ.items() if PLACEHOLDER in value} != dict.fromkeys(
        per_run, PLACEHOLDER
    ):
        return False
    specs = [getattr(module, "__spec__", None) for module in list(sys.modules.values())]
    return all(places.is_library(spec) for spec in specs if spec)


class Server:
    def __init__(self, preloaded: Preloaded) -> None:
        self._preloaded = preloaded
        self._requests = socket.socket(fileno=os.dup(0))
        self._reports, self.reports_from_runs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._exits, self._exit_signals = socket.socketpair()
        self._running: dict[int, Request] = {}
        self._offers = Offers()
        self.forks = 0
        self._others_wait_until = 0.0
        """Runs wait for the first to load its agent, or each would import all the libraries too."""
        self._can_fork = True
        self._is_stdin_closed = False

    def fork_for_each_request(self) -> Request:
        """Returns in each forked process, with its request."""
        self._exit_signals.setblocking(False)
        signal.set_wakeup_fd(self._exit_signals.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # Collecting would leave holes in the pages that runs share, which each would then copy to fill.
        gc.disable()
        while self._running or (self._can_fork and not self._is_stdin_closed):
            request = self._next_request()
            if request and self._fork(request):
                self._leave()
                return request
        os._exit(0)

    def _next_request(self) -> Request | None:
        """Deals with whatever happens next, and gives the request if it is one."""
        wait = self._others_wait_until - time.monotonic()
        sources = [self._reports, self._exits]
        if not self._is_stdin_closed and (wait <= 0 or self._offers):
            sources.append(self._requests)
        ready, _, _ = select.select(sources, [], [], wait if wait > 0 else None)
        if self._reports in ready:
            self._read_report()
        elif self._exits in ready:
            self._reap()
        elif self._requests in ready:
            # Nothing is loaded until there is a run to gain from it.
            if not self._offers:
                return self._read_request()
            self._load_offers()
        return None

    def _read_request(self) -> Request | None:
        message, descriptors, _, _ = socket.recv_fds(self._requests, 1, 4)
        if not message:
            self._is_stdin_closed = True
            return None
        request = Request(socket.socket(fileno=descriptors[0]), descriptors[1:])
        if self._can_fork:
            return request
        request.close_stdio()
        request.connection.close()
        return None

    def _read_report(self) -> None:
        report = json.loads(self._reports.recv(LONGEST_REPORT))
        if "loaded" in report:
            self._others_wait_until = 0
        elif not self._can_fork:
            return
        elif "entries" in report:
            self._offers.entries.update(caches.Entry(*entry) for entry in report["entries"])
        else:
            self._preloaded.refused.update(report["refused"])
            self._offers.modules.update(dict.fromkeys(report["offered"], report["variables"]))

    def _reap(self) -> None:
        self._exits.recv(4096)
        for process in list(self._running):
            ended, status = os.waitpid(process, os.WNOHANG)
            if ended:
                request = self._running.pop(process)
                request.tell(status)
                request.connection.close()
                self._others_wait_until = 0

    def _load_offers(self) -> None:
        offers = self._offers
        self._offers = Offers()
        descriptors = os.listdir("/proc/self/fd")
        shared_memory = _shared_memory()
        # The alarm ends the server, so that no run waits for ever.
        signal.alarm(SECONDS_TO_LOAD)
        try:
            self._preloaded.load(offers)
            holds_more = os.listdir("/proc/self/fd") != descriptors or _shared_memory() != shared_memory
            self._can_fork = not holds_more and not _has_threads()
        except BaseException:  # noqa: BLE001 - A cold start will show the user what is wrong.
            self._can_fork = False
        signal.alarm(0)

    def _fork(self, request: Request) -> bool:
        """Whether this is the new process."""
        sys.stderr.flush()
        gc.freeze()
        self.forks += 1
        process = os.fork()
        if process == 0:
            return True
        os.setpgid(process, process)
        request.close_stdio()
        request.tell(process)
        self._running[process] = request
        if self.forks == 1:
            self._others_wait_until = time.monotonic() + SECONDS_FOR_THE_FIRST_RUN
        return False

    def _leave(self) -> None:
        """Undoes in a run what made this process a server."""
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for connection in (self._requests, self._reports, self._exits, self._exit_signals):
            connection.close()
        for other in self._running.values():
            other.connection.close()
        gc.enable()


def _shared_memory() -> list[bytes]:
    """The mappings that every run could write to, such as those that code in C has made."""
    with open("/proc/self/maps", "rb") as mappings:
        return [mapping for mapping in mappings if mapping.split()[1] in (b"rw-s", b"rwxs")]


def _has_threads() -> bool:
    """Whether code in C has started threads that a run would lack."""
    if len(os.listdir("/proc/self/task")) == 1:
        return False
    # A library that is made to be forked, such as numpy's OpenBLAS, stops its threads at a fork.
    process = os.fork()
    if process == 0:
        os._exit(0)
    os.waitpid(process, 0)
    return len(os.listdir("/proc/self/task")) > 1
