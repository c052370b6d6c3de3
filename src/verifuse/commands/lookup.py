"""Finding new records among the entities of a merge."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from verifuse import runs
from verifuse.errors import VerifuseError
from verifuse.phrases import SummaryLine, abridged, amount, count
from verifuse.pipeline.lookup.found import FoundRecord, comparisons_table, found_table
from verifuse.pipeline.lookup.layout import RowLayout
from verifuse.pipeline.lookup.loaded import LoadedMerge
from verifuse.results import Result, Run
from verifuse.runs.merged import stored_merge
from verifuse.tables import Sources, Table, read, read_sources

UNUSED_NAMED = 5


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Found(Result):
    found: pl.DataFrame
    """`row` (the first data row is 1), `key` (blank for none), the `probability` that the row belongs to the `nearest`
    entity, `other_keys` that are likely too, the `source` and `record` most like it, the `evidence`, and `file_row`."""
    comparisons: pl.DataFrame
    """The evidence by `row` and `column`: `value`, `found_value`, their `agreement`, and its `weight` in bits."""


class Lookup:
    """The merge in a folder, loaded once and asked many times. It changes nothing, and threads may share it.

    >>> import polars as pl, verifuse
    >>> crm = pl.DataFrame({"name": ["Ann Varga", "Bo Quist"], "email": ["ann@example.org", "bo@example.org"]})
    >>> _ = verifuse.merge({"crm": crm}, identifier="email", out="customers")
    >>> Lookup("customers").find_one({"name": "A. Varga", "email": "Ann@example.org"}).probability
    1.0
    """

    def __init__(self, results: runs.Out) -> None:
        self.results = runs.as_path(results)
        merge = stored_merge(results)
        self._stamp = merge.stamp
        self._merge = LoadedMerge(merge)

    def is_current(self) -> bool:
        """False once another run has been saved in the folder. This object goes on answering from the one it loaded."""
        return runs.stamp(self.results) == self._stamp

    def find_one(self, record: Mapping[str, object], source: str | None = None) -> FoundRecord:
        """One record, as its values by header. `source` names the source that it is from, if any."""
        layout = self._merge.layout(tuple(record), source, "the record")
        if source is not None and layout.source is None:
            raise VerifuseError(f"The merge in {self.results} has no source {source!r}. Name one, or leave it out.")
        if all(value is None or isinstance(value, str) for value in record.values()):
            texts = {header: [value if str(value).strip() else None] for header, value in record.items()}
            row = pl.DataFrame(texts, dict.fromkeys(texts, pl.String))
        else:
            row = read(pl.DataFrame([dict(record)])).frame
        return next(self._merge.find(row, layout), FoundRecord())

    def find(self, file: Sources, *, out: runs.Out | None = None, formats: runs.Formats = None) -> Found:
        """All rows of a table, as `lookup` does."""
        return self._find(_one_table(file, self.results, out), out, formats)

    def _find(self, table: Table, out: runs.Out | None, formats: runs.Formats) -> Found:
        layout = self._merge.layout(tuple(table.frame.columns), table.name, table.origin)
        records = list(self._merge.find(table.frame, layout))
        found = found_table(records).with_columns(file_row=table.places["row"])
        wrong = pl.when(pl.col("key").is_null()).then("probability").otherwise(1 - pl.col("probability"))
        expected_errors = float(found.select(wrong.sum()).item())
        result = Found(
            run=Run("lookup", {"results": str(self.results)}, {"file": [table]}),
            summary=list(_summary(found, layout, expected_errors)),
            expected_errors=expected_errors,
            found=found,
            comparisons=comparisons_table(records),
        )
        return runs.save(result, out, formats)


def lookup(results: runs.Out, file: Sources, *, out: runs.Out | None = None, formats: runs.Formats = None) -> Found:
    """Find new records among the entities of the merge in a folder, with its model. That folder is not changed.

    The records are headed as the merged table or as a source. `NAME=FILE`, or a mapping, says which source they are
    from. `out` is another folder, for the tables. To ask many times, load a `Lookup` once.
    """
    runs.check_formats(formats, out)
    table = _one_table(file, results, out)
    return Lookup(results)._find(table, out, formats)


def _one_table(file: Sources, results: runs.Out, out: runs.Out | None) -> Table:
    if out is not None and runs.as_path(out).resolve() == runs.as_path(results).resolve():
        raise VerifuseError(f"A lookup in {out} would replace the merge that it searches. Choose another -o folder.")
    table, *others = read_sources(file)
    if others:
        raise VerifuseError("A lookup takes one table. Look up the others one after the other.")
    return table


def _summary(found: pl.DataFrame, layout: RowLayout, expected_errors: float) -> Iterator[str]:
    known = found["key"].count()
    yield SummaryLine(
        f"Found {known:,} of {count(found.height, 'row')}; expect about {amount(expected_errors)} wrong.",
        rows=found.height,
        found_rows=known,
    )
    if layout.source is not None and len(layout.mapping.sources) > 1:
        yield SummaryLine(f"Took the rows for new ones of {layout.source}.", source=layout.source)
    if ambiguous := found["other_keys"].count():
        yield SummaryLine(f"More than one entity fits {count(ambiguous, 'row')}.", ambiguous_rows=ambiguous)
    if layout.unused:
        names = abridged(layout.unused, UNUSED_NAMED)
        yield SummaryLine(f"Not used, since the merge has no such column: {names}.", unused_columns=layout.unused)
