"""A handed-back `columns.csv` makes certain only what the user changed, and checks join, part and rename columns."""

import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError
from verifuse.feedback import PAIR


@pytest.fixture
def trees(table):
    one = table("name|size|kind", "Ash|big|broadleaf", "Elm|small|broadleaf", "Fir|big|conifer")
    other = table("name|tree size|soil", "Ash|big|clay", "Oak|tall|loam", "Elm|small|sand")
    return {"a": one, "b": other}


def check(table, *rows):
    """Rows in the layout of the review app's store, which has the columns of all kinds of check."""
    return table("|".join([*PAIR, "label", "source", "column", "merged", "key", "value"]), *rows)


def test_an_unedited_file_leaves_every_confidence_as_it_was(trees):
    first = verifuse.merge(trees)
    second = verifuse.merge(trees, columns=first.columns)
    assert first.columns["confidence"].min() < 1
    assert second.columns.equals(first.columns)
    assert second.cells.equals(first.cells)


def test_only_the_changed_row_becomes_certain_and_stays_so(trees):
    first = verifuse.merge(trees)
    is_edited = pl.col("column") == "soil"
    second = verifuse.merge(
        trees, columns=first.columns.with_columns(merged=pl.when(is_edited).then(pl.lit("ground")).otherwise("merged"))
    )
    assert second.columns.filter(is_edited).select("merged", "confidence").row(0) == ("ground", 1)
    assert second.columns.filter(~is_edited).equals(first.columns.filter(~is_edited))
    assert verifuse.merge(trees, columns=second.columns).columns.equals(second.columns)


def test_a_file_of_the_first_release_keeps_its_confidences(trees):
    first = verifuse.merge(trees).columns.select("source", "column", "merged", "confidence")
    assert verifuse.merge(trees, columns=first).columns.select(first.columns).equals(first)


def test_a_check_overrules_a_row_that_the_user_left_alone(trees, table):
    columns = verifuse.merge(trees).columns
    result = verifuse.merge(trees, columns=columns, checked=check(table, "a|size|b|tree size|no|||||"))
    assert {"size", "tree size"} <= set(result.table.columns)


def test_a_check_joins_unlike_columns(trees, table):
    result = verifuse.merge(trees, checked=check(table, "a|kind|b|soil|yes|||||"))
    assert result.table.width == verifuse.merge(trees).table.width - 1


def test_a_rename_keeps_earlier_checks_and_can_be_taken_back(trees, table, tmp_path):
    first = verifuse.merge(trees, key="name", out=tmp_path)
    checks = check(table, "||||||size||Ash|huge", "|||||a|size|height||", "|||||b|tree size|height||")
    renamed = verifuse.merge(trees, key="name", checked=checks, out=tmp_path)
    assert renamed.table.filter(name="Ash")["height"].item() == "huge"
    assert verifuse.merge(trees, key="name", out=tmp_path).table.columns == first.table.columns


def test_a_joined_column_can_be_renamed_and_parted(table):
    files = {"a": table("first_name|surname", "Di|Olsen"), "b": table("Full Name", "Ed Pike")}
    members = ("a|first_name", "a|surname", "b|Full Name")
    renamed = verifuse.merge(files, checked=check(table, *(f"|||||{member}|person||" for member in members)))
    assert renamed.table.columns == ["key", "person"]
    parted = verifuse.merge(files, checked=check(table, *(f"{member}|b|Full Name|no|||||" for member in members[:2])))
    assert parted.table.columns == ["key", "first_name", "surname", "Full Name"]


@pytest.mark.parametrize(("factor", "message"), [("half", "the factor 'half' is no number"), ("0", "the factor is 0")])
def test_a_bad_factor_is_refused(trees, table, factor, message):
    with pytest.raises(VerifuseError, match=message):
        verifuse.merge(trees, columns=table("source|column|merged|factor", f"a|size|size|{factor}"))
