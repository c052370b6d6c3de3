"""How the owner's stored checks differ from those that a result was made with, so that pages show each at once."""

import json
from collections.abc import Iterator, Sequence

import polars as pl

from verifuse.feedback import NONE, PAIR
from verifuse.web.checks import CheckRow, outcome

Member = tuple[str | None, str | None]
"""A source, and one of its records or columns."""
Place = tuple[str | None, str | None]
"""A key and a column of the workbench's table."""


class PendingChecks:
    def __init__(self, stored: pl.DataFrame, applied: pl.DataFrame) -> None:
        new = _beyond(stored, applied)
        self.values = dict(_values(new))
        self.withdrawn = dict(_values(_beyond(applied, stored))).keys() - self.values.keys()
        self.names = {(check["source"], check["column"]): check["merged"] for check in new if check["merged"]}
        self._pairs = {frozenset(_ends(check)): check["label"] == "yes" for check in new if check["left"]}

    def is_joined(self, one: Member, others: Sequence[Member]) -> bool:
        """Whether an item was said to be the same as any of some others."""
        return any(self._pairs.get(frozenset([one, other])) for other in others)

    def is_taken_out(self, one: Member, group: Sequence[Member]) -> bool:
        """Whether an item was said to differ from all the others of its group."""
        said = [self._pairs.get(frozenset([one, other])) for other in group if other != one]
        return set(said) == {False}


def _beyond(checks: pl.DataFrame, others: pl.DataFrame) -> Sequence[CheckRow]:
    return checks.join(others, checks.columns, "anti", nulls_equal=True, maintain_order="left").to_dicts()


def _values(checks: Sequence[CheckRow]) -> Iterator[tuple[Place, str | None]]:
    for check in checks:
        if check["value"]:
            yield (check["key"], check["column"]), None if check["value"] == NONE else check["value"]
        elif check["task"]:
            yield (check["task"], "label"), check["label"]
        elif check["left"]:
            key = json.dumps({name: check[name] for name in PAIR}, separators=(",", ":"), ensure_ascii=False)
            yield (key, "decision"), outcome("pair", check["label"])


def _ends(pair: CheckRow) -> list[Member]:
    return [(pair["left_source"], pair["left"]), (pair["right_source"], pair["right"])]
