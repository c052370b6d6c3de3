"""The published methods. The tables are those of Sun, Li, Gao and Wang (2018)."""

import math
from collections import Counter, defaultdict

import polars as pl
import pytest
from scipy.stats import chi2

import verifuse
from verifuse import VerifuseError
from verifuse.fusion.baselines import sdtd
from verifuse.simulation.sources import RULES, generate

TABLE_1 = [
    "by,id,cpu,cores,frequency",
    "s1,Honor7,Kirin935,4,2.2",
    "s1,Mates,Kirin935,8,2.2",
    "s1,Z3,Dragon808,4,2.7",
    "s2,Honor7,Kirin935,8,1.5+2.2",
    "s2,Z3,Dragon801,4,2.5",
]
TABLE_2 = [
    ("Honor7", "Kirin935", "8", "1.5+2.2"),
    ("Mates", "Kirin935", "8", "1.5+2.2"),
    ("Z3", "Dragon801", "4", "2.5"),
]
THREE_RULES = ["cpu -> cores", "cpu = Kirin935, cores -> frequency", "cpu = Dragon801 -> cores = 8"]
CPU, CORES, FREQUENCY = range(3)


@pytest.fixture
def start(fuse, monkeypatch):
    """The triples that Table 1 gives under some rules, and the starting weights."""

    def start(rules):
        seen, fit_sources = [], sdtd.starting_weights
        monkeypatch.setattr(sdtd, "starting_weights", lambda *given: seen.append(given) or fit_sources(*given))
        fuse(*TABLE_1, rule=rules, method="sdtd")
        return seen[0][0], fit_sources(*seen[0])

    return start


def test_starting_weights(start):
    assert start(RULES)[1] == pytest.approx([8 / 9, 1])


def test_a_self_conflict_discounts_both_sides_of_its_rule(start):
    discounted = start(RULES)[0].filter(pl.col("discount") < 1).select("row", "column", "discount")
    assert set(discounted.rows()) == {(row, column, 0.75) for row in (0, 1) for column in (CPU, CORES)}


def test_discounts_from_several_rules_multiply(start):
    triples, _ = start(["cpu -> cores", "cpu = Kirin935 -> frequency = 1.5+2.2"])
    assert triples.filter(row=0, column=CPU)["discount"][0] == pytest.approx(0.75 * 0.5)


def test_tables_5_to_8(start):
    triples, _ = start(THREE_RULES)
    tables = {frozenset(table.select("row", "column").rows()): table for _, table in triples.group_by("rule")}
    table_5 = tables.pop(frozenset((row, CORES) for row in range(5)))
    table_6 = tables.pop(frozenset((row, FREQUENCY) for row in (0, 1, 3)))
    table_7 = tables.pop(frozenset([(4, CORES)]))
    assert list(tables) == [{*((row, CPU) for row in range(5)), (2, FREQUENCY), (4, FREQUENCY)}]
    assert sorted(table_5.group_by("key").agg(pl.col("row").sort())["row"].to_list()) == [[0, 1, 3], [2], [4]]
    assert sorted(table_6.group_by("key").agg(pl.col("row").sort())["row"].to_list()) == [[0], [1, 3]]
    assert table_7["fact"][0] not in (None, table_7["value"][0])


@pytest.mark.parametrize("method", ["sdtd", "joint"])
def test_table_1_gives_table_2(fuse, method):
    assert fuse(*TABLE_1, rule=RULES, method=method).table.rows() == TABLE_2


def test_the_super_source_is_always_right(fuse):
    table = fuse(*TABLE_1[:3], *TABLE_1[4:], rule=THREE_RULES, method="sdtd").table
    assert table.filter(id="Z3").row(0) == ("Z3", "Dragon801", "8", "2.5")


def test_a_claim_with_a_blank_left_side_counts_for_its_own_cell(fuse):
    table = fuse("by,id,cpu,cores", "a,1,,4", "a,2,,8", "a,3,K,", "a,4,K,2", rule=RULES[0], method="sdtd").table
    assert table["cores"].to_list() == ["4", "8", "2", "2"]


def test_sdtd_averages_numbers_on_request(settle):
    assert settle("10", "20", method="sdtd", policy={"v": "mean"})["value"] == "15"


@pytest.mark.parametrize(
    ("method", "options", "named"),
    [
        ("sdtd", {"rule": ["cpu -> cores", "cores -> cpu"]}, "cycle"),
        ("sdtd", {"rule": ["cpu -> cores", "frequency -> cores"]}, "two rules"),
        ("vote", {"rule": RULES}, r"vote\+clean"),
        ("crh", {"ask": 3}, "--ask"),
        ("catd", {"trust": {"s1": 0.9}}, "--trust"),
        ("sdtd", {"checked": pl.DataFrame({"key": ["Z3"], "column": "cpu", "value": "x"})}, "--checked"),
    ],
)
def test_a_baseline_refuses_what_it_does_not_define(fuse, method, options, named):
    with pytest.raises(VerifuseError, match=named):
        fuse(*TABLE_1, method=method, **options)


WEIGHTS = {
    "vote": lambda loss, total, claims: 1,
    "crh": lambda loss, total, claims: -math.log(loss / total),
    "catd": lambda loss, total, claims: chi2.ppf(0.025, claims) / loss,
}


@pytest.mark.parametrize("method", WEIGHTS)
def test_weighted_votes_agree_with_a_plain_implementation(method):
    made = generate(200, 7, per_object=4, error=0.3, concentration=20)
    claims = made.claims.unpivot(index=["source", "model"]).rows()
    counts = Counter(source for source, *_ in claims)
    weights = dict.fromkeys(counts, 1)
    for _ in range(3):
        votes = defaultdict(Counter)
        for source, key, column, value in claims:
            votes[key, column][value] += weights[source]
        # Rulebook go to the first value in the column's order, which is by size for numbers.
        truths = {
            cell: max(sorted(said, key=str if cell[1] == "cpu" else int), key=said.get) for cell, said in votes.items()
        }
        loss = Counter(source for source, key, column, value in claims if value != truths[key, column])
        weights = {source: WEIGHTS[method](loss[source], loss.total(), counts[source]) for source in counts}
    cells = verifuse.fuse(made.claims, key="model", source="source", method=method).cells
    assert {(key, column): value for key, column, value in cells.select("key", "column", "value").rows()} == truths


@pytest.mark.parametrize("method", WEIGHTS)
def test_cleaning_afterwards_mends_right_sides_and_trusts_left_sides(method):
    made = generate(400, 20, per_object=2, error=0.1)
    plain = verifuse.fuse(made.claims, key="model", source="source", method=method)
    clean = verifuse.fuse(made.claims, key="model", source="source", method=f"{method}+clean", rule=RULES)
    assert plain.table.n_unique(["cpu", "cores", "frequency"]) > plain.table["cpu"].n_unique()
    assert clean.table.n_unique(["cpu", "cores", "frequency"]) == clean.table["cpu"].n_unique()
    assert clean.table["cpu"].equals(plain.table["cpu"])
    placed = plain.table.join(made.truth, on=["model", "cpu"], how="semi")
    assert clean.table.join(made.truth, on=made.truth.columns).height == placed.height
