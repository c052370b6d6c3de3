import re
from dataclasses import replace
from html import unescape

import polars as pl
import pytest

import verifuse
from verifuse import report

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
