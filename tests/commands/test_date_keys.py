"""A key's dates mean the same day in any spelling."""

import polars as pl
import pytest

import verifuse

ISO = ["2024-01-25", "2024-01-26", "2024-02-03"]
SPELLINGS = [
    ["25/01/2024", "26/01/2024", "03/02/2024"],
    ["1/25/2024", "1/26/2024", "2/3/2024"],
    ["25.01.24", "26.01.24", "03.02.24"],
    ["January 25, 2024", "January 26, 2024", "February 3, 2024"],
    ["2024-01-25 00:00:00", "2024-01-26 00:00:00", "2024-02-03 00:00:00"],
]
CALLS = {
    "fuse": lambda sources, **options: verifuse.fuse(sources, key="day", **options),
    "merge": lambda sources, **options: verifuse.merge(sources, key="day", **options),
    "identifier": lambda sources, **options: verifuse.merge(sources, identifier="day", **options),
}


def stations(*days):
    return {f"s{n}": pl.DataFrame({"day": each, "sky": ["rain", "sun", "fog"]}) for n, each in enumerate(days)}


def forecast(result):
    return sorted(result.table.select("day", "sky").rows())


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("days", SPELLINGS, ids=lambda days: days[0])
def test_another_spelling_gives_the_clean_result(call, days):
    result = call(stations(ISO, days))
    assert forecast(result) == list(zip(ISO, ["rain", "sun", "fog"], strict=True))
    assert any("as YYYY-MM-DD, so that" in line for line in result.summary)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_each_source_has_its_own_order(call):
    assert [day for day, _ in forecast(call(stations(SPELLINGS[0], ["01/25/2024", "01/26/2024", "02/03/2024"])))] == ISO


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_one_spelling_stays_as_written_even_if_ambiguous(call):
    days = ["01/02/2024", "01/03/2024", "01/04/2024"]
    assert [day for day, _ in forecast(call(stations(days, days)))] == days


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_an_order_that_nothing_shows_is_asked_for(call):
    firsts = ["2024-02-01", "2024-03-01", "2024-04-01"]
    sources = stations(firsts, ["01/02/2024", "01/03/2024", "01/04/2024"])
    with pytest.raises(verifuse.VerifuseError, match=r"those of s1, such as '01/02/2024'.*day=date:day-first"):
        call(sources)
    assert [day for day, _ in forecast(call(sources, kind={"day": "date:day-first"}))] == firsts
    assert call(sources, kind={"day": "exact"}).table.height == 6


def test_a_date_in_a_key_of_two_columns_follows_its_rows_source():
    claims = pl.DataFrame(
        {
            "by": ["eu", "eu", "us", "us"],
            "shop": "north",
            "day": ["03/02/2024", "25/02/2024", "02/03/2024", "02/25/2024"],
            "sold": ["7", "9", "7", "9"],
        }
    )
    table = verifuse.fuse(claims, key=["shop", "day"], source="by").table
    assert table.rows() == [("north", "2024-02-03", "7"), ("north", "2024-02-25", "9")]


@pytest.mark.parametrize(
    "days",
    [
        ["25/01/2024", "unknown", "13/02/2024"],
        ["1/5/2024", "12/25/2024", "March 2024"],
        ["2024-01-25T10:00:00", "2024-01-25T11:30:15", "2024-01-26T00:00:00"],
        ["9:14", "09:15", "2:05 PM"],
    ],
)
def test_keys_that_all_sources_spell_alike_are_not_rewritten(days):
    assert {day for day, _ in forecast(verifuse.fuse(stations(days, days), key="day"))} == set(days)


def test_version_numbers_are_no_dates():
    versions = ["1.2.10", "1.02.10", "2.11.12"]
    assert verifuse.fuse(stations(versions, versions), key="day").table.height == 3


def test_lookup_reads_a_date_as_its_source_writes_it(tmp_path):
    verifuse.merge(stations(ISO, SPELLINGS[0]), key="day", out=tmp_path)
    found = verifuse.lookup(tmp_path, {"s1": pl.DataFrame({"day": ["03/02/2024"], "sky": ["hail"]})}).found
    assert found["key"].to_list() == ["2024-02-03"]


def test_a_blank_key_is_set_aside_beside_rewritten_dates():
    result = verifuse.fuse(stations([*ISO[:2], None], SPELLINGS[0], [None] * 3), key="day")
    assert (result.table["day"].to_list(), result.set_aside.height) == (ISO, 4)
