"""Labelling from nothing, and what workers see of a task."""

import polars as pl
import pytest

from verifuse import VerifuseError, aggregate, runs
from verifuse.crowd.content import image_file

TASKS = 'task,text\n01,"Loved it, really"\n02,"Broke.\nNever again."\n'


def answered(workers=("ann", "bo", "cy"), **columns):
    frame = pl.DataFrame({"task": ["t0", "t1", "t2"]}).join(pl.DataFrame({"worker": workers}), how="cross")
    return frame.with_columns(label=pl.lit("good"), **columns)


def shown(result):
    return [name.removeprefix("shown_") for name in result.questions.columns if name.startswith("shown_")]


@pytest.mark.parametrize("method", ["joint", "dawid-skene", "vote"])
@pytest.mark.parametrize("label", [None, ["pos", "neg"], list(range(20))])
def test_tasks_without_answers_are_all_asked(write, label, method):
    result = aggregate(tasks=write("tasks.csv", TASKS), label=label, method=method, ask=5)
    assert result.questions["shown_text"].to_list() == ["Loved it, really", "Broke.\nNever again."]
    assert result.evidence["classes"]["label"].to_list() == [str(each) for each in label or []]
    assert result.labels["label"].null_count() == result.expected_errors == 2


def test_the_stored_run_has_all_that_review_needs(cli, write, tmp_path):
    write("tasks.csv", TASKS)
    write("how.txt", "Judge the tone.\n")
    assert not cli(
        "aggregate", "tasks.csv", "--label", "pos", "--label", "neg", "--instructions-file", "how.txt"
    ).returncode
    run = runs.load(tmp_path / "out")
    again = aggregate(**run.inputs, **{**run.options, "ask": 5})
    assert again.run.options["instructions"] == "Judge the tone."
    assert again.evidence["classes"]["label"].to_list() == ["pos", "neg"]
    assert shown(again) == ["text"]


def test_answers_find_their_listed_task_and_offered_label(write):
    answers = pl.DataFrame({"task": ["1", "02"], "worker": "ann", "label": ["POS", "meh"]})
    result = aggregate(answers, tasks=write("tasks.csv", TASKS), label=["pos", "neg"])
    assert result.labels.select("task", "label").rows() == [("01", "pos"), ("02", "meh")]
    assert result.evidence["classes"]["label"].to_list() == ["pos", "neg"]
    assert result.figures["unoffered_labels"] == ["meh"]


def test_tasks_need_no_column_of_names():
    result = aggregate(tasks=pl.DataFrame({"topic": "pets", "text": ["a cat", "a dog"]}), ask=2)
    assert result.questions["task"].to_list() == ["a cat", "a dog"]


def test_two_tasks_with_one_name_are_refused(write):
    with pytest.raises(VerifuseError, match=r"tasks.csv, row 3: the task 't' is listed before"):
        aggregate(tasks=write("tasks.csv", "task,text\nt,a\nt,b\n"))


def test_the_thing_to_rate_is_shown_and_its_gold_is_not():
    text = pl.format("about {}", "task")
    frame = answered(model_output=text, answer=text, true_label=text, seconds=pl.int_range(9), city=pl.col("worker"))
    result = aggregate(frame, ask=1)
    assert shown(result) == ["model_output", "answer"]
    assert result.figures["hidden_columns"] == ["true_label"]
    assert shown(aggregate(frame, ask=1, show=["True Label", "answer"])) == ["true_label", "answer"]
    with pytest.raises(VerifuseError, match="model_output"):
        aggregate(frame, show="modle_output")


def test_a_task_keeps_its_text_where_one_row_differs():
    frame = answered(text=pl.Series(["b", "a", "a", "c!", "c", "c", "d", "d", None]))
    assert aggregate(frame, ask=3).questions["shown_text"].to_list() == ["a", "c", "d"]


@pytest.mark.parametrize("workers", [["ann"], ["ann", "bo"]])
def test_text_is_shown_where_each_worker_did_one_task(workers):
    frame = answered(workers, text=pl.format("about {}", "task")).with_columns(worker=pl.int_range(pl.len()))
    assert shown(aggregate(frame.with_columns(mail=pl.format("{}@example.org", "worker")), ask=1)) == ["text"]


def test_images_are_known_and_only_those_beside_the_tasks_are_served(write, tmp_path):
    (tmp_path / "job").mkdir()
    cells = ["a.png", "https://example.org/a.JPG?size=2", "data:image/png;base64 AA", "https://example.org/a", "a cat"]
    tasks = write("job/tasks.csv", "task,item\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)))
    content = aggregate(tasks=tasks).evidence["content"]
    assert content["image"].to_list() == ["file", "address", "data", None, None]
    inside, outside = write("job/a.png", "a"), write("b.png", "b")
    (tmp_path / "job/link.png").symlink_to(outside)
    assert image_file(content["folder"][0], "a.png") == inside.resolve()
    for text in ("../b.png", str(outside), "link.png", "tasks.csv", "none.png", "\0.png"):
        assert image_file(content["folder"][0], text) is None


@pytest.mark.parametrize(
    "sets", [("cat; dog", "Dog;cat"), ("cat, dog", "dog,cat"), ('["cat", "dog"]', "dog|cat"), ("1,2,4", "4,1,2")]
)
def test_a_set_of_labels_is_the_same_in_any_order(sets):
    frame = pl.DataFrame({"task": "t", "worker": ["ann", "bo", "cy"], "label": [*sets, "bird"]})
    result = aggregate(frame, method="vote")
    assert result.labels["label"].item() in sets
    assert result.labels["confidence"].item() == pytest.approx(2 / 3, abs=1e-5)


@pytest.mark.parametrize(("labels", "workers"), [(["1,2", "2,1"], 2), (["a > b", "b > a"], 2), (["a; b", "b; a"], 20)])
def test_numbers_and_rankings_keep_their_order(labels, workers):
    frame = pl.DataFrame({"task": "t", "worker": range(workers), "label": labels * (workers // 2)})
    assert aggregate(frame).evidence["classes"].height == 2


def test_a_prediction_is_shown_unless_it_is_a_label():
    frame = answered(predicted_summary=pl.format("about {}", "task"), prediction=pl.lit("Good"))
    assert shown(aggregate(frame, ask=1)) == ["predicted_summary"]
