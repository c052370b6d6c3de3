"""A schema's tree of elements as columns with dotted names."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from verifuse.tables import Note
from verifuse.tables.address import Address
from verifuse.tables.limits import MAX_COLUMNS

DEEPEST = 30
SHORTENED_COLUMNS = 2000
"""What is left of a tree that has too many paths, as standards with many shared types do."""


class SchemaColumns(NamedTuple):
    names: Sequence[str]
    notes: Sequence[Note] = ()


def unfold(paths: Callable[[int], Iterable[str]], address: Address) -> SchemaColumns:
    """`paths` gives those of at most so many levels. All are taken unless a hint or their number says otherwise."""

    def down_to(depth: int, most: int) -> list[str]:
        return list(islice(paths(depth), most + 1))

    given = address.number("depth")
    found = down_to(min(given or DEEPEST, DEEPEST), MAX_COLUMNS)
    if given or len(found) <= MAX_COLUMNS:
        return SchemaColumns(list(dict.fromkeys(found)))
    depth = next(depth for depth in range(1, DEEPEST) if len(down_to(depth + 1, SHORTENED_COLUMNS)) > SHORTENED_COLUMNS)
    reason = (
        f"unfolds into over {MAX_COLUMNS:,} columns, so what lies below level {depth} is set aside; "
        f"for more, {address.advice(f'depth={depth + 1}')}"
    )
    return SchemaColumns(list(dict.fromkeys(down_to(depth, MAX_COLUMNS))), [Note(address.target, None, None, reason)])
