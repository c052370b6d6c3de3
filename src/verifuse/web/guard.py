"""The door. Every route is made here, so none can lack the checks of token, origin and rate."""

import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from verifuse.report.page import page, tag
from verifuse.web.people import Invitation, Person

MAX_BYTES = 16_384  # of a request's body
MAX_LETTERS = 2_000  # of a typed value
LARGEST_NUMBER = 10**9
RATE = 10  # requests a second for one token
BURST = 300  # requests that may come at once: a study's workers arrive together
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
}

Holder = TypeVar("Holder", Person, Invitation)


@dataclass(frozen=True)
class Form:
    """What a request sent. Each reader refuses what is not of its kind, and gives None for what is left out."""

    values: dict[str, Any]

    def text(self, name: str, letters: int = MAX_LETTERS) -> str | None:
        value = self.values.get(name)
        if value is None:
            return None
        if not isinstance(value, str) or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in value):
            raise HTTPException(400, f"The {name} must be plain text on one line.")
        if len(value) > letters:
            raise HTTPException(400, f"The {name} may have at most {letters:,} characters.")
        return value.strip() or None

    def required(self, name: str, letters: int = MAX_LETTERS) -> str:
        if value := self.text(name, letters):
            return value
        raise HTTPException(400, f"Please give a {name}.")

    def number(self, name: str) -> float | None:
        value = self.values.get(name)
        if value is None or (type(value) in (int, float) and 0 <= value <= LARGEST_NUMBER):
            return value
        raise HTTPException(400, f"The {name} must be a number from 0 to {LARGEST_NUMBER:,}.")

    def whole(self, name: str) -> int | None:
        value = self.number(name)
        return None if value is None else int(value)


class Guard:
    def __init__(self) -> None:
        self._allowances: dict[str | None, tuple[float, float]] = {}

    def route(
        self, method: str, path: str, find: Callable[[str], Holder | None], act: Callable[[Holder, Form], object]
    ) -> Route:
        """A route for the holders of the tokens that `find` knows. `act` gives a response, or what to send as JSON."""

        async def endpoint(request: Request) -> Response:
            try:
                holder = find(request.path_params["token"])
                self._admit(request, holder)
                assert holder is not None
                reply = act(holder, await _form(request))
                response = reply if isinstance(reply, Response) else JSONResponse(reply)
            except HTTPException as error:
                response = refusal(request, error)
            response.headers.update(HEADERS)
            return response

        return Route(path, endpoint, methods=[method])

    def _admit(self, request: Request, holder: Person | Invitation | None) -> None:
        if _from_another_site(request):
            raise HTTPException(403, "Requests from other sites are refused.")
        # Strangers share one allowance: they can neither fill the memory nor use up anybody else's.
        token, now = holder.token if holder else None, time.monotonic()
        left, then = self._allowances.get(token, (BURST, now))
        left = min(left + (now - then) * RATE, BURST)
        if left < 1:
            raise HTTPException(429, "Too many requests. Wait a moment and try again.")
        self._allowances[token] = (left - 1, now)
        if holder is None:
            raise HTTPException(404)
        if holder.revoked:
            raise HTTPException(403, "This invitation was withdrawn. The answers that you gave are saved.")


def refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    unknown = "This link is not valid. Check that it is complete, or ask for a new one."
    message = unknown if error.status_code == 404 else error.detail
    if request.method != "GET" or "html" not in request.headers.get("accept", ""):
        return JSONResponse({"error": message}, error.status_code)
    body = tag("main", tag("section", [tag("h1", "No entry"), tag("p", message, class_="lead")]), class_="desk narrow")
    return HTMLResponse(page("verifuse", body, []), error.status_code)


def _from_another_site(request: Request) -> bool:
    """Following a link from a mail or a study is fine; a call by another site's script or form is not."""
    headers = request.headers
    if request.method == "GET" and headers.get("sec-fetch-dest") == "document":
        return False
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


async def _form(request: Request) -> Form:
    try:
        values = await request.json() if request.method == "POST" else {}
    except (ValueError, RecursionError, ClientDisconnect):
        values = None
    if not isinstance(values, dict):
        raise HTTPException(400, "The request must be a JSON object.")
    return Form(values | request.path_params)
