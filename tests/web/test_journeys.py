"""The worker's and the owner's way through the app, and the report, in a real browser."""

import polars as pl
import pytest
from playwright.sync_api import expect

import verifuse
from verifuse.runs import answers

PHONE = {"viewport": {"width": 360, "height": 720}, "is_mobile": True, "has_touch": True}
expect.set_options(timeout=60_000)


@pytest.fixture
def app(browser, fused, tmp_path):
    with verifuse.review(fused(tmp_path), port=0) as app:
        yield app


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_a_worker_by_keyboard_alone(app, tab, tmp_path, markup):
    page = tab(app.worker_link)
    expect(page.get_by_label("Your name")).to_be_focused()
    page.keyboard.type("Ana\n")
    expect(page.locator("h1")).to_have_text("What is the right “<i>colour”?")
    expect(page.locator(".facts")).to_contain_text(markup)
    assert page.locator("img").count() == 0

    for keys, saved in [("2", 1), ("e", 2), ("u", 1), ("tgreen, yes\n", 2)]:
        page.keyboard.type(keys)
        expect(page.locator("#tally")).to_have_text(f"{saved} saved")
    skipped = page.locator(".facts").text_content()
    page.keyboard.press("s")
    expect(page.locator(".facts")).not_to_have_text(skipped)
    first, second = answers.stored(tmp_path)[0]["value"]
    assert (first[:3], second) == ("red", "green, yes")

    page.goto(app.worker_link)
    expect(page.get_by_text("Continue as Ana")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#tally")).to_have_text("2 saved")


def test_a_prolific_worker_on_a_phone(app, tab, visit):
    owner = visit(app.owner_link)
    owner.post("/invite", name="Study", quota=1, code="C0DE")
    link = owner.settled()["invitations"][-1]["link"] + "?PROLIFIC_PID=5f3a&SESSION_ID=77"
    page = tab(link, **PHONE)
    page.get_by_role("button", name="Start").tap()
    expect(page.locator("#tally")).to_have_text("0 of 1 saved")
    assert fits(page)
    assert "C0DE" not in page.content()
    page.get_by_role("button", name="red").tap()
    expect(page.locator("#card")).to_contain_text("Your answer is saved")
    back = page.get_by_role("link", name="Return to Prolific")
    expect(back).to_have_attribute("href", "https://app.prolific.com/submissions/complete?cc=C0DE")

    page.get_by_role("button", name="Undo").tap()
    page.get_by_role("button", name="blue").tap()
    expect(back).to_be_visible()
    again = tab(link, **PHONE)
    again.get_by_role("button", name="Start").tap()
    expect(again.locator("#card")).to_contain_text("C0DE")
    assert [(worker["worker"], worker["answers"]) for worker in owner.settled()["workers"]] == [("5f3a", 1)]


def test_the_owner(app, tab, visit, tmp_path, markup):
    wrong_by_default = "red" if pl.read_csv(tmp_path / "table.csv")["<i>colour"][0].startswith(markup) else "blue"
    page = tab(app.owner_link)
    page.get_by_role("link", name="Answer questions").click()
    for done in range(1, 5):
        page.get_by_role("button", name=wrong_by_default).click()
        expect(page.locator("#tally")).to_have_text(f"{done} saved")
    expect(page.locator("#effect")).to_contain_text("8 other cells changed")

    page.get_by_role("link", name="Dashboard").click()
    expect(page.locator("#changes tbody tr")).to_have_count(8)
    expect(page.locator("#chart polyline")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="table.csv").click()
    assert pl.read_csv(download.value.path())["<i>colour"].str.contains(wrong_by_default).all()
    page.get_by_role("button", name="Withdraw").first.click()
    expect(page.locator("#checks tbody tr")).to_have_count(3)

    page.get_by_label("Who it is for").fill("Team")
    page.get_by_role("button", name="Make a link").click()
    worker = visit(page.get_by_label("Link for Team").input_value()).join(markup)
    worker.answer(choice=0)
    expect(page.locator("#workers")).to_contain_text(markup)
    page.get_by_role("button", name="Block").click()
    expect(page.locator("#workers")).to_contain_text("Blocked")
    assert worker.post("/next")["state"] == "done"

    page.get_by_label("Budget").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("Budget spent")
    assert page.locator("img").count() == 0
    page.set_viewport_size(PHONE["viewport"])
    assert fits(page)


def test_the_report_opens_offline_and_shows_markup_as_text(tab, fused, tmp_path, markup):
    page = tab((fused(tmp_path) / "report.html").as_uri(), offline=True, **PHONE)
    doubts = page.locator("#doubtful-cells")
    doubts.get_by_role("searchbox").fill("P7 colour")
    expect(doubts.locator("summary")).to_have_count(1)
    doubts.locator("summary").click()
    expect(doubts.get_by_role("row").filter(has_text="<b>south")).to_contain_text(f"{markup} blue 7")
    expect(doubts.get_by_role("row").filter(has_text="north")).to_contain_text("row 15")
    expect(page.locator(".heat")).to_contain_text("<i>colour")
    assert (page.title(), page.locator("img").count()) == ("Report on fuse · verifuse", 0)
    assert fits(page)
