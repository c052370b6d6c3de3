import itertools
import random

import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError, runs
from verifuse.feedback import PAIR


def together(labels):
    labels = list(labels)
    return {(a, b) for a, b in itertools.combinations(range(len(labels)), 2) if labels[a] == labels[b]}


def about(result, one, other, label):
    """A check on two rows, each given as a source and a row number."""
    ends = [
        result.records.filter(source=source, row=row).select("source", "record").row(0) for source, row in (one, other)
    ]
    return pl.DataFrame([(*ends[0], *ends[1], label)], schema=[*PAIR, "label"], orient="row")


def test_raw_files_become_one_table(feeds, people):
    files, truth = feeds
    result = verifuse.merge(files)
    assert together(result.records["key"]) == together(truth)
    assert result.table.width == 5
    assert len(set(result.table["name"]) - set(people["name"])) <= 300 / 7


def test_the_order_of_files_and_rows_changes_nothing(feeds):
    files, _ = feeds
    one, other = verifuse.merge(files, ask=9), verifuse.merge({n: files[n].reverse() for n in reversed(files)}, ask=9)
    for name in ("table", "cells", "columns", "links", "questions"):
        assert getattr(one, name).equals(getattr(other, name)), name


def test_like_titles_stay_three_records(table):
    one = table("title|year", "True Grit|2010", "True Blood|2008", "True Lies|1994")
    other = table("Title|Director", "true lies|Cameron", "TRUE GRIT|Coen")
    result = verifuse.merge({"a": one, "b": other})
    assert sorted(result.table.select("year", "Director").rows()) == [
        ("1994", "Cameron"),
        ("2008", None),
        ("2010", "Coen"),
    ]
    assert verifuse.merge({"a": one[:2], "b": one[2:]}).table.height == 3


def test_small_files_link_in_spite_of_a_conflict(table):
    one = table("name|colour|price", "Aria desk lamp|black|39.90", "Borg office chair|grey|149", "Cleo mug|red|8")
    other = table("Product|Color|Price", "Borg Office Chair|grey|159", "Dune rug|black|89", "Aria Desk Lamp|white|39.9")
    assert together(verifuse.merge({"a": one, "b": other}).records["key"]) == {(0, 5), (1, 3)}


def test_a_shared_identifier_is_found_and_becomes_the_key(table):
    one = table("sku|name", "A-1|Lamp", "B-2|Chair", "C-3|Table")
    other = table("article|label|stock", "C-3|Tisch|4", "A-1|Lampe|0", "B-2|Stuhl|1", "D-4|Sofa|2")
    result = verifuse.merge({"a": one, "b": other})
    assert result.table[:, 0].to_list() == ["A-1", "B-2", "C-3", "D-4"]
    assert result.records["key"].to_list() == ["A-1", "B-2", "C-3", "C-3", "A-1", "B-2", "D-4"]


def test_each_source_s_own_row_numbers_link_nothing(people):
    one, other = (part.drop("number").with_row_index("id", 1) for part in (people[:150], people[150:]))
    assert verifuse.merge({"a": one, "b": other}).table.height == 300


def test_own_ids_are_all_kept(people):
    one, other = (part.select("name", "town").with_row_index("id", 1) for part in (people, people.reverse()))
    result = verifuse.merge({"a": one, "b": other}).table
    assert result.filter(name=people["name"][0]).select("id (a)", "id (b)").rows() == [(1, 300)]


def test_each_site_s_own_addresses_are_kept(people):
    people = people.unique("name", maintain_order=True)

    def site(name):
        return people.select("name", "born", url=pl.format(f"https://{name}.example/{{}}/{{}}", "born", "name"))

    one, other = site("a").with_columns(pl.col("url").str.replace(r"/\d.*/", "/wiki/")), site("b")
    assert verifuse.merge({"a": one, "b": other}).table.shape == (people.height, 5)


def test_relatives_in_a_source_without_duplicates_stay_apart(people):
    rows = people.drop("number")
    relative = rows[:1].with_columns(pl.col("name") + " Junior")
    assert verifuse.merge([pl.concat([rows, relative]), rows]).table.height == 301


def test_files_that_share_only_an_id_are_joined_on_it(people):
    one, other = people.select("name", id="number"), people.select("born", id="number").reverse()
    result = verifuse.merge({"a": one, "b": other}).table
    assert set(result.select("name", "born").rows()) == set(people.select("name", "born").rows())


def test_a_named_key_is_followed_into_columns_of_other_names(table):
    one = table("id|name", "0071|Ann Lee", "71|Bob Ray", "3e10|Cy Young", "|Nobody")
    other = table("ref|person|assets", "71|Bob Ray|2449500000000", "0071|Ann Lee|5", "3e10|Cy Young|7")
    result = verifuse.merge({"a": one, "b": other}, key="id")
    assert sorted(result.table.select("id", "assets").rows()) == [("0071", "5"), ("3e10", "7"), ("71", "2449500000000")]
    assert result.records["key"].to_list() == ["0071", "71", "3e10", None, "71", "0071", "3e10"]


def test_variants_that_a_source_tells_apart_stay_apart(people):
    rng = random.Random(2)
    shirts = [(name, town, pay, size) for _, name, town, _, pay in people.rows() for size in rng.sample("SMLX", 3)]
    parts = [[shirt for shirt in shirts if rng.random() < 0.6] for _ in range(2)]
    frames = [pl.DataFrame(part, schema=["name", "maker", "price", "size"], orient="row") for part in parts]
    assert together(verifuse.merge(frames).records["key"]) == together(parts[0] + parts[1])


def test_a_source_that_holds_things_twice_is_noticed(people):
    def with_slips(rows, turn):
        slip = (pl.col("number") + turn) % 9
        return rows.with_columns(
            name=pl.when(slip == 0).then(pl.col("name").str.head(-1)).otherwise("name"),
            pay=pl.when(slip == 4).then(pl.col("pay").reverse()).otherwise("pay"),
        )

    one = pl.concat([with_slips(people, 0), with_slips(people[:120], 1)]).with_row_index("entry")
    other = with_slips(people, 2)
    result = verifuse.merge([one.drop("number"), other.drop("number")])
    assert together(result.records["key"]) == together([*one["number"], *other["number"]])


def test_sources_own_words_for_one_thing_are_learned(people):
    towns = sorted(set(people["town"]))
    twins = people[:40].with_columns(pl.col("town").replace(towns, towns[1:] + towns[:1]), pl.col("number") + 1000)
    everyone = pl.concat([people, twins])
    coded = everyone.with_columns(pl.col("town").replace(towns, [f"x{town[::-1]}" for town in towns]))
    result = verifuse.merge([everyone.drop("number"), coded.drop("number")])
    assert together(result.records["key"]) == together([*everyone["number"]] * 2)


@pytest.fixture
def namesakes(people):
    """Two people of one name in `a`, and in `b` a row that could be either."""
    extra = pl.DataFrame({"name": "Kim Doubt", "town": ["Ost", "West"]})
    base = people.select("name", "town")[:50]
    return {"a": pl.concat([extra, base]), "b": pl.concat([extra[:1].select("name"), base], how="diagonal")}


def test_a_doubtful_link_stays_apart_and_its_answer_settles_it(namesakes):
    first = verifuse.merge(namesakes, ask=1)
    assert first.table.filter(name="Kim Doubt").height == 3
    assert first.questions["kind"].to_list() == ["records"]
    assert "Kim Doubt" in first.questions["left_values"][0]

    shuffled = {name: frame.reverse() for name, frame in namesakes.items()}
    second = verifuse.merge(shuffled, checked=about(first, ("a", 2), ("b", 1), "yes"))
    assert second.table.filter(name="Kim Doubt").height == 2


def test_workers_settle_a_doubtful_link(namesakes):
    first = verifuse.merge(namesakes)
    said = pl.concat(about(first, ("a", 2), ("b", 1), "yes").with_columns(worker=pl.lit(name)) for name in "xyz")
    second = verifuse.merge(namesakes, answers=said)
    assert second.table.height == first.table.height - 1
    assert second.details["workers"]["worker"].to_list() == ["x", "y", "z"]


def test_a_stored_run_can_be_repeated(feeds, tmp_path):
    first = verifuse.merge(feeds[0], policy={"Salary": "largest"}, ask=3, out=tmp_path / "out")
    run = runs.load(tmp_path / "out")
    assert verifuse.merge(**run.inputs, **run.options).cells.equals(first.cells)


def test_a_checked_no_parts_a_sure_link(namesakes):
    first = verifuse.merge(namesakes)
    second = verifuse.merge(namesakes, checked=about(first, ("a", 3), ("b", 2), "no"))
    assert second.table.height == first.table.height + 1


def test_earlier_answers_hold_when_a_file_is_added(feeds, people):
    files, _ = feeds
    first = verifuse.merge(files)
    cells = first.cells.filter(column="name").head(20).select("key", "column", value=pl.format("Checked {}", "key"))
    later = verifuse.merge({"archive": people.drop("number"), **files}, checked=cells)
    assert set(cells["value"]) <= set(later.table["name"])


def test_corrected_columns_and_records_are_followed(feeds, write, cli, tmp_path):
    paths = [write(f"{name}.csv", frame.write_csv()) for name, frame in feeds[0].items()]
    assert cli("merge", *paths, "-o", "out").returncode == 0
    columns, records, table = (
        pl.read_csv(tmp_path / "out" / f"{name}.csv", infer_schema=False) for name in ("columns", "records", "table")
    )
    assert verifuse.merge(paths, columns=columns, records=records).table.equals(table)

    columns = columns.with_columns(merged=pl.when(column="Salary").then(pl.lit("wage")).otherwise("merged"))
    records = records.with_columns(key=pl.when(source="web").then(None).otherwise("key"))
    result = verifuse.merge(paths, columns=write("c.csv", columns.write_csv(separator=";")), records=records)
    assert {"Salary", "wage"} <= set(result.table.columns)
    assert result.table.height == 300 + 150


def test_records_give_their_place_in_the_file(write):
    files = [write("a.csv", "name,age\nAnn,3\n,\nBob,4\n"), write("b.csv", "name,age\nBob,4\n")]
    assert verifuse.merge(files).records.select("row", "file_row").rows() == [(1, 2), (2, 4), (1, 2)]


def test_corrections_that_cannot_be_followed_are_refused(table):
    files = {"a": table("x|y", "1|2"), "b": table("x", "1")}
    with pytest.raises(VerifuseError, match="row 2: 'x' and 'y' of 'a' would both become 'z'"):
        verifuse.merge(files, columns=table("source|column|merged", "a|x|z", "a|y|z"))
    with pytest.raises(VerifuseError, match="no source 'a' with a column 'w'"):
        verifuse.merge(files, columns=table("source|column|merged", "a|w|z"))
    with pytest.raises(VerifuseError, match="names no record"):
        verifuse.merge(files, records=table("source|record|key", "a|r0|1"))


def test_rules_may_use_any_source_s_header(table):
    one = table("shop|zip|city", "Alder Books|10115|Berlin", "Birch Foods|10115|Berlin", "Cedar Toys|10115|Bonn")
    other = table("Shop|Postcode|Town", "Alder Books|10115|Berlin", "Dune Rugs|53111|Bonn")
    result = verifuse.merge({"a": one, "b": other}, rule="Postcode -> city")
    town = result.columns.filter(column="city")["merged"].item()
    assert sorted(result.table[town]) == ["Berlin"] * 3 + ["Bonn"]


def test_doubt_about_a_column_or_a_link_lowers_confidence(table):
    files = {"a": table("name|size", "Ash|big", "Elm|small"), "b": table("name|tree size", "Ashe|big", "Oak|tall")}
    unsure = verifuse.merge(files)
    stated = unsure.columns.select("source", "column", "merged")
    sure_columns = verifuse.merge(files, columns=stated)
    sure = verifuse.merge(files, columns=stated, records=unsure.records.select("source", "row", "key"))
    one, two, three = (each.cells.filter(value="big")["confidence"].item() for each in (unsure, sure_columns, sure))
    assert one < two < three


def test_users_columns_may_have_our_names(table):
    rows = ["Ann Lee|1|x|p", "Bob Ray|1|y|q"]
    result = verifuse.merge([table("source|key|*|^a$", *rows), table("source|key|*|^a$", *rows)])
    assert [name.strip() for name in result.table.columns] == ["key (2)", "source", "key", "*", "^a$"]
    assert sorted(result.table.rows())[0][1:] in [tuple(row.split("|")) for row in rows]
    assert result.table.height == 2


@pytest.mark.parametrize("rows", [[], ["Ann Lee|"], ["Ann Lee|", "Ann Lee|"]])
def test_empty_and_tiny_files_do_no_harm(table, rows):
    result = verifuse.merge({"a": table("name|note", "Ann Lee|", "Bob Ray|"), "b": table("name|note", *rows)}, ask=3)
    assert sorted(result.table["name"]) == ["Ann Lee", "Bob Ray"]
    assert result.records.height == 2 + len(rows)


def test_files_with_nothing_in_common_are_stacked(table):
    result = verifuse.merge([table("fruit", "apple", "pear"), table("height", "1.8", "1.7")], ask=3)
    assert result.table.shape == (4, 3)


def test_a_corrected_name_may_differ_in_case(table):
    files = {"a": table("id|Ort", "A1|Bonn"), "b": table("id|place", "B2|Ulm"), "c": table("id|town", "C3|Kiel")}
    result = verifuse.merge(files, columns=table("source|column|merged", "a|Ort|Ort", "b|place|ort", "c|town|Ort"))
    assert sorted(result.table["Ort"]) == ["Bonn", "Kiel", "Ulm"]


def test_columns_keep_their_names_when_a_file_is_added(feeds, tmp_path):
    files, _ = feeds
    first = verifuse.merge(files, out=tmp_path / "out")
    later = verifuse.merge({**files, "staff": files["hr"][:5]}, out=tmp_path / "out")
    assert later.table.columns == first.table.columns
    assert later.details.get("changed", pl.DataFrame()).height <= 5
