import json

import pytest

from verifuse import VerifuseError
from verifuse.feedback import read_feedback
from verifuse.formats.platforms import read_answers


def read(path):
    return read_answers(path, "answers")[0]


def tasks(path):
    return read_feedback([read(path)], [], ["tasks"]).tasks.select("task", "worker", "label").rows()


def choice(label, name="same"):
    return {"from_name": name, "type": "choices", "value": {"choices": [label]}}


def test_label_studio(write):
    annotations = [
        {"completed_by": 3, "result": [choice("Yes")]},
        {"completed_by": {"id": 4, "email": "b@example.com"}, "result": [choice("No")]},
        {"completed_by": 5, "was_cancelled": True, "result": []},
        {"completed_by": 6, "ground_truth": True, "result": [choice("Yes")]},
    ]
    path = write("a.json", json.dumps([{"id": 41, "data": {"left": "a7", "right": "b3"}, "annotations": annotations}]))
    assert tasks(path) == [("41", "3", "Yes"), ("41", "b@example.com", "No"), ("41", None, "Yes")]
    assert read_feedback([read(path)], [], ["pairs"]).pairs["label"].to_list() == [True, False, True]


def test_of_several_questions_one_must_be_chosen(write):
    annotation = {"completed_by": 3, "result": [choice("cat", "animal"), choice("red", "colour")]}
    path = write("a.json", json.dumps([{"data": {"task": "t"}, "annotations": [annotation]}]))
    with pytest.raises(VerifuseError, match="#label=COLUMN"):
        tasks(path)
    assert tasks(f"{path}#label=colour") == [("t", "3", "red")]


def test_argilla_nested_and_flat(write):
    nested = {"id": "t", "fields": {"text": "x"}, "responses": {"q": [{"value": "yes", "user_id": "u"}]}}
    flat = {"id": "t", "q.responses": ["yes", "no"], "q.responses.users": ["u", "v"]}
    flat |= {"q.responses.status": ["submitted", "draft"], "q.suggestion": "no"}
    for record in (nested, flat):
        assert tasks(write("records.json", json.dumps([record]))) == [("t", "u", "yes")]


def test_toloka(write):
    content = """INPUT:a,INPUT:b,OUTPUT:same,GOLDEN:same,ASSIGNMENT:worker_id,ASSIGNMENT:status
x,y,yes,,w1,APPROVED
,,,,,
x,z,yes,no,w1,SUBMITTED
x,y,no,,w2,REJECTED
"""
    path = write("a.tsv", content.replace(",", "\t"))
    assert tasks(path) == [("x | y", "w1", "yes"), ("x | z", "w1", "yes"), ("x | z", None, "no")]
    assert read(path).where(1).endswith("row 4")


@pytest.mark.parametrize(
    ("columns", "cells", "expected"),
    [
        ("Input.t1,Input.t2,Input.t10,Answer.q1,Answer.q10,Answer.q2", "a,b,c,A,C,B", ["aA", "bB", "cC"]),
        ("Input.t1,Input.t2,Answer.same,Answer.comments", "a,b,yes,easy", ["a | byes"]),
        ("Input.t,Answer.mood.label", "a,glad", ["aglad"]),
        ("Input.t,Answer.same.no,Answer.same.yes", "a,false,true", ["ayes"]),
        ("Input.t,Answer.taskAnswers", 'a,"[{""same"": {""yes"": false, ""no"": true}}]"', ["ano"]),
    ],
)
def test_mechanical_turk(write, columns, cells, expected):
    content = f"HITId,WorkerId,AssignmentStatus,{columns},Approve,Reject\nh,w,Approved,{cells}\nh,v,Rejected,{cells}\n"
    assert sorted(task + label for task, _, label in tasks(write("batch.csv", content))) == expected
