"""What `fuse` and `repair` leave in their folder, in Python and through the command."""

import fastexcel
import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError

CLAIMS = "by,id,zip,city,n\na,01,7,Ulm,3\nb,01,7,Hof,4\na,02,7,Ulm,1\nb,02,7,ULM,1\na,03,8,Kiel,5\nb,03,8,Bonn,5\n"
TEXTS = ["=SUM(A1:A2)", "@SUM(A1)", "-5", "+49 30 1234567", "@handle", "'=1+1"]


def read(path):
    return pl.read_csv(path, infer_schema=False)


def test_the_command_writes_what_python_returns_and_explains_it(cli, write, tmp_path):
    file, checked = write("claims.csv", CLAIMS), write("checked.csv", "key,column,value\n02,n,2\n")
    options = ["--rule", "zip -> city", "--policy", "n=largest", "--trust", "a=0.9", "--kind", "zip=exact"]
    done = cli("fuse", file, "--key", "id", "--source", "by", "--checked", checked, "--ask", 1, *options)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) < 10
    assert "Expect about" in done.stdout
    out = tmp_path / "out"
    assert read(out / "table.csv").rows() == [
        ("01", "7", "Ulm", "4"),
        ("02", "7", "Ulm", "2"),
        ("03", "8", "Kiel", "5"),
    ]
    assert {"key", "column", "value", "confidence", "tie"} <= set(read(out / "cells.csv").columns)
    assert read(out / "sources.csv").columns == ["source", "claims", "reliability", "group"]
    assert read(out / "questions.csv").height == 1
    assert (out / "report.html").is_file()
    shown = cli("explain", "out", "01", "city").stdout
    assert all(part in shown for part in ("Ulm", "Hof", "row 2", "row 3"))


def test_the_command_repairs(cli, write, tmp_path):
    done = cli("repair", write("t.csv", "zip,city\n07,Ulm\n07,Hof\n07,Ulm\n"), "--rules", write("r.txt", "zip -> city"))
    assert "Changed 1 cell" in done.stdout
    assert (tmp_path / "out/table.csv").read_text() == "zip,city\n07,Ulm\n07,Ulm\n07,Ulm\n"
    assert read(tmp_path / "out/changes.csv").row(0)[:4] == ("2", "city", "Hof", "Ulm")


@pytest.mark.parametrize("arguments", [["--key", "isbn"], ["--key", "id", "--trust", "a=high"]])
def test_the_command_fails_with_one_line(cli, write, tmp_path, arguments):
    done = cli("fuse", write("claims.csv", CLAIMS), *arguments)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert not (tmp_path / "out").exists()


def test_a_settings_file_repeats_a_run(cli, write, tmp_path):
    write("claims.csv", CLAIMS)
    write("verifuse.toml", 'files = ["claims.csv"]\nkey = "id"\nsource = "by"\n[policy]\ncity = "priority:b"\n')
    assert cli("fuse").returncode == 0
    assert read(tmp_path / "out/table.csv")["city"].to_list() == ["Hof", "Ulm", "Bonn"]


def test_a_run_can_be_repeated_from_what_it_keeps(fuse):
    first = fuse(CLAIMS, rule="zip -> city", policy={"N": "mean"}, trust={"a": 0.9}, together=["zip,city"], ask=2)
    again = verifuse.fuse(**first.run.inputs, **first.run.options)
    assert all(table.equals(again.tables()[name]) for name, table in first.tables().items())


def test_with_another_file_the_checks_hold_and_the_changes_are_listed(write, checks, tmp_path):
    files = [
        write(f"{name}.csv", f"id,v,w\n1,{v}\n") for name, v in zip("abcd", ["x,", "y,y", "z,z", "z,z"], strict=True)
    ]
    options = {"key": "id", "checked": checks(("1", "v", "x")), "out": tmp_path / "out"}
    verifuse.fuse(files[:2], **options)
    assert verifuse.fuse(files, **options).table.rows() == [("1", "x", "z")]
    assert read(tmp_path / "out/since_last_run.csv")["column"].to_list() == ["w"]


def test_filled_in_questions_are_never_overwritten(fuse, tmp_path):
    fuse(CLAIMS, ask=2, out=tmp_path)
    questions = tmp_path / "questions.csv"
    read(questions).with_columns(value=pl.lit("9")).write_csv(questions)
    filled = questions.read_bytes()
    fuse(CLAIMS, ask=2, out=tmp_path)
    result = fuse(CLAIMS, ask=2, checked=questions, out=tmp_path)
    assert questions.read_bytes() == filled
    assert result.cells.filter(value="9").height == 2


def test_an_input_is_never_overwritten(write, tmp_path):
    file = write("table.csv", CLAIMS)
    with pytest.raises(VerifuseError, match=r"table\.csv"):
        verifuse.repair(file, rule="zip -> city", out=tmp_path)
    assert file.read_text() == CLAIMS
    assert not (tmp_path / "changes.csv").exists()


def test_text_stays_text(tmp_path):
    claims = pl.DataFrame({"id": [f"=K({n})" for n in range(len(TEXTS))], "v": TEXTS})
    assert verifuse.fuse(claims, key="id", out=tmp_path, formats=["parquet", "xlsx"]).table.equals(claims)
    assert read(tmp_path / "table.csv")["v"].to_list()[:5] == ["'=SUM(A1:A2)", "'@SUM(A1)", *TEXTS[2:5]]
    assert read(tmp_path / "cells.csv")["key"][0] == "'=K(0)"
    assert pl.read_parquet(tmp_path / "table.parquet").equals(claims)
    [book] = tmp_path.glob("*.xlsx")
    assert fastexcel.read_excel(book).load_sheet(0).to_polars().equals(claims)
    assert verifuse.fuse(tmp_path / "table.csv", key="id").table.equals(claims)
