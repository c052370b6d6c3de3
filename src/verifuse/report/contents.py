"""Which sections a result's tables call for, and in what order."""

from collections.abc import Iterator

import polars as pl
from markupsafe import Markup

from verifuse.phrases import amount
from verifuse.report import blocks, cells, charts, pairs, people
from verifuse.report.blocks import Section
from verifuse.report.cards import PROMPTS, about
from verifuse.report.dealing import deal
from verifuse.results import Result
from verifuse.tables import NOTE_SCHEMA

PREVIEW_ROWS = 100
MOST_QUESTIONS = 50
# Where to find all of a table that is not written under its own name.
ELSEWHERE = {
    "changed": "since_last_run.csv",
    "rule_changes": "cells.csv",
    "column_matches": "verifuse match FILE...",
    "workers": "verifuse review DIR",
}
# Tables that need no more than a title and a sentence.
PLAIN = {
    "changed": ("Since the last run", "What differs from the earlier results in this folder."),
    "rule_changes": ("What the rules changed", "Cells where a rule overturned the value that the claims alone give."),
    "weights": (
        "Weights",
        "What speaks for a match before anyone answers: a pair's scores, and the matches around it.",
    ),
    "key_changes": ("Changed keys", "The keys that were merged, split or retired since the last run into this folder."),
    "key_history": ("Key history", "The changes of keys in all runs into this folder."),
    "lapsed": (
        "Lapsed answers",
        "Answers and checks that could not be used. They count again if their subject returns.",
    ),
    "values": (
        "Value maps",
        "Values that were taken for another source's word. To overrule one, edit values.csv and give it to --values.",
    ),
    "markers": ("Missing values and stand-ins", "A stand-in loses to a real value. --kind COL=exact reads none."),
    "kinds": ("Kinds of column", "Values are compared by what they mean as this kind. --kind overrides it."),
}


def sections(result: Result) -> Iterator[Section]:
    """Each table is shown once: a section takes those that it draws, and the rest are listed as they are."""
    unshown = {name: frame for name, frame in {**result.details, **result.tables()}.items() if not frame.is_empty()}
    set_aside = unshown.pop("set_aside", pl.DataFrame())
    for name, text in result.files.items():
        if name.endswith(".svg"):
            yield Section(blocks.heading(name.removesuffix(".svg")), "", [blocks.titled("", Markup(text))])
    yield from _decisions(unshown, result)
    if "doubts" in unshown:
        yield cells.doubts(unshown.pop("doubts"), result)
    yield from _trust(unshown, result)
    yield from _matching(unshown, result)
    if (table := unshown.pop("table", None)) is not None:
        preview = blocks.table(table.head(PREVIEW_ROWS), own_headers=True, total=table.height, rest="table.csv")
        yield Section("The table", "", [preview])
    if (questions := unshown.pop("questions", None)) is not None:
        yield _questions(questions, result)
    for name in (name for name in PLAIN | unshown if name in unshown):
        title, lead = PLAIN.get(name, (blocks.heading(name), ""))
        yield Section(title, lead, [blocks.table(unshown[name], rest=_file(name, result))])
    if any(result.run.inputs.values()):
        yield _inputs(result, set_aside)


def _decisions(unshown: dict[str, pl.DataFrame], result: Result) -> Iterator[Section]:
    if "cells" in unshown:
        decided = unshown.pop("cells")
        yield _confidence(decided["confidence"], "Cells", cells.errors_by_column(decided))
    elif "changes" in unshown:
        yield cells.repairs(unshown.pop("changes"), result)
    elif "labels" in unshown:
        labels = unshown.pop("labels")
        yield _confidence(labels["confidence"], "Tasks", blocks.commonest(labels["label"], "Tasks by label"))
        least_sure = blocks.least(labels, "confidence", "task")
        listed = blocks.table(least_sure, total=labels.height, rest="labels.csv")
        yield Section("Labels", "The most doubtful come first.", [listed])
    elif "matches" in unshown:
        yield _confidence(
            unshown["matches"].select(pairs.CONFIDENCE).to_series(), "Pairs", pairs.by_decision(unshown["matches"])
        )


def _confidence(confidence: pl.Series, what: str, *others: Markup) -> Section:
    chart = blocks.titled(f"{what} by confidence", charts.histogram(confidence, x_label="Confidence", y_label=what))
    lead = "Confidence is the chance that a result is right: of those given 90%, nine in ten should be."
    return Section("Confidence", lead, [blocks.beside(chart, *others)])


def _trust(unshown: dict[str, pl.DataFrame], result: Result) -> Iterator[Section]:
    nothing = pl.DataFrame()
    if (sources := unshown.pop("sources", None)) is not None:
        yield cells.sources(sources, unshown.pop("reliability", nothing))
        yield from people.copying(sources, "source", unshown.pop("copying", nothing))
    if (workers := unshown.pop("workers", None)) is not None:
        yield people.workers(workers, _file("workers", result))
        yield from people.copying(workers, "worker", unshown.pop("copying_workers", unshown.pop("copying", nothing)))


def _matching(unshown: dict[str, pl.DataFrame], result: Result) -> Iterator[Section]:
    if "columns" in unshown:
        yield pairs.columns(unshown.pop("columns"))
    for name in ("matches", "column_matches"):
        if name in unshown:
            yield pairs.matches(unshown.pop(name), blocks.heading(name), _file(name, result))
    if "records" in unshown:
        unshown.pop("links", None)
        yield pairs.records(unshown.pop("records"), unshown.pop("agreement", pl.DataFrame()), result)


def _questions(questions: pl.DataFrame, result: Result) -> Section:
    """In words, since the ids of questions.csv tell a reader nothing. A cluster's rows are not at hand for that."""
    if not result.holds_rows:
        first = blocks.table(questions.head(MOST_QUESTIONS), total=questions.height, rest="questions.csv")
        return Section("Questions", "Answering these would remove the most errors; the best come first.", [first])
    cards = deal(result, questions.head(MOST_QUESTIONS)).values()
    rows = [(PROMPTS[card["kind"]], about(card)) for card in cards]
    listed = pl.DataFrame(rows, schema=["question", "about"], orient="row")
    lead = "Answering these would remove the most errors; the best come first. verifuse review serves them to people."
    return Section("Questions", lead, [blocks.table(listed, total=questions.height, rest="questions.csv")])


def _file(name: str, result: Result) -> str:
    """Where the whole of a table is, if it is written."""
    return f"{name}.csv" if name in result.tables() else ELSEWHERE.get(name, "")


def _inputs(result: Result, set_aside: pl.DataFrame) -> Section:
    tables = [(role, table) for role, tables in result.run.inputs.items() for table in tables]
    rows = [(table.name, table.origin, role, *table.frame.shape) for role, table in tables]
    read = pl.DataFrame(rows, schema=["name", "from", "read_as", "rows", "columns"], orient="row")
    notes = pl.DataFrame([note for _, table in tables for note in table.notes], schema=NOTE_SCHEMA, orient="row")
    aside = pl.concat([notes, set_aside], how="diagonal_relaxed").unique(maintain_order=True)
    lead = "" if aside.height else "Nothing was set aside."
    return Section(
        "What was read",
        lead,
        [blocks.table(read), blocks.table(aside, title="Set aside", rest=_file("set_aside", result))],
    )


def headline(result: Result) -> Markup:
    """The few figures at the top."""
    tables = result.tables()
    figures = {}
    for name, label in [("sources", "Sources"), ("table", "Rows"), ("cells", "Cells"), ("labels", "Tasks")]:
        if name in tables:
            figures[label] = f"{tables[name].height:,}"
    if "changes" in tables:
        figures["Repairs"] = f"{tables['changes'].height:,}"
    if "matches" in tables:
        figures |= {"Pairs": f"{tables['matches'].height:,}", "Matches": f"{tables['matches']['match'].sum():,}"}
    if figures:
        figures["Expected errors"] = amount(result.expected_errors)
    low, high = (result.figures.get(name) for name in ("errors_low", "errors_high"))
    has_range = isinstance(low, int | float) and isinstance(high, int | float)
    return blocks.figures(figures, {"Expected errors": f"{low:,.0f} to {high:,.0f}"} if has_range else {})
