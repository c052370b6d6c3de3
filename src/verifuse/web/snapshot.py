"""What the background process hands to the server after a round of inference."""

import sqlite3
from dataclasses import dataclass, replace

import polars as pl
from markupsafe import Markup

from verifuse.report import network
from verifuse.report.cards import Card, CardOptions, lasting_names
from verifuse.report.dealing import deal, offered_labels
from verifuse.results import Result
from verifuse.runs import answers
from verifuse.web import effect
from verifuse.web.effect import AnswerEffect
from verifuse.web.grid import Grid, build_grid
from verifuse.web.quality import Quality, assess

REPORT = "report.html"
SHOWN_COLUMNS = "columns on cards"
UNUSED = ("register", "base_register")
"""Large tables of evidence that no page needs."""
TYPED = """
    SELECT json_extract(answer, '$.key'), json_extract(answer, '$.column'), json_extract(answer, '$.value') AS typed
    FROM turns JOIN people ON person = people.id
    WHERE worker IS NOT NULL AND typed IS NOT NULL AND typed NOT IN (SELECT value FROM json_each(card, '$.choices'))
"""


@dataclass(frozen=True)
class WorkerVerdict:
    """What the model makes of a worker."""

    flag: str | None = None
    """Why they should get no more work, if so: `spammer` or `copier`."""
    reliability: float | None = None
    evidence: str | None = None


@dataclass(frozen=True)
class Snapshot:
    taken: float
    """Answers given after this time may be missing from it."""
    result: Result
    checked: pl.DataFrame
    """The stored checks that it was made with."""
    grid: Grid
    quality: Quality
    cards: dict[str, Card]
    card_options: CardOptions
    errors_before: float
    """Those expected without the stored answers."""
    effect: AnswerEffect
    workers: dict[str, WorkerVerdict]
    network: Markup

    @property
    def expected_errors(self) -> float:
        return float(self.result.expected_errors)


def take(result: Result, before: Result, checked: pl.DataFrame, taken: float, store: sqlite3.Connection) -> Snapshot:
    tables = {**result.details, **result.tables()}
    options = CardOptions(
        typed={tuple(row) for row in store.execute(TYPED)},
        labels=offered_labels(before) if "labels" in tables else None,
        show=answers.setting(store, SHOWN_COLUMNS),
    )
    grid = build_grid(result)
    checked = as_named_in(result, checked)
    return Snapshot(
        taken=taken,
        result=replace(result, evidence={name: frame for name, frame in result.evidence.items() if name not in UNUSED}),
        checked=checked,
        grid=grid,
        quality=assess(result, grid),
        cards=deal(result, options=options),
        card_options=options,
        errors_before=float(before.expected_errors),
        effect=effect.measure(before, result, checked),
        workers=_flagged(tables["workers"]) if "workers" in tables else {},
        network=network.draw(tables["matches"]) if "matches" in tables else Markup(),
    )


def as_named_in(result: Result, checks: pl.DataFrame) -> pl.DataFrame:
    """The checks on cells under the names that their columns have in this result."""
    names = {header: name for name, header in lasting_names(result).items()}
    column = pl.col("column")
    return checks.with_columns(pl.when(pl.col("key").is_null()).then(column).otherwise(column.replace(names)))


def file_names(result: Result) -> list[str]:
    """The results that the owner can download."""
    return [f"{name}.csv" for name in result.tables() if name != "questions"] + [REPORT]


def _flagged(workers: pl.DataFrame) -> dict[str, WorkerVerdict]:
    """Of a copying group, the member who has done the most goes on, so the choice does not flip between rounds."""
    ranked = workers.sort("spammer", "answers", "worker", descending=[False, True, False])
    copier = pl.col("group").is_not_null() & ~pl.col("group").is_first_distinct()
    flag = pl.when("spammer").then(pl.lit("spammer")).when(copier).then(pl.lit("copier"))
    rows = ranked.select("worker", flag, pl.col("reliability").fill_nan(None), "evidence")
    return {worker: WorkerVerdict(*verdict) for worker, *verdict in rows.iter_rows()}
