"""Columns that rules tie together: inferred jointly (`propagation`), then made to obey (`enforcement`)."""
