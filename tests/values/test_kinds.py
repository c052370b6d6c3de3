import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verifuse import values

COLUMNS = [
    ("number", ["1", "2.5", "N/A", "-3", "call us"]),
    ("number", ["$1,200", "$15.50", "$3"]),
    ("number", ["1.5 kg", "300 g", "2 lb"]),
    ("number", ["1,5", "2,25", "1.000,75"]),
    ("number", ["2449500000000", "1849500000", "4155550199"]),
    ("number", ["1999", "2004", "2021"]),
    ("date", ["2024-03-04", "5 May 2023", "12/25/2024"]),
    ("time", ["9:15 AM", "14:05", "6 pm"]),
    ("boolean", ["yes", "No", "TRUE"]),
    ("phone", ["(212) 555-0199", "+49 30 1234567", "212-555-0100"]),
    ("people", ["Ada Byron", "Byron, Ada", "Alan M. Turing"]),
    ("list", ["red; green", "blue", "green; blue"]),
    ("text", ["Berlin", "Bonn", "Bad Ems"]),
    ("text", ["Kirin935", "Dragon801", "A12"]),
    ("text", ["Paris, Texas", "Bonn, Germany", "Lyon, France"]),
    ("text", ["1.2.3", "1.10.0", "2.0.1"]),
    ("text", ["12 Main St", "4 May Road", "7 Elm Ave"]),
    ("text", ["12 Broadway", "4 Kingsway", "7 Strand"]),
    ("text", ["1st", "2nd", "3rd", "4th"]),
    ("date", ["19451222", "19830704"]),
    ("text", [None, "N/A"]),
]
PIECES = [*"0123456789 .,:/-+;|$€%()[]\"'eT\n\0", "kg", "°C", "dB", "pm", "May", "Z", "99999999999", "٣", "²", "and"]
texts = st.lists(st.text() | st.lists(st.sampled_from(PIECES), max_size=8).map("".join), max_size=30)


@pytest.mark.parametrize(("kind", "column"), COLUMNS, ids=[str(column[0]) for _, column in COLUMNS])
def test_a_columns_kind_is_inferred(kind, column):
    assert values.parse(pl.Series(column)).kind == kind


@pytest.mark.parametrize("kind", [None, *values.KINDS])
@settings(max_examples=8)
@given(texts)
def test_any_text_has_a_meaning_that_its_place_does_not_change(kind, column):
    forward, backward = (values.parse(pl.Series(c, dtype=pl.String), kind).meanings() for c in (column, column[::-1]))
    assert len(forward.codes) == len(column)
    assert forward.texts().to_list() == backward.texts().to_list()[::-1]


@pytest.mark.parametrize("unit", ["kg", "°C", "dB", "%", "m²", "km/h", "pcs", "nan", "e", "µm"])
def test_any_two_units_can_meet(unit):
    others = ["g", "°F", "K", "dBm", "percent", "ft²", "mph", "pc", "°", "'", "in", "pi", "/", "inf", "Np", "mdegC"]
    column = [f"1 {unit}", f"2 {unit}", *(f"0 {other}" for other in others)]
    codes = values.parse(pl.Series(column), "number").meanings().codes
    assert codes.min() >= 0
    assert codes[0] != codes[1]


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=20))
@settings(max_examples=15)
def test_amounts_mean_what_was_formatted(cents):
    for style in ("{:.2f}", "{:,.2f}", "${:,.2f}"):
        read = values.parse(pl.Series([style.format(amount / 100) for amount in cents])).meanings()
        assert read.values["number"].gather(read.codes).to_list() == [amount / 100 for amount in cents]
