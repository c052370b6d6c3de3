"""Puts the app together and serves it on a thread of its own."""

import socket
import sqlite3
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

import uvicorn
from starlette.applications import Starlette

from verifuse.errors import VerifuseError
from verifuse.runs import answers
from verifuse.web.answering import Answering
from verifuse.web.assignment import Assignment
from verifuse.web.auditing import Auditing
from verifuse.web.checks import Checks
from verifuse.web.dashboard import Dashboard
from verifuse.web.downloads import Downloads
from verifuse.web.editing import Editing
from verifuse.web.guard import MAX_BYTES, Guard, refusal
from verifuse.web.inference import Inference
from verifuse.web.joining import Joining
from verifuse.web.owner import OwnerPages
from verifuse.web.people import People
from verifuse.web.workbench import Workbench

KEEP_ALIVE = 60  # seconds: longer than a person thinks about one question
PATIENCE = 3  # seconds that open requests get when the server stops


class Review:
    """A running review app. `close`, or the end of a `with` block, stops it and brings the results up to date."""

    owner_link: str
    worker_link: str | None
    """The first invitation that is not revoked."""

    def __init__(
        self,
        out: Path,
        command: Sequence[str],
        *,
        host: str,
        port: int,
        url: str | None,
        target: float | None,
        budget: int | None,
    ) -> None:
        with ExitStack() as stack:
            listener = stack.enter_context(_listen(host, port))
            store = stack.enter_context(closing(answers.connect(out)))
            inference = stack.enter_context(closing(Inference(out, command)))
            people = People(store)
            assignment = Assignment(store, inference)
            old_target, old_budget = assignment.limits()
            assignment.limit(old_target if target is None else target, old_budget if budget is None else budget)

            address = url.rstrip("/") if url else _address(host, listener)
            self.owner_link = f"{address}/owner/{people.owner_token}"
            self.worker_link = next((f"{address}/join/{i.token}" for i in people.invitations() if not i.revoked), None)

            app = _application(out, address, store, people, assignment, inference)
            # No access log: the addresses hold the tokens.
            config = uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                lifespan="off",
                timeout_keep_alive=KEEP_ALIVE,
                timeout_graceful_shutdown=PATIENCE,
            )
            self._server = uvicorn.Server(config)
            self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
            self._thread.start()
            self._resources = stack.pop_all()

    def wait(self) -> None:
        """Serve until interrupted."""
        while self._thread.is_alive():
            time.sleep(1)

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        workers = self.worker_link or "every invitation is revoked; make a new one on the dashboard"
        return f"Your dashboard (keep this link to yourself):\n  {self.owner_link}\nFor workers:\n  {workers}"


def _application(
    out: Path, address: str, store: sqlite3.Connection, people: People, assignment: Assignment, inference: Inference
) -> Starlette:
    guard = Guard()
    owner = OwnerPages(out, store, guard, people, inference)
    checks = Checks(store, inference)
    auditing = Auditing(out, inference)
    routes = [
        *Joining(people, inference).routes(guard),
        *Answering(people, assignment, inference, auditing).routes(guard),
        *Dashboard(owner, address, assignment, checks, auditing).routes(),
        *Downloads(owner).routes(),
        *Workbench(owner, checks).routes(),
        *Editing(owner, checks).routes(),
    ]
    return Starlette(routes=routes, exception_handlers={404: refusal}, max_body_size=MAX_BYTES)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, OverflowError) as error:
        raise VerifuseError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(host: str, listener: socket.socket) -> str:
    bound, port = listener.getsockname()[:2]
    name = socket.gethostname() if bound in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"
