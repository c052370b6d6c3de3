import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

DEVICES = {
    "phone": {"viewport": {"width": 390, "height": 664}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"},
    "desktop": {"viewport": {"width": 1280, "height": 800}},
}
PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    """One for each file: while Playwright runs, no other event loop can run on this thread."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("the browser tests need chromium on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


@pytest.fixture(scope="module", params=DEVICES)
def device(request):
    return request.param


@pytest.fixture
def tab(browser, device):
    """Open a link. A script error, a blocked resource, a request elsewhere or too wide a page fails the test."""
    faults = []
    context = browser.new_context(**DEVICES[device])
    context.set_default_timeout(PATIENCE)

    def tab(link):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda sent: urlsplit(sent.url).hostname in ("127.0.0.1", None) or faults.append(sent.url))
        page.goto(link)
        return page

    yield tab
    widths = [page.evaluate("document.documentElement.scrollWidth") for page in context.pages]
    context.close()
    assert not faults
    assert max(widths, default=0) <= DEVICES[device]["viewport"]["width"]


@pytest.fixture(scope="session")
def calm():
    """Wait until a page takes actions again, as a person who reads it does."""

    def calm(page):
        page.wait_for_selector("body:not([aria-busy=true])", state="attached")
        return page

    return calm


@pytest.fixture
def other_site():
    """A local server. `replies` has a status, headers and a body for each path; `seen` has the requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append((self.path, dict(self.headers)))
            status, headers, body = server.replies.get(urlsplit(self.path).path, (404, {}, b""))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.replies, server.address = [], {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()
