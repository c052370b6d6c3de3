"""How alike two columns are: by their names, by their values, and in rows that describe the same thing."""

from verifuse.schema.similarity.model import ColumnSimilarity

__all__ = ["ColumnSimilarity"]
