import csv
import io
import json

import pytest

from verifuse import VerifuseError
from verifuse.feedback import read_feedback
from verifuse.formats.platforms import read_answers


def tasks(*paths):
    return read_feedback(read_answers(paths, "answers"), [], ["tasks"]).tasks.select("task", "worker", "label").rows()


def annotation(worker, number=None, made=None, **values):
    parts = [
        (name, value) for name, given in values.items() for value in (given if isinstance(given, list) else [given])
    ]
    result = [{"from_name": name, "value": value} for name, value in parts]
    return {"id": number, "created_at": made, "completed_by": worker, "result": result}


def chose(*labels):
    return {"choices": list(labels)}


@pytest.fixture(params=["json", "json-min", "csv"])
def export(request, write):
    """Writes tasks, each as its id, its data and its annotations, in one of the three forms."""

    def flat(number, data, annotation):
        values = {}
        for part in annotation["result"]:
            values.setdefault(part["from_name"], []).append(part["value"])
        for name, (first, *_) in values.items():
            if lone := list(first) in (["choices"], ["text"]) and next(iter(first.values())):
                values[name] = lone[0] if len(lone) == 1 else first
        about = {"annotation_id": annotation["id"] or 9, "created_at": annotation["created_at"], "lead_time": 1.5}
        return {**data, "id": number, **values, "annotator": annotation["completed_by"], **about}

    def export(*given, name="a"):
        if request.param == "json":
            return write(f"{name}.json", json.dumps([{"id": n, "data": d, "annotations": a} for n, d, a in given]))
        rows = [flat(number, data, each) for number, data, annotations in given for each in annotations]
        if request.param == "json-min":
            return write(f"{name}.json", json.dumps(rows))
        writer = csv.DictWriter(text := io.StringIO(), sorted(set().union(*rows)), quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows(
            {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in row.items()} for row in rows
        )
        return write(f"{name}.csv", text.getvalue())

    return export


def test_skips_are_set_aside_and_ground_truth_is_checked(write):
    annotations = [
        annotation(3, same=chose("Yes")),
        annotation({"id": 4, "email": "b@example.com"}, same=chose("No")),
        annotation(5) | {"was_cancelled": True},
        annotation(6, same=chose("Yes")) | {"ground_truth": True},
    ]
    path = write("a.json", json.dumps([{"id": 41, "data": {"left": "a7", "right": "b3"}, "annotations": annotations}]))
    assert tasks(path) == [("41", "3", "Yes"), ("41", "b@example.com", "No"), ("41", None, "Yes")]
    [table] = read_answers(path, "answers")
    assert table.frame.columns == ["task", "left", "right", "worker", "label"]
    assert read_feedback([table], [], ["pairs"]).pairs["label"].to_list() == [True, False, True]


@pytest.mark.parametrize(
    ("value", "label"),
    [
        (chose("b", "a"), "a; b"),
        ({"selected": "left"}, "left"),
        ({"rating": 4}, "4"),
        ({"number": 0}, "0"),
        ({"taxonomy": [["Cat", "Lion"], ["Bird"]]}, "Bird; Cat > Lion"),
        ({"ranker": {"rank": ["b", "a"]}}, "b > a"),
    ],
)
def test_each_control_gives_a_label(export, value, label):
    assert tasks(export((7, {"text": "x"}, [annotation(1, q=value)]))) == [("7", "1", label)]


def test_of_several_questions_one_must_be_chosen(export):
    said = [
        annotation(3, animal=chose("cat"), colour=chose("red")),
        annotation(4, animal=chose("dog"), colour=chose("tan")),
    ]
    path = export((1, {"task": "t"}, said))
    with pytest.raises(VerifuseError, match=r"'animal', 'colour'.*#label=NAME"):
        tasks(path)
    assert tasks(f"{path}#label=colour") == [("t", "3", "red"), ("t", "4", "tan")]
    assert read_answers(f"{path}#label=colour", "answers")[0].frame.columns == ["task", "worker", "label"]


def test_each_span_is_a_task(export):
    ann = {"start": 0, "end": 3, "text": "Ann", "labels": ["PER"]}
    oslo = {"start": 7, "end": 11, "text": "Oslo", "labels": ["LOC"]}
    path = export((5, {"text": "Ann in Oslo"}, [annotation(1, label=[oslo, ann]), annotation(2, label=ann)]))
    assert tasks(path) == [
        ("5 [0:3]", "1", "PER"),
        ("5 [7:11]", "1", "LOC"),
        ("5 [0:3]", "2", "PER"),
        ("5 [7:11]", "2", "(unmarked)"),
    ]
    assert read_answers(path, "answers")[0].frame["span"].to_list() == ["Ann", "Oslo"] * 2


@pytest.mark.parametrize(
    "region", [{"x": 1, "y": 2, "rectanglelabels": ["Cat"]}, {"start": 0, "end": 2, "channel": 0, "labels": ["Noise"]}]
)
def test_regions_are_refused_or_set_aside(export, region):
    with pytest.raises(VerifuseError, match="'box' marks regions"):
        tasks(export((1, {"image": "a.png"}, [annotation(1, box=region)])))
    assert tasks(export((1, {"image": "a.png"}, [annotation(1, box=region, q={"rating": 2})]))) == [("1", "1", "2")]


@pytest.mark.parametrize("hint", ["", "#label=answer"])
def test_our_own_cell_questions_come_back(export, hint):
    data = {"key": "0071", "column": "city", "prompt": "?", "details": "city: ?", "choices": [{"value": "Oslo"}]}
    said = [annotation(1, answer=chose("Oslo")), annotation(2, answer=chose("Oslo"), typed_answer={"text": ["Bern"]})]
    cells = read_feedback(read_answers(f"{export((1, data, said))}{hint}", "answers"), [], ["cells"]).cells
    assert cells.select("key", "column", "value").rows() == [("0071", "city", "Oslo"), ("0071", "city", "Bern")]


def test_separate_installs_keep_their_people_apart_and_share_their_tasks(export):
    def install(name, *images):
        data = ({"image": f"/data/upload/1/{name * 8}-{image}.png"} for image in images)
        said = ([annotation(1, n, name, label=chose(image))] for n, image in enumerate(images, 1))
        return export(*zip((1, 2), data, said, strict=True), name=name)

    one, other = install("a", "cat", "dog"), install("b", "dog", "owl")
    expected = [
        ("1", "a:1", "cat"),
        ("2", "a:1", "dog"),
        ("2", "b:1", "dog"),
        ("b:2", "b:1", "owl"),
    ]
    assert tasks(one, other) == expected
    assert set(tasks(other, one)) == set(expected)


def test_exports_of_one_install_share_their_people(export):
    first = (1, {"text": "x"}, [annotation(1, 1, "May", label=chose("a"))])
    second = (2, {"text": "y"}, [annotation(1, 2, "June", label=chose("b"))])
    for later in ([second], [first, second]):
        assert set(tasks(export(first), export(*later, name="b"))) == {("1", "1", "a"), ("2", "1", "b")}
