"""Bad input gets one message that names the cause, and leaves nothing behind."""

import pytest

import verifuse
from verifuse import VerifuseError

CLAIMS = "by,id,city,n\na,1,Ulm,3\nb,1,Hof,4\n"


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"key": "isbn"}, r"claims\.csv.*isbn.*city"),
        ({"key": []}, "--key"),
        ({"source": "shop"}, "shop"),
        ({"source": "id"}, "both the key and the source"),
        ({"key": ["id", "city", "n"]}, "no column"),
        ({"rule": "city -> land"}, "land"),
        ({"rule": "city => "}, "city =>"),
        ({"rules": "absent.txt"}, "absent.txt"),
        ({"checked": "absent.csv"}, "absent.csv"),
        ({"method": "magic"}, "magic.*joint"),
        ({"kind": {"n": "integer"}}, "integer.*number"),
        ({"kind": {"m": "number"}}, "'m'"),
        ({"policy": {"n": "loudest"}}, "loudest.*largest"),
        ({"policy": {"n": "priority"}}, "priority:"),
        ({"policy": {"n": "priority:a,z"}}, "'z'"),
        ({"policy": {"n": "newest"}}, "--time"),
        ({"policy": {"city": "mean"}}, "city"),
        ({"policy": {"id": "largest"}}, "'id'"),
        ({"together": ["city,street"]}, "street"),
        ({"time": "when"}, "when"),
        ({"trust": {"z": 0.9}}, "'z'"),
        ({"trust": {"a": 90}}, "between 0 and 1"),
        ({"ask": -1}, "questions"),
    ],
)
def test_a_bad_option(write, tmp_path, options, named):
    with pytest.raises(VerifuseError, match=f"(?s){named}"):
        verifuse.fuse(write("claims.csv", CLAIMS), **{"key": "id", "source": "by", **options}, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("text", ["", "id,v\n", "id,v\n,x\nN/A,y\n"], ids=["empty", "header only", "no keys"])
def test_a_file_with_nothing_to_fuse(write, text):
    with pytest.raises(VerifuseError, match=r"claims\.csv"):
        verifuse.fuse(write("claims.csv", text), key="id")


def test_one_file_among_several_that_lacks_the_key(write):
    with pytest.raises(VerifuseError, match=r"b\.csv"):
        verifuse.fuse([write("a.csv", CLAIMS), write("b.csv", "code,city\n1,Ulm\n")], key="id")


def test_two_files_with_one_stem_need_names(write):
    first, second = write("a.csv", "id,v\n1,x\n"), write("a.tsv", "id\tv\n1\ty\n")
    with pytest.raises(VerifuseError, match="NAME=FILE"):
        verifuse.fuse([first, second], key="id")
    assert verifuse.fuse([first, f"b={second}"], key="id").sources["source"].to_list() == ["a", "b"]


def test_checks_that_are_all_about_another_table(fuse, checks):
    with pytest.raises(VerifuseError, match="'77'"):
        fuse(CLAIMS, checked=checks(("77", "city", "Ulm")))


def test_keys_that_a_spreadsheet_has_rounded_into_one_are_refused(fuse):
    with pytest.raises(VerifuseError, match=r"row 1: the key '4.00638E\+12' .* rounded"):
        fuse("by,id,v", "a,4.00638E+12,Pen", "a,4.00638E+12,Ink", "b,4006381333931,Pen")
