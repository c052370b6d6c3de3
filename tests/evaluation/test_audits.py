import itertools

import numpy as np
import polars as pl
import pytest

import verifuse
from verifuse.evaluation import intervals, sampling
from verifuse.evaluation.decisions import Clustering
from verifuse.evaluation.populations import RecordPairs


def test_a_full_sample_of_groups_names_each_pair_once():
    members = pl.DataFrame({"source": list("aaabbab"), "name": list("0123456"), "group": list("xxxxxyz")})
    pairs = RecordPairs(
        Clustering(members.with_columns(confidence=0.9).with_row_index("row")),
        pl.DataFrame({"one": [5], "other": [0], "probability": [0.2]}),
    )
    drawn = pairs.named(sampling.draw(pairs.population(), 100, np.random.default_rng(0)))
    found = sorted(
        (*sorted([left, right]), decided) for left, right, decided in drawn["left", "right", "decided"].rows()
    )
    assert found == [(a, b, "no" if b == "5" else "yes") for a, b in itertools.combinations("012345", 2)]


@pytest.mark.parametrize("overconfidence", [0, 1, 5])
def test_intervals_hold_the_truth_also_where_the_model_is_overconfident(overconfidence):
    rng = np.random.default_rng(0)
    error = np.r_[rng.beta(0.1, 3, 2000), rng.beta(0.02, 4, 8000)].clip(0, 0.5)
    right = rng.random(len(error)) > overconfidence * error
    non_match = np.arange(len(error)) >= 2000
    population = pl.DataFrame({"confidence": 1 - error, "non_match": non_match, "correct": right})
    population = population.with_columns(subject=pl.lit("links"), size=pl.lit(1, pl.Int64))
    hits = right[:2000].sum()
    truth = {"precision": hits / 2000, "recall": hits / (hits + (~right[2000:]).sum())}
    scores = [s for _ in range(30) for s in intervals.pair_scores("links", sampling.draw(population, 200, rng), rng)]
    for measure, true in truth.items():
        own = [score for score in scores if score.measure == measure]
        assert np.mean([score.low <= true <= score.high for score in own]) >= 0.9
        assert np.mean([score.high - score.low for score in own]) < 0.25
        assert np.mean([score.value for score in own]) == pytest.approx(true, abs=0.02)


@pytest.fixture
def claims():
    """Both sources are wrong alike on every fifth key, which no confidence can show."""
    values = [f"v{n}" if n % 5 else "wrong" for n in range(200)]
    return {name: pl.DataFrame({"id": range(200), "x": values}) for name in "ab"}


def fill(path):
    audit = pl.read_csv(path, infer_schema=False)
    audit.with_columns(value="v" + pl.col("key")).write_csv(path)


def test_an_audit_finds_errors_that_the_model_does_not_expect(claims, tmp_path):
    verifuse.fuse(claims, key="id", out=tmp_path)
    assert verifuse.evaluate(tmp_path, sample=80).audit["value"].null_count() == 80
    assert "Not answered yet: 80 of the 80" in verifuse.evaluate(tmp_path).summary[0]
    fill(tmp_path / "audit.csv")
    figures = verifuse.evaluate(tmp_path).figures
    assert 0.6 < figures["cells_accuracy_low"] < 0.8 < figures["cells_accuracy_high"] < 0.95

    verifuse.fuse(claims, key="id", checked=tmp_path / "audit.csv", out=tmp_path)
    assert verifuse.evaluate(tmp_path, truth=tmp_path / "audit.csv").figures == figures


def test_a_new_audit_keeps_the_answers_to_the_last(claims, tmp_path):
    verifuse.fuse(claims, key="id", out=tmp_path)
    verifuse.evaluate(tmp_path, sample=500)
    fill(tmp_path / "audit.csv")
    verifuse.evaluate(tmp_path, sample=10)
    assert pl.read_csv(tmp_path / "audit-2.csv").height == 10
    figures = verifuse.evaluate(tmp_path, truth=tmp_path / "audit.csv").figures
    assert figures["cells_accuracy_low"] == figures["cells_accuracy_high"] == 0.8


def test_an_audit_of_a_merge_asks_about_links_columns_and_cells(feeds, tmp_path):
    files, number = feeds
    records = verifuse.merge(files, out=tmp_path).records
    audit = verifuse.evaluate(tmp_path, sample=150).audit
    assert set(audit["kind"]) == {"records", "columns", "cell"}
    assert not audit.filter(pl.col("kind") != "cell")["right_values"].has_nulls()
    person = dict(zip(records["record"], number, strict=True))
    pairs = audit.filter(kind="records")
    labels = [person[left] == person[right] for left, right in pairs["left", "right"].rows()]
    figures = verifuse.evaluate(tmp_path, truth=pairs.with_columns(label=pl.Series(labels))).figures
    truth = records.select("source", "row", entity=number)
    assert (
        figures["links_f1_low"]
        <= verifuse.evaluate(tmp_path, truth=truth).figures["links_f1"]
        <= figures["links_f1_high"]
    )


def test_an_audit_of_labels_shows_what_each_task_is_about(table, tmp_path):
    answers = table("task|worker|label|text", "1|a|cat|It purrs", "1|b|cat|It purrs", "2|a|dog|Woof", "2|b|cat|Woof")
    verifuse.aggregate(answers, out=tmp_path)
    audit = verifuse.evaluate(tmp_path, sample=5).audit
    assert sorted(audit["task", "task_values"].rows()) == [("1", "text: It purrs"), ("2", "text: Woof")]


def test_equal_rows_count_as_by_known_truth_but_are_not_asked_about(table, tmp_path):
    rows = table("id|name", "1|Ann", "1|Ann", "1|Ann", "1|Bo", "2|Cy", "2|Cyril")
    records = verifuse.merge(rows, key="id", out=tmp_path).records.with_columns(entity=pl.Series(list("aaabcc")))
    audit = verifuse.evaluate(tmp_path, sample=50, about="links").audit
    assert audit.height == 2
    filled = audit.with_columns(label=pl.col("left_values").str.contains("Cy"))
    exact = verifuse.evaluate(tmp_path, truth=records.select("source", "row", "entity")).figures["links_precision"]
    assert verifuse.evaluate(tmp_path, truth=filled).figures["links_precision"] == exact == round(4 / 7, 4)
