from collections import Counter

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import verifuse
from verifuse.constraints.groups import Groups

TOWNS = (
    "zip,city,kg\n10115,Berlin,1.5 kg\n10115,BERLIN,1500 g\n10115,Bonn,2 kg\n,Ulm,1 kg\n20095,Hamburg,\n20095,,3 kg\n"
)


def orders(dirt):
    random = np.random.default_rng(1)
    sizes = {"zip": 60, "product": 20, "channel": 3, "noise": 7, "near_key": 4000}
    table = {name: random.integers(size, size=3000) for name, size in sizes.items()}
    table["city"] = random.integers(12, size=60)[table["zip"]]
    table["price"] = random.integers(90, size=(20, 3))[table["product"], table["channel"]]
    table["fee"] = np.where(table["channel"] == 0, table["product"] % 9, random.integers(9, size=3000))
    table["carrier"] = np.where(table["channel"] == 1, 4, random.integers(5, size=3000))
    table["rare"] = random.random(3000) < 0.03
    return pl.DataFrame({n: np.where(random.random(3000) < dirt, random.permutation(c), c) for n, c in table.items()})


def test_planted_rules_are_found_whatever_the_order():
    table = orders(dirt=0.01)
    found = verifuse.rules(table).rules
    planted = {"zip -> city", "channel, product -> price", "channel = 0, product -> fee", "channel = 1 -> carrier = 4"}
    assert planted <= set(found["rule"])
    assert not found["rule"].str.contains("noise|near_key|rare").any()
    assert verifuse.rules(table.reverse().select(reversed(table.columns))).rules.equals(found)


def test_unrelated_columns_suggest_nothing():
    table = orders(dirt=1).with_columns(constant=1, empty=None)
    assert verifuse.rules(table).rules.is_empty()
    assert verifuse.rules(table.head(1)).rules.is_empty()


def test_violations_are_found_by_meaning(write):
    result = verifuse.rules(write("a.csv", TOWNS), rule=["zip -> city", "city = berlin -> kg = 1.5kg", "zip = 1 -> kg"])
    assert result.violations.select("row", "left", "found", "expected").rows() == [(4, "10115", "Bonn", "BERLIN")]
    assert result.rules["support"].to_list() == [3, 2, 0]


def test_a_tie_lists_both_rows_across_files(write):
    files = [write("a.csv", "zip,city\n1,Ulm\n"), write("b.csv", "City,ZIP\nBonn,1\n")]
    assert verifuse.rules(files, rule="zip -> city").violations["found"].to_list() == ["Ulm", "Bonn"]


def test_suggestions_are_a_rules_file_and_violations_exit_with_one(cli, write, tmp_path):
    orders(dirt=0.01).select("zip", "city").write_csv(tmp_path / "dirty.csv")
    orders(dirt=0).write_csv(tmp_path / "clean.csv")
    write("rules.txt", cli("rules", "dirty.csv").stdout)
    broken = cli("rules", "dirty.csv", "--rules", "rules.txt")
    assert (broken.returncode, "dirty.csv, row" in broken.stdout) == (1, True)
    assert cli("rules", "clean.csv", "--rules", "rules.txt").returncode == 0


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), max_size=20))
def test_groups_agree_with_plain_counting(rows):
    left, right = np.array(rows, dtype=int).reshape(-1, 2).T
    for side, expected in zip(left, Groups.of(left, right).expected(left), strict=True):
        top = [*Counter(y for x, y in rows if x == side and min(x, y) >= 0).most_common(2), (-1, 0), (-1, 0)]
        assert expected == (top[0][0] if top[0][1] > top[1][1] else -1)


def test_each_of_many_conditional_rules_sees_its_own_rows():
    table = pl.DataFrame({"a": np.arange(300) % 10, "b": np.arange(300) % 3, "c": np.arange(300) % 30})
    table[47, "c"] = 99
    facts = [f"b = {n % 3}, a = {n % 10} -> c = {n}" for n in range(30)]
    result = verifuse.rules(table, rule=[*facts, "a = 7, b -> c", "a = 11 -> c = 1"])
    assert result.rules["support"].to_list() == [10] * 30 + [30, 0]
    assert result.violations.select("rule", "found", "expected").rows() == [
        ("b = 2, a = 7 -> c = 17", "99", "17"),
        ("a = 7, b -> c", "99", "17"),
    ]
