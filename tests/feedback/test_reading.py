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
