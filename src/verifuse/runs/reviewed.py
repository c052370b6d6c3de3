"""A run's feedback: the user's files, and what people said in the review app."""

from verifuse.formats.platforms import read_answers_and_checks
from verifuse.runs import answers as store
from verifuse.runs.folder import Out, Replay, as_path
from verifuse.tables import Inputs, Table

REVIEW = "the answers given in review"
"""The origin of the tables from the answer store. They are read anew for each run, since answers can be taken back."""


def feedback(answers: Inputs, checked: Inputs, out: Out | None) -> tuple[list[Table], list[Table]]:
    """The user's answers and checks, with those that people gave when they reviewed the run in `out`."""
    given = read_answers_and_checks(answers, checked)
    if out is None or isinstance(out, Replay):
        return given
    said, known = (
        [table for table in tables if table.origin != REVIEW] + ([Table.of(frame, REVIEW)] if frame.height else [])
        for tables, frame in zip(given, store.stored(as_path(out)), strict=True)
    )
    return said, known
