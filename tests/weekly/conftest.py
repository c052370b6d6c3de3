import json
from contextlib import closing

import polars as pl
import pytest

from verifuse import runs
from verifuse.commands.repeat import repeat
from verifuse.feedback import PAIR
from verifuse.runs import answers

TURN = "INSERT INTO turns (person, question, card, shown, answered, answer) VALUES (1, ?, '{}', 0, 1, ?)"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def pair():
    """A check on two rows of a result, each given as a source and a row number."""

    def pair(result, one, other, label):
        ends = [result.records.filter(source=source, row=row)["record"].item() for source, row in (one, other)]
        return pl.DataFrame([(one[0], ends[0], other[0], ends[1], label)], schema=[*PAIR, "label"], orient="row")

    return pair


@pytest.fixture
def review(out):
    """Make these the owner's checks in the review app, and do one of its rounds."""

    def review(*checks):
        with closing(answers.connect(out)) as store, store:
            store.execute("INSERT OR IGNORE INTO people (id, token, name) VALUES (1, 'token', 'Owner')")
            store.execute("DELETE FROM turns")
            for number, row in enumerate(row for frame in checks for row in frame.to_dicts()):
                store.execute(TURN, [number, json.dumps(row)])
        return runs.save(repeat(runs.load(out), out, 0), out, replacing=runs.stamp(out))

    return review
