"""Makes the cards of a result's questions."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from hashlib import sha256
from typing import Any, cast

import polars as pl

from verifuse.feedback import NONE, PAIR, fingerprints
from verifuse.report.captions import key_columns, naming_column
from verifuse.report.cards import ROW, Card, CardOptions, Facts, Side, cell_subject, lasting_names
from verifuse.report.claims import Explaining
from verifuse.report.records import placements, record_views
from verifuse.results import Result

MOST_RIVALS = 9  # one digit key each
MOST_FACTS = 4  # of the row's other cells: enough to tell which thing is meant
NEIGHBOURS = 2  # on either side of a column

Row = dict[str, Any]


def deal(result: Result, questions: pl.DataFrame | None = None, options: CardOptions | None = None) -> dict[str, Card]:
    """The cards of the result's questions, or of others, in their order. One about what the result lacks is left out.

    A card's id depends on its subject alone, so it outlives the run.
    """
    questions = result.questions if questions is None else questions
    if questions is None:
        return {}
    makers: dict[str, Callable[[Result, pl.DataFrame, CardOptions], Iterator[Card | None]]] = {
        "cell": _cells,
        "columns": _columns,
        "records": _records,
        "pair": _pairs,
        "task": _tasks,
    }
    cards: dict[int, Card] = {}
    for (kind,), asked in questions.with_row_index("place").group_by("kind"):
        made = makers[str(kind)](result, asked, options or CardOptions())
        cards |= {place: card for place, card in zip(asked["place"], made, strict=True) if card}
    return {_id(cards[place]): cards[place] for place in sorted(cards)}


def _id(card: Card) -> str:
    """The ends of a pair may come in either order, and a row's number may change."""
    subject = card["subject"]
    ends = sorted([subject.get(f"{side}_source") or "", subject.get(side) or ""] for side in ("left", "right"))
    row = subject.get(fingerprints.COLUMN) or subject.get("key")
    return sha256(json.dumps([ends, row, subject.get("column"), subject.get("task")]).encode()).hexdigest()[:20]


def _cells(result: Result, questions: pl.DataFrame, options: CardOptions) -> Iterator[Card | None]:
    asked = questions.select("key", "column")
    likeliest_first = cast(Explaining, result).rivals(asked).sort("probability", "value", descending=[True, False])
    rivals = _grouped(likeliest_first, "key", "column")
    headers = lasting_names(result)
    typed = {(key, column) for key, column, _ in options.typed}
    facts = _repair_facts(result, asked) if result.run.command == "repair" else _fused_facts(result, asked, typed)
    for (key, column), shown in zip(asked.iter_rows(), facts, strict=True):
        # Besides people, only a rule gives a value that no source claimed.
        offered = [
            rival["value"]
            for rival in rivals[key, column]
            if rival["sources"] or (result.run.options["rule"] and (key, column, rival["value"]) not in options.typed)
        ]
        if shown is None:
            yield None
        else:
            choices = [*sorted(offered[:MOST_RIVALS]), NONE]
            yield Card(
                kind="cell", subject=cell_subject(result, key, column, headers), choices=choices, open=True, facts=shown
            )


def _fused_facts(result: Result, asked: pl.DataFrame, typed: Collection[tuple[str, str]]) -> Iterator[Facts | None]:
    """The key, and the surest other cells of each cell's row."""
    rows = _grouped(result.evidence["cells"].join(asked, on="key", how="semi", maintain_order="left"), "key")
    key_name = ", ".join(key_columns(result))
    naming = naming_column(result)
    for key, column in asked.iter_rows():
        others = [cell for cell in rows[key,] if cell["column"] != column and (key, cell["column"]) not in typed]
        surest = sorted(others, key=lambda cell: (cell["column"] != naming, -round(cell["confidence"], 1)))
        facts = [[cell["column"], cell["value"]] for cell in surest if cell["value"]][:MOST_FACTS]
        yield ([[key_name, key], *facts] if key_name else facts) if rows[key,] else None


def _repair_facts(result: Result, asked: pl.DataFrame) -> Iterator[Facts | None]:
    """A repair has no key that tells what a row is about, so more of the row is shown, as it was given."""
    [table] = result.run.inputs["file"]
    source = result.run.options["source"]
    hidden = source and table.column(source)
    for key, column in asked.iter_rows():
        if (index := int(key) - 1) >= table.frame.height:
            yield None
            continue
        row = table.frame.row(index, named=True)
        facts = [[name, text] for name, text in row.items() if text and name not in (column, hidden)]
        yield [[ROW, str(table.places["row"][index])], *facts[: 2 * MOST_FACTS]]


def _columns(result: Result, questions: pl.DataFrame, _options: CardOptions) -> Iterator[Card | None]:
    tables = _grouped(result.evidence["headers"].unique(["source", "column"]).sort("position"), "source")
    sides = {}
    for (source,), columns in tables.items():
        for place, column in enumerate(columns):
            near = columns[max(place - NEIGHBOURS, 0) : place] + columns[place + 1 : place + 1 + NEIGHBOURS]
            name = column["column"]
            neighbours = [other["column"] for other in near]
            sides[source, name] = Side(source=source, name=name, samples=column["samples"], neighbours=neighbours)
    for row in questions.iter_rows(named=True):
        ends = _ends(row)
        yield _pair("columns", row, [sides[end] for end in ends]) if sides.keys() >= set(ends) else None


def _records(result: Result, questions: pl.DataFrame, _options: CardOptions) -> Iterator[Card | None]:
    wanted = pl.concat([questions["left"], questions["right"]]).implode()
    placed = placements(result).filter(pl.col("record").is_in(wanted)).unique(["source", "record"])
    records = {(view.source, view.record): view.texts for view in record_views(result, placed)}
    naming = naming_column(result)
    for row in questions.iter_rows(named=True):
        left, right = (records.get(end) for end in _ends(row))
        if left is None or right is None:
            yield None
            continue
        names = sorted({**left, **right}, key=lambda name: (name != naming, name not in left or name not in right))
        card = _pair("records", row, [])
        card["facts"] = [[name, left.get(name), right.get(name)] for name in names]
        yield card


def _pairs(_result: Result, questions: pl.DataFrame, _options: CardOptions) -> Iterator[Card]:
    for row in questions.iter_rows(named=True):
        texts = [[text] if (text := row.get(f"{side}_text")) else [] for side in ("left", "right")]
        ends = zip(_ends(row), texts, strict=True)
        yield _pair("pair", row, [Side(source=s, name=name, samples=text, neighbours=[]) for (s, name), text in ends])


def _tasks(result: Result, questions: pl.DataFrame, options: CardOptions) -> Iterator[Card]:
    labels = list(offered_labels(result) if options.labels is None else options.labels)
    is_shown = pl.col("shown") if options.show is None else pl.col("column").is_in(options.show)
    asked = pl.col("task").is_in(questions["task"].implode())
    contents = _grouped(result.evidence["content"].filter(asked, is_shown).drop_nulls("text"), "task")
    for task in questions["task"]:
        yield Card(
            kind="task",
            subject={"task": task},
            choices=labels,
            open=len(labels) < 2,
            facts=[["Task", task], *([part["column"], part["text"]] for part in contents[task,])],
            images={part["column"]: part["folder"] for part in contents[task,] if part["image"]},
        )


def offered_labels(result: Result) -> list[str]:
    """In the owner's order, or else in one that does not tell which is commonest: numbers by their value."""
    labels = result.evidence["classes"].select("label")
    if not result.run.options.get("label"):
        labels = labels.sort(pl.col("label").cast(pl.Float64, strict=False), "label", nulls_last=True)
    return labels["label"].to_list()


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
