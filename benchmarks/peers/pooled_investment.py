"""truthdiscovery's PooledInvestment at its defaults. Arguments: OUT CLAIMS."""

import csv
import sys
from pathlib import Path
from types import ModuleType

sys.modules["cairo"] = ModuleType("cairo")  # only its drawings need Cairo, which would have to be compiled
from truthdiscovery import Dataset, PooledInvestment  # noqa: E402

out, file = map(Path, sys.argv[1:])
with file.open(newline="") as claims:
    (_, _, *columns), *rows = csv.reader(claims)
triples = (
    (source, (key, column), value)
    for source, key, *values in rows
    for column, value in zip(columns, values, strict=True)
)
result = PooledInvestment().run(Dataset(triples))
with (out / "table.csv").open("w", newline="") as table:
    writer = csv.writer(table)
    writer.writerow(["key", *columns])
    for key in dict.fromkeys(row[1] for row in rows):
        writer.writerow([key, *(next(result.get_most_believed_values((key, column))) for column in columns)])
