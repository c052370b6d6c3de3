"""Missing markers and stand-ins."""

import polars as pl
import pytest

import verifuse

NAMES = ["Roth", "Lind", "Ames", "Berg", "Dunn", "Quist", "Olsen", "Marsh"]


def test_what_every_source_says_without_a_rival_stays():
    rows = [("1", "Null", "NA", "TBD"), ("2", "Na", "DE", "TBC"), ("3", "Nan", "Namibia", "open")]
    rows += [("4", "na", "France", "Not available"), ("5", "Smith", "Spain", "available")]
    table = pl.DataFrame(rows, ["id", "surname", "country", "status"], orient="row")
    assert verifuse.fuse({"a": table, "b": table[[0, 1, 4]]}, key="id").table.rows() == rows


def test_a_name_or_a_place_is_no_stand_in(fuse_column):
    assert fuse_column(["Null"], ["Null"], ["Nell"]).table["v"][0] == "Null"
    assert fuse_column(["NA", "DE", "FR"], ["NA", "DE", "FR"], ["ZA", "DE", "FR"]).table["v"][0] == "NA"


@pytest.mark.parametrize("marker", ["NA", "unknown", "TBD", "Not provided by the seller"])
def test_a_word_that_other_sources_keep_contradicting_is_a_marker(fuse_column, marker):
    result = fuse_column([marker] * 4, NAMES[:3])
    assert result.table["v"].to_list() == [*NAMES[:3], None]
    assert result.figures["missing_values"] == 4


def test_whatever_is_read_as_missing_is_counted(fuse_column):
    result = fuse_column(["N/A", "\\N", "TBD", "4", "N/A"], ["1", None, "3", "4", "-"])
    assert result.table["v"].to_list() == ["1", None, "3", "4", None]
    assert "Read 5 values as missing: 'N/A' in v (2), '-' in v (1), 'TBD' in v (1) and 1 more." in result.summary
    assert result.details["markers"]["claims"].sum() == result.figures["missing_values"] == 5


@pytest.mark.parametrize(
    ("stand_in", "real"),
    [
        ("noemail@example.org", ["ann@example.org", "bo@example.org"]),
        ("000-000-0000", ["212-555-0134", "212-555-0199"]),
        ("9999", ["41", "37"]),
        ("-999", ["4.5", "-3.2"]),
        ("1900-01-01", ["1984-03-14", "1990-07-22"]),
        ("2020-02-31", ["2020-02-13", "2020-03-14"]),
        ("0000-00-00", ["2020-02-13", "2020-03-14"]),
        ("None", ["peanuts", "pollen"]),
    ],
)
def test_a_stand_in_loses_to_a_real_value_and_stays_without_one(fuse_column, stand_in, real):
    result = fuse_column([stand_in, real[1], stand_in], [stand_in, real[1]], real)
    assert result.table["v"].to_list() == [*real, stand_in]
    assert result.figures["stand_ins"] == 2


def test_mere_words_among_numbers_are_a_stand_in(fuse_column):
    prices = ["12.50", "8.20", "3.10"]
    assert fuse_column(["Call us", *prices[1:]], ["Call us", *prices[1:]], prices).table["v"].to_list() == prices


def test_nines_among_numbers_of_their_size_are_a_value(fuse_column):
    assert fuse_column(["999", "1200"], ["999", "1200"], ["949", "1200"]).table["v"][0] == "999"


def test_the_first_of_january_loses_where_it_stands_for_a_year(fuse_column):
    real = ["1980-03-14", "1975-12-25", "1990-06-30"]
    years = [f"{date[:4]}-01-01" for date in real]
    assert fuse_column(years, years, real).table["v"].to_list() == real


def test_the_first_of_january_wins_where_the_sources_confirm_it(fuse_column):
    starts = [f"{year}-01-01" for year in range(2000, 2010)]
    assert fuse_column(starts, starts, ["2000-01-07", "2001-04-01", *starts[2:]]).table["v"].to_list() == starts


def test_a_default_value_is_learned(fuse_column):
    emails = [f"{name.lower()}{n}@example.org" for name in NAMES for n in range(3)]
    filled = ["desk@example.org" if n % 3 == 0 else email for n, email in enumerate(emails)]
    result = fuse_column(filled, emails)
    assert result.table["v"].to_list() == emails
    assert not result.cells["tie"].any()


def test_a_common_value_that_others_confirm_is_no_default(fuse_column):
    stock = ["0"] * 20 + [str(n) for n in range(1, 21)]
    stale = [str(n + 1) if n < 6 else text for n, text in enumerate(stock)]
    assert fuse_column(stock, stock, stale).table["v"].to_list() == stock


def test_another_word_for_a_value_is_no_default(fuse_column):
    assert "stand_ins" not in fuse_column(["USA"] * 8 + NAMES, ["America"] * 8 + NAMES).figures


def test_a_marker_puts_no_rows_in_one_group():
    table = pl.DataFrame({"zip": "unknown", "city": ["Ulm", "Ulm", "Hof"]})
    assert verifuse.repair(table, rule="zip -> city").changes.is_empty()
