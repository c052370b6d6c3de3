import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError
from verifuse.feedback import PAIR
from verifuse.schema.similarity import model


def matched(result):
    return set(result.matches.filter("match").select("left", "right").rows())


def checks(*rows):
    return pl.DataFrame(rows, schema=[*PAIR, "label"], orient="row")


def test_headers_alone_are_enough(table):
    result = verifuse.match(
        {"a": table("orderQty|Zip|Phone No|colour"), "b": table("weight|TELEPHONE_NUMBER|postcode|order_quantity")}
    )
    assert matched(result) == {("orderQty", "order_quantity"), ("Zip", "postcode"), ("Phone No", "TELEPHONE_NUMBER")}
    assert result.columns["merged"].n_unique() == 5


def test_paths_tell_equal_names_apart(table):
    one, other = (
        table("bill.city|bill.zip|ship.city|ship.zip"),
        table("DeliverTo.Zip|DeliverTo.Town|InvoiceTo.Town|InvoiceTo.Zip"),
    )
    assert matched(verifuse.match({"a": one, "b": other})) == {
        ("bill.city", "InvoiceTo.Town"),
        ("bill.zip", "InvoiceTo.Zip"),
        ("ship.city", "DeliverTo.Town"),
        ("ship.zip", "DeliverTo.Zip"),
    }


def test_values_match_columns_whose_names_say_nothing(feeds):
    groups = verifuse.match(feeds[0]).columns.group_by("merged").agg("column")["column"].to_list()
    assert sorted(groups) == [
        ["born", "DOB", "c3"],
        ["name", "Employee", "c2"],
        ["pay", "Salary"],
        ["town", "City", "c1"],
    ]


def test_linked_rows_tell_apart_columns_with_one_distribution(people):
    both = people.select("name", x="pay", y=pl.col("pay").shuffle(1), z=pl.col("pay").shuffle(2))
    other = both.select("name", p="z", q="x", r="y").reverse()
    assert matched(verifuse.match({"a": both, "b": other})) == {("name", "name"), ("x", "q"), ("y", "r"), ("z", "p")}


def test_empty_constant_and_one_row_columns_do_no_harm(people):
    one = people.select("name", "town", blank=pl.lit(None, pl.String), vip=pl.lit("yes"))
    other = people.select("name", "town", void=pl.lit(None, pl.String), retired=pl.lit("yes"))
    result = verifuse.match({"a": one, "b": other, "c": people[:1].select("town")})
    assert matched(result) == {("name", "name"), ("town", "town")}
    assert result.columns["merged"].n_unique() == 6


def test_a_circle_of_matches_never_joins_two_columns_of_one_source(table):
    said = checks(("A", "start", "B", "date", "1"), ("B", "date", "C", "day", "1"), ("C", "day", "A", "end", "1"))
    result = verifuse.match({"A": table("start|end"), "B": table("date"), "C": table("day")}, checked=said)
    assert result.matches.filter("checked")["match"].to_list() == [True] * 3
    assert result.columns.filter(source="A")["merged"].n_unique() == 2
    assert result.columns["merged"].n_unique() == 2


def test_equal_rivals_are_not_both_taken_and_become_a_question(table):
    result = verifuse.match({"a": table("phone"), "b": table("phone_1|phone_2")}, ask=1)
    assert result.matches["match"].sum() < 2
    assert result.columns.filter(source="b")["merged"].n_unique() == 2
    assert result.questions.select("left", "label", "kind").rows() == [("phone", None, "columns")]


def test_checks_reach_pairs_that_no_evidence_suggested(table):
    files = {"a": table("alpha|x"), "b": table("bravo|y"), "c": table("kilo|z")}
    assert verifuse.match(files).matches.is_empty()
    result = verifuse.match(
        files, checked=checks(("a", "alpha", "b", "bravo", "yes"), ("C", "KILO", "b", "bravo", "yes")), ask=5
    )
    assert result.questions.select("left", "right").rows() == [("alpha", "kilo")]
    assert result.columns.filter(pl.col("column").is_in(["alpha", "bravo", "kilo"]))["merged"].n_unique() == 1


def test_answers_teach_which_evidence_counts():
    """Here equal headers mean nothing, and equal values everything."""
    names = [a + b + a for a in "bcdfg" for b in "aeiouyjk"]
    values = [[f"{name[::-1]}{name}x{name}"] for name in names]
    one = pl.DataFrame(dict(zip(names, values, strict=True)))
    other = pl.DataFrame(dict(zip(names, values[5:] + values[:5], strict=True)))
    truth = list(zip(names[5:] + names[:5], names, strict=True))
    said = [("a", name, "b", name, "no") for name in names[:12]] + [("a", a, "b", b, "yes") for a, b in truth[12:24]]
    before, after = (verifuse.match({"a": one, "b": other}, checked=each) for each in (None, checks(*said)))
    assert matched(before) - set(truth)
    assert set(truth[12:24]) < matched(after) <= set(truth)


def test_workers_answers_overturn_a_match(table):
    files = {"a": table("code|title"), "b": table("code|title")}
    said = pl.concat(
        checks(("a", "code", "b", "code", "no"), ("a", "title", "b", "title", "yes")).with_columns(worker=pl.lit(w))
        for w in "uvwxy"
    )
    result = verifuse.match(files, answers=said)
    assert matched(result) == {("title", "title")}
    assert result.workers["answers"].to_list() == [2] * 5


def test_a_batch_asks_nothing_that_its_other_answers_would_settle(table):
    files = {name: table(f"{name} size|{name} tint") for name in ("red", "green", "blue", "black", "white")}
    asked = verifuse.match(files, ask=8).questions
    assert asked["left"].str.tail(4).value_counts()["count"].to_list() == [4, 4]


def test_answers_about_unknown_columns_are_reported(table):
    result = verifuse.match({"a": table("x"), "b": table("x")}, checked=checks(("a", "x", "b", "gone", "1")))
    assert result.lapsed.height == 1
    assert any("no such column" in line for line in result.summary)


def test_the_order_of_files_and_rows_changes_nothing(feeds):
    files, _ = feeds
    one, other = (
        verifuse.match(files, ask=5),
        verifuse.match({name: files[name].reverse() for name in reversed(files)}, ask=5),
    )
    assert all(frame.equals(other.tables()[name]) for name, frame in one.tables().items())


def test_too_few_and_too_many_tables_are_refused(table, monkeypatch):
    with pytest.raises(VerifuseError, match="two or more tables"):
        verifuse.match([table("x")])
    monkeypatch.setattr(model, "MAX_TABLES", 2)
    with pytest.raises(VerifuseError, match="past the limit"):
        verifuse.match([table("x")] * 3)


def test_embeddings_count_as_evidence(table, monkeypatch):
    import numpy as np

    from verifuse.schema.similarity import embeddings

    topics = {"physician": 0, "doctor": 0, "ward": 1, "fee": 2}
    monkeypatch.setattr(embeddings, "embed", lambda phrases, model: np.eye(3)[[topics[each] for each in phrases]])
    files = {"a": table("physician|ward"), "b": table("doctor|fee")}
    asked = verifuse.match(files, embeddings="a model", ask=3).questions
    assert asked.select("left", "right").rows() == [("physician", "doctor")]


def test_a_folder_without_a_model_is_refused(table, tmp_path):
    with pytest.raises(VerifuseError, match=r"has no tokenizer\.json"):
        verifuse.match([table("x"), table("y")], embeddings=str(tmp_path))
