"""Fusion, for `fuse` and `merge`: encode the claims, decide the cells, tabulate. Partitions may be here or remote."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

import polars as pl

from verifuse import cluster
from verifuse.arguments import one_of
from verifuse.errors import VerifuseError
from verifuse.feedback import Feedback
from verifuse.fusion import baselines, joint
from verifuse.fusion.encoding import encode_claims
from verifuse.fusion.options import FusionOptions, Resolve
from verifuse.fusion.profiling import ColumnReading
from verifuse.fusion.rows import Layout, Rows, arrange
from verifuse.fusion.variants import sort_order
from verifuse.inference.partitions import Partitions
from verifuse.pipeline import statements, summary, typed
from verifuse.pipeline.cells import CellTables, tabulate
from verifuse.pipeline.date_keys import DateOrders, rewritten
from verifuse.tables import SOURCE, Table, stack

METHODS = ("joint", *baselines.METHODS)


def fuse(
    parts: Partitions[Rows],
    layout: Layout,
    options: FusionOptions,
    feedback: Feedback,
    resolve: Resolve,
    column_confidence: Mapping[tuple[str, str], float] | None = None,
) -> CellTables:
    """Decide every cell. All rows of a key must be in one partition.

    `column_confidence` says, by source and column, how sure it is that the source's column belongs there.
    Each stage is dropped once the next has it, so a caller that keeps no reference to `parts` frees their memory.
    """
    one_of("method", options.method, METHODS)
    set_aside = pl.concat(parts.gather(attrgetter("set_aside")))
    said = statements.about_columns(feedback, layout, resolve)
    rows = [parts]  # popped from a list, a stage is held by nothing here while the next is made of it
    del parts
    claims, encoding = encode_claims(rows.pop(), layout, readings(layout, options), said)
    lapsed = statements.unheard(feedback, claims, encoding)
    judge = joint.judge if options.method == "joint" else baselines.judge
    encoded = [claims]
    del claims
    judgement = judge(encoded.pop(), encoding, options)
    extracted = tabulate(judgement, encoding, set_aside, column_confidence)
    del judgement
    tables = extracted.finish()
    inferred = typed.inferred_types(layout.columns, encoding.profiles, encoding.conventions) if options.typed else {}
    types, untyped = typed.column_types(tables.parts.derive(attrgetter("table")), typed.typings(layout.types, inferred))
    lines = [*summary.fused(tables.totals, tables.sources.height), *untyped, *tables.summary]
    return replace(tables, lapsed=lapsed, types=types, summary=lines)


def readings(layout: Layout, options: FusionOptions) -> list[ColumnReading]:
    """A rule's left column is not completed from its key's other claims: equal texts there must mean the same."""
    left = {name for rule in options.rule for name in rule.left}
    kinds = {**dict.fromkeys(layout.key, "exact"), **options.kind}
    return [ColumnReading(kinds.get(name), complete=name not in left) for name in layout.columns]


def headers(pieces: cluster.Pieces, key: Sequence[str], source: str | None) -> tuple[Table, str | None]:
    """The first rows of all inputs as one table, and the header of its column of sources."""
    for head in pieces.heads:
        for name in filter(None, [*key, source]):
            head.column(name)
    if source is None and pieces.sources > 1:
        return stack([head.with_source() for head in pieces.heads]), SOURCE
    if source is None and not pieces.is_local:
        raise VerifuseError("On a cluster, each row needs a source. Give --source, or several files or folders.")
    table = stack(pieces.heads)
    return table, source and table.column(source)


def by_key(pieces: cluster.Pieces, example: Table, layout: Layout, dates: DateOrders) -> Partitions[Rows]:
    """The inputs' rows under the headers of the `example`, in partitions that each hold a range of keys."""
    rows = pieces.take().derive(_arranged, example, layout, dates)
    set_aside = pl.concat(rows.gather(attrgetter("set_aside")))
    frames = cluster.regroup(rows.derive(attrgetter("frame")), "key", sort_order)
    return cluster.numbered(frames).derive(_with_notes, set_aside)


def _arranged(piece: Table, example: Table, layout: Layout, dates: DateOrders) -> Rows:
    piece = rewritten(piece, layout, dates)
    if layout.source == SOURCE:
        piece = piece.with_source()
    empty = replace(example, frame=example.frame.clear(), places=example.places.clear())
    return arrange(stack([empty, piece]), layout)


def _with_notes(numbered: tuple[int, pl.DataFrame], set_aside: pl.DataFrame) -> Rows:
    """The first partition carries the notes on the rows that have no key."""
    number, frame = numbered
    return Rows(frame, set_aside.clear() if number else set_aside)
