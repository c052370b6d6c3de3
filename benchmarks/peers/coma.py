"""Valentine's COMA at its defaults, and with the values too where tables have rows. Arguments: OUT TABLE..."""

import sys
from pathlib import Path

import pandas as pd
from valentine import valentine_match
from valentine.algorithms import Coma

out, *files = map(Path, sys.argv[1:])
tables = [pd.read_csv(file) for file in files]
matches = valentine_match(tables, Coma(use_instances=any(map(len, tables))), [file.stem for file in files])
pairs = [(pair.source_table, pair.source_column, pair.target_table, pair.target_column, "true") for pair in matches]
pd.DataFrame(pairs, columns=["left_source", "left", "right_source", "right", "match"]).to_csv(out / "matches.csv")
