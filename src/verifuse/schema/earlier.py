"""What a merge takes over about its columns from the last run into its folder, so that the table keeps its form."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Self

import polars as pl

SourceHeader = tuple[str, str]


@dataclass(frozen=True)
class EarlierColumns:
    names: Mapping[SourceHeader, str] = field(default_factory=dict)
    """The name of the output column that each column was copied into."""
    references: Collection[SourceHeader] = ()
    """The columns whose unit or vocabulary their output column had."""

    @classmethod
    def of(cls, routes: pl.DataFrame) -> Self:
        """From a run's stored `headers`. Those of version 1 hand on every name, and have no references."""
        lasting = routes.get_column("lasting_name", default=routes["merged"])
        columns = routes.select("source", "column").rows()
        is_reference = routes.get_column("is_reference", default=pl.Series([False] * routes.height))
        return cls(
            {column: name for column, name in zip(columns, lasting, strict=True) if name is not None},
            {column for column, flag in zip(columns, is_reference, strict=True) if flag},
        )
