"""Deciding cells: from rows of claims to one value a cell, under the user's rules.

`rows`, `indexing`, `profiling` and `encoding` turn the input into `claims`. `joint` is the default method, and lists
its steps in order; docs/methods/cells.md has their formulas. `baselines` has the published methods. `outcome`,
`estimate` and `evidence` turn verdicts into tables.
"""
