"""Merge some files, and time the linking alone, with the parsing that it needs. Arguments: OUT FILE..."""

import sys
import time
from pathlib import Path

import verifuse
from verifuse.pipeline import linking

out, *files = sys.argv[1:]
link = linking.link


def timed(*arguments, **options):
    start = time.perf_counter()
    entities = link(*arguments, **options)
    Path(out, "call").write_text(str(time.perf_counter() - start))
    return entities


linking.link = timed
verifuse.merge(files).records.write_csv(Path(out, "records.csv"))
