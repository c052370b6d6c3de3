import shutil
import time

import httpx
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import verifuse

MARKUP = "</script><img src=x onerror=\"document.title='run'\">"


class Visitor:
    """Someone who uses a link over HTTP, as its page does."""

    def __init__(self, client, link):
        self.client, self.link = client, link

    def get(self, action="", **options):
        return self.client.get(self.link + action, **options)

    def send(self, action="", headers=None, **body):
        return self.client.post(self.link + action, json=body, headers=headers)

    def post(self, action="", **body):
        return self.send(action, **body).raise_for_status().json()

    def join(self, name, **more):
        token = self.post(name=name, **more)["token"]
        return Visitor(self.client, f"{self.link.partition('/join/')[0]}/work/{token}")

    def checking(self):
        return Visitor(self.client, self.link.replace("/owner/", "/work/"))

    def answer(self, **given):
        """Answer the current question, and give its card."""
        screen = self.post("/next")
        assert self.post("/answer", question=screen["question"], **given)["saved"]
        return screen["card"]

    def settled(self, ready=lambda state: True):
        """The dashboard's state, once inference has caught up."""
        deadline = time.monotonic() + 120
        while (state := self.get("/state").raise_for_status().json())["behind"] or not ready(state):
            assert time.monotonic() < deadline, state
            time.sleep(0.1)
        return state


@pytest.fixture(scope="module")
def visit():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield lambda link: Visitor(client, link)


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def claims():
    """Two sources that disagree on every colour; only a person can say which of them to trust."""
    rows = [
        (source, f"p{number}", f"{MARKUP} {number}", colour)
        for number in range(12)
        for source, colour in [("north", f"red {number}"), ("<b>south", f"{MARKUP} blue {number}")]
    ]
    return pl.DataFrame(rows, schema=["shop", "sku", "name", "<i>colour"], orient="row")


@pytest.fixture(scope="session")
def fused(claims):
    def fused(out, frame=claims, **options):
        verifuse.fuse(frame, key="sku", source="shop", out=out, **options)
        return out

    return fused


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("the browser tests need chromium on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


@pytest.fixture
def tab(browser):
    """Open a link in a fresh browser. A script error, a blocked resource or a request elsewhere fails the test."""
    faults, contexts = [], []

    def tab(link, **device):
        contexts.append(browser.new_context(**device))
        page, home = contexts[-1].new_page(), "/".join(link.split("/")[:3])
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(home) or faults.append(request.url))
        page.goto(link)
        return page

    yield tab
    for context in contexts:
        context.close()
    assert not faults
