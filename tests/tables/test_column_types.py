"""Typed input is remembered, and its text becomes the same typed values again."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

from verifuse.tables import common_type, from_text, read, stack

TYPED = pl.DataFrame(
    {
        "int": pl.Series([1, None, -(2**62) - 1]),
        "small": pl.Series([1, 2, 255], dtype=pl.UInt8),
        "float": [41800000.01, 1e-30, float("inf")],
        "whole": [1.0, None, 3.0],
        "single": pl.Series([0.1, 2.5, None], dtype=pl.Float32),
        "decimal": pl.Series([Decimal("0"), Decimal("1.10"), None], dtype=pl.Decimal(20, 8)),
        "flag": [True, False, None],
        "day": [date(2024, 4, 3), date(1, 1, 1), None],
        "midnight": [datetime(2024, 4, 3), datetime(2024, 4, 4), None],
        "moment": pl.Series([1, 1_700_000_000_123_456_789, None]).cast(pl.Datetime("ns")),
        "zoned": pl.Series([datetime(2024, 10, 27, hour, 30, tzinfo=UTC) for hour in (0, 1, 2)]).dt.convert_time_zone(
            "Europe/Berlin"
        ),
        "time": [time(8), time(23, 59, 59, 250), None],
        "span": [timedelta(hours=37, minutes=30), timedelta(seconds=-10.5), timedelta(seconds=10)],
        "bytes": [b"\0\xff", b"a", None],
        "text": ["0071", "x", None],
        "enum": pl.Series(["a", "b", None], dtype=pl.Enum(["b", "a"])),
        "category": pl.Series(["a", "b", None], dtype=pl.Categorical),
    }
)


@pytest.mark.parametrize("name", TYPED.columns)
def test_a_typed_column_comes_back_exactly(name):
    table = read(TYPED)
    assert from_text(table.frame[name], table.types[name]).equals(TYPED[name], check_dtypes=True, check_names=True)


def test_durations_are_hours_and_minutes():
    assert read(TYPED).frame["span"].to_list() == ["37:30", "-0:00:10.5", "0:00:10"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("2.5", pl.Int64()),
        ("256", pl.UInt8()),
        ("1.005", pl.Decimal(9, 2)),
        ("2024-04-03 10:00:00", pl.Date()),
        ("2024-04-03 10:00:00.0001", pl.Datetime("ms")),
        ("yes", pl.Boolean()),
        ("c", pl.Enum(["a"])),
    ],
)
def test_a_value_that_the_type_would_change_is_not_converted(text, kind):
    assert from_text(pl.Series([text]), kind) is None


def test_pandas_objects_and_nullable_numbers_keep_their_types():
    frame = pd.DataFrame(
        {
            "id": pd.array([2**60 + 1, None], dtype="Int64"),
            "price": [Decimal("1.5"), Decimal("0E-3")],
            "day": [date(2024, 1, 2), None],
            "span": pd.to_timedelta(["1h", None]),
            "mixed": [1, "a"],
            "huge": [Decimal("1e60"), Decimal("NaN")],
        }
    )
    table = read(frame)
    assert table.frame.row(0) == (str(2**60 + 1), "1.500", "2024-01-02", "1:00", "1", "1" + "0" * 60)
    assert table.types == {"id": pl.Int64, "price": pl.Decimal(38, 3), "day": pl.Date, "span": pl.Duration}


def test_stacked_tables_keep_the_types_that_they_share(tmp_path):
    (tmp_path / "c.csv").write_text("id,price,day\n3,,\n")
    first = read(pl.DataFrame({"id": [1], "price": [1], "day": [date(2024, 1, 2)]}))
    second = read(pl.DataFrame({"ID": [2], "Price": [2.5], "Day": [datetime(2024, 1, 2, 3)]}))
    assert stack([first, second]).types == {"id": pl.Int64, "price": pl.Float64, "day": pl.Datetime("us")}
    assert list(stack([first, second, read(tmp_path / "c.csv")]).types) == ["price", "day"]
    assert common_type([pl.Int64(), pl.Date()]) is None
