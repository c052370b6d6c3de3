"""Access control. Every route is made here, so none can lack the checks of token, origin and rate."""

import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from inspect import isawaitable
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from verifuse.errors import VerifuseError
from verifuse.web import pages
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
    "Referrer-Policy": "same-origin",  # the address holds the token, and cards may show images of other sites
    "X-Content-Type-Options": "nosniff",
}

Holder = TypeVar("Holder", Person, Invitation)


class Unconfirmed(HTTPException):
    """The request may not be what was meant. The page asks the person, and sends it again with `sure`."""

    def __init__(self, question: str) -> None:
        super().__init__(409, question)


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

    def exact(self, name: str) -> str:
        """A name from the data, such as a key, with whatever spaces and line breaks it has."""
        value = self.values.get(name)
        if not isinstance(value, str) or any(unicodedata.category(letter) == "Cs" for letter in value):
            raise HTTPException(400, f"Please give a {name}.")
        return value

    def flag(self, name: str) -> bool:
        return bool(self.values.get(name))

    def page(self) -> int:
        """The page of a list that the address asks for, from 1."""
        text = self.text("page", 9) or ""
        return max(int(text), 1) if text.isdecimal() else 1

    def confirm(self, question: str | None) -> None:
        if question and not self.flag("sure"):
            raise Unconfirmed(question)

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
                reply = await reply if isawaitable(reply) else reply
                response = reply if isinstance(reply, Response) else JSONResponse(reply)
            except HTTPException as error:
                response = refusal(request, error)
            except VerifuseError as error:
                response = refusal(request, HTTPException(400, str(error)))
            response.headers.update(HEADERS)
            return response

        return Route(path, endpoint, methods=[method])

    def _admit(self, request: Request, holder: Person | Invitation | None) -> None:
        if _from_another_site(request):
            raise HTTPException(403, "Requests from other sites are refused.")
        # Strangers share one allowance: they can neither fill the memory nor use up anybody else's.
        token = holder.token if holder else None
        now = time.monotonic()
        left, then = self._allowances.get(token, (BURST, now))
        left = min(left + (now - then) * RATE, BURST)
        if left < 1:
            raise HTTPException(429, "Too many requests. Wait a moment and try again.")
        self._allowances[token] = (left - 1, now)
        if holder is None:
            raise HTTPException(404)


def refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    unknown = "This link is not valid. Check that it is complete, or ask for a new one."
    message = unknown if error.detail == "Not Found" else error.detail
    if request.method != "GET" or "html" not in request.headers.get("accept", ""):
        return JSONResponse({"error": message, "confirm": isinstance(error, Unconfirmed)}, error.status_code)
    return pages.show("refusal", error.status_code, message=message)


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
        values = await request.json() if request.method == "POST" else dict(request.query_params)
    except (ValueError, RecursionError, ClientDisconnect):
        values = None
    if not isinstance(values, dict):
        raise HTTPException(400, "The request must be a JSON object.")
    return Form(values | request.path_params)
