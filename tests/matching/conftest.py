import random

import polars as pl
import pytest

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
