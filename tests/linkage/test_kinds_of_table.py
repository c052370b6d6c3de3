import random
from pathlib import Path

import polars as pl
import pytest

import verifuse

EXAMPLES = Path(__file__).with_name("examples")


def merged(example, **options):
    return verifuse.merge([file for file in (EXAMPLES / example).iterdir() if file.stem != "truth"], **options)


@pytest.mark.parametrize(
    ("example", "rows"),
    [
        ("one-file-dedupe", 2),
        ("model-number-missed", 6),
        ("same-code-not-linked", 6),
        ("forked-ids", 28),
        ("own-row-ids", 8),
        ("strangers-joined", 5),
        ("relatives", 9),
        ("product-variants", 26),
    ],
)
def test_small_files_give_a_row_for_each_thing(example, rows):
    assert merged(example).table.height == rows


@pytest.mark.parametrize("example", ["blank-and-dummy-contacts", "swapped-names"])
def test_groups_are_the_true_ones(example, together):
    truth = pl.read_csv(EXAMPLES / example / "truth.csv", schema_overrides={"row": pl.UInt32})
    records = merged(example).records.join(truth, on=["source", "row"])
    assert together(records["key"]) == together(records["thing"])


@pytest.mark.parametrize(("other_name", "rows"), [("Bob", 4), ("Alice", 5)])
@pytest.mark.parametrize("name", [{"name": pl.format("{} {}", "first", "last")}, {"first": "first", "last": "last"}])
def test_a_nickname_is_the_same_person_and_a_twin_is_not(other_name, rows, name):
    people = pl.DataFrame(
        {
            "first": ["Robert", "Ann", "Maria", "Tom"],
            "last": ["Ray", "Lee", "Diaz", "Hart"],
            "email": ["rays@mail.test", "ann.lee@mail.test", "maria.d@mail.test", "thart@mail.test"],
            "born": ["1975-03-14", "1988-11-02", "1992-01-19", "1981-05-05"],
        }
    )
    sources = {"crm": people, "shop": people.with_columns(pl.col("first").replace("Robert", other_name))}
    assert (
        verifuse.merge({key: each.select("email", "born", **name) for key, each in sources.items()}).table.height
        == rows
    )


def test_identical_rows_are_counted():
    assert merged("identical-rows").figures["identical_rows"] == 1


def test_twins_are_asked_about_and_not_called_sure():
    result = merged("relatives", ask=50)
    assert result.questions.filter(kind="records")["left_values"].str.contains("Emma Hale").any()
    assert result.records.filter(row=4)["confidence"].max() < 0.99


@pytest.mark.parametrize("first_letter", [0x4E00, 0x0E01], ids=["chinese", "thai"])
def test_text_without_spaces_is_linked(first_letter):
    draw = random.Random(0)
    letters, size = ([chr(first_letter + n) for n in range(900)], 4) if first_letter > 0x1000 else (None, 9)
    letters = letters or [chr(first_letter + n) for n in range(40)]
    rows = [["".join(draw.choices(letters, k=size)) for _ in range(2)] for _ in range(300)]
    one = pl.DataFrame(rows, schema=["名称", "地址"], orient="row")
    other = one.with_columns(pl.col("名称") + "".join(letters[:2]), pl.col("地址") + letters[2])
    assert verifuse.merge([one, other]).table.height == 300


def test_one_file_is_freed_of_its_duplicates(repeated, together):
    result = verifuse.merge(repeated.drop("number"))
    assert together(result.records["key"]) == together(repeated["number"])
    assert result.figures["expected_precision"] > 0.9
    assert result.figures["expected_recall"] > 0.9


def test_a_file_without_duplicates_keeps_its_rows(people):
    result = verifuse.merge(people.drop("number"))
    assert result.table.height == 300
    assert result.records["confidence"].mean() > 0.95


def test_the_order_of_rows_changes_no_confidence(repeated):
    one, other = (verifuse.merge(rows.drop("number")).records for rows in (repeated, repeated.reverse()))
    assert one.select("key", "confidence").equals(other.select("key", "confidence").reverse())


def test_one_huge_group_stays_whole_at_a_linear_cost(people):
    crowd = people[[0] * 3000]
    rows = pl.concat([people[1:], crowd]).drop("number").with_row_index("line")
    result = verifuse.merge(rows)
    assert result.table.height == 300
    assert result.evidence["pairs"].height < 50 * rows.height


def test_a_swapped_day_is_a_slip_and_a_possible_nickname_is_in_doubt(table):
    rows = [
        "Ann Lee|1961-02-03|ann@example.org",
        "LEE, ANN|1961-03-02|ann@example.org",
        "Cy Oh|1983-08-19|c@example.org",
    ]
    rows += ["Paco Ray|1972-05-16|ray@example.org", "Francisco Ray|1972-05-16|ray@example.org"]
    records = verifuse.merge(table("name|born|email", *rows)).records
    assert records["key"][0] == records["key"][1]
    assert records["confidence"][3] < 0.85


def test_lists_that_agree_on_names_are_linked_in_spite_of_their_conflicts(people):
    rows = people.unique("name", maintain_order=True).drop("number")
    wrong = [
        pl.when(pl.int_range(pl.len()) % 4 == turn).then(pl.col(name).reverse()).otherwise(name)
        for turn, name in enumerate(["town", "pay"])
    ]
    assert verifuse.merge([rows, *(rows.with_columns(each) for each in wrong)]).table.height == rows.height


def test_a_survey_s_equal_answers_are_a_coincidence():
    draw = random.Random(0)
    options = {"sex": "FM", "region": ["North", "South", "East"], "age": range(18, 60)}
    answers = pl.DataFrame({name: draw.choices(each, k=600) for name, each in options.items()})
    assert verifuse.merge(answers.with_row_index("id")).table.height == 600


def test_columns_that_were_not_matched_still_count(people, together):
    one = people.select("name", "town", "born")
    other = people.select(remark=pl.format("met {} from {}, who was born in {}", "name", "town", "born"))
    assert together(verifuse.merge([one, other]).records["key"]) == together([*range(300)] * 2)


def test_spouses_among_many_matches_stay_apart_until_a_check_joins_them(people, check):
    homes = people.select(
        "name", "born", street=pl.format("{} {}", "town", "number"), phone="+49 30 12" + pl.col("pay")
    )
    spouses = homes[:20].with_columns(pl.col("name").str.replace(r"^\w+", "Chris"), born=homes["born"][20:40])
    files = {"a": homes, "b": pl.concat([spouses, homes[150:]])}
    first = verifuse.merge(files)
    assert first.table.height == 320
    assert verifuse.merge(files, checked=check(first, ("a", 1), ("b", 1), "yes")).table.height == 319


@pytest.mark.parametrize(
    ("one", "other", "rows"),
    [
        ("Jon Smith|10", "John Smith|10", 2),
        ("R. Jones|10", "Robert Jones|10", 2),
        ("Acme Tools|10", "Acme Tools Ltd|10", 2),
        ("Galaxy S23|10", "Galaxy S24|10", 3),
        ("Red shirt L|10", "Red shirt XL|10", 3),
        ("iPhone 15|799", "iPhone 15 Pro|999", 3),
        ("Pixel 9 Pro|999", "Pixel 9 Pro XL|999", 3),
        ("Sol Toaster|1.5", "Luna Kettle|1.5", 3),
    ],
)
def test_slips_are_linked_and_variants_are_not(table, one, other, rows):
    assert verifuse.merge([table("name|amount", row, "Coffee mug|5") for row in (one, other)]).table.height == rows


@pytest.mark.parametrize("rows", [["Ann Lee|1"], ["|1", "|2"], ["!!|", "??|"], ["Ann Lee|1", "Bob Ray|2"]])
def test_a_tiny_or_wordless_file_comes_through(table, rows):
    assert verifuse.merge(table("name|n", *rows), ask=3).table.height == len(rows)
