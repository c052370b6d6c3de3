import json

import pytest

from verifuse import VerifuseError
from verifuse.feedback import read_feedback
from verifuse.tables import read

MIXED = """kind,Key,Column,Value,Left Source,Left,Right Source,Right,Label
cell,0071,price,0,,,,,
cell,0071,note,<none>,,,,,
cell,72,price,,,,,,
columns,,,,a,x,b,y, Yes
records,,,,a,r1,b,r2,FALSE
records,,,,a,r1,b,r3,
"""


def tasks(path):
    return read_feedback([read(path)], [], ["tasks"]).tasks.select("task", "worker", "label").rows()


def test_one_file_may_mix_kinds(write):
    feedback = read_feedback([], [read(write("q.csv", MIXED))])
    assert feedback.cells.drop("entry").rows() == [("0071", "price", "0", None), ("0071", "note", None, None)]
    assert feedback.pairs.drop("entry", "worker").rows() == [("a", "x", "b", "y", True), ("a", "r1", "b", "r2", False)]
    assert feedback.where(feedback.pairs["entry"][1]).endswith("q.csv, row 6")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("left,right,worker,label\na,b,w,1\na,c,w,maybe\n", "row 3: the label is 'maybe'"),
        ("left,right,worker,label\na,b,w,1\na,,w,1\n", "row 3 has a label but no right"),
        ("left,right,worker,label\na,b,,1\n", "row 2 has a label but no worker"),
        ("left,right,label\na,b,1\n", "--checked"),
        ("task,worker,label\nt,w,cat\n", "needs the columns left, right, label"),
    ],
)
def test_a_faulty_answer_is_named(write, content, message):
    with pytest.raises(VerifuseError, match=message):
        read_feedback([read(write("a.csv", content))], [], ["pairs"])


def test_labels_take_their_commonest_spelling_and_columns_can_be_named(write):
    path = write("a.csv", "item,who,said\n1,a,cat\n1,b,Cat.\n2,a,cat\n2,b,A\n3,a,a\n")
    labels = [label for *_, label in tasks(f"{path}#task=item#worker=who#label=said")]
    assert labels == ["cat", "cat", "cat", "A", "a"]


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
