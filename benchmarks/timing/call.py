"""Time one of verifuse's functions on frames that are already in memory. Arguments: OUT FUNCTION JSON [ROUNDS]."""

import json
import sys
import time
from pathlib import Path

import polars as pl

import verifuse
from verifuse.crowd.baselines import dawid_skene

out, name, given, *rounds = sys.argv[1:]
files, options = json.loads(given)
frames = {Path(file).stem: pl.read_csv(file, infer_schema=False) for file in files}
if "answers" in options:
    options["answers"] = pl.read_csv(options["answers"], infer_schema=False)
if rounds:  # users have no need to set these, so no option does
    dawid_skene.__kwdefaults__.update(rounds=int(rounds[0]), tolerance=0)
function = getattr(verifuse, name)
start = time.perf_counter()
result = function(frames if len(frames) > 1 else next(iter(frames.values())), **options)
Path(out, "call").write_text(str(time.perf_counter() - start))
for table in {"table", "labels", "matches", "records"} & result.tables().keys():
    getattr(result, table).write_csv(Path(out, f"{table}.csv"))
