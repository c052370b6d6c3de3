"""One form for each output column."""

import numpy as np
import polars as pl
import pytest

import verifuse
from verifuse import values


def test_two_conventions_become_one(write):
    german = write("a.csv", "id;joined;qty\n1;25/12/2023;2,5\n2;03/04/2024;1.250\n3;14/02/2024;7,25\n")
    american = write("b.csv", "id,joined,qty\n1,12/25/2023,2.5\n4,03/04/2024,1.250\n5,02/20/2024,3.75\n")
    result = verifuse.fuse([german, american], key="id")
    assert result.table.drop("id").to_dict(as_series=False) == {
        "joined": ["2023-12-25", "2024-04-03", "2024-02-14", "2024-03-04", "2024-02-20"],
        "qty": ["2.5", "1250", "7.25", "1.250", "3.75"],
    }
    assert result.cells.filter(column="qty")["original"].to_list() == [None, "1.250", "7,25", None, None]
    assert result.figures["forms"] == {"joined": "as YYYY-MM-DD", "qty": "with a decimal point"}
    assert "guessed_conventions" not in result.figures


@pytest.mark.parametrize(
    ("usual", "other", "written"),
    [
        (["2020-12-25", "2021-03-04"], "4. März 2024", "2024-03-04"),
        (["2020-12-25", "2021-03-04"], "Monday, March 4th, 2024", "2024-03-04"),
        (["2020-12-25", "2021-03-04"], "2024-03-04T00:00:00", "2024-03-04"),
        (["2020-12-25", "2021-03-04"], "2024年3月4日", "2024-03-04"),
        (["1950-12-25", "1961-03-04"], "14.03.55", "1955-03-14"),
        (["2020-12-25", "2021-03-04"], "before 14/03/2024", "before 2024-03-14"),
        (["2020-12-25", "2021-03-04"], "March 2024", "March 2024"),
        (["2020-12-25", "2021-03-04"], "31/02/2024", "31/02/2024"),
        (["25.12.2020", "04.03.2021"], "2024-03-04", "04.03.2024"),
        (["12/25/2020", "3/4/2021"], "2024-03-04", "3/4/2024"),
        (["12/25/2020", "03/14/2021"], "14/03/2024", "03/14/2024"),
        (["25 Dec 2020", "4 Mar 2021"], "2024-09-04", "4 Sep 2024"),
        (["25 décembre 2020", "4 mars 2021"], "2024-08-04", "4 août 2024"),
        (["2:05 PM", "9:30 AM"], "08:15 am", "8:15 AM"),
        (["4 March 2020", "9 June 2021"], "05 Apr 2022", "5 April 2022"),
        (["20201225", "20210304"], "2024-03-04", "20240304"),
        (["14:05", "09:30"], "6 pm", "18:00"),
        (["2:05 p.m.", "9:30 a.m."], "00:15:30", "12:15:30 a.m."),
        (["2024-03-04 14:05", "2024-03-05 09:30"], "Mar 6, 2024 2:05pm EST", "2024-03-06 14:05 EST"),
        (["2024-03-04 14:05", "2024-03-05 09:30"], "2:05:07.25 PM 6 Mar 2024 (late)", "2024-03-06 14:05:07.25 (late)"),
        (["1.5 kg", "2 kg"], "300 g", "0.3 kg"),
        (["1.5kg", "2kg"], "3.3 lb", "1.49685kg"),
        (["1,5 kg", "2,25 kg"], "300 g", "0,3 kg"),
        (["20 °C", "25 °C"], "14 °F", "-10 °C"),
        (["1,5 €", "2,25 €"], "$1,200.50", "$1200,50"),
        (["1.5 kg", "2 kg"], "3 m", "3 m"),
        (["Y", "N"], "true", "Y"),
    ],
)
def test_a_value_is_written_in_its_columns_form(fuse_column, usual, other, written):
    cells = fuse_column(usual, [None, None, other]).cells
    assert cells["value"].to_list() == [*usual, written]
    assert cells["original"].to_list() == [None, None, None if written == other else other]


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (["45322", "44989", "44920", "44385"], ["2024-01-31", "2023-03-04", "2022-12-25", "2021-07-08"]),
        (
            ["45322.5", "44989.25", "44920.75", "44385.5"],
            ["31.01.2024 12:00", "04.03.2023 06:00", "25.12.2022 18:00", None],
        ),
        (["0.15", "0.5", "1", "0.075"], ["15%", "50%", "100%", "7.5%"]),
    ],
)
def test_what_a_spreadsheet_stores_agrees_with_what_it_shows(fuse_column, disputed, stored, shown):
    result = fuse_column(stored, shown[:3])
    assert disputed(result) == []
    assert result.cells["original"][3] == stored[3]
    assert shown[3] in (None, result.table["v"][3])


def test_a_check_and_a_rules_value_are_written_in_the_form_too():
    files = {
        "iso": pl.DataFrame({"id": list("1236"), "batch": list("pqrt"), "made": [f"2024-05-1{n}" for n in range(4)]}),
        "eu": pl.DataFrame({"id": list("457"), "batch": list("ssu"), "made": ["03/04/2024", None, "25/12/2024"]}),
    }
    checked = pl.DataFrame({"key": "1", "column": "made", "value": "7 June 2024"})
    made = verifuse.fuse(files, key="id", rule="batch -> made", checked=checked).table["made"]
    assert made.gather([0, 3, 4]).to_list() == ["2024-06-07", "2024-04-03", "2024-04-03"]


def test_a_guess_is_reported_and_can_be_overruled(fuse_column):
    sources = ["2024-05-13", "2024-05-14"], [None, None, "03/04/2024"]
    guessed = fuse_column(*sources)
    assert guessed.figures["guessed_conventions"] == [{"source": "b", "column": "v", "convention": "month-first"}]
    assert any("--kind 'v=date:day-first'" in line for line in guessed.summary)
    told = fuse_column(*sources, kind={"v": "date:day-first"})
    assert (guessed.table["v"][2], told.table["v"][2]) == ("2024-03-04", "2024-04-03")
    assert "guessed_conventions" not in told.figures


def test_a_source_is_taken_to_write_a_column_like_its_others():
    files = {
        "eu": pl.DataFrame({"id": "1", "born": "25/12/1980", "joined": "03/04/2024"}),
        "iso": pl.DataFrame({"id": ["2", "3"], "born": "1980-01-05", "joined": "2024-05-13"}),
    }
    assert verifuse.fuse(files, key="id").table["joined"][0] == "2024-04-03"


def test_agreement_with_a_clear_source_shows_anothers_order(fuse_column, disputed):
    result = fuse_column(["03/04/2024", "25/12/2024"], ["04/03/2024"])
    assert disputed(result) == []
    assert "guessed_conventions" not in result.figures


def test_a_merge_keeps_what_a_value_map_rewrote():
    names = ["Ann Varga", "Bo Quist", "Cy Marsh", "Di Olsen", "Fay Roth"]
    files = {
        "a": pl.DataFrame(
            {
                "id": list("1234578"),
                "name": [*names, "Hal Ames", "Ida Berg"],
                "land": ["US", "US", "DE", "DE", "US", "US", "DE"],
            }
        ),
        "b": pl.DataFrame(
            {
                "id": list("123456"),
                "name": [*names, "Gus Lind"],
                "land": ["United States"] * 2 + ["Germany"] * 2 + ["United States", "Germany"],
            }
        ),
    }
    cells = verifuse.merge(files, key="id").cells.filter(column="land")
    assert cells["value"].n_unique() == 2
    assert cells.drop_nulls("original").select("key", "original").rows() in (
        [("6", "Germany")],
        [("7", "US"), ("8", "DE")],
    )


@pytest.mark.parametrize(
    "texts",
    [
        ["03/04/2024", "04/03/2024", "25/12/2024", "12/25/2024", "1980-01-01", "1981-01-01", "05.06.2024", "TBD"],
        ["1.250", "1,250", "2.5", "2,5", "3.10", "3.1", "1250", "9999", "0"],
        ["Müller", "Muller", "Peña", "Pena", "unknown", "NA", "Roth"],
    ],
)
def test_evidence_adds_up_over_partitions(texts):
    rng = np.random.default_rng(0)
    cells = pl.Series(rng.choice(texts, 300))
    source = rng.integers(3, size=300)
    key = np.arange(300) // 3
    whole = values.parse(cells)
    parts = [(values.parse(cells.filter(rows), profile=whole.profile), rows) for rows in (key < 2, key >= 2)]
    first, second = (part.evidence(source[rows], 3, key[rows]) for part, rows in parts)
    conventions = (first + second).conventions()
    apart = pl.concat(part.meanings(source[rows], key[rows], conventions).texts() for part, rows in parts)
    assert apart.to_list() == whole.meanings(source, key).texts().to_list()
