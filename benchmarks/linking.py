"""The record linker on tables whose entities are known: `python benchmarks/linking.py FOLDER [--leave-out] [--write]`.

FOLDER has a folder for each public set, with its files in `sources/` and a `truth.csv` of `source`, `row` and `entity`.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import polars as pl
from link_training.answering import taught_f1
from link_training.cases import LabelledTable
from link_training.training import train
from workloads import link_sets

from verifuse import linkage
from verifuse.linkage.coefficients import Coefficients, default_coefficients
from verifuse.linkage.fitting import fit


def labelled_tables(folder: Path) -> list[LabelledTable]:
    tables = []
    for each in sorted(folder.iterdir()):
        whole = link_sets.public_set(each)
        tables += [LabelledTable.of(each.name, *shape) for shape in [("", whole), *link_sets.shapes(whole)]]
    return tables + [LabelledTable.of(*each) for each in link_sets.generated()]


def figures(tables: Sequence[LabelledTable], rounds: Sequence[Coefficients]) -> pl.DataFrame:
    rows = []
    for table in tables:
        model = fit(table.fields, table.sample(), rounds)
        resolved = table.resolved(model)
        taught = None if table.shape else taught_f1(table, model)[-1]
        rows.append((table.family, table.shape, table.f1(resolved.group), table.calibration_error(resolved), taught))
    return pl.DataFrame(rows, ["set", "shape", "f1", "calibration_error", "f1_after_100_answers"], orient="row")


def left_out(tables: Sequence[LabelledTable], family: str) -> pl.DataFrame:
    """The figures of a set and of all tables cut from it, under coefficients that were fitted without them."""
    rounds = train([table for table in tables if table.family != family])
    return figures([table for table in tables if table.family == family], rounds)


def write(rounds: Sequence[Coefficients]) -> None:
    text = json.dumps([asdict(each) for each in rounds], indent=2)
    Path(linkage.__file__).with_name("data").joinpath("coefficients.json").write_text(text + "\n", encoding="utf-8")


def show(found: pl.DataFrame) -> None:
    with pl.Config(tbl_rows=-1, float_precision=3, tbl_formatting="MARKDOWN", tbl_hide_column_data_types=True):
        print(found)
        print(found.group_by(public=pl.col("shape") == "").agg(pl.col(pl.Float64).mean()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--leave-out", action="store_true", help="score each public set without training on it")
    parser.add_argument("--write", action="store_true", help="fit the coefficients anew, and put them in the package")
    given = parser.parse_args()
    every = labelled_tables(given.folder)
    if given.leave_out:
        show(pl.concat(left_out(every, table.family) for table in every if not table.shape))
    if given.write:
        write(train(every))
    if not given.leave_out:
        show(figures(every, default_coefficients()))
