import itertools
import json
import os
import pickle
import signal
import subprocess
import sys
import zipfile
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError, runs
from verifuse.crowd.content import CONTENT
from verifuse.feedback import read_feedback
from verifuse.formats.platforms import read_answers
from verifuse.phrases import SummaryLine
from verifuse.results import Result, Run
from verifuse.runs import answers
from verifuse.tables import read


@dataclass(frozen=True, kw_only=True)
class Labelled(Result):
    labels: pl.DataFrame

    def confidences(self):
        return self.labels.select("confidence", column=pl.lit("label")).with_row_index("row")


@dataclass(frozen=True, kw_only=True)
class Listed(Result):
    found: pl.DataFrame


def result(label="cat", inputs=(), ask=True, command="aggregate"):
    return Labelled(
        run=Run(command, {"label": label}, {"checked": [read(path) for path in inputs]}),
        summary=[],
        expected_errors=0.5,
        labels=pl.DataFrame({"task": ["0071", "b"], "label": [label, "dog"], "confidence": [0.5, 0.99], "tie": False}),
        questions=pl.DataFrame({"task": ["0071"], "label": [None], "kind": "task", "gain": 0.5}) if ask else None,
        evidence={"classes": pl.DataFrame({"label": [label, "dog"]}), "content": pl.DataFrame(schema=CONTENT)},
    )


def contents(out):
    return {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}


def labels_everywhere(out):
    return {runs.load(out).options["label"], runs.evidence(out, "classes")[0, 0], read(out / "labels.csv").frame[0, 1]}


@pytest.fixture
def out(tmp_path):
    runs.save(result(), tmp_path / "out")
    return tmp_path / "out"


def test_a_stored_run_keeps_its_inputs_and_has_a_version(out, write):
    path = write("a.csv", "Title\n\ntask,label\n0071,cat\n")
    assert "set aside" in runs.save(result(inputs=[path]), out).summary[0]
    (table,) = runs.load(out).inputs["checked"]
    assert (table.frame.rows(), table.where(0), table.notes) == (
        [("0071", "cat")],
        f"{path}, row 4",
        [*read(path).notes],
    )
    (out / ".verifuse/run/run.json").write_text('{"version": 99}')
    with pytest.raises(VerifuseError, match=r"format 99.*Upgrade"):
        runs.load(out)
    runs.save(result("cow"), out)
    assert labels_everywhere(out) == {"cow"}


def test_running_again_lists_the_changes_and_drops_stale_files(out):
    assert "1 of the labels changed" in runs.save(result("=cow", ask=False), out).summary[0]
    assert read(out / "since_last_run.csv").frame.rows() == [("0071", "cat", "=cow")]
    assert "None of the labels changed" in runs.save(result("=cow", ask=False), out).summary[0]
    assert {path.name for path in out.iterdir()} == {".verifuse", "labels.csv", "report.html", "summary.json"}


def test_another_commands_results_stay_unless_they_would_mislead(out):
    other = Listed(run=Run("other", {}, {}), summary=[], expected_errors=0, found=pl.DataFrame({"row": [1]}))
    runs.save(replace(result(), files={"plot.txt": "x"}), out, "parquet")
    runs.save(replace(other, files={"table.csv": "x"}), out)
    assert {"labels.csv", "labels.parquet", "plot.txt", "table.csv"} <= {path.name for path in out.iterdir()}
    runs.save(result(ask=False, command="third"), out)
    assert {path.name for path in out.iterdir()} == {
        ".verifuse",
        "labels.csv",
        "report.html",
        "summary.json",
        "table.csv",
        "found.csv",
    }


def test_a_new_table_takes_the_findings_about_the_old_one_away(out, table):
    rows = table("id|zip|city", "1|1|Bonn", "2|1|Bonn", "3|1|Bon")
    verifuse.rules(rows, rule="zip -> city", out=out)
    verifuse.match({"a": rows, "b": rows}, out=out)
    assert {"violations.csv", "matches.csv"} <= {path.name for path in out.iterdir()}
    verifuse.repair(rows, rule="zip -> city", out=out)
    assert not {"violations.csv", "matches.csv", "columns.csv"} & {path.name for path in out.iterdir()}


def test_filled_in_questions_are_kept_and_can_be_handed_back(out):
    (out / "questions.csv").write_text(filled := "task,label\n0071,cow\n")
    for inputs in ([], [out / "questions.csv"]):
        assert "the new one is questions-2.csv" in runs.save(result(inputs=inputs), out).summary[-1]
    runs.save(result(ask=False), out)
    assert [path.read_text() for path in out.glob("questions*")] == [filled]


def test_other_files_lose_nothing(out, tmp_path):
    for name in ("notes.txt", "answers.sqlite", "labels.parquet"):
        (out / name).write_text("mine")
    runs.save(result("cow"), out)
    before = contents(out)
    assert before["notes.txt"] == before["answers.sqlite"] == b"mine"
    with pytest.raises(VerifuseError, match=r"labels\.parquet .* would replace it"):
        runs.save(result(), out, "parquet")
    with pytest.raises(VerifuseError, match=r"labels\.csv is an input"):
        runs.save(result(inputs=[out / "labels.csv"]), out)
    with pytest.raises(VerifuseError, match="Another run"):
        runs.save(result(), out, replacing=(0, 0))
    assert contents(out) == before


def test_a_first_run_that_fails_leaves_no_folder(tmp_path):
    with pytest.raises(VerifuseError, match="--ask"):
        runs.save(result(ask=False), tmp_path / "new/out", "label-studio")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("formats", ["csv", "parquet", "xlsx"])
def test_a_full_disk_leaves_the_earlier_results(out, formats):
    import resource

    before, limits = contents(out), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises(VerifuseError, match="Earlier results are as they were"):
            runs.save(result("cow"), out, formats)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(out) == before


def test_ctrl_c_at_any_step_leaves_one_whole_run(out, monkeypatch):
    for step in itertools.count():
        steps = itertools.count()

        def interrupting(move, steps=steps, step=step):
            return lambda *paths: (next(steps) == step and signal.raise_signal(signal.SIGINT), move(*paths))

        with monkeypatch.context() as patch:
            patch.setattr(os, "rename", interrupting(os.rename))
            patch.setattr(os, "replace", interrupting(os.replace))
            try:
                runs.save(result(f"label{step}"), out)
                break
            except KeyboardInterrupt:
                assert not (out / ".verifuse/ready").exists()
                assert labels_everywhere(out) == {f"label{step}"}
    assert step > 4


KILLED = """
import itertools, os, runpy, sys
import verifuse
from verifuse import runs
steps = itertools.count()
sys.addaudithook(lambda event, _: event == "os.rename" and next(steps) == int(sys.argv[3]) and os._exit(9))
runs.save(runpy.run_path(sys.argv[1])["result"]("cow"), sys.argv[2])
"""


@pytest.mark.parametrize(("step", "label"), [(0, "cat"), (2, "cow"), (6, "cow")])
def test_a_kill_leaves_the_earlier_run_or_one_that_is_completed_on_next_use(out, step, label):
    assert subprocess.run([sys.executable, "-c", KILLED, __file__, out, str(step)], check=False).returncode == 9
    assert labels_everywhere(out) == {label}
    runs.save(result("hen"), out)
    assert labels_everywhere(out) == {"hen"}


def test_parquet_and_workbooks_hold_the_exact_text_and_are_remembered(out):
    runs.save(result(), out, ["parquet", "xlsx"])
    runs.save(result("=1+1"), out)
    assert "'=1+1" in (out / "labels.csv").read_text()
    assert pl.read_parquet(out / "labels.parquet")["label"][0] == "=1+1"
    assert read(out / "results.xlsx").frame.row(0)[:2] == ("0071", "=1+1")
    with zipfile.ZipFile(out / "results.xlsx") as book:
        sheet, styles = (ElementTree.fromstring(book.read(f"xl/{n}.xml")) for n in ("worksheets/sheet1", "styles"))
    fills = [style.get("fillId") for style in styles.findall("{*}cellXfs/{*}xf")]
    assert [cell.get("r") for cell in sheet.findall(".//{*}c") if fills[int(cell.get("s", 0))] != "0"] == ["B2"]
    assert not sheet.findall(".//{*}f")


def test_questions_go_to_label_studio_and_come_back(out, write):
    runs.save(result(), out, "label-studio")
    (task,) = json.loads(Path(out, "label-studio.json").read_text())
    control = ElementTree.parse(out / "label-studio.xml").find("Choices")
    picked = task["data"][control.get("value").removeprefix("$")][0]["value"]
    answer = {"completed_by": 1, "result": [{"from_name": control.get("name"), "value": {"choices": [picked]}}]}
    export = write("export.json", json.dumps([task | {"id": 5, "annotations": [answer]}]))
    assert read_feedback(read_answers(export, "answers"), []).tasks.drop("entry").rows() == [("0071", "cat", "1")]


def test_a_tilde_means_the_home_folder_for_reading_as_for_writing(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    runs.save(result(), "~/out", "parquet")
    with closing(answers.connect(tmp_path / "out")) as store, store:
        store.execute("INSERT INTO people (id, token, name) VALUES (1, 'token', 'Owner')")
        turn = "INSERT INTO turns (person, question, card, shown, answered, answer) VALUES (1, 'q', '{}', 0, 1, ?)"
        store.execute(turn, [json.dumps({"task": "b", "label": "cow"})])
    assert [table.text("label").to_list() for table in runs.feedback(None, None, "~/out")[1]] == [["cow"]]
    assert runs.load("~/out").options == {"label": "cat"}
    runs.save(result("cow"), "~/out")
    assert pl.read_parquet(tmp_path / "out/labels.parquet")["label"][0] == "cow"


def test_the_summary_is_written_as_figures_and_notes(out):
    line = pickle.loads(pickle.dumps(SummaryLine("Decided 2 tasks.", tasks=np.int64(2))))
    saved = runs.save(replace(result("cow"), summary=[line, "Next: rest."]), out)
    assert saved.figures == {"tasks": 2, "changed_since_last_run": 1, "expected_errors": 0.5}
    written = json.loads((out / "summary.json").read_text())
    assert written == {"version": 1, "command": "aggregate", "figures": saved.figures, "notes": saved.summary}


def test_models_are_kept_with_the_run(out, tmp_path):
    runs.save(replace(result(), models={"link": {"weights": np.array([0.5, 2])}}), out)
    assert runs.model(out, "link") == {"weights": [0.5, 2]}
    assert runs.model(out, "other") is runs.model(tmp_path / "nowhere", "link") is None
