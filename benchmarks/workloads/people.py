"""Three lists of people with their own headers and date formats, with typing mistakes and blanks, and no shared key."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from workloads.scores import f1
from workloads.texts import DATES, skewed, words

HEADERS = {
    "crm": ("first_name", "last_name", "birth_date", "city", "email"),
    "billing": ("FirstName", "Surname", "DateOfBirth", "Town", "EmailAddress"),
    "support": ("given name", "family name", "born", "city name", "e-mail"),
}
POPULATION = 1.5
"""People in all, for each row of one list."""
TYPOS, BLANKS, NO_EMAIL = 0.05, 0.03, 0.4


@dataclass(frozen=True)
class Linkable:
    files: list[Path]
    truth: pl.DataFrame

    def f1(self, out: Path) -> float:
        """Over the pairs of records that share a key in records.csv."""
        records = pl.read_csv(out / "records.csv", infer_schema_length=None).join(self.truth, on=["source", "row"])

        def pairs(*by: str) -> int:
            sizes = records.group_by(by).len()["len"].cast(int)
            return (sizes * (sizes - 1) // 2).sum()

        return f1(pairs("key", "entity"), pairs("key"), pairs("entity"))


def people(folder: Path, rows: int) -> Linkable:
    rng = np.random.default_rng(0)
    everyone, files, truth = _population(int(rows * POPULATION), rng), [], []
    for (source, headers), dates in zip(HEADERS.items(), DATES, strict=False):
        person = rng.choice(everyone.height, rows, replace=False)
        table = pl.DataFrame(_spoil(column, rng) for column in everyone[person])
        filled = table.select(~pl.all_horizontal(pl.all().is_null())).to_series()  # an empty row is not a record
        table, person = table.filter(filled), person[filled.to_numpy()]
        files.append(folder / f"{source}.csv")
        renamed = dict(zip(table.columns, headers, strict=True))
        table.with_columns(pl.col("dob").dt.to_string(dates)).rename(renamed).write_csv(files[-1])
        table.with_row_index("row", 1).with_columns(source=pl.lit(source)).write_csv(aligned(files[-1]))
        truth.append(pl.DataFrame({"source": source, "row": np.arange(len(person)) + 1, "entity": person}))
    return Linkable(files, pl.concat(truth))


def aligned(file: Path) -> Path:
    """The file with the same rows under one header, with ISO dates and a row number, as a record linker needs them."""
    return file.with_suffix(".aligned.csv")


def _population(count: int, rng: np.random.Generator) -> pl.DataFrame:
    first, last, city = (words(size, rng).gather(skewed(size, count, rng)) for size in (3000, 30_000, 1000))
    dob = pl.Series(rng.integers(-12_000, 13_000, count)).cast(pl.Date)
    email = (
        first + "." + last + pl.Series(rng.integers(100, size=count)).cast(str) + "@example.org"
    ).str.to_lowercase()
    return pl.DataFrame({"first": first, "last": last, "dob": dob, "city": city, "email": email})


def _spoil(column: pl.Series, rng: np.random.Generator) -> pl.Series:
    """Drop a letter from some texts, move some dates by a few days, and blank some cells."""
    chance, place = pl.Series(rng.random(len(column))), pl.Series(rng.integers(1, 8, len(column)))
    if column.dtype == pl.Date:
        mistyped = (column.cast(int) + place).cast(pl.Date)
    else:
        mistyped = pl.select(pl.lit(column).str.head(place) + pl.lit(column).str.slice(place + 1)).to_series()
    blank = NO_EMAIL if column.name == "email" else BLANKS
    return column.zip_with(chance < 1 - TYPOS, mistyped).set(chance < blank, None)


def one_file(made: Linkable) -> Linkable:
    """All lists in one file, to be freed of duplicates."""
    file = made.files[0].with_name("everyone.csv")
    pl.concat(pl.read_csv(aligned(each)) for each in made.files).drop("row", "source").write_csv(file)
    return Linkable([file], made.truth.with_columns(source=pl.lit(file.stem), row=pl.int_range(pl.len()) + 1))


def next_week(made: Linkable) -> None:
    """Blank the last cell of every twentieth row."""
    for file in made.files:
        table = pl.read_csv(file, infer_schema=False)
        table.with_columns(pl.when(pl.int_range(pl.len()) % 20 > 0).then(table.columns[-1])).write_csv(file)
