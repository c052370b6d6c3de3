"""A finished merge with its indexes, and the decision on each new record.

A copy of a stored record has that record's key. Next, the user's key or identifier decides. The model judges the rest.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from verifuse.errors import VerifuseError
from verifuse.inference.arrays import Bools, Ints
from verifuse.linkage.candidates import columns_of
from verifuse.linkage.levels import Level
from verifuse.linkage.lookup.cells import RowReader
from verifuse.linkage.lookup.identifiers import IdentifierIndex
from verifuse.linkage.lookup.index import ExactIndex
from verifuse.linkage.lookup.parameters import LOOKUP
from verifuse.linkage.lookup.search import EntityCandidates, EntitySearch
from verifuse.linkage.records import Records
from verifuse.linkage.register.ids import content_digests
from verifuse.linkage.tokens import tokenize
from verifuse.phrases import listed
from verifuse.pipeline.lookup.found import ColumnEvidence, FoundRecord
from verifuse.pipeline.lookup.layout import RowLayout, row_layout
from verifuse.runs.merged import StoredMerge

LAYOUTS_KEPT = 64


class LoadedMerge:
    """Nothing in it changes once it is built, so threads may share it."""

    def __init__(self, merge: StoredMerge) -> None:
        self._merge = merge
        records = Records(merge.sources, merge.mapping)
        self._sources = [table.name for table in records.tables]
        self._named = records.named.with_columns(key=merge.keys)
        self._cells = records.frame
        self._first_row = records.first_row
        self._entity = merge.keys.hash().rank("dense").to_numpy().astype(np.int32)
        self._copies = ExactIndex(records.named["digest"].to_numpy(), np.arange(len(records)), self._entity)
        controls = merge.controls
        self._identifiers = [IdentifierIndex(records, columns, self._entity) for columns in controls.identifiers]
        self._has_record_of = {
            name: np.bincount(self._entity, records.source == self._sources.index(name)) > 0
            for name in controls.no_duplicates
        }
        self._search = None
        if merge.model is not None and merge.pairs is not None:
            columns = columns_of(records, [field.name for field in merge.model.fields])
            self._reader = RowReader(records, columns)
            tokenized = tokenize(columns, records.source, merge.model.fields)
            self._search = EntitySearch(tokenized, self._entity, merge.pairs, merge.model)
        self.layout = lru_cache(LAYOUTS_KEPT)(self._layout)

    def find(self, rows: pl.DataFrame, layout: RowLayout) -> Iterator[FoundRecord]:
        for some in rows.iter_slices(LOOKUP.records_at_once):
            yield from self._find(some, layout)

    def _layout(self, headers: tuple[str, ...], name: str | None, origin: str) -> RowLayout:
        merge = self._merge
        layout = row_layout(headers, name, origin, merge.mapping, merge.output_mapping)
        if self._search is None and not set(merge.controls.key) <= layout.columns():
            raise VerifuseError(f"This merge goes by {listed(merge.controls.key)}, which {origin} lacks. Add it.")
        return layout

    def _find(self, given: pl.DataFrame, layout: RowLayout) -> list[FoundRecord]:
        rows = layout.apply(given)
        by_identifier = [index.find(rows) for index in self._identifiers]
        found: dict[int, FoundRecord] = {}
        if self._search is not None:
            candidates = self._candidates(self._search, rows, layout.source)
            is_barred = self._barred(candidates, [has_value for _, has_value in by_identifier], layout.source)
            found |= self._likeliest(self._search, candidates, np.flatnonzero(~is_barred), rows)
        for index, (record, _) in zip(self._identifiers, by_identifier, strict=True):
            found |= self._certain(record, rows, index.columns)
        for source in self._merge.sources:
            if (own := layout.as_whole_source(source.table, given)) is not None:
                digests = content_digests(source.table.name, own).to_numpy()
                found |= self._certain(self._copies.find(digests), rows, rows.columns)
        return [found.get(number, FoundRecord()) for number in range(rows.height)]

    def _candidates(self, search: EntitySearch, rows: pl.DataFrame, name: str | None) -> EntityCandidates:
        source = np.full(rows.height, len(self._sources) if name is None else self._sources.index(name), np.int32)
        return search.search(tokenize(self._reader.read(rows, source), source, search.model.fields))

    def _barred(self, candidates: EntityCandidates, has_values: Sequence[Bools], source: str | None) -> Bools:
        """The entities that have another identifier, or already have a record of a source without duplicates."""
        entity = self._entity[candidates.record]
        is_barred = np.zeros(len(entity), bool)
        for index, has_value in zip(self._identifiers, has_values, strict=True):
            is_barred |= has_value[candidates.query] & index.is_identified[entity]
        if source in self._has_record_of:
            is_barred |= self._has_record_of[source][entity]
        return is_barred

    def _likeliest(
        self, search: EntitySearch, candidates: EntityCandidates, allowed: Ints, rows: pl.DataFrame
    ) -> dict[int, FoundRecord]:
        model = search.model
        order = allowed[np.lexsort((-candidates.probability[allowed], candidates.query[allowed]))]
        queries, first = np.unique(candidates.query[order], return_index=True)
        best = order[first]
        others: dict[int, tuple[str, ...]] = {}
        for each in np.delete(order, first):
            if candidates.probability[each] > model.threshold:
                query = int(candidates.query[each])
                others[query] = (*others.get(query, ()), self._named["key"][int(candidates.record[each])])

        compared = candidates.comparisons.take(best)
        levels = compared.level.T.tolist()
        weights = model.match_weights(compared).T.astype(float).round(1).tolist()
        names = [field.name for field in model.fields]
        found = {}
        for place, (query, nearest, cells) in enumerate(self._shown(queries, candidates.record[best], rows, names)):
            evidence = [
                ColumnEvidence(name, *texts, Level(level).label, weight)
                for name, texts, level, weight in zip(names, cells, levels[place], weights[place], strict=True)
                if level != Level.BLANK
            ]
            chance = float(candidates.probability[best[place]])
            found[query] = nearest._replace(
                key=nearest.key if chance > model.threshold else None,
                probability=round(chance, 4),
                other_keys=others.get(query, ()),
                evidence=tuple(sorted(evidence, key=lambda column: -(column.weight or 0))),
            )
        return found

    def _certain(self, record: Ints, rows: pl.DataFrame, names: Sequence[str]) -> dict[int, FoundRecord]:
        """`record` has the stored record that equals each row in these columns, or -1."""
        queries = np.flatnonzero(record >= 0)
        found = {}
        for query, same, cells in self._shown(queries, record[queries], rows, names):
            filled = ((name, texts) for name, texts in zip(names, cells, strict=True) if texts[0] is not None)
            evidence = tuple(ColumnEvidence(name, *texts, Level.EQUAL.label, None) for name, texts in filled)
            found[query] = same._replace(evidence=evidence)
        return found

    def _shown(
        self, queries: Ints, records: Ints, rows: pl.DataFrame, names: Sequence[str]
    ) -> Iterator[tuple[int, FoundRecord, list[tuple[str | None, str | None]]]]:
        """For pairs of a new and a stored record: the stored one as a certain find, and both texts in each column."""
        if not len(queries):
            return
        named = self._named[records].iter_rows(named=True)
        new = rows[queries].iter_rows(named=True)
        stored = self._cells[self._first_row[records]].iter_rows(named=True)
        for query, record, one, other in zip(queries.tolist(), named, new, stored, strict=True):
            found = FoundRecord(record["key"], 1.0, record["key"], (), record["source"], record["record"])
            yield query, found, [(one[name], other[name]) for name in names]
