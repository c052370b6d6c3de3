"""Inputs and people's answers are never overwritten, and what a spreadsheet saved can be handed back."""

import pytest

from verifuse import VerifuseError


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_folder_that_holds_the_inputs_loses_nothing(job):
    job = job()
    inputs = contents(job.folder)
    tables = job.run(out=job.folder).tables()
    main = "violations" if "violations" in tables else next(iter(tables))
    assert inputs.items() < contents(job.folder).items()

    (job.folder / f"{main}.csv").write_text("my own work")
    before = contents(job.folder)
    with pytest.raises(VerifuseError, match=f"{main}.csv"):
        job.run(out=job.folder)
    assert contents(job.folder) == before


@pytest.mark.parametrize(
    ("command", "about", "answer", "table", "where"),
    [
        ("merge", {"claimed": "Ulm"}, {"value": "Köln"}, "table", {"name": "Cy Fox", "city": "Köln"}),
        ("fuse", {"key": "Di Orr", "column": "city"}, {"value": "Köln"}, "table", {"name": "Di Orr", "city": "Köln"}),
        ("fuse", {"key": "Ed Poe", "column": "zip"}, {"value": "00184"}, "table", {"name": "Ed Poe", "zip": "00184"}),
        ("repair", {"key": "3", "column": "city"}, {"value": "Köln"}, "table", {"name": "Cy Fox", "city": "Köln"}),
        ("match", {"left": "zip", "right": "zip"}, {"label": "FALSE"}, "matches", {"left": "zip", "probability": 0}),
        ("aggregate", {"task": "city"}, {"label": "Köln"}, "labels", {"task": "city", "label": "Köln"}),
        ("reconcile", {"left": "city"}, {"label": "FALSE"}, "matches", {"left": "city", "probability": 0}),
    ],
    ids=["merge", "fuse", "fuse zeros", "repair", "match", "aggregate", "reconcile"],
)
def test_questions_filled_in_a_spreadsheet_are_followed_and_kept(job, about, answer, table, where):
    job = job()
    job.run(out=job.folder)
    questions = job.edit("questions.csv", lambda row: answer if about.items() <= row.items() else {})
    filled = questions.read_bytes()
    result = job.run(out=job.folder, checked=questions)
    assert result.tables()[table].filter(**where).height == 1
    assert questions.read_bytes() == filled


@pytest.mark.parametrize("command", ["merge"])
def test_columns_and_records_corrected_in_a_spreadsheet_are_followed_and_kept(job):
    job = job()
    job.run(out=job.folder)
    columns = job.edit("columns.csv", lambda row: {"merged": "Städte"} if row["column"] == "city" else {})
    records = job.edit("records.csv", lambda row: {"key": ""} if row["source"] == "south" else {})
    before = columns.read_bytes(), records.read_bytes()
    table = job.run(out=job.folder, columns=columns, records=records).table
    assert table.height == 7
    assert {"Hamburg", "Altona"} <= set(table["Städte"])
    assert (columns.read_bytes(), records.read_bytes()) == before
