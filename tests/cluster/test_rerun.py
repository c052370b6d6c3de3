"""Week after week on a cluster, and between a cluster and one machine."""

import polars as pl
import pytest

import verifuse
from verifuse.cluster import pieces
from verifuse.feedback import PAIR


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    """So that no source fits into one."""
    monkeypatch.setattr(pieces, "PARTITION_CELLS", 900)


@pytest.fixture
def week(people, tmp_path):
    """Merge lists of people, whose `number` is no column of the files. Gives the result and each row's record."""

    def week(lists, scheduler, **options):
        for name, rows in lists.items():
            rows.drop("number").write_csv(tmp_path / f"{name}.csv")
        files = [tmp_path / f"{name}.csv" for name in lists]
        result = verifuse.merge(files, scheduler=scheduler, out=tmp_path / "out", **options)
        rows = pl.concat(
            rows.select("number", source=pl.lit(name)).with_row_index("row", 1) for name, rows in lists.items()
        )
        return result, rows.join(result.records.cast({"row": pl.UInt32}), on=["source", "row"])

    return week


def by_person(rows, column, source=None):
    return dict(rows.filter(source is None or pl.col("source") == source).select("number", column).rows())


@pytest.mark.parametrize("on_cluster", [(True, True, True), (False, True, False)])
def test_keys_and_answers_last(client, week, people, on_cluster):
    first, second, third = (client if each else None for each in on_cluster)
    crm, shop = people[:200], people[100:280].rename({"name": "customer"})
    _, before = week({"crm": crm, "shop": shop}, first)
    keys = by_person(before, "key")
    one, other = (by_person(before, "record", source)[150] for source in ("crm", "shop"))
    assert before.filter(number=150)["key"].n_unique() == 1
    checked = [
        pl.DataFrame([("crm", one, "shop", other, "no")], [*PAIR, "label"], orient="row"),
        pl.DataFrame({"key": [keys[120]], "column": "town", "value": "Oslo"}),
    ]

    # Every row of crm changes. Ten people leave it, some move, and shop gets another name and twenty new people.
    moved = pl.when(pl.col("number") % 9 == 0).then(pl.lit("Bergen")).otherwise("town")
    changed = crm[10:].reverse().with_columns(town=moved, exported=pl.lit("week 2")).with_row_index("line")
    store = people[100:].rename({"name": "customer"})
    result, after = week({"crm": changed, "store": store}, second, checked=checked)

    assert by_person(after, "record", "crm") == by_person(before.filter(pl.col("number") >= 10), "record", "crm")
    stayed = after.filter(pl.col("number") < 280, pl.col("number") != 150)
    assert [number for number, key in stayed.select("number", "key").rows() if key != keys[number]] == []
    assert after.filter(number=150)["key"].n_unique() == 2
    assert "Oslo" in result.table.filter(key=keys[120]).row(0)
    assert result.lapsed is None
    expected = [(keys[150], "split"), *((keys[number], "retired") for number in range(10))]
    assert sorted(result.key_changes.select("old", "change").rows()) == sorted(expected)
    counts = [result.figures[f"{kind}_records"] for kind in ("new", "edited", "removed")]
    assert (counts, result.figures["retired_keys"]) == ([20, 370, 10], 10)

    # Those who left come back as they were, and the check is taken back.
    result, last = week({"crm": crm, "store": store}, third)
    assert by_person(last.filter(pl.col("number") < 280), "key") == keys
    assert result.key_changes.select("new", "change").rows() == [(keys[150], "merged")]
    assert result.key_history["run"].to_list() == [2] * 11 + [3]


def test_a_users_key_lives_on_when_all_its_records_are_replaced(client, week, people):
    rows = people.with_columns(code="K" + pl.col("number").cast(str))
    week({"a": rows[:150], "b": rows[:150]}, client, key="code")
    others = rows[150:].with_columns(code=rows["code"][:150])[5:]
    result, _ = week({"a": others, "b": others}, client, key="code")
    assert sorted(result.key_changes.select("old", "change").rows()) == [(f"K{n}", "retired") for n in range(5)]


def test_a_clusters_merge_is_evaluated_but_not_searched(client, week, people, tmp_path):
    _, rows = week({"crm": people[:200], "shop": people[100:]}, client)
    truth = rows.select("source", "row", entity="number")
    assert verifuse.evaluate(tmp_path / "out", truth=truth).figures["links_f1"] > 0.98
    audit = verifuse.evaluate(tmp_path / "out", sample=20, about="links").audit
    assert not audit["left_values"].has_nulls()
    with pytest.raises(verifuse.VerifuseError, match="on one machine"):
        verifuse.Lookup(tmp_path / "out")
