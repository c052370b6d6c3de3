"""What the sources themselves tell about their columns. No answer changes it, so rounds of review share it."""

from collections.abc import Sequence
from functools import cached_property

from verifuse.inference.arrays import Ints
from verifuse.schema import linked_rows
from verifuse.schema.relations.columns import LinkedColumns, source_columns
from verifuse.schema.relations.composites import Composite, find_composites
from verifuse.schema.relations.headers import HeaderComparer
from verifuse.schema.relations.known_composites import known_composites
from verifuse.schema.relations.verdicts import ColumnJudge
from verifuse.schema.reshaping import SplitTrials
from verifuse.schema.similarity import ColumnSimilarity
from verifuse.tables import Table


class RowEvidence:
    """What one sample of linked rows shows."""

    def __init__(self, linked: LinkedColumns, headers: HeaderComparer) -> None:
        self.judge = ColumnJudge(linked, headers)

    @cached_property
    def composites(self) -> Sequence[Composite]:
        return [*find_composites(self.judge.linked), *known_composites(self.judge.linked, self.judge.headers)]


class SchemaEvidence:
    """The tables may be samples of the sources. Samples by a hash of a shared value keep the most duplicates."""

    def __init__(self, tables: Sequence[Table], embeddings: str | None = None) -> None:
        self.tables = tables
        self.similarity = ColumnSimilarity(tables, embeddings)
        self.columns = source_columns(tables, self.similarity)
        self.trials = SplitTrials()
        self._headers = HeaderComparer([column.header for column in self.columns])
        self.from_duplicates = self._from_rows(self.similarity.duplicates.rows)

    def from_links(self, group_of_row: Ints) -> RowEvidence:
        """Two tables whose duplicates were a full and clean sample keep that one, with all that it has shown."""
        duplicates = self.similarity.duplicates
        ample = {pair: duplicates.rows[pair] for pair in duplicates.ample}
        links = linked_rows.from_groups(self.tables, group_of_row, known=ample)
        return self._from_rows(ample | links) if links else self.from_duplicates

    def _from_rows(self, rows: linked_rows.LinkedRows) -> RowEvidence:
        return RowEvidence(LinkedColumns(self.columns, rows), self._headers)
