"""What is stored is what the person meant, and what the page shows is what is stored."""

import polars as pl
import pytest
from playwright.sync_api import expect

import verifuse
from verifuse.runs import answers
from verifuse.web import answering

PAUSE = 150  # milliseconds between the two halves of a double tap
SUBMITTED = b'<meta name="viewport" content="width=device-width"><h1>Submitted</h1>'


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("out")


@pytest.fixture(scope="module")
def app(browser, out, markup):
    rows = [
        (shop, f"train {number}", f"{markup} {'x' * 70}", f"{hour}:{number:02}")
        for number in range(50)
        for shop, hour in [("north", 10), ("south", 11)]
    ]
    claims = pl.DataFrame(rows, schema=["shop", "train", "name", "<i>leaves"], orient="row")
    verifuse.fuse(claims, key="train", source="shop", out=out)
    with verifuse.review(out, port=0) as app:
        yield app


@pytest.fixture
def name(request):
    return request.node.name[-60:]


@pytest.fixture
def said(out, name):
    return lambda: answers.stored(out)[0].filter(worker=name)["value"].to_list()


@pytest.fixture
def page(app, visit, tab, name):
    """A new worker's first question."""
    page = tab(visit(app.worker_link).join(name).link)
    expect(page.locator("h1")).to_have_text("What is the right “<i>leaves”?")
    return page


def double_tap(page, button):
    button.click(trial=True)
    box = button.bounding_box()
    # The page does the timing, so that a busy machine cannot stretch the pause.
    page.evaluate(
        """async ([x, y, pause]) => {
            document.elementFromPoint(x, y).click();
            await new Promise((wake) => setTimeout(wake, pause));
            document.elementsFromPoint(x, y)[0].click();
        }""",
        [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, PAUSE],
    )


def lose_next_reply(page, call):
    page.route(f"**/{call}", lambda route: (route.fetch(), route.abort()), times=1)


def test_a_worker_by_keyboard_alone(app, tab, calm, name, said, markup):
    page = tab(app.worker_link)
    expect(page.get_by_label("Your name")).to_be_focused()
    page.keyboard.type(f"{name}\n")
    expect(page.locator(".facts")).to_contain_text(markup)
    expect(page.get_by_role("button", name="Not sure")).to_be_in_viewport(ratio=1)
    assert page.locator("img").count() == 0

    for keys, saved in [("2", 1), ("e", 2), ("u", 1), ("t12:30\n", 2)]:
        calm(page).keyboard.type(keys)
        expect(page.locator("#tally")).to_have_text(f"{saved} saved")
        expect(page.locator("h1")).to_be_focused()
    calm(page).keyboard.press("s")
    expect(page.locator("#last")).to_have_text("Last: not sure")
    assert [value[:3] for value in said()] == ["11:", "12:"]

    page.goto(app.worker_link)
    expect(page.get_by_text(f"Continue as {name}")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#tally")).to_have_text("2 saved")

    page.evaluate("localStorage.clear()")
    page.goto(app.worker_link)
    page.get_by_label("Your name").fill(name)
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.keyboard.press("Enter")
    assert "has joined as" in asked.value.message


def test_a_double_tap_acts_once(app, page, tab, visit, calm, name, said):
    double_tap(page, page.get_by_role("button", name="10:"))
    expect(calm(page).locator("#tally")).to_have_text("1 saved")
    assert len(said()) == 1

    owner = visit(app.owner_link)
    page.goto(app.owner_link)
    worker = page.locator("#workers li", has_text=name)
    owner.settled()
    double_tap(page, worker.get_by_role("button", name="Block"))
    expect(worker.get_by_role("button")).to_have_text("Unblock")
    assert calm(page)
    assert said() == []

    checks = [owner.post("/set_value", key=f"train {n}", column="name", value="Comet")["undo"] for n in range(2)]
    page.goto(f"{app.owner_link}/checks")
    double_tap(page, page.get_by_role("button", name="Withdraw").first)
    expect(calm(page).locator("#checks li")).to_have_count(1)
    assert owner.settled()["checked"] == 1
    owner.post("/withdraw", check=checks[0])
    expect(page.locator("#checks li")).to_have_count(0)


def test_a_lost_reply_and_a_second_tab(page, tab, calm, said):
    lose_next_reply(page, "answer")
    page.route("**/next", lambda route: None)  # and no look at the server gets through
    page.get_by_role("button", name="10:").click()
    expect(page.locator("#notice")).to_contain_text("No reply")
    expect(page.locator("#notice")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="11:").click()
    expect(page.locator("#tally")).to_have_text("1 saved")
    expect(page.locator("#notice")).to_be_hidden()
    assert [value[:3] for value in said()] == ["11:"]

    page.get_by_role("button", name="10:").click()
    expect(page.locator("#tally")).to_have_text("2 saved")
    lose_next_reply(page, "undo")
    for _ in range(2):
        page.get_by_role("button", name="Undo").click()
    expect(calm(page).locator("#tally")).to_have_text("1 saved")
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    assert len(said()) == 1

    page.unroute("**/next")
    other = tab(page.url)
    other.get_by_role("button", name="It should be empty").click()
    for each in (other, page):
        expect(each.locator("#last")).to_have_text("Last: empty")


def test_an_action_shows_that_it_is_under_way_and_an_odd_value_is_questioned(page, calm, said):
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    for typed in ("25:99", "None"):
        page.get_by_label("Type another").fill(typed)
        with page.expect_event("dialog"):
            page.get_by_role("button", name="Save").click()
    assert "“25:99” is not a time" in asked[0]
    assert "no value" in asked[1]
    assert said() == []

    held = []
    page.route("**/answer", lambda route: held.append(route))
    with page.expect_request("**/answer"):
        page.get_by_role("button", name="10:").click()
    expect(page.locator(".sending")).to_contain_text("10:")
    held[0].continue_()
    expect(page.locator("#tally")).to_have_text("1 saved")


def test_the_round_trip_from_prolific(app, tab, visit, calm, other_site, name, said, monkeypatch):
    monkeypatch.setattr(answering, "PROLIFIC", f"{other_site.address}/submissions/complete?cc=")
    dashboard = tab(app.owner_link)
    dashboard.get_by_label("Who it is for").fill(name)
    dashboard.get_by_label("Answers each").fill("1")
    dashboard.get_by_label("Prolific completion code").fill("C0DE&1")
    dashboard.get_by_role("button", name="Make a link").click()
    link = dashboard.get_by_label(f"Link for {name}").input_value()
    filled = link.replace("{{%PROLIFIC_PID%}}", name).replace("{{%STUDY_ID%}}", "7").replace("{{%SESSION_ID%}}", "s1")
    other_site.replies["/study"] = (302, {"Location": filled}, b"")
    other_site.replies["/submissions/complete"] = (200, {"Content-Type": "text/html"}, SUBMITTED)

    page = tab(link)
    expect(page.locator("main")).to_contain_text("still holds Prolific's placeholders")
    page.goto(f"{other_site.address}/study")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#tally")).to_have_text("0 of 1 saved")
    page.get_by_role("button", name="10:").click()
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="11:").click()
    expect(page.get_by_role("button", name="Finish")).to_be_visible()
    assert "C0DE" not in page.content()

    dashboard.once("dialog", lambda dialog: dialog.accept())
    dashboard.locator("#invitations li", has_text=name).get_by_role("button", name="Revoke").click()
    expect(dashboard.locator("#invitations li", has_text=name)).to_contain_text("Revoked")
    page.goto(f"{other_site.address}/study")
    page.get_by_role("button", name="Start").click()
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("main")).to_contain_text("C0DE&1")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    page.get_by_role("link", name="Return to Prolific").click()
    expect(page.locator("h1")).to_have_text("Submitted")

    [(path, headers)] = [request for request in other_site.seen if "complete" in request[0]]
    assert (path, headers.get("Referer")) == ("/submissions/complete?cc=C0DE%261", None)
    assert [value[:3] for value in said()] == ["11:"]
