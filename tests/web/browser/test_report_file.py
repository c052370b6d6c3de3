"""The report, opened as a file."""

import polars as pl
from playwright.sync_api import expect

import verifuse


def test_it_opens_offline_and_shows_markup_as_text(tab, fused, tmp_path, markup, device):
    page = tab((fused(tmp_path) / "report.html").as_uri())
    doubts = page.locator("#doubtful-cells")
    doubts.get_by_role("searchbox").fill("P7 colour")
    doubts.locator("summary:visible").click()
    expect(doubts.get_by_role("row").filter(has_text="<b>south")).to_contain_text(f"{markup} blue 7")
    expect(doubts.get_by_role("row").filter(has_text="north")).to_contain_text("row 15")
    expect(page.locator(".heat")).to_contain_text("<i>colour")
    assert (page.title(), page.locator("img").count()) == ("Report on fuse · verifuse", 0)
    red, *_ = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)")
    assert (red < 128) == (device == "phone"), "the phone prefers a dark theme"


def test_search_finds_what_the_page_shows(tab, tmp_path):
    rows = [(f"t{number}", worker, "cat") for number in range(20) for worker in ("ann", "bo")]
    rows += [("split", "ann", "cat"), ("split", "bo", "dog")]
    said = pl.DataFrame(rows, schema=["task", "worker", "label"], orient="row")
    verifuse.aggregate(said, method="vote", out=tmp_path)
    labels = tab((tmp_path / "report.html").as_uri()).locator("#labels")
    for words in ("yes", "50%"):
        labels.get_by_role("searchbox").fill(words)
        expect(labels.locator("tbody tr:visible")).to_contain_text(["split"])
        expect(labels.get_by_role("status")).to_have_text("1 of 1 rows")
