import random
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from hypothesis import Phase, settings

# An example may be a whole run, so shrinking one could take minutes.
settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, database=None, phases=[Phase.explicit, Phase.generate]
)
settings.load_profile("quick")


@pytest.fixture
def write(tmp_path):
    """Write a text file into the test's folder, and give its path."""

    def write(name, text):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def cli(tmp_path):
    """Run the installed command in the test's folder."""

    def cli(*arguments):
        command = [Path(sys.executable).with_name("verifuse"), *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return cli


SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@pytest.fixture
def table():
    """A frame of text from a header and rows, each written with `|` between its cells."""

    def table(header, *rows):
        cells = [[cell or None for cell in row.split("|")] for row in rows]
        return pl.DataFrame(cells, schema=dict.fromkeys(header.split("|"), pl.String), orient="row")

    return table


@pytest.fixture
def people():
    """Invented people; `number` is the truth about who is who."""
    rng = random.Random(1)

    def words(count):
        return ["".join(rng.choices(SYLLABLES, k=3)).title() for _ in range(count)]

    first, last, towns = words(60), words(200), words(25)
    rows = [
        {
            "number": number,
            "name": f"{rng.choice(first)} {rng.choice(last)}",
            "town": rng.choice(towns),
            "born": f"{rng.randint(1950, 2000)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            "pay": str(rng.randint(200, 900) * 100),
        }
        for number in range(300)
    ]
    return pl.DataFrame(rows)


@pytest.fixture
def feeds(people):
    """Three overlapping parts of `people` with their own headers, formats and typos; and each row's true number."""
    parts = {"crm": people[:200], "hr": people[100:], "web": people.gather_every(2)}
    parts = {name: part.sample(fraction=1, shuffle=True, seed=len(name)) for name, part in parts.items()}
    typo = pl.when(pl.col("number") % 7 == 0).then(pl.col("name").str.slice(1)).otherwise("name")
    european = pl.col("born").str.to_date().dt.strftime("%d.%m.%Y")
    files = {
        "crm": parts["crm"].drop("number"),
        "hr": parts["hr"].select(Employee=typo, Salary="pay", DOB=european, City=pl.col("town").str.to_uppercase()),
        "web": parts["web"].select(c1="town", c2="name", c3="born"),
    }
    return files, pl.concat(part["number"] for part in parts.values())
