"""The output name of each group of columns."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.phrases import listed
from verifuse.schema.earlier import EarlierColumns
from verifuse.tables import find_name, missing_name
from verifuse.tables.names import distinct

SHORTEST_CLEAR = 4
"""A shorter header is probably an abbreviation."""


@dataclass(frozen=True)
class NameRequest:
    """What a group of columns may be called."""

    headers: Sequence[str]
    sources: Sequence[str]
    given: str | None = None
    """The user's name for it."""
    earlier: Collection[str] = ()
    """The name that each of its columns had in the last run."""


def name_groups(groups: Sequence[NameRequest]) -> list[str]:
    """The user's names come first, then those of the last run, so that a new column disturbs none of them."""
    names = {place: group.given for place, group in enumerate(groups) if group.given}
    claims = [
        (name not in group.headers, -count, place, name)
        for place, group in enumerate(groups)
        for name, count in Counter(group.earlier).items()
    ]
    taken = set(names.values())
    for _, _, place, name in sorted(claims):
        if place not in names and name not in taken:
            names[place] = name
            taken.add(name)
    fixed = list(names.values())

    largest_first = sorted(
        set(range(len(groups))) - names.keys(), key=lambda place: (-len(groups[place].sources), place)
    )
    wanted: list[str] = []
    for place in largest_first:
        headers = groups[place].headers
        free = [header for header in headers if header not in taken and header not in wanted]
        wanted.append(_clearest(free or headers))
    wishes = Counter(wanted)
    chosen = []
    for place, name in zip(largest_first, wanted, strict=True):
        sources = groups[place].sources
        if name not in taken and (wishes[name] == 1 or len(sources) > 1):
            taken.add(name)
            chosen.append(name)
        else:
            chosen.append(f"{name} ({', '.join(sources)})")
    names |= zip(largest_first, distinct([*fixed, *chosen])[len(fixed) :], strict=True)
    return [names[place] for place in range(len(groups))]


def name_columns(columns: pl.DataFrame) -> pl.DataFrame:
    """Replace `group` by the group's name, `merged`."""
    groups = columns.group_by("group", maintain_order=True).agg("column", "source")
    names = name_groups([NameRequest(headers, sources) for _, headers, sources in groups.rows()])
    merged = pl.col("group").replace_strict(groups["group"], names, return_dtype=pl.String)
    return columns.with_columns(merged=merged).drop("group")


def _clearest(headers: Sequence[str]) -> str:
    """The commonest header in any case; of equals, the shortest that is neither numbered nor cryptic."""
    counts = Counter(headers)
    alike = Counter(name.casefold() for name in headers)

    def fault(name: str) -> tuple[int, ...]:
        is_numbered = bool(re.search(r"\d$", name))
        is_cryptic = len(name) < SHORTEST_CLEAR
        return -alike[name.casefold()], -counts[name], is_numbered, is_cryptic, len(name)

    return min(counts, key=fault)


def resolver(columns: pl.DataFrame) -> Callable[[str], str]:
    """A function that gives the output column for its own name, its name before a rename, or any source's header."""
    lasting = EarlierColumns.of(columns).names
    routes = columns.select("source", "column", "merged").rows()
    renamed = {lasting[source, header]: output for source, header, output in routes if (source, header) in lasting}
    outputs, headers = (columns[name].unique(maintain_order=True).to_list() for name in ("merged", "column"))

    def resolve(name: str) -> str:
        if name not in outputs and name in renamed:
            return str(renamed[name])
        if name not in outputs and name in headers:
            header: str | None = name
        elif output := find_name(name, outputs, "The merged table"):
            return output
        elif (header := find_name(name, headers, "The sources")) is None:
            raise missing_name(name, outputs, "The merged table")
        first, *others = meant = columns.filter(column=header)["merged"].unique().sort().to_list()
        if others:
            raise VerifuseError(f"The header {name!r} went into the columns {listed(meant)}. Name one of those.")
        return str(first)

    return resolve


def known_outputs(headers: pl.DataFrame, names: Iterable[str]) -> dict[str, str]:
    """The output column of each name that the `resolver` accepts."""
    resolve = resolver(headers)
    outputs = {}
    for name in names:
        with suppress(VerifuseError):
            outputs[name] = resolve(name)
    return outputs
