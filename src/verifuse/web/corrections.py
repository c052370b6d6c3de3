"""The checks that each action in the workbench amounts to."""

from collections.abc import Iterable, Sequence
from itertools import product

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR
from verifuse.report.captions import naming_column
from verifuse.report.cards import Card, about, cell_subject, lasting_names
from verifuse.web import rows
from verifuse.web.checks import CheckRow, OwnerCorrection, outcome
from verifuse.web.snapshot import Snapshot

Member = tuple[str, str]
"""A source, and one of its records or columns."""


def can_regroup(snapshot: Snapshot) -> bool:
    """Whether rows were linked by their content, and not by the user's key alone."""
    return "pairs" in snapshot.result.evidence


def set_value(snapshot: Snapshot, key: str, column: str, value: str) -> OwnerCorrection:
    rows.locate(snapshot, key)
    if column not in snapshot.grid.table.columns or column in rows.key_names(snapshot):
        raise VerifuseError(f"The table has no column {column!r} whose values can be set. Reload the page.")
    check = {**cell_subject(snapshot.result, key, column, lasting_names(snapshot.result)), "value": value}
    return OwnerCorrection(f"{rows.caption(snapshot, key)} · {column}", outcome("cell", value) or "", [check])


def decide(card: Card, value: str) -> OwnerCorrection:
    return OwnerCorrection(about(card), outcome(card["kind"], value) or "", [{**card["subject"], "label": value}])


def take_out(snapshot: Snapshot, key: str, source: str, record: str) -> OwnerCorrection:
    """The record differs from every other of its row."""
    placed = _records(snapshot, key)
    is_it = (pl.col("source") == source) & (pl.col("record") == record)
    others = placed.filter(~is_it).select("source", "record").rows()
    if not 0 < len(others) < placed.height:
        raise VerifuseError("That record is no longer joined to this row. Reload the page.")
    [view] = rows.records(snapshot, placed.filter(is_it))
    named = f"{view.title(naming_column(snapshot.result))} ({view.place})"
    return OwnerCorrection(
        named, f"not part of {rows.caption(snapshot, key)}", _pairs([(source, record)], others, "no")
    )


def join_rows(snapshot: Snapshot, key: str, other: str, earlier: pl.DataFrame) -> OwnerCorrection:
    """One record of each row is the same as all of the other's, which ties them all together with few checks.

    Any `earlier` check that keeps two of them apart is replaced.
    """
    if key == other:
        raise VerifuseError("Choose another row to join this one to.")
    left, right = (_records(snapshot, each).select("source", "record").rows() for each in (key, other))
    both = {*left, *right}
    apart = (row for row in earlier.filter(label="no").select(PAIR).rows() if {row[:2], row[2:]} <= both)
    checks = [*_pairs(left[:1], right, "yes"), *_pairs(left[1:], right[:1], "yes")]
    checks += [check for row in apart for check in _pairs([row[:2]], [row[2:]], "yes")]
    return OwnerCorrection(f"{rows.caption(snapshot, key)} and {rows.caption(snapshot, other)}", "one row", checks)


def join_columns(snapshot: Snapshot, name: str, other: str) -> OwnerCorrection:
    left, right = _headers(snapshot, name), _headers(snapshot, other)
    if shared := dict(left).keys() & dict(right).keys():
        raise VerifuseError(
            f"{min(shared)} has a column in both {name!r} and {other!r}, and two columns of one source cannot be one. "
            "Part one of them first."
        )
    return OwnerCorrection(f"Columns {name} and {other}", "one column", _pairs(left, right, "yes"))


def part_column(snapshot: Snapshot, name: str, source: str, header: str) -> OwnerCorrection:
    members = _headers(snapshot, name)
    others = [member for member in members if member[0] != source]
    if (source, header) not in members or not others:
        raise VerifuseError(f"{header!r} of {source} is no longer merged into {name!r}. Reload the page.")
    return OwnerCorrection(
        f"Column {header} of {source}", f"not part of {name}", _pairs([(source, header)], others, "no")
    )


def rename_column(snapshot: Snapshot, name: str, new_name: str) -> OwnerCorrection:
    """Every member bears the name, so that it replaces any earlier renaming; but not one that fills several columns."""
    if snapshot.result.run.command != "merge":
        raise VerifuseError("Only the columns of a merge can be renamed.")
    if new_name.casefold() in {each.casefold() for each in snapshot.grid.table.columns if each != name}:
        raise VerifuseError(f"There is a column {new_name!r} already. Join the two, or choose another name.")
    members = _headers(snapshot, name)
    elsewhere = set(
        snapshot.result.evidence["headers"].filter(pl.col("merged") != name).select("source", "column").rows()
    )
    own = [member for member in members if member not in elsewhere] or members
    checks = [{"source": source, "column": header, "merged": new_name} for source, header in own]
    return OwnerCorrection(f"Column {name}", f"named {new_name}", checks)


def _records(snapshot: Snapshot, key: str) -> pl.DataFrame:
    if not can_regroup(snapshot):
        raise VerifuseError("These rows go by their key. To regroup them, correct the key in the files.")
    rows.locate(snapshot, key)
    return rows.placed_in(snapshot, key)


def _headers(snapshot: Snapshot, name: str) -> list[Member]:
    headers = snapshot.result.evidence.get("headers")
    if headers is None or name not in headers["merged"]:
        raise VerifuseError(f"There is no longer a merged column {name!r}. Reload the page.")
    return headers.filter(merged=name).select("source", "column").rows()


def _pairs(left: Iterable[Sequence[str]], right: Iterable[Sequence[str]], label: str) -> list[CheckRow]:
    return [dict(zip([*PAIR, "label"], [*one, *other, label], strict=True)) for one, other in product(left, right)]
