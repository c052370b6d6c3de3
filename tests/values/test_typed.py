"""Typed input comes back typed, and `typed` gives inferred kinds their types."""

import sqlite3
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import fastexcel
import pandas as pd
import polars as pl
import pytest

import verifuse

TYPED = pl.DataFrame(
    {
        "id": [1, 2],
        "count": [7, None],
        "share": [0.125, 1 / 3],
        "price": [Decimal("1.50"), Decimal("20.00")],
        "ok": [True, None],
        "day": [date(2024, 3, 4), date(1999, 12, 31)],
        "at": [datetime(2024, 3, 4, 14, 5), datetime(2024, 3, 5, 9, 30, 1, 500)],
        "zoned": [datetime(2024, 3, 4, 14, 5, tzinfo=UTC), None],
        "clock": [time(14, 5), time(0, 0)],
        "took": [timedelta(hours=37, minutes=30), timedelta(minutes=5)],
        "zip": ["0071", "10115"],
        "name": ["Ann Varga", "Bo Quist"],
    }
)


@pytest.mark.parametrize(
    "run",
    [
        lambda: verifuse.fuse({"a": TYPED, "b": TYPED}, key="id"),
        lambda: verifuse.merge({"a": TYPED, "b": TYPED}, key="id"),
        lambda: verifuse.repair(TYPED, rule="zip -> count"),
    ],
    ids=["fuse", "merge", "repair"],
)
def test_typed_input_comes_back_as_it_was(run):
    table = run().table.select(TYPED.columns)
    assert table.schema == TYPED.schema
    assert table.rows() == TYPED.rows()


def test_files_and_databases_have_the_types_and_csv_the_text(tmp_path):
    formats = ["parquet", "xlsx", f"sqlite:///{tmp_path}/out.db#table=t"]
    verifuse.fuse({"a": TYPED, "b": TYPED}, key="id", out=tmp_path / "out", formats=formats)
    assert pl.read_parquet(tmp_path / "out/table.parquet").equals(TYPED)
    text = pl.read_csv(tmp_path / "out/table.csv", infer_schema=False)
    assert text.select("at", "took").row(0) == ("2024-03-04 14:05:00", "37:30")
    sheet = fastexcel.read_excel(tmp_path / "out/results.xlsx").load_sheet("table").to_polars()
    assert sheet.select("count", "ok", "day", "zip").row(0) == (7, True, datetime(2024, 3, 4), "0071")
    with sqlite3.connect(tmp_path / "out.db") as database:
        declared = dict(database.execute("select name, type from pragma_table_info('t')"))
    assert [declared[name] for name in ("count", "share", "ok", "zip")] == ["BIGINT", "DOUBLE", "BOOLEAN", "TEXT"]


def test_a_workbook_gets_as_text_what_it_would_change(tmp_path):
    table = pl.DataFrame({"id": ["1"], "long": [12345678901234567], "old": [date(1850, 3, 4)]})
    verifuse.fuse(table, key="id", out=tmp_path, formats="xlsx")
    sheet = fastexcel.read_excel(tmp_path / "results.xlsx").load_sheet("table").to_polars()
    assert sheet.row(0) == ("1", "12345678901234567", "1850-03-04")


def test_a_mean_of_whole_numbers_gets_decimals():
    files = {source: pl.DataFrame({"id": [1], "n": [n]}) for source, n in (("a", 2), ("b", 3))}
    assert verifuse.fuse(files, key="id", policy={"n": "mean"}).table.rows() == [(1, 2.5)]


@pytest.mark.parametrize(
    ("texts", "typed"),
    [
        (["1,200", "3", "N/A", "2,500,000"], [1200, 3, None, 2_500_000]),
        (["1.250,5", "2,25", "1.250"], [1250.5, 2.25, 1250.0]),
        (["1.5 kg", "2 kg", "300 g"], [1.5, 2.0, 0.3]),
        (["12345678901234567", "1", "2"], [12345678901234567, 1, 2]),
        (["25/12/2023", "03/04/2024"], [date(2023, 12, 25), date(2024, 4, 3)]),
        (["2024-03-04 2:05 PM", "2024-03-05 9:30 AM"], [datetime(2024, 3, 4, 14, 5), datetime(2024, 3, 5, 9, 30)]),
        (["2024-03-04T14:05+01:00"], [datetime(2024, 3, 4, 13, 5, tzinfo=UTC)]),
        (["2:05 PM", "9:30 AM"], [time(14, 5), time(9, 30)]),
        (["yes", "No"], [True, False]),
    ],
)
def test_inferred_kinds_get_types_on_request(fuse_column, texts, typed):
    assert fuse_column(texts).table["v"].dtype == pl.String
    found = fuse_column(texts, typed=True).table["v"].to_list()
    assert list(map(repr, found)) == list(map(repr, typed)) or (found == typed and getattr(typed[0], "tzinfo", None))


@pytest.mark.parametrize(
    "texts",
    [
        ["10115", "20095", "01067"],
        ["$5", "$6", "€7"],
        ["5", "6", "call us"],
        ["3.9", "3.8", "3.10"],
        ["2024-03-04", "2024-03-05", "March 2024"],
    ],
)
def test_a_column_stays_text_where_a_type_would_lose_something(fuse_column, texts):
    result = fuse_column(texts, typed=True)
    assert result.table["v"].to_list() == texts
    assert any(line.startswith("Left as text") and repr(texts[-1]) in line for line in result.summary)


def test_a_result_converts_to_pandas_in_one_call():
    result = verifuse.fuse({"a": TYPED, "b": TYPED}, key="id")
    frame = result.to_pandas()
    assert [str(frame[name].dtype) for name in ("id", "count", "ok")] == ["int64", "Int64", "boolean"]
    assert frame["at"][0] == pd.Timestamp("2024-03-04 14:05")
    assert len(result.to_pandas("cells")) == result.cells.height
    with pytest.raises(verifuse.VerifuseError, match="cells"):
        result.to_pandas("sells")
