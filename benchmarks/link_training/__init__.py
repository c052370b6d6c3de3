"""Fitting and judging the record linker's coefficients on tables whose entities are known."""
