"""Deciding cells: from rows of claims to one value a cell, under the user's rules.

`rows`, `encoding` and `claims` code the input. `joint` is the default method: it fits the sources' `accuracy`, adds
people's `feedback` and the user's `policies`, and applies the `rules`. `baselines` has the published methods.
`outcome` and `evidence` turn verdicts into tables.
"""
