"""A question as a card: what a person needs in order to answer, and nothing of what the model thinks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

import polars as pl

from verifuse.feedback import fingerprints
from verifuse.results import Result

ROW = "Row"
PROMPTS = {
    "cell": "Which value is right?",
    "columns": "Do these two columns hold the same thing?",
    "records": "Are these two records about the same thing?",
    "pair": "Are these two the same?",
    "task": "Which label is right?",
}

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
    images: NotRequired[dict[str, str | None]]
    """The facts that are images, each with the folder that holds it if it is a file."""


@dataclass(frozen=True)
class CardOptions:
    typed: Collection[tuple[str, str, str]] = ()
    """The key, column and value of what workers typed. No card shows it."""
    labels: Sequence[str] | None = None
    """The labels to offer, if not the result's own. Where they leave no choice, people may type."""
    show: Sequence[str] | None = None
    """The columns of a task to show, if not the result's own choice."""


def about(card: Card) -> str:
    """A question in a few words. A card's first fact says which row, records or task it is about."""
    named: list[str | None] = [f"{side['source']} {side['name']}".strip() for side in card.get("sides", [])]
    for name, *texts in [] if named else card.get("facts", [])[:1]:
        named = [f"{name} {texts[0]}"] if name == ROW else texts
    return " · ".join(filter(None, [*named, card["subject"].get("column")]))


def cell_subject(result: Result, key: str, column: str, headers: Mapping[str, str]) -> dict[str, str | None]:
    """A repair's rows may move, so a check on one bears the row's fingerprint. `headers` are the `lasting_names`."""
    subject: dict[str, str | None] = {"key": key, "column": column}
    if column in headers:
        subject["header"] = headers[column]
    if result.run.command == "repair":
        row = result.run.inputs["file"][0].frame.row(int(key) - 1, named=True)
        subject[fingerprints.COLUMN] = fingerprints.fingerprint(row)
    return subject


def lasting_names(result: Result) -> dict[str, str]:
    """For each merged column under a name that no source has: a header that means it alone, and outlasts renaming."""
    if result.run.command != "merge":
        return {}
    headers = result.evidence["headers"]
    is_renamed = (pl.col("column") != pl.col("merged")).all().over("merged")
    is_clear = (pl.col("merged").n_unique().over("column") == 1) & ~pl.col("column").is_in(pl.col("merged").implode())
    return dict(headers.filter(is_renamed, is_clear).group_by("merged").agg(pl.col("column").min()).rows())
