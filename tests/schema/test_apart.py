"""Columns that only look alike stay apart, and people can overrule that."""

import polars as pl
import pytest

import verifuse
from verifuse.feedback import PAIR


@pytest.fixture
def pay(people):
    net = people.select("number", "name", "born", pl.col("pay").alias("net pay"))
    return {"a": net, "b": net.select("number", "name", "born", (pl.col("net pay").cast(int) + 300).alias("gross pay"))}


@pytest.mark.parametrize("key", [None, "number"])
def test_columns_that_disagree_stay_apart_until_a_check_joins_them(pay, key):
    first = verifuse.merge(pay, key=key, ask=1)
    assert first.table.select("net pay", "gross pay").drop_nulls().height == 300
    assert "gross pay / net pay" in first.summary[1]
    assert first.questions.select(PAIR).row(0) == ("a", "net pay", "b", "gross pay")

    second = verifuse.merge(pay, key=key, checked=first.questions.with_columns(label=pl.lit("yes")))
    assert second.table.width == first.table.width - 1


def test_corrected_columns_are_merged_though_they_disagree(pay, table):
    result = verifuse.merge(pay, columns=table("source|column|merged", "a|net pay|pay", "b|gross pay|pay"))
    assert result.columns["merged"].n_unique() == 4
    assert not any("apart" in line for line in result.summary)


def test_equal_headers_are_merged_though_they_disagree(pay):
    assert verifuse.merge({**pay, "b": pay["b"].rename({"gross pay": "NetPay"})}).columns["merged"].n_unique() == 4


def test_a_poor_source_s_column_is_still_merged(people):
    wrong = pl.when(pl.col("number") % 3 > 0).then(pl.col("pay").shift(7)).otherwise("pay")
    result = verifuse.merge([people.select("name", "born", "pay"), people.select("name", "born", salary=wrong)])
    assert result.columns["merged"].n_unique() == 3


def test_a_year_that_is_parted_from_one_column_does_not_join_the_next(table):
    one = table("country|2022|2023", "France|67.9|68.1", "Spain|47.8|48.3", "Italy|59.0|58.9")
    other = table("country|2024", "France|68.4", "Spain|48.8", "Italy|58.8")
    assert verifuse.merge([one, other]).table.filter(country="Spain").row(0)[2:] == ("47.8", "48.3", "48.8")
