import json

import pytest

from verifuse import VerifuseError
from verifuse.feedback import read_feedback
from verifuse.formats.platforms import read_answers


def read(path):
    return read_answers(path, "answers")[0]


def tasks(path):
    return read_feedback([read(path)], [], ["tasks"]).tasks.select("task", "worker", "label").rows()


def test_argilla_nested_and_flat(write):
    nested = {"id": "t", "fields": {"text": "x"}, "responses": {"q": [{"value": "yes", "user_id": "u"}]}}
    flat = {"id": "t", "q.responses": ["yes", "no"], "q.responses.users": ["u", "v"]}
    flat |= {"q.responses.status": ["submitted", "draft"], "q.suggestion": "no"}
    by_user = {"id": "t", "fields": {}, "responses": [{"user_id": "u", "values": {"q": {"value": "yes"}}}]}
    for record in (nested, flat, by_user):
        assert tasks(write("records.json", json.dumps([record]))) == [("t", "u", "yes")]


def argilla(write, *records):
    responses = ([{"value": value, "user_id": f"u{n}"} for n, value in enumerate(values)] for values in records)
    rows = [
        {"id": f"t{n}", "fields": {"text": "Ann Lee"}, "responses": {"q": said}} for n, said in enumerate(responses)
    ]
    return write("records.json", json.dumps(rows))


def test_argilla_ticks_have_no_order_and_rankings_have(write):
    both = [["a", "b"], ["b", "a"]]
    assert [label for *_, label in tasks(argilla(write, both))] == ["a; b", "a; b"]
    assert {label for *_, label in tasks(argilla(write, *[both] * 4, [["a"]]))} == {"a; b", "a"}
    assert {label for *_, label in tasks(argilla(write, *[both] * 4))} == {"a > b", "b > a"}


def test_argilla_spans(write):
    path = argilla(write, [[{"label": "PER", "start": 4, "end": 7}], []])
    assert tasks(path) == [("t0 [4:7]", "u0", "PER"), ("t0 [4:7]", "u1", "(unmarked)")]
    assert read(path).frame["span"][0] == "Lee"


def test_argilla_says_where_drafts_may_count(write):
    record = {"id": "t", "status": "pending", "fields": {}, "responses": {"q": [{"value": "yes", "user_id": "u"}]}}
    assert "flatten=True" in read(write("a.json", json.dumps([record]))).notes[0].reason
    with pytest.raises(VerifuseError, match="as JSON or Parquet"):
        read(write("a.csv", "id,q.responses,q.responses.users\nt,['yes'],['u']\n"))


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
        ("Input.url1,Input.url2,Input.url3,Answer.m1,Answer.m2,Answer.m3", "a,b,c,Y,N,Y", ["aY", "bN", "cY"]),
        ("Input.s3,Input.sum1,Input.sum2,Answer.sum1rank,Answer.sum2rank", "x,a,b,2,1", ["x | a2", "x | b1"]),
        ("Input.t,Answer.pets.labels", 'a,"[""dog"", ""cat""]"', ["acat; dog"]),
        ("Input.t,Answer.mood.label", "a,glad", ["aglad"]),
        ("Input.t,Answer.same.no,Answer.same.yes", "a,false,true", ["ayes"]),
        ("Input.t,Answer.taskAnswers", 'a,"[{""same"": {""yes"": false, ""no"": true}}]"', ["ano"]),
    ],
)
def test_mechanical_turk(write, columns, cells, expected):
    content = f"HITId,WorkerId,AssignmentStatus,{columns},Approve,Reject\nh,w,Approved,{cells}\nh,v,Rejected,{cells}\n"
    assert sorted(task + label for task, _, label in tasks(write("batch.csv", content))) == expected


@pytest.mark.parametrize("answers", ["line1,line2", "line1,line2,line3", "line1,line2,line3,line4"])
def test_unrelated_numbered_fields_are_not_paired(write, answers):
    header = "WorkerId,Input.keyword1,Input.keyword2,Input.keyword3," + answers.replace("line", "Answer.line")
    path = write("batch.csv", f"{header}\nw,sun,sea,sand,{answers.replace('line', 'verse ')}\n")
    with pytest.raises(VerifuseError, match=r"several questions.*'line1', 'line2'.*#label=NAME"):
        tasks(path)
    assert tasks(f"{path}#label=line2") == [("sun | sea | sand", "w", "verse 2")]


def test_a_hint_pairs_numbered_fields(write):
    path = write("batch.csv", "WorkerId,Input.scan1,Input.scan2,Answer.text1,Answer.text2\nw,a.png,b.png,Ann,Bo\n")
    assert tasks(f"{path}#label=text") == [("a.png", "w", "Ann"), ("b.png", "w", "Bo")]
