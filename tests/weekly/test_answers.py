"""Answers, checks and corrections follow their record and entity, or are listed."""

import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError
from verifuse.feedback.fingerprints import fingerprint

CRM = "customer_id|name|city", "C1|Maria Varga|Leeds", "C2|Bo Quist|York", "C3|Cy Marsh|Hull", "C4|Di Olsen|Bath"
SHOP = (
    "account|name|city",
    "9001|Mario Varga|Leeds",
    "9002|Bo Quist|York",
    "9003|Cy Marsh|Hull",
    "9004|Edwin Pike|Derby",
)


@pytest.fixture
def week(table):
    def week(day="02", crm=CRM, shop=SHOP):
        return {"crm": table(*crm).with_columns(exported=pl.lit(f"2027-01-{day}")), "shop": table(*shop)}

    return week


def cell(key, value, column="city"):
    return pl.DataFrame({"key": key, "column": column, "value": value})


def key_of(result, source, row):
    return result.records.filter(source=source, row=row)["key"].item()


def test_a_no_holds_when_the_export_date_changes(week, table, out):
    """These ids are in people's files, so the way from a row to its first id must never change."""
    header = "left_source|left|right_source|right|label"
    checked = table(header, "crm|r485a470fd09c3848|shop|r9b3db6d77b80f808|no")
    for day in ("02", "09", "16"):
        result = verifuse.merge(week(day), checked=checked, out=out)
        assert (result.table.height, result.lapsed) == (6, None)


def test_answers_follow_a_renamed_file(week, table, pair, out):
    first = verifuse.merge(week(), out=out)
    columns = table("left_source|left|right_source|right|label", "crm|city|shop|city|no")
    checked = [pair(first, ("crm", 2), ("shop", 2), "no"), columns]
    for day in ("09", "16"):
        files = week(day)
        result = verifuse.merge({f"crm-{day}": files["crm"], "shop": files["shop"]}, checked=checked, out=out)
        assert result.lapsed is None
        assert key_of(result, f"crm-{day}", 2) != key_of(result, "shop", 2)


def test_answers_about_what_has_gone_are_listed_until_it_returns(week, pair, review, out):
    first = verifuse.merge(week(), out=out)
    review(pair(first, ("crm", 4), ("shop", 2), "no"))
    checked = cell(key_of(first, "crm", 4), "Wells")
    second = verifuse.merge(week("09", crm=CRM[:-1]), checked=checked, out=out)
    assert sorted(second.lapsed.select(pl.coalesce("label", "value")).to_series()) == ["Wells", "no"]
    assert pl.read_csv(out / "lapsed.csv").height == second.figures["lapsed_answers"] == 2
    third = verifuse.merge(week("16"), checked=checked, out=out)
    assert "Wells" in third.table["city"]
    assert not (out / "lapsed.csv").exists()


def test_a_check_follows_its_entity_into_a_merger_and_out_again(week, pair, out):
    first = verifuse.merge(week(), out=out)
    joined = pair(first, ("crm", 4), ("shop", 4), "yes")
    ((ended, lives, *_),) = verifuse.merge(week(), checked=joined, out=out).key_changes.rows()
    merged = verifuse.merge(week(), checked=[joined, cell(ended, "Wells")], out=out)
    assert merged.table.filter(key=lives)["city"].item() == "Wells"

    rivals = verifuse.merge(week(), checked=[joined, cell(lives, "Ely"), cell(ended, "Wells")], out=out)
    assert rivals.table.filter(key=lives)["city"].item() == "Ely"
    assert rivals.lapsed.select("key", "value").rows() == [(ended, "Wells")]

    parted = verifuse.merge(week(), checked=cell(ended, "Wells"), out=out)
    assert parted.table.filter(city="Wells")["name"].item() == first.table.filter(key=ended)["name"].item()


def test_an_unedited_records_file_makes_nothing_certain(week):
    first = verifuse.merge(week())
    for records in (first.records, first.records.drop("inferred_key")):
        assert verifuse.merge(week(), records=records).records.equals(first.records)


@pytest.mark.parametrize("hand_back_the_newest", [False, True])
def test_corrections_hold_week_after_week(week, out, hand_back_the_newest):
    first = verifuse.merge(week(), out=out)
    given = first.records["key"].scatter([5, 6, 7], [None, "MINE", key_of(first, "crm", 4)])
    records = first.records.with_columns(given)
    weeks = []
    for day in ("02", "09", "16"):
        result = verifuse.merge(week(day), records=records, out=out)
        records = result.records if hand_back_the_newest else records
        weeks.append(result.records["key"].to_list())
        assert result.records["inferred_key"].is_null().arg_true().to_list() == [5, 6, 7]
        assert result.records["confidence"][5:].to_list() == [1, 1, 1]
        assert result.records["confidence"][0] < 1
    keys = weeks[0]
    assert weeks == [keys] * 3
    assert keys[:4] == first.records["key"][:4].to_list()
    assert keys[5] not in keys[:5]
    assert keys[6:] == ["MINE", keys[3]]


def test_a_correction_of_a_record_that_has_gone_is_listed(week, out):
    records = verifuse.merge(week(), out=out).records
    records = records.with_columns(records["key"].scatter(7, "MINE"))
    result = verifuse.merge(week(crm=CRM[:-1], shop=SHOP[:-1]), records=records, out=out)
    assert result.lapsed.select("key", "left").rows() == [("MINE", records["record"][7])]


def test_a_record_with_two_keys_is_refused(week, table):
    with pytest.raises(VerifuseError, match="row 2: this record has another key above"):
        verifuse.merge(week(), records=table("source|row|key", "crm|1|A", "crm|1|B"))


def test_a_check_of_a_repair_follows_its_row_through_edits(table, out):
    def week(day, *rows):
        return table("shop|zip|city", *rows).with_columns(exported=pl.lit(day))

    rows = ["Alder Books|10115|Berlin", "Birch Foods|10115|Berlin", "Cedar Toys|53111|Bon"]
    first = week("02", *rows)
    checked = cell("3", "Bonn").with_columns(fingerprint=pl.lit(fingerprint(first.row(2, named=True))))
    verifuse.repair(first, rule="zip -> city", out=out)
    for day, order in [("09", rows[::-1]), ("16", rows[1:])]:
        result = verifuse.repair(week(day, *order), rule="zip -> city", checked=checked, out=out)
        assert result.table.filter(shop="Cedar Toys")["city"].item() == "Bonn"
    gone = verifuse.repair(week("23", *rows[:2], "Dune Rugs|89073|Ulm"), rule="zip -> city", checked=checked, out=out)
    assert (gone.changes.height, gone.lapsed["key"].to_list()) == (0, ["was 3"])
