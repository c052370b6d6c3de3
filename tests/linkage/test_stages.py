import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verifuse
from verifuse import VerifuseError, runs, values
from verifuse.linkage import blocking, blocking_keys, tokens
from verifuse.linkage.candidates import find_candidates
from verifuse.linkage.clustering import LinkConstraints, cluster
from verifuse.linkage.comparisons import compare
from verifuse.linkage.fields import Field
from verifuse.linkage.fitting import TrainingSample
from verifuse.linkage.levels import Level
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import ScoredPairs
from verifuse.linkage.statistics import MatchStatistics
from verifuse.linkage.tokens import count_tokens, tokenize


def parsed(frame):
    source = np.zeros(frame.height, np.int64)
    return {cells.name: values.parse(cells).meanings(source) for cells in frame}, source


@pytest.mark.parametrize(
    ("one", "other", "level"),
    [
        ("Zorva KX-T4410B", "zorva KXT4410B", Level.EQUAL),
        ("Stick 16 GB", "Stick 16GB", Level.EQUAL),
        ("Müller", "Muller", Level.EQUAL),
        ("Thackray", "Thakcray", Level.ONE_LETTER_OFF),
        ("Acme Tools", "Acme Tools Ltd", Level.CONTAINED),
        ("Robert Ray", "Bob Ray", Level.CONTAINED),
        ("Elizabeth", "Liz", Level.CONTAINED),
        ("Bill Ray", "Bob Ray", Level.ONE_WORD_REPLACED),
        ("Toy Story", "Toy Story 2", Level.CODE_ADDED),
        ("Cable 0.5 m", "Cable 5 m", Level.ONE_CODE_REPLACED),
        ("Lens +2.00", "Lens -2.00", Level.ONE_CODE_REPLACED),
        ("Tabs 10 mg", "Tabs 10 mcg", Level.ONE_CODE_REPLACED),
        ("Learn C", "Learn C++", Level.ONE_CODE_REPLACED),
        ("John Moss Jr", "John Moss Sr", Level.ONE_CODE_REPLACED),
        ("Emma Hale", "Noah Hale", Level.ONE_WORD_REPLACED),
        ("Maria Rossi", "Mario Rossi", Level.ONE_WORD_REPLACED),
        ("Иванов", "Иванова", Level.ONE_WORD_REPLACED),
        ("Vitamin C", "Vitamin D", Level.ONE_WORD_REPLACED),
        ("Kettle", "Sofa", Level.DIFFERENT),
        ("Kettle", "?", Level.BLANK),
    ],
)
def test_texts_agree_at_a_level(one, other, level):
    records = tokenize(*parsed(pl.DataFrame({"name": [one, other]})), [Field("name", "text", "name", 1)])
    both_ways = compare(records, count_tokens(records), np.array([0, 1]), np.array([1, 0]))
    assert both_ways.level.tolist() == [[level, level]]


def test_the_counts_of_partitions_add_up_and_a_pair_needs_only_its_records(repeated):
    frame = repeated.select("name", "town")
    found = find_candidates(*parsed(frame), 1)
    halves = [tokenize(*parsed(half), found.model.fields) for half in (frame[:200], frame[200:])]
    counts = count_tokens(halves[0]) + count_tokens(halves[1])
    assert np.array_equal(counts.counts, found.counts.counts)

    pairs = found.pairs.take(found.pairs.right < 200)
    again = compare(halves[0], counts, pairs.left, pairs.right)
    assert found.model.log_odds(again) == pytest.approx(found.model.log_odds(pairs), abs=1e-4)


def test_the_stored_model_scores_as_the_fitted_one(repeated):
    found = find_candidates(*parsed(repeated.drop("number")), 1)
    stored = json.loads(json.dumps(found.model.stored()))
    assert np.array_equal(LinkModel.from_stored(stored).log_odds(found.pairs), found.model.log_odds(found.pairs))
    with pytest.raises(VerifuseError, match="Run the merge again"):
        LinkModel.from_stored(stored | {"version": 0})


def test_the_run_keeps_the_model_and_says_what_each_column_is_worth(repeated, tmp_path):
    result = verifuse.merge(repeated.drop("number"), out=tmp_path)
    assert [field.name for field in LinkModel.from_stored(runs.model(tmp_path, "links")).fields] == [
        "born",
        "name",
        "pay",
        "town",
    ]
    equal = dict(result.details["agreement"].filter(level="equal").select("column", "weight").rows())
    assert equal["born"] > equal["town"] > 0


@pytest.mark.parametrize("twice", [15, 240])
def test_the_rate_of_duplicates_is_learned(people, twice):
    rows = pl.concat([people, people[:twice].with_columns(pl.col("name").str.slice(1))]).drop("number")
    rate = find_candidates(*parsed(rows), 1).model.statistics.partnered.item()
    assert rate == pytest.approx(2 * twice / rows.height, abs=0.05)


def test_large_tables_are_linked_without_trigrams_and_within_the_budget(repeated, monkeypatch, together):
    monkeypatch.setattr(blocking_keys, "PARAMETERS", blocking_keys.KeyParameters(trigram_records=0))
    monkeypatch.setattr(blocking, "BLOCKING", blocking.BlockingParameters(visits=0, sizes=(0, 1)))
    rows = pl.concat([repeated, repeated.filter(number=299)[[0] * 60]])
    result = verifuse.merge(rows.drop("number").with_row_index("line"))
    assert together(result.records["key"]) == together(rows["number"])


def scored(*pairs):
    left, right, log_odds = np.array(pairs, float).reshape(-1, 3).T
    return ScoredPairs(left.astype(int), right.astype(int), log_odds)


def test_the_candidates_do_not_depend_on_the_size_of_the_slices(repeated, monkeypatch):
    def candidates():
        pairs = find_candidates(*parsed(repeated), 1).pairs
        return pairs.left.tolist(), pairs.right.tolist(), pairs.level.tolist()

    whole = candidates()
    monkeypatch.setattr(blocking, "ENTRIES_AT_ONCE", 100)
    monkeypatch.setattr(blocking, "RECORDS_AT_ONCE", 7)
    monkeypatch.setattr(blocking_keys, "RECORDS_AT_ONCE", 11)
    monkeypatch.setattr(tokens, "VALUES_AT_ONCE", 13)
    assert candidates() == whole


def test_a_sample_keeps_the_third_side_of_its_records_triangles():
    names = ["Ann Lee", "Ann Lee.", "ann lee", "Bo Chu", "bo chu"]
    columns, source = parsed(pl.DataFrame({"name": names}))
    records = tokenize(columns, source, [Field("name", "text", "name", 1)])
    pairs = compare(records, count_tokens(records), np.array([0, 0, 1, 2, 3]), np.array([1, 2, 2, 3, 4]))
    sample = TrainingSample.of(pairs, source, np.arange(5) == 0, np.array([5]))
    assert list(zip(sample.pairs.left, sample.pairs.right, strict=True)) == [(0, 1), (0, 2), (1, 2)]


def test_slight_doubts_about_many_matches_do_not_drown_the_near_misses():
    fields = [Field("name", "text", "name", 1)]
    names = [f"Zorva {word}" for n in range(500) for word in (f"x{n}", f"x{n}" if n >= 25 else f"y{n}")]
    columns, source = parsed(pl.DataFrame({"name": names}))
    records = tokenize(columns, source, fields)
    pairs = compare(records, count_tokens(records), np.arange(0, 1000, 2), np.arange(1, 1000, 2))
    pairs.row[0] = 0.9
    chance = np.where(pairs.level[0] == Level.EQUAL, 0.9, 0.0)
    found = MatchStatistics.default(fields, np.array([1000])).updated(fields, pairs, chance, source, source == 0)
    assert found.near_misses[0, Level.EQUAL] < 0.5 < found.m[0, Level.EQUAL]


def test_one_doubtful_pair_does_not_chain_two_groups():
    triangles = [(a + start, b + start, 4) for start in (0, 3) for a, b in ((0, 1), (0, 2), (1, 2))]
    assert cluster(scored(*triangles, (2, 3, 1.5)), LinkConstraints.none(6), 0.5).tolist() == [0, 0, 0, 3, 3, 3]


ends = st.tuples(st.integers(0, 7), st.integers(0, 7)).filter(lambda pair: pair[0] < pair[1])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(ends, st.floats(-3, 9)), st.sets(ends, max_size=3), st.sets(ends, max_size=3))
def test_no_group_breaks_a_constraint(pairs, together, apart):
    must, must_not = (np.array(sorted(each), int).reshape(-1, 2).T for each in (together, apart))
    constraints = LinkConstraints(must, must_not, np.array([[1, 2] + [-1] * 6]), np.array([-1] * 6 + [0, 0]))
    group = cluster(scored(*((*pair, log_odds) for pair, log_odds in pairs.items())), constraints, 0.5)
    assert not constraints.broken(group).any()
    if not constraints.broken(
        cluster(scored(), LinkConstraints(must, must[:, :0], np.zeros((0, 8), int), np.full(8, -1)), 0.5)
    ).any():
        assert (group[must[0]] == group[must[1]]).all()
