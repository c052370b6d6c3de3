import polars as pl
import pytest
from polars.testing import assert_frame_equal

from verifuse import VerifuseError, aggregate

METHODS = ["joint", "dawid-skene", "vote"]


def said(*rows):
    return pl.DataFrame(list(rows), schema=["task", "worker", "label"], orient="row")


@pytest.mark.parametrize("method", METHODS)
def test_one_yes_and_one_no_is_a_tie_in_either_order(method):
    rows = [("t", "ann", "yes"), ("t", "bo", "no")]
    first, second = (aggregate(said(*each), method=method).labels for each in (rows, rows[::-1]))
    assert_frame_equal(first, second)
    assert first.select("tie", "confidence").row(0) == (True, 0.5)


@pytest.mark.parametrize("method", METHODS)
def test_people_count_not_rows(method):
    result = aggregate(said(*[("t", "ann", "yes")] * 3, ("t", "bo", "no"), ("t", "cy", "no")), method=method)
    assert result.labels.select("label", "answers").row(0) == ("no", 3)


@pytest.mark.parametrize("unchecked", [1, 100])
def test_the_worker_who_passes_the_checks_outweighs_two_who_fail(unchecked):
    truth = [("yes", "no")[task % 2] for task in range(5 + unchecked)]
    other = {"yes": "no", "no": "yes"}
    rows = [(task, "cy", label) for task, label in enumerate(truth)]
    rows += [(task, worker, other[label]) for task, label in enumerate(truth) for worker in ("ann", "bo")]
    result = aggregate(said(*rows), checked=pl.DataFrame({"task": range(5), "label": truth[:5]}))
    assert result.labels.sort(pl.col("task").cast(int))["label"].to_list() == truth


@pytest.mark.parametrize("classes", [2, 30])
@pytest.mark.parametrize("method", METHODS)
def test_a_check_wins_also_with_a_label_that_nobody_gave(method, classes):
    rows = [(f"t{task}", worker, f"c{task}") for task in range(classes) for worker in "abc"]
    checked = pl.DataFrame({"task": ["t0", "unanswered"], "label": ["other", "c1"]})
    result = aggregate(said(*rows), checked=checked, method=method, ask=99)
    assert result.labels.filter("checked").select("task", "label", "confidence").rows() == [
        ("t0", "other", 1.0),
        ("unanswered", "c1", 1.0),
    ]
    assert result.questions.height == classes - 1


def test_one_label_alone_is_fine():
    assert aggregate(said(("t", "ann", "ok"), ("u", "ann", "ok"))).labels["label"].to_list() == ["ok", "ok"]


def test_checks_alone_are_fine():
    result = aggregate(said(("t", "ann", None)), checked=pl.DataFrame({"task": ["t"], "label": ["ok"]}))
    assert result.labels["label"].to_list() == ["ok"]
    assert result.workers.is_empty()


def test_questions_put_unanswered_and_disputed_tasks_first_and_show_no_gold():
    rows = [(task, worker, "cat") for task in ("calm", "split") for worker in "ab"]
    rows += [("split", "c", "dog"), ("calm", "c", "cat"), ("new", None, None)]
    frame = said(*rows).with_columns(
        text=pl.format("photo {}", "task"), gold=pl.col("task"), key=pl.lit("cat"), email=pl.format("{}@x", "worker")
    )
    result = aggregate(frame, ask=2)
    assert result.questions.select("task", "shown_text").rows() == [("new", "photo new"), ("split", "photo split")]
    assert result.questions.columns == ["task", "label", "kind", "gain", "shown_text"]
    assert result.labels.filter(task="new")["label"].item() is None


@pytest.mark.parametrize(
    ("answers", "options", "message"),
    [
        ("task,worker,label\n", {}, "no answers in .*a.csv"),
        ("task,worker,label\nt,,x\n", {}, "a.csv, row 2 has a label but no worker"),
        ("task,worker,label\nt,w,x\n", {"method": "published"}, "joint, dawid-skene, vote"),
        ("task,worker,label\nt,w,x\nt,v,y\n", {"checked": said(("t", "w", "x"), ("t", "v", "y"))}, "different labels"),
    ],
)
def test_bad_input_gets_a_message(write, answers, options, message):
    with pytest.raises(VerifuseError, match=message):
        aggregate(write("a.csv", answers), **options)


def test_filled_questions_are_a_checked_file(cli, write, tmp_path):
    write("a.csv", "task,worker,label\n007,ann,cat\n007,bo,dog\n8,ann,cat\n8,bo,cat\n")
    assert "Expected errors left" in cli("aggregate", "a.csv", "--ask", 1).stdout
    write("filled.csv", (tmp_path / "out/questions.csv").read_text().replace("007,,", "007,dog,"))
    assert cli("aggregate", "a.csv", "--checked", "filled.csv").returncode == 0
    assert "007,dog,1.0" in (tmp_path / "out/labels.csv").read_text()


def test_a_check_finds_its_task_after_a_spreadsheet_changed_the_name():
    answers = said(*((task, "ann", "cat") for task in ("001", "Photo 1", "07", "7", "08", "008")))
    result = aggregate(answers, checked=pl.DataFrame({"task": ["1", "photo  1", "7", "new"], "label": "dog"}))
    assert result.labels.filter("checked")["task"].to_list() == ["001", "7", "Photo 1", "new"]
    assert "Checked tasks that no worker answered: 1." in result.summary
    with pytest.raises(VerifuseError, match="row 1 could mean '008' or '08'"):
        aggregate(answers, checked=pl.DataFrame({"task": ["8"], "label": "dog"}))
