"""The owner finds any row and corrects anything; and a team labels from nothing."""

import re
from base64 import b64decode

import polars as pl
import pytest
from playwright.sync_api import expect

import verifuse
from verifuse.runs import answers
from verifuse.runs.folder import holding

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


@pytest.fixture(scope="module")
def out(tmp_path_factory, device):
    return tmp_path_factory.mktemp(device)


@pytest.fixture(scope="module")
def app(browser, customers, out):
    verifuse.merge(customers, out=out)
    with verifuse.review(out, port=0) as app:
        yield app


@pytest.fixture
def table(app, visit, out):
    def table():
        assert visit(app.owner_link).settled()["problem"] is None
        return pl.read_csv(out / "table.csv", infer_schema=False)

    return table


def open_row(page, words):
    page.get_by_label("Search").fill(words)
    expect(page.locator(".grid tbody tr")).to_have_count(1)
    page.locator(".grid tbody a").first.click()


def test_searching_sorting_and_setting_a_value(app, tab, table, out):
    page = tab(f"{app.owner_link}/table")
    orders = page.get_by_role("link", name="orders")
    orders.click()
    expect(page.locator(".grid tbody tr").first).to_contain_text("Robert Stone")
    orders.press("Enter")
    expect(page.locator(".grid tbody tr").first).to_contain_text("Bob Pierre")
    expect(orders).to_be_focused()
    page.locator(".scroll").evaluate("box => box.scrollLeft = 1000")
    expect(page.locator(".grid tbody a").first).to_be_in_viewport()
    page.get_by_label("Show").select_option("One record")
    expect(page.locator(".grid tbody tr")).to_have_count(2)
    page.get_by_label("Show").select_option("All rows")

    open_row(page, "DORA brandt")
    cell = page.locator("#cell-orders")
    cell.locator("summary").click()
    expect(cell.locator("tbody tr")).to_contain_text(["crm", "shop"])
    with holding(out):  # so that no round can end
        cell.get_by_label("Another value").fill("28")
        page.keyboard.press("Enter")
        expect(cell.locator("summary")).to_contain_text("28 checked")
        expect(cell.get_by_label("Another value")).to_be_focused()
        expect(page.locator("#status")).to_have_text("Updating…")
        expect(page.locator("#notice")).to_be_in_viewport(ratio=1)
    assert table().filter(name="Dora Brandt")["orders"].item() == "28"
    with holding(out):
        page.locator("#notice").get_by_role("button", name="Undo").click()
        expect(cell.locator("summary")).to_contain_text(re.compile("taken back|27"))  # only saving is held up
    expect(cell.locator("summary")).to_contain_text("27")
    assert table().filter(name="Dora Brandt")["orders"].item() == "27"


def test_taking_a_record_out_and_joining_two_rows(app, tab, table):
    page = tab(f"{app.owner_link}/table")
    open_row(page, "anna berg")
    expect(page.locator("#records tr", has_text="name")).to_contain_text("Anna Berg ANNA BERG")
    page.get_by_role("button", name="Take out").first.click()
    expect(page.locator("#records thead th")).to_have_count(1)
    assert table().filter(email="berg@example.org").height == 2

    page.get_by_role("link", name="Table").click()
    open_row(page, "robert")
    page.get_by_role("link", name="Join with another row").click()
    open_row(page, "pierre")
    expect(page.locator("#partners tr", has_text="name")).to_contain_text("Robert Stone Bob Pierre")
    page.get_by_role("button", name="Join them").click()
    expect(page.locator("#records thead th")).to_have_count(2)
    assert table().filter(level="iron")["voucher"].item() == "#902"

    page.get_by_role("link", name="Dashboard").click()
    expect(page.locator("#changes")).to_contain_text("2 rows joined, 1 row parted")
    expect(page.locator("#chart polyline")).to_be_attached()
    expect(page.locator("#verdict h1")).to_contain_text("cells")
    with page.expect_download() as download:
        page.get_by_role("link", name="table.csv").click()
    assert pl.read_csv(download.value.path(), infer_schema=False).equals(table())

    page.get_by_role("link", name="Checks").click()
    page.get_by_role("button", name="Withdraw").first.click()
    expect(page.get_by_role("button", name="Withdraw")).to_have_count(1)
    expect(page.get_by_role("button", name="Withdraw")).to_be_focused()
    assert table().filter(level="iron")["voucher"].item() is None


def test_joining_parting_and_renaming_columns(app, tab, table):
    page = tab(f"{app.owner_link}/columns")
    page.get_by_label("Join the column").select_option("level")
    page.locator("[name=other]").select_option("email")
    page.get_by_role("button", name="Join").click()
    expect(page.locator("#notice")).to_contain_text("crm has a column in both")
    page.locator("[name=other]").select_option("voucher")
    page.get_by_role("button", name="Join").click()
    joined = page.locator("section", has=page.locator("li", has_text="voucher"))
    expect(joined.locator("li")).to_have_count(2)
    assert len({"level", "voucher"} & set(table().columns)) == 1

    joined.get_by_label("New name").fill("Perk")
    joined.get_by_role("button", name="Rename").click()
    expect(joined.locator("h2")).to_have_text("Perk")
    assert "Perk" in table().columns

    width = table().width
    page.locator("li", has_text="orders in shop").get_by_role("button", name="Part").click()
    expect(page.locator("#notice")).to_contain_text("not part of orders")
    assert table().width == width + 1


def test_an_audit_is_drawn_and_answered(app, tab, table, calm):
    table()
    page = tab(app.owner_link)
    page.get_by_label("Questions").fill("3")
    page.get_by_role("button", name="Draw an audit").click()
    page.get_by_role("link", name="Answer the audit").click()
    found = page.get_by_role("link", name="See what the audit found")
    expect(page.locator(".choices")).to_be_visible()
    while not found.count():
        with page.expect_response("**/answer"):
            page.locator(".choices button").first.click()
        calm(page)
    found.click()
    expect(page.locator("#audit")).to_contain_text("with 95% certainty")
    expect(page.locator("#audit")).not_to_contain_text("Not answered yet")


def test_labelling_from_nothing(tab, visit, calm, other_site, tmp_path):
    other_site.replies["/far.png"] = (200, {"Content-Type": "image/png"}, b64decode(PIXEL))
    (tmp_path / "near.png").write_bytes(b64decode(PIXEL))
    images = {"far": f"{other_site.address}/far.png", "near": "near.png", "inline": f"data:image/png;base64,{PIXEL}"}
    tasks = pl.DataFrame({"task": ["a", "b"], "model_output": "It purrs. " * 200, "memo": "internal", **images})
    tasks.write_csv(tmp_path / "tasks.csv")
    out = tmp_path / "out"
    verifuse.aggregate(tasks=tmp_path / "tasks.csv", label=[0, 1, 2, 3], instructions="Rate <b>it</b>.", out=out)
    with verifuse.review(out, port=0) as app:
        owner = visit(app.owner_link)
        dashboard = tab(app.owner_link)
        expect(dashboard.locator("h1")).to_have_text("No task has a label yet")
        dashboard.get_by_label("memo").uncheck()
        dashboard.get_by_role("button", name="Show these").click()
        calm(dashboard)
        owner.settled()

        page = tab(visit(app.worker_link).join("Ana").link)
        expect(page.locator(".instructions")).to_have_text("Rate <b>it</b>.")
        expect(page.locator(".facts")).to_contain_text("It purrs. " * 199)
        expect(page.locator(".facts")).not_to_contain_text("internal")
        expect(page.get_by_role("button", name="Not sure")).to_be_in_viewport(ratio=1)
        for place in range(len(images)):
            expect(page.locator("img").nth(place)).to_have_js_property("naturalWidth", 1)
        assert [headers.get("Referer") for _, headers in other_site.seen] == [None]
        page.keyboard.press("1")
        expect(page.locator("#last")).to_have_text("Last: 1")
        assert answers.stored(out)[0]["label"].to_list() == ["1"]

        before = owner.get("/pulse").json()
        verifuse.aggregate(tasks=tmp_path / "tasks.csv", label=[f"breed {n}" for n in range(40)] + ["Émeu"], out=out)
        owner.settled(lambda _: "Search 4" in owner.get("/row?key=b").text and owner.get("/pulse").json() != before)
        dashboard.goto(f"{app.owner_link}/row?key=b")
        search = dashboard.get_by_label("Search the labels")
        for typed in ("emue", "breed", "emeu"):
            search.fill(typed)
            search.press("Enter")
        expect(dashboard.locator("#decision h2")).to_have_text("Decided: Émeu")
        assert answers.stored(out)[1]["label"].to_list() == ["Émeu"]
