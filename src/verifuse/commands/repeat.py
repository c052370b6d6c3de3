"""A stored run, once more. Run as a module, this is the review app's background process."""

import sys
from pathlib import Path

import verifuse
from verifuse import runs
from verifuse.results import Result, Run
from verifuse.web import rounds


def repeat(run: Run, store: Path | None, ask: int) -> Result:
    """Repeat a run, adding the answers that the review app keeps in the folder `store`. Nothing is written."""
    answers, checked = runs.feedback(run.inputs.get("answers"), run.inputs.get("checked"), store)
    arguments = {**run.inputs, **run.options, "answers": answers, "checked": checked, "ask": ask, "out": None}
    result: Result = getattr(verifuse, run.command)(**arguments)
    return result


if __name__ == "__main__":
    rounds.work(Path(sys.argv[1]), repeat)
