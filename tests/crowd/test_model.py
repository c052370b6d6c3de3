"""Crowds generated from known parameters, which the model has to recover."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from verifuse import aggregate
from verifuse.crowd import copiers, labels
from verifuse.inference.partitions import Local
from verifuse.simulation.workers import SPAMMERS, Mix, hire, opinions


def rows(said, seen=None):
    worker, task = np.nonzero(np.ones(said.shape) if seen is None else seen)
    frame = pl.DataFrame({"task": task, "worker": worker, "label": said[worker, task].astype(int)}).cast(pl.String)
    return frame.with_columns(pl.col("task", "worker").str.zfill(5))


def independent(rng, classes, accuracy, tasks, each):
    truth, workers = rng.integers(classes, size=tasks), len(accuracy)
    wrong = (truth + rng.integers(1, classes, size=(workers, tasks))) % classes
    said = np.where(rng.random((workers, tasks)) < np.array(accuracy)[:, None], truth, wrong)
    return truth, said, rng.random((workers, tasks)).argsort(axis=0) < each


def right(result, truth):
    return result.labels["label"].cast(int).to_numpy() == truth


@pytest.mark.parametrize("classes", [2, 5, 300])
def test_reliability_and_confidence_are_honest(classes):
    rng = np.random.default_rng(classes)
    accuracy = np.linspace(0.55, 0.9, 20)
    truth, said, seen = independent(rng, classes, accuracy, 3000, each=4)
    result = aggregate(rows(said, seen))
    assert result.workers["reliability"].to_numpy() == pytest.approx(accuracy, abs=0.08)
    assert result.labels["confidence"].mean() == pytest.approx(right(result, truth).mean(), abs=0.035)
    assert right(result, truth).mean() > right(aggregate(rows(said, seen), method="vote"), truth).mean()
    assert result.workers["group"].count() == 0


def test_hard_tasks_lower_the_confidence_where_dawid_skene_stays_sure():
    rng = np.random.default_rng(0)
    truth = rng.random(2000) < 0.5
    said = truth == (rng.random((10, 2000)) < 1 / (1 + np.exp(-rng.normal(1.5, 1.5, 2000))))
    joint, plain = aggregate(rows(said)), aggregate(rows(said), method="dawid-skene")
    gaps = [abs(each.labels["confidence"].mean() - right(each, truth).mean()) for each in (joint, plain)]
    assert gaps[0] < gaps[1] / 2
    assert joint.workers["group"].count() == 0


def test_spammers_of_both_kinds_and_partial_copiers_are_found():
    rng, mix = np.random.default_rng(1), Mix(experts=0.1, sloppy=0.1, spammers=0.3, copiers=0.2, copied=0.8)
    crowd, truth = hire(50, mix, rng), rng.random(400) < 0.4
    found = aggregate(rows(opinions(crowd, truth, mix, rng))).workers
    is_spammer, group, leader = crowd["kind"].is_in(SPAMMERS), found["group"].to_numpy(), crowd["leader"].to_numpy()
    assert (found["spammer"] != is_spammer).sum() <= 2
    together, alike = (np.triu(each[:, None] == each, 1) for each in (group, leader))
    assert not (together & ~alike).any()
    assert together.sum() >= 0.8 * alike.sum()
    assert (found["evidence"].is_not_null() == (found["spammer"] | found["group"].is_not_null())).all()


@pytest.mark.parametrize(("honest", "copies", "copied"), [(7, 4, 1.0), (7, 4, 0.9), (3, 4, 1.0), (2, 3, 1.0)])
def test_copiers_who_would_carry_the_vote_count_as_one(honest, copies, copied):
    rng = np.random.default_rng(2)
    truth, said, _ = independent(rng, 2, [0.85] * honest + [0.65], 1000, each=0)
    echoes = np.where(rng.random((copies, 1000)) < copied, said[-1], rng.integers(2, size=(copies, 1000)))
    result = aggregate(rows(np.vstack([said[:-1], echoes])))
    assert result.workers["group"].to_list() == [None] * honest + [1] * copies
    assert right(result, truth).mean() > 0.83


@pytest.mark.parametrize("others", [[0.5], [0.75], [0.7] * 2, [0.5] * 5 + [0.65] * 5, []])
def test_experts_who_agree_are_no_group(others):
    _, said, _ = independent(np.random.default_rng(8), 2, [0.99, 0.98, 0.97, *others], 1000, each=0)
    assert aggregate(rows(said)).workers["group"].count() == 0


def test_honest_workers_with_few_answers_are_not_flagged():
    rng = np.random.default_rng(3)
    _, said, seen = independent(rng, 2, [0.75] * 600, 900, each=5)
    found = aggregate(rows(said, seen)).workers
    assert found["spammer"].sum() <= 2
    assert found["group"].count() == 0


def test_a_worker_who_is_reliably_wrong_is_information():
    rng = np.random.default_rng(4)
    truth, said, _ = independent(rng, 6, [0.6] * 4, 600, each=4)
    result = aggregate(rows(np.vstack([said, (truth + 1) % 6])))
    assert not result.workers["spammer"].any()
    assert right(result, truth).mean() > 0.97


@pytest.mark.parametrize("classes", [2, 4, 40])
def test_a_lone_answer_decides_its_task_however_rare_its_label(classes):
    rng = np.random.default_rng(5)
    truth = np.where(rng.random(1000) < 0.9, 0, rng.integers(classes, size=1000))
    result = aggregate(rows(np.tile(truth, (8, 1)), np.arange(1000) % 8 == np.arange(8)[:, None]))
    assert right(result, truth).all()
    assert result.labels["confidence"].max() < 1


@pytest.mark.parametrize("classes", [3, 30])
def test_partitions_give_the_result_of_the_whole(classes):
    rng = np.random.default_rng(6)
    _, said, seen = independent(rng, classes, np.linspace(0.4, 0.9, 8), 400, each=5)
    frame = rows(np.vstack([said, said[:1]]), np.vstack([seen, seen[:1]]))
    parts = [frame.filter(pl.col("task").cast(int) % 3 == part) for part in range(4)]  # the last is empty
    whole, split = (labels.joint(each, labels.Codebook.of(each)) for each in (Local([frame]), Local(parts)))
    assert_frame_equal(pl.concat(split.tasks.parts).sort("task"), whole.tasks.parts[0])
    assert_frame_equal(split.worker_report.workers, whole.worker_report.workers)
    assert whole.worker_report.workers["group"].count() == 2


def test_dawid_skene_equals_a_plain_implementation():
    _, said, _ = independent(np.random.default_rng(7), 3, [0.5, 0.6, 0.7, 0.8, 0.9], 200, each=5)
    hot = np.eye(3)[said]
    beliefs = hot.mean(axis=0)
    for _ in range(100):
        confusion = np.einsum("wtl,tk->wlk", hot, beliefs) + 1e-10
        confusion /= confusion.sum(axis=1, keepdims=True)
        beliefs = beliefs.mean(axis=0) * np.einsum("wtl,wlk->wtk", hot, confusion).prod(axis=0)
        beliefs /= beliefs.sum(axis=1, keepdims=True)
    found = aggregate(rows(said), method="dawid-skene").labels
    assert found["confidence"].to_numpy() == pytest.approx(beliefs.max(axis=1), abs=0.01)


def test_experts_are_not_mistaken_for_the_copiers_beside_them():
    _, said, _ = independent(np.random.default_rng(9), 2, [0.97, 0.97, 0.97, 0.65], 1000, each=0)
    assert aggregate(rows(np.vstack([said, said[-1]]))).workers["group"].to_list() == [None, None, None, 1, 1]


def test_copiers_are_found_in_a_sample_of_crowded_tasks(monkeypatch):
    monkeypatch.setattr(copiers, "PARAMETERS", copiers.WorkerCopyParameters(crowded=5, comparisons=20_000))
    _, said, _ = independent(np.random.default_rng(10), 2, [0.75] * 9, 1000, each=0)
    assert aggregate(rows(np.vstack([said, said[-1]]))).workers["group"].to_list() == [None] * 8 + [1, 1]


def test_threads_give_the_result_of_the_whole(monkeypatch):
    _, said, seen = independent(np.random.default_rng(11), 3, np.linspace(0.4, 0.9, 8), 400, each=5)
    whole = aggregate(rows(said, seen), ask=5)
    monkeypatch.setattr("verifuse.pipeline.aggregate.SPLIT_FROM", 0)
    for name, table in aggregate(rows(said, seen), ask=5).tables().items():
        assert_frame_equal(table, whole.tables()[name])
