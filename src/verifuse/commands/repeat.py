"""A stored run, once more. Run as a module, this is the review app's background process."""

import sys
from functools import partial
from pathlib import Path

import verifuse
from verifuse import runs
from verifuse.errors import VerifuseError
from verifuse.results import Result, Run
from verifuse.runs.memo import Memo, NoMemo
from verifuse.web import rounds

SPREAD = {"fuse": "files", "merge": "files", "aggregate": "answers"}
"""The commands that can run on a cluster, and the input that they then do not store."""


def repeat(run: Run, store: Path | None, ask: int, memo: Memo | None = None) -> Result:
    """Repeat a run, adding the answers that the review app keeps in the folder `store`. Nothing is written.

    With a `memo`, what the answers do not change is taken from the last repeat of the same run.
    """
    if run.command in SPREAD and not run.inputs.get(SPREAD[run.command]) and not run.inputs.get("tasks"):
        raise VerifuseError("A run on a cluster does not keep its input, which review needs. Use --ask and --checked.")
    answers, checked = runs.feedback(run.inputs.get("answers"), run.inputs.get("checked"), store)
    out = run.folder and runs.Replay(run.folder, memo.reuse("run", run, Memo) if memo else NoMemo())
    arguments = {**run.inputs, **run.options, "answers": answers, "checked": checked, "ask": ask, "out": out}
    return getattr(verifuse, run.command)(**arguments)


if __name__ == "__main__":
    rounds.work(Path(sys.argv[1]), partial(repeat, memo=Memo()))
