"""Deciding pairs from matchers' scores and workers' answers."""

from dataclasses import asdict, dataclass

import polars as pl

from verifuse import runs
from verifuse.feedback import read_feedback
from verifuse.formats.mappings import Mappings, read_mappings
from verifuse.pairs import Mode, cycles
from verifuse.pipeline import reconcile as pipeline
from verifuse.report.pairs import CONFIDENCE
from verifuse.results import Result, Run
from verifuse.tables import Inputs, read_all


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Reconciled(Result):
    matches: pl.DataFrame
    """The pair, `match`, `probability` (that it is a match), `tie`, `answers`, `checked`."""
    workers: pl.DataFrame
    """`worker`, `answers`, `reliability`, `spammer`, `group`, and the `evidence` against spammers and copiers."""
    violations: pl.DataFrame | None = None
    """`violation`, `constraint` and the pair, for each pair of each minimal violation among the matches."""

    def confidences(self) -> pl.DataFrame:
        return self.matches.with_row_index("row").select("row", column=pl.lit("match"), confidence=CONFIDENCE)


def reconcile(
    candidates: Mappings = None,
    *,
    answers: Inputs = None,
    checked: Mappings = None,
    method: str = "joint",
    one_to_one: Mode = "learn",
    transitive: Mode = "learn",
    ask: int = 0,
    max_error: float | None = None,
    propose: bool = False,
    violations: bool = False,
    cycle_length: int = cycles.LENGTH,
    out: runs.Out | None = None,
    formats: runs.Formats = None,
) -> Reconciled:
    """Decide which pairs match, from matchers' scores, workers' answers, checks and the network that they form.

    `one_to_one` and `transitive` are "learn", "hard" or "off". Only pairs whose chance of error is above `max_error`
    are asked. `propose` adds pairs that would close paths of matches. `violations` lists where the matches break a
    constraint, along paths of up to `cycle_length` pairs.

    >>> import polars as pl
    >>> said = pl.DataFrame({"left": "a", "right": "b", "worker": ["ann", "bo", "cy"], "label": ["yes", "yes", "no"]})
    >>> reconcile(answers=said).matches.select("left", "right", "match").rows()
    [('a', 'b', True)]
    """
    runs.check_formats(formats, out)
    options = pipeline.ReconcileOptions(
        method, one_to_one, transitive, ask, propose, max_error, violations, cycle_length
    )
    tables = read_all(read_mappings(candidates), "candidates")
    said, known = runs.feedback(answers, read_mappings(checked), out)
    found = pipeline.reconcile(tables, read_feedback(said, known, ["pairs"]), options)
    result = Reconciled(
        run=Run("reconcile", asdict(options), {"candidates": tables, "answers": said, "checked": known}),
        summary=found.summary,
        expected_errors=found.decisions.expected_errors,
        matches=found.decisions.matches,
        workers=found.decisions.workers,
        violations=found.violations,
        questions=found.decisions.questions,
        details=found.decisions.details,
    )
    return runs.save(result, out, formats)
