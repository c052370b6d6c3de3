"""Deciding cells: from rows of claims to one value a cell, under the user's rules.

`rows` and `claims` code the input. `joint` is the default method, and runs `weighing`, `teaching`, `policies` and
`tied` in turn. `baselines` has the published methods. `outcome` and `evidence` turn verdicts into tables.
"""
