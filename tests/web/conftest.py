import time

import httpx
import polars as pl
import pytest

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


@pytest.fixture(scope="session")
def customers():
    """Two lists of the same people. Anna Berg is two persons who look alike; Robert Stone is one who does not."""
    firsts = ["Carl", "Dora", "Emil", "Fay", "Gus", "Hanna", "Ivo", "Jana", "Kurt", "Lena", "Milo", "Nora"]
    lasts = ["Abel", "Brandt", "Cole", "Dietz", "Ernst", "Falk", "Graf", "Horn", "Imhof", "Jung", "Kern", "Lutz"]
    rows = [
        (f"{first} {last}", f"{first}.{last}@example.org".lower(), f"{(number + 2) ** 3}", f"tier {last[::-1]}")
        for number, (first, last) in enumerate(zip(firsts, lasts, strict=True))
    ]
    crm = [*rows, ("Anna Berg", "berg@example.org", "77", "gold"), ("Robert Stone", "rs@example.org", "5", "iron")]
    shop = [(*row[:3], f"#{number * 37}") for number, row in enumerate(rows)]
    shop += [("ANNA BERG", "berg@example.org", "77", "#901"), ("Bob Pierre", "bob@example.com", "4100", "#902")]
    return {
        "crm": pl.DataFrame(crm, schema=["name", "email", "orders", "level"], orient="row"),
        "shop": pl.DataFrame(shop, schema=["Full name", "email", "orders", "voucher"], orient="row"),
    }
