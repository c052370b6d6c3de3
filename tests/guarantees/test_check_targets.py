"""A check reaches its task or pair, although a person or a spreadsheet has respelled the name."""

import pytest

import verifuse


def test_a_check_finds_its_task_regardless_of_case(write):
    answers = write("answers.csv", "task,worker,label\nPhoto 1,ann,cat\nab,ann,cat\nAB,ann,cat\n")
    labels = verifuse.aggregate(answers, checked=write("checked.csv", "task,label\nphoto 1,dog\nAB,dog\n")).labels
    assert labels.height == 3
    assert set(labels.filter("checked")["task"]) == {"Photo 1", "AB"}


def test_a_check_finds_its_pair_regardless_of_case(write):
    pair = "left_source,left,right_source,right"
    candidates = write("candidates.csv", f"{pair},score\nfeed,cost,shop,Price,0.9\n")
    matches = verifuse.reconcile(candidates, checked=write("checked.csv", f"{pair},label\nShop,price,feed,Cost,no\n"))
    assert matches.matches.select("left", "right", "match").rows() == [("cost", "Price", False)]


@pytest.mark.parametrize(
    ("command", "about", "answer", "table", "where"),
    [
        ("aggregate", {"task": "0071"}, {"label": "Ulm"}, "labels", {"task": "0071", "confidence": 1}),
        ("reconcile", {"right": "0072"}, {"label": "TRUE"}, "matches", {"right": "0072", "probability": 1}),
    ],
    ids=["aggregate", "reconcile"],
)
def test_a_check_finds_a_name_that_lost_its_leading_zeros(job, about, answer, table, where):
    job = job()
    job.run(out=job.folder)
    questions = job.edit("questions.csv", lambda row: answer if about.items() <= row.items() else {})
    assert job.run(checked=questions).tables()[table].filter(**where).height == 1
