import re
from dataclasses import replace
from html import unescape

import numpy as np
import polars as pl
import pytest

import verifuse
from verifuse import report
from verifuse.feedback import PAIR
from verifuse.report.captions import captions
from verifuse.simulation.networks import network

MARKUP = "</script><script>alert(1)</script><!--"
SHOP = pl.DataFrame({"title": ["True Grit", "True Lies", MARKUP], MARKUP: ["2010", "1994", "2001"]})
WIKI = pl.DataFrame({"Film Title": ["TRUE LIES", "True Grit", MARKUP], MARKUP: ["1994", "1969", "2001"]})
SAID = pl.DataFrame({"task": MARKUP, "left": MARKUP, "right": "b", "worker": [MARKUP, "bo"], "label": ["yes", "no"]})


def texts(html):
    return [unescape(text).strip() for text in re.split(r"<[^>]*>", html) if text.strip()]


def sections(page):
    """Each section's title, and the rows of its tables."""
    return {
        unescape(title): [texts(row) for row in re.findall(r"<tr>(.*?)</tr>", body, re.S) if "</td>" in row]
        for title, body in re.findall(r"<h2>(.*?)</h2>(.*?)</section>", page, re.S)
    }


@pytest.mark.parametrize(
    ("run", "titles"),
    [
        (lambda: verifuse.merge({"shop": SHOP, MARKUP: WIKI}, ask=3), {"Sources", "Columns", "Records", "The table"}),
        (lambda: verifuse.match({"shop": SHOP, MARKUP: WIKI}), {"Confidence", "Columns", "Matches"}),
        (lambda: verifuse.reconcile(answers=SAID.drop("task")), {"Confidence", "Workers", "Matches"}),
        (lambda: verifuse.aggregate(SAID.drop("left", "right")), {"Confidence", "Workers", "Labels"}),
        (
            lambda: verifuse.repair(pl.DataFrame({"a": "1", "*": [MARKUP, MARKUP, "x"]}), rule='a -> "*"'),
            {"Repairs", "The table"},
        ),
    ],
    ids=["merge", "match", "reconcile", "aggregate", "repair"],
)
def test_every_command_gets_its_sections_and_markup_stays_text(run, titles):
    page = report.render(run())
    assert titles | {"What was read"} <= sections(page).keys()
    assert "alert(1)" in page
    assert "<script>alert" not in page
    assert "<!--" not in page
    assert not re.search(r'(src|href)="(?!#|data:)', page)


def test_it_lists_what_was_set_aside_and_what_a_rule_changed(write):
    rows = "shop,id,zip,city\n" + "".join(f"{shop},{n},1,Berlin\n" for shop in "ab" for n in range(3))
    path = write("a.csv", f"Our shops\n\n{rows}a,9,1,Bonn\nb,,1,Ulm\n")
    found = sections(report.render(verifuse.fuse(path, key="id", source="shop", rule="zip -> city")))
    [change] = found["What the rules changed"]
    assert {"9", "Berlin", "Bonn"} <= set(change)
    assert len(found["What was read"]) == 3  # the file, its title, and the row without a key


def test_its_size_does_not_follow_the_data():
    result = verifuse.fuse({"shop": SHOP, "wiki": SHOP.reverse()}, key="title")
    picks = pl.int_range(1_000_000, eager=True) % 3
    large = replace(result, cells=result.cells[picks], table=result.table[picks])
    assert "1,000,000" in (page := report.render(large))
    assert len(page) < len(report.render(result)) + 20_000


def section(page, name):
    return re.search(rf'<section id="{name}">(.*?)</section>', page, re.S)[1]


def test_a_join_shows_each_records_own_text_and_the_doubtful_one_first(people):
    firms = people.select("name", "town", "born").head(40)
    ours, theirs = ({"name": name, "town": "Moscow", "born": "1995-08-24"} for name in ("Gazprom Neft", "Gazprom"))
    result = verifuse.merge(
        {"a": pl.concat([firms, pl.DataFrame(ours)]), "b": pl.concat([firms, pl.DataFrame(theirs)])}
    )
    records = section(report.render(result), "records")
    first = texts(re.search(r"<summary>(.*?)</summary>", records, re.S)[1])
    assert first[:4] == ["Gazprom Neft", "a, row 41", "Gazprom", "b, row 41"]
    assert "<mark>Neft</mark>" in records
    assert "What each column&#39;s agreement is worth" in records


def test_a_cut_list_keeps_the_worst_and_says_where_the_rest_is():
    rows = [
        (f"s{source}", f"k{key}", f"wrong {source}" if source >= 880 else f"right {key}")
        for source in range(894)
        for key in (source % 40, (source + 7) % 40)
    ]
    claims = pl.DataFrame(rows, schema=["source", "key", "x"], orient="row")
    page = report.render(verifuse.fuse(claims, key="key", source="source"))
    assert {row[0] for row in sections(page)["Sources"][:14]} == {f"s{source}" for source in range(880, 894)}
    assert "holds 500 of 894 rows. For all of them: sources.csv" in page
    assert "For all of them: reliability.csv" in page


def test_rivals_that_begin_alike_differ_and_all_claimants_are_counted():
    start = "word " * 100
    claims = pl.DataFrame({"source": map(str, range(30)), "key": "my key", "x": [start + "red", start + "blue"] * 15})
    doubts = section(report.render(verifuse.fuse(claims, key="key", source="source")), "doubtful-cells")
    rivals = [texts(heading) for heading in re.findall(r"<h4>(.*?)</h4>", doubts, re.S)]
    assert sorted(rival[0].split()[-1] for rival in rivals) == ["blue", "red"]
    assert all("15 claims" in rival for rival in rivals)
    assert "And 9 more claims" in doubts
    assert "verifuse explain DIR 'my key' x" in texts(doubts)


def test_a_repair_shows_spacing_and_gives_a_row_one_number(write):
    path = write("towns.csv", "zip,city\n" + "1,Bad Ems\n" * 6 + "1,Bad  Ems\n1,Bonn\n")
    page = report.render(verifuse.repair(path, rule="zip -> city", ask=1))
    changes = {row[0]: row[2:4] for row in sections(page)["Repairs"]}
    assert changes == {"8": ["Bad␣␣Ems", "Bad Ems"], "9": ["Bonn", "Bad Ems"]}
    assert set(re.findall(r"[Rr]ow (\d+)", section(page, "doubtful-cells") + section(page, "questions"))) == {"9"}


def test_rows_are_named_by_their_name_and_not_by_their_weight():
    north = pl.DataFrame({"Weight": ["1.5 kg", "2 kg", "0.7 kg"], "Product": ["Luna Kettle", "Terra Blender", "Nova"]})
    result = verifuse.merge({"north": north, "south": north.head(2)})
    assert set(captions(result, result.cells["key"]).values()) == set(north["Product"])


def test_its_terms_are_explained():
    pairs = network(3, 8, np.random.default_rng(0))
    said = [pairs.select(*PAIR, worker=pl.lit(name), label="true") for name in "ab"]
    page = report.render(verifuse.reconcile(pairs.drop("true"), answers=pl.concat(said)))
    assert all(f"<b>{term}</b>: " in page for term in ("Confidence", "Informedness", "Weight", "Spread"))
    assert {row[4] for row in sections(page)["Matches"]} == {"same", "different"}


def test_it_lists_changed_keys_and_lapsed_checks(people, tmp_path):
    listed = people.drop("number").head(30)
    first = verifuse.merge({"a": listed, "b": listed}, out=tmp_path)
    gone = first.table.filter(name=listed["name"][0])["key"].item()
    check = pl.DataFrame({"key": gone, "column": "town", "value": "Atlantis"})
    verifuse.merge({"a": listed[1:], "b": listed[1:]}, checked=check, out=tmp_path)
    found = sections((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert found["Changed keys"][0][:2] == [gone, "retired"]
    assert found["Lapsed answers"][0][:3] == [gone, "town", "Atlantis"]
