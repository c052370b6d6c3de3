"""Each command's questions can be answered in the app, and the answer reaches its results."""

import polars as pl
import pytest

import verifuse
from verifuse.commands.repeat import repeat
from verifuse.report import dealing
from verifuse.results import Run
from verifuse.simulation.shops import SHOPS, market

SHOP = pl.DataFrame({"sku": ["1", "2"], "start": ["2024-01-02", "2024-02-03"], "end": ["2024-03-04", "2024-04-05"]})
FEED = pl.DataFrame({"id": ["1", "2"], "date": ["2024-01-02", "2024-04-05"]})
TOWNS = pl.DataFrame({"name": ["Ana", "Bo", "Cy", "Di"], "zip": list("1122"), "city": ["Berlin", "Bonn", "Ulm", "Ulm"]})


@pytest.fixture
def check(tmp_path, visit):
    """Give one answer as the owner, and return the card."""

    def check(**given):
        with verifuse.review(tmp_path, port=0) as app:
            card = visit(app.owner_link).checking().answer(**given)
            assert visit(app.owner_link).settled()["problem"] is None
        return card

    return check


def table(path):
    return pl.read_csv(path, infer_schema=False)


def test_aggregate(tmp_path, check):
    rows = [("t", "It purrs.", "ann", "cat"), ("t", "It purrs.", "bo", "dog")]
    rows += [("u", "It barks.", worker, "dog") for worker in ("ann", "bo", "cy")]
    said = pl.DataFrame(rows, schema=["task", "text", "worker", "label"], orient="row")
    verifuse.aggregate(said, out=tmp_path)
    card = check(choice=0)
    assert (card["facts"], card["choices"]) == ([["Task", "t"], ["text", "It purrs."]], ["cat", "dog"])
    assert table(tmp_path / "labels.csv").filter(task="t")["label"].item() == "cat"
    assert not (tmp_path / "questions.csv").exists()


def test_match(tmp_path, check):
    verifuse.match({"shop": SHOP, "feed": FEED}, out=tmp_path)
    card = check(choice=0)
    for side in card["sides"]:
        frame = {"shop": SHOP, "feed": FEED}[side["source"]]
        assert sorted(side["samples"]) == frame[side["name"]].to_list()
        assert side["neighbours"] == frame.drop(side["name"]).columns
    assert table(tmp_path / "matches.csv").filter(**card["subject"])["probability"].item() == "1.0"
    assert verifuse.fuse(SHOP, key="sku", out=tmp_path).table.equals(SHOP), "another command passes over the answer"


def test_a_merged_cell_keeps_its_check_when_a_source_is_added(tmp_path, visit):
    shops = market(20)
    feeds = [tmp_path / shop.file for shop in SHOPS[:3]]
    for path, shop in zip(feeds, SHOPS, strict=False):
        path.write_bytes(shops.feed(shop))
    verifuse.merge(feeds[1:], out=tmp_path / "out")
    with verifuse.review(tmp_path / "out", port=0) as app:
        owner = visit(app.owner_link).checking()
        while (card := owner.post("/next")["card"])["kind"] != "cell" or "col" not in card["subject"]["column"].lower():
            owner.answer()
        owner.answer(value="Tartan")
    [row] = [row for row in verifuse.merge(feeds, out=tmp_path / "out").table.rows() if "Tartan" in row]
    assert card["facts"][0][1].lower() in [str(value).lower() for value in row]


def test_two_records_stand_side_by_side_whatever_their_headers():
    shop = pl.DataFrame({"title": ["True Grit", "Heat", "Alien"], "year": ["2010", "1995", "1979"]})
    wiki = pl.DataFrame({"Year": ["1969", "1995", "1979"], "Film Title": ["True Grit", "Heat", "Alien"]})
    dealt = dealing.deal(verifuse.merge({"shop": shop, "wiki": wiki}, ask=50)).values()
    shown = [[fact[1:] for fact in card["facts"]] for card in dealt if card["kind"] == "records"]
    assert [["True Grit", "True Grit"], ["2010", "1969"]] in shown


def test_a_repair_check_follows_its_row(tmp_path, check):
    verifuse.repair(TOWNS, rule="zip -> city", out=tmp_path)
    card = check(value="Potsdam")
    name, column = dict(card["facts"])["name"], card["subject"]["column"]
    again = verifuse.repair(TOWNS.reverse(), rule="zip -> city", out=tmp_path).table
    assert again.filter(name=name)[column].item() == "Potsdam"
    assert again.head(2).equals(TOWNS.reverse().head(2))

    others = verifuse.repair(TOWNS.tail(2), rule="zip -> city", out=tmp_path)
    assert others.changes.is_empty()
    assert others.lapsed["value"].to_list() == ["Potsdam"]


@pytest.mark.parametrize("command", ["fuse", "aggregate"])
def test_a_run_without_its_input_is_not_repeated(command):
    with pytest.raises(verifuse.VerifuseError, match="on a cluster"):
        repeat(Run(command, {}, {"answers": [], "checked": []}), None, 0)


def test_a_simulation_has_nothing_to_review(tmp_path):
    verifuse.simulate(error=0.2, method="joint", out=tmp_path)
    with pytest.raises(verifuse.VerifuseError, match="asks no questions"):
        verifuse.review(tmp_path)
