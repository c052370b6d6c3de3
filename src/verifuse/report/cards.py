"""A result's questions as cards: what a person needs in order to answer, and nothing of what the model thinks."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import Any, NotRequired, TypedDict

import polars as pl

from verifuse.feedback import NONE, PAIR, fingerprints
from verifuse.report.captions import naming_column
from verifuse.results import Result

MOST_RIVALS = 9  # one digit key each
MOST_LABELS = 30
MOST_FACTS = 4  # of the row's other cells: enough to tell which thing is meant
MOST_FIELDS = 15  # of two records
NEIGHBOURS = 2  # on either side of a column

Row = dict[str, Any]
Facts = list[list[str | None]]


class Side(TypedDict):
    """One end of a pair."""

    source: str
    name: str
    samples: list[str]
    neighbours: list[str]


class Card(TypedDict):
    kind: str
    subject: dict[str, str | None]
    """The columns of an answers file that say which question this is."""
    choices: list[str]
    open: NotRequired[bool]
    """Whether another answer may be typed."""
    facts: NotRequired[Facts]
    """Rows of a name and its value; for two records, of a name and both values."""
    sides: NotRequired[list[Side]]


def deal(result: Result) -> dict[str, Card]:
    """The cards by their ids, the most useful first. An id depends on the subject alone, so it outlives the run."""
    if result.questions is None:
        return {}
    makers: dict[str, Callable[[Result, pl.DataFrame], Iterator[Card]]] = {
        "cell": _cells,
        "columns": _columns,
        "records": _records,
        "pair": _pairs,
        "task": _tasks,
    }
    cards: dict[int, Card] = {}
    for (kind,), questions in result.questions.with_row_index("place").group_by("kind"):
        cards.update(zip(questions["place"], makers[str(kind)](result, questions), strict=True))
    return {_id(cards[place]): cards[place] for place in sorted(cards)}


def _id(card: Card) -> str:
    """The ends of a pair may come in either order, and a row's number may change."""
    subject = card["subject"]
    ends = sorted([subject.get(f"{side}_source") or "", subject.get(side) or ""] for side in ("left", "right"))
    row = subject.get(fingerprints.COLUMN) or subject.get("key")
    return sha256(json.dumps([ends, row, subject.get("column"), subject.get("task")]).encode()).hexdigest()[:20]


def _cells(result: Any, questions: pl.DataFrame) -> Iterator[Card]:
    asked = questions.select("key", "column")
    rivals = result.rivals(asked).drop_nulls("value").sort("probability", "value", descending=[True, False])
    values = _grouped(rivals, "key", "column")
    for subject, facts in (_in_repair if result.run.command == "repair" else _in_fused)(result, asked):
        likeliest = values[subject["key"], subject["column"]][:MOST_RIVALS]
        choices = [*sorted(rival["value"] for rival in likeliest), NONE]
        yield Card(kind="cell", subject=subject, choices=choices, open=True, facts=facts)


def _in_fused(result: Any, asked: pl.DataFrame) -> Iterator[tuple[Row, Facts]]:
    """Each cell's subject, and the surest other cells of its row."""
    rows = _grouped(result.cells.join(asked, on="key", how="semi", maintain_order="left").drop_nulls("value"), "key")
    key_name, naming = ", ".join(result.run.options["key"]), naming_column(result)
    for key, column in asked.iter_rows():
        others = [cell for cell in rows[key,] if cell["column"] != column]
        surest = sorted(others, key=lambda cell: (cell["column"] != naming, -round(cell["confidence"], 1)))
        facts = [[cell["column"], cell["value"]] for cell in surest[:MOST_FACTS]]
        yield {"key": key, "column": column}, [[key_name, key], *facts] if key_name else facts


def _in_repair(result: Result, asked: pl.DataFrame) -> Iterator[tuple[Row, Facts]]:
    """A repair has no key that tells what a row is about, so more of the row is shown, as it was given."""
    [table], source = result.run.inputs["file"], result.run.options["source"]
    hidden = source and table.column(source)
    for key, column in asked.iter_rows():
        row = table.frame.row(int(key) - 1, named=True)
        facts = [[name, text] for name, text in row.items() if text and name not in (column, hidden)]
        subject = {"key": key, "column": column, fingerprints.COLUMN: fingerprints.fingerprint(row)}
        yield subject, [["Row", key], *facts[: 2 * MOST_FACTS]]


def _columns(result: Result, questions: pl.DataFrame) -> Iterator[Card]:
    tables = _grouped(result.evidence["headers"].sort("position"), "source")
    sides = {}
    for (source,), columns in tables.items():
        for place, column in enumerate(columns):
            near = columns[max(place - NEIGHBOURS, 0) : place] + columns[place + 1 : place + 1 + NEIGHBOURS]
            name, neighbours = column["column"], [other["column"] for other in near]
            sides[source, name] = Side(source=source, name=name, samples=column["samples"], neighbours=neighbours)
    for row in questions.iter_rows(named=True):
        yield _pair("columns", row, [sides[end] for end in _ends(row)])


def _records(result: Result, questions: pl.DataFrame) -> Iterator[Card]:
    wanted = pl.concat([questions["left"], questions["right"]]).implode()
    records = _grouped(result.evidence["records"].filter(pl.col("record").is_in(wanted)), "source", "record")
    naming = naming_column(result)
    for row in questions.iter_rows(named=True):
        left, right = ({cell["merged"]: cell["text"] for cell in records[end] if cell["text"]} for end in _ends(row))
        names = sorted(left | right, key=lambda name: (name != naming, name not in left or name not in right))
        card = _pair("records", row, [])
        card["facts"] = [[name, left.get(name), right.get(name)] for name in names[:MOST_FIELDS]]
        yield card


def _pairs(result: Result, questions: pl.DataFrame) -> Iterator[Card]:
    for row in questions.iter_rows(named=True):
        texts = [[text] if (text := row.get(f"{side}_text")) else [] for side in ("left", "right")]
        ends = zip(_ends(row), texts, strict=True)
        yield _pair("pair", row, [Side(source=s, name=name, samples=text, neighbours=[]) for (s, name), text in ends])


def _tasks(result: Result, questions: pl.DataFrame) -> Iterator[Card]:
    labels = result.evidence["classes"]["label"]
    for row in questions.iter_rows(named=True):
        yield Card(
            kind="task",
            subject={"task": row["task"]},
            choices=sorted(labels.head(MOST_LABELS)),
            open=len(labels) > MOST_LABELS,
            facts=[["Task", row["task"]], *_shown(row)],
        )


def _pair(kind: str, row: Row, sides: list[Side]) -> Card:
    subject = {name: row.get(name) or None for name in PAIR}
    return Card(kind=kind, subject=subject, choices=["yes", "no"], sides=sides, facts=_shown(row))


def _ends(row: Row) -> list[tuple[str, str]]:
    return [(row.get(f"{side}_source") or "", row[side]) for side in ("left", "right")]


def _shown(row: Row) -> Facts:
    return [[name.removeprefix("shown_"), text] for name, text in row.items() if name.startswith("shown_") and text]


def _grouped(frame: pl.DataFrame, *by: str) -> dict[tuple[str, ...], list[Row]]:
    groups = defaultdict(list)
    for row in frame.iter_rows(named=True):
        groups[tuple(row[name] for name in by)].append(row)
    return groups
