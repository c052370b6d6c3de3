"""The workbench's search, figures and pages, without a browser."""

import re
from contextlib import closing
from html import unescape

import polars as pl
import pytest

import verifuse
from verifuse.feedback import NONE
from verifuse.runs import answers
from verifuse.web import effect, snapshot, workbench
from verifuse.web.grid import GridQuery, build_grid
from verifuse.web.guard import Form
from verifuse.web.pending import PendingChecks
from verifuse.web.quality import assess
from verifuse.web.shortcuts import shortcuts

NO_CHECKS = pl.DataFrame(schema=dict.fromkeys(answers.FIELDS, pl.String))


@pytest.fixture(scope="module")
def grid():
    rows = [
        ("a", "10", "Zoë (C++)", "1 kg", "3 Feb 2020"),
        ("b", "10", "Zoë (C++)", "1 kg", "3 Feb 2020"),
        ("c", "10", "Loser", "1 kg", "3 Feb 2020"),
        ("a", "9", "adam", "900 g", "1 Mar 2019"),
        ("a", "100", "Bea", None, "20 Jan 2020"),
    ]
    claims = pl.DataFrame(rows, schema=["source", "id", "name", "weight", "day"], orient="row")
    return build_grid(verifuse.fuse(claims, key="id", source="source"))


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        (GridQuery(sort="id"), ["9", "10", "100"]),
        (GridQuery(sort="name"), ["9", "100", "10"]),
        (GridQuery(sort="weight", descending=True), ["10", "9", "100"]),
        (GridQuery(sort="day"), ["9", "100", "10"]),
        (GridQuery("ZOË (c++"), ["10"]),
        (GridQuery("loser zoe"), ["10"]),
        (GridQuery("loser", within="name"), []),
        (GridQuery("2020 bea"), ["100"]),
        (GridQuery("9", within="weight"), ["9"]),
        (GridQuery(".*"), []),
        (GridQuery("2020", only="With a blank"), ["100"]),
    ],
    ids=str,
)
def test_rows_are_found_and_sorted_by_meaning(grid, query, keys):
    assert grid.keys.gather(grid.find(query)).to_list() == keys


@pytest.mark.parametrize(
    ("choices", "keys"),
    [(["0", "1", "2", "3"], ["0", "1", "2", "3"]), (["1", "10", "2"], ["1", "a", "2"]), (["x", NONE], ["x", "e"])],
)
def test_no_key_picks_a_label_that_it_does_not_look_like(choices, keys):
    assert shortcuts(choices) == keys


def test_a_column_answer_counts_the_cells_that_it_fills(customers):
    crm = customers["crm"].with_columns(level=pl.when(pl.int_range(pl.len()) < 4).then("level"))
    files = {"crm": crm, "shop": customers["shop"]}
    pair = {"left_source": "crm", "left": "level", "right_source": "shop", "right": "voucher", "label": "yes"}
    found = effect.measure(verifuse.merge(files), verifuse.merge(files, checked=pl.DataFrame(pair)), NO_CHECKS)
    assert found.regrouped == ["2 columns merged"]
    assert found.changed > 0


def test_the_verdict_says_when_more_answers_no_longer_pay(claims):
    def quality(**more):
        result = verifuse.fuse(claims, key="sku", source="shop", ask=50, **more)
        return assess(result, build_grid(result))

    before = quality()
    after = quality(
        checked=claims.filter(shop="north").select(key="sku", column=pl.lit("<i>colour"), value="<i>colour")
    )
    assert re.fullmatch(r"About \d of 24 cells are wrong", before.verdict())
    assert before.low < before.errors < before.high
    assert "still pays" in before.advice()
    assert after.verdict() == "Probably none of 24 cells is wrong"
    assert "still pays" not in after.advice()


def test_a_row_shows_why_it_was_joined_and_its_near_misses(feeds, tmp_path):
    result = verifuse.merge(feeds[0])
    with closing(answers.connect(tmp_path)) as store:
        taken = snapshot.take(result, result, NO_CHECKS, 0, store)
    miss = result.evidence["pairs"].filter(~pl.col("match")).sort("probability").row(-1, named=True)
    key = result.records.filter(record=miss["left"])["key"].item()
    _, shown = workbench.row_view(
        taken, PendingChecks(NO_CHECKS, NO_CHECKS), Form({"key": "gone", "record": miss["left"]})
    )
    assert shown["row"].key == key
    assert shown["misses"][0].probability == miss["probability"]
    assert all(link.left.key == link.right.key == key and link.weights for link in shown["joins"])


def test_changed_keys_and_lapsed_checks_are_shown(customers, tmp_path, visit):
    key = verifuse.merge(customers, out=tmp_path).table.filter(level="iron")["key"].item()
    with verifuse.review(tmp_path, port=0) as app:
        owner = visit(app.owner_link)
        owner.post("/set_value", key=key, column="level", value="platinum")
        owner.settled()
        verifuse.merge(customers | {"crm": customers["crm"].filter(pl.col("level") != "iron")}, out=tmp_path)
        owner.settled(lambda state: "lapsed.csv" in state["files"])
        since = unescape(owner.get().text.partition('id="since"')[2])
        assert all(words in since for words in ("1 answer could not be used", key, "retired"))
        assert "platinum" in owner.get("/checks").text.partition('id="lapsed"')[2]
        assert owner.get(f"/row?key={key}").status_code == 404


def test_a_value_outlasts_the_name_under_which_it_was_set(customers, tmp_path, visit):
    key = verifuse.merge(customers, out=tmp_path).table.filter(level="iron")["key"].item()
    with verifuse.review(tmp_path, port=0) as app:
        owner = visit(app.owner_link)
        renaming = owner.post("/rename_column", name="level", title="Tier")["undo"]
        owner.settled()
        owner.post("/set_value", key=key, column="Tier", value="steel")
        assert "steel" in owner.get(f"/row?key={key}").text
        assert owner.settled()["effect"] == "0 other cells changed"
        owner.post("/withdraw", check=renaming)
    assert pl.read_csv(tmp_path / "table.csv").filter(key=key)["level"].item() == "steel"
