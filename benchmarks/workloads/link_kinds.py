"""Generated tables of several kinds for the record linker, each with `_source` and `_entity` beside its columns."""

import random
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import accumulate

import polars as pl

Row = dict[str, str | None]
SYLLABLES = [
    a + b + c for a in [*"bcdfghjklmnprstvw", "br", "ch", "st"] for b in "aeiou" for c in ["", "", "n", "r", "l"]
]


class Writer:
    """Draws words with a long tail, and spoils texts as people do."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pool(self, size: int) -> Callable[[], str]:
        words = ["".join(self.random.choices(SYLLABLES, k=self.random.choice([2, 2, 3]))).title() for _ in range(size)]
        weights = list(accumulate((rank + 5) ** -0.9 for rank in range(size)))
        return lambda: self.random.choices(words, cum_weights=weights)[0]

    def digits(self, count: int) -> str:
        return str(self.random.randrange(10 ** (count - 1), 10**count))

    def day(self, first_year: int, years: int) -> date:
        return date(first_year, 1, 1) + timedelta(self.random.randrange(365 * years))

    def typo(self, text: str) -> str:
        place = self.random.randrange(len(text))
        letter = self.random.choice("0123456789" if text[place].isdigit() else "aeinrstl")
        head, tail = text[:place], text[place + 1 :]
        return self.random.choice([head + tail, head + letter + tail, head + tail[:1] + text[place] + tail[1:]])

    def spoil(self, row: Row, stranger: Row, noise: float) -> Row:
        """Mistype, blank or replace some cells."""
        spoiled = dict(row)
        for name, text in row.items():
            if text and self.chance(noise):
                typo = self.typo(text)
                spoiled[name] = self.random.choices(
                    [typo, self.typo(typo or text), None, stranger[name]], [5, 1, 3, 2]
                )[0]
        return spoiled


def labelled(rows: Iterator[tuple[str, int, Row]]) -> pl.DataFrame:
    listed = [{"_source": source, "_entity": str(entity), **row} for source, entity, row in rows]
    return pl.DataFrame(listed, infer_schema_length=None).cast(pl.String)


def persons(
    count: int, copies: Callable[[random.Random], str], noise: float, relatives: float, columns: str, names: int = 5000
) -> pl.DataFrame:
    """`copies` gives a letter for the source of each of a person's records. Relatives share a home and a surname."""
    write = Writer(count)
    first, last, street, city = write.pool(min(names, 600)), write.pool(names), write.pool(1500), write.pool(200)

    def person() -> Row:
        given, family = first(), last()
        return {
            "first name": given,
            "surname": family,
            "born": str(write.day(1935, 70)),
            "street": f"{write.digits(2)} {street()} {write.random.choice(['Road', 'Street', 'Lane'])}",
            "city": city(),
            "phone": f"555-{write.digits(3)}-{write.digits(4)}",
            "email": f"{given}.{family}{write.digits(2)}@example.org".lower() if write.chance(0.7) else None,
            "sex": write.random.choice("FM"),
        }

    def rows() -> Iterator[tuple[str, int, Row]]:
        row = person()
        for entity in range(count):
            shared = [
                "surname",
                "street",
                "city",
                "phone",
                *write.random.choices(["born", "first name", "city"], [1, 1, 14]),
            ]
            row = person() | ({name: row[name] for name in shared} if write.chance(relatives) else {})
            for source in copies(write.random):
                moved = {name: person()[name] for name in ("street", "city")} if write.chance(0.04) else {}
                yield source, entity, write.spoil(row | moved, person(), noise)

    return labelled(rows()).select("_source", "_entity", *columns.split(","))


def payments(count: int) -> pl.DataFrame:
    """Money that leaves one account and arrives days later, less a fee and with a shortened note."""
    write = Writer(count)
    name = write.pool(count // 8)

    def rows() -> Iterator[tuple[str, int, Row]]:
        for entity in range(count):
            day, amount = write.day(2022, 1), write.random.lognormvariate(5, 2)
            note = (
                f"{name()} {name()[0]} {write.random.choice(['payment', 'donation', 'rent', 'BGC', write.digits(6)])}"
            )
            yield "sent", entity, {"date": str(day), "note": note[:16], "amount": f"{amount:.2f}"}
            day += timedelta(int(write.random.expovariate(0.3)))
            amount *= write.random.choice([1, write.random.uniform(0.97, 1)])
            yield (
                "received",
                entity,
                {"date": str(day), "note": note[: write.random.choice([9, 12, 30])], "amount": f"{amount:.2f}"},
            )

    return labelled(rows())


def songs(count: int, sources: str, alone: int = 4) -> pl.DataFrame:
    """The tracks of albums, in catalogues that each write them in their own way."""
    write = Writer(count)
    word, artist = write.pool(4000), write.pool(3000)

    def rows() -> Iterator[tuple[str, int, Row]]:
        album: Row = {}
        for entity in range(count):
            if not album or write.chance(0.6):
                year = str(write.random.randrange(1960, 2020))
                album = {"artist": f"{artist()} {artist()}", "album": f"{word()} {word()}", "year": year}
            title = " ".join(word() for _ in range(write.random.randint(1, 4)))
            song = album | {"title": title, "number": str(write.random.randint(1, 14)), "length": write.digits(3)}
            for place in write.random.sample(range(5), write.random.choice([1] * alone + [2, 2, 3, 4, 5])):
                row = write.spoil(song, dict.fromkeys(song), 0.2)
                restyled = [
                    {"title": f"{title} - {song['album']}", "album": None},
                    {"title": f"{song['artist']} - {title}", "artist": None},
                    {"title": f"00{song['number']}-{title}", "length": f"{song['length']}000"},
                    {"year": f"'{song['year'][2:]}"},
                    {},
                ]
                yield sources[place % len(sources)], entity, row | restyled[place]

    return labelled(rows())


def institutes(count: int) -> pl.DataFrame:
    """One column of free text, in groups of up to hundreds."""
    write = Writer(count)
    word, city, topic = write.pool(3000), write.pool(300), write.pool(12)

    def rows() -> Iterator[tuple[str, int, Row]]:
        for entity in range(count):
            name = f"{word()} {word()} {write.random.choice(['University', 'Institute', 'Research Center', 'Inc'])}"
            town, postcode = city(), write.digits(5)
            for _ in range(max(1, 400 // (entity + 1))):
                parts = {f"Department of {topic()}": 0.3, name: 1, town: 0.6, postcode: 0.2}
                text = ", ".join(part for part, share in parts.items() if write.chance(share))
                text = text.replace("University", "Univ.") if write.chance(0.3) else text
                yield (
                    "a",
                    entity,
                    {"row": f"r_{write.digits(9)}", "affiliation": write.typo(text) if write.chance(0.1) else text},
                )

    return labelled(rows())


def variants(count: int, copies: Callable[[random.Random], str]) -> pl.DataFrame:
    """Goods that come in several sizes, in shops that agree on the titles and seldom on the prices."""
    write = Writer(count)
    brand, word, thing = write.pool(60), write.pool(2000), write.pool(40)

    def rows() -> Iterator[tuple[str, int, Row]]:
        for family in range(count):
            maker, name, unit = brand(), f"{word()} {thing()}", write.random.choice(["GB", "ml", "mg", "cm"])
            price = write.random.lognormvariate(3.5, 1)
            for size in write.random.sample([8, 16, 32, 50, 250, 500], write.random.choice([1, 1, 1, 2, 3])):
                for source in copies(write.random):
                    title = f"{maker} {name} {size} {unit}" + (" New" if write.chance(0.1) else "")
                    paid = price * size**0.2 * write.random.uniform(0.9, 1.1)
                    yield source, family * 1000 + size, {"title": title, "brand": maker, "price": f"{paid:.2f}"}

    return labelled(rows())


def directories(count: int, sources: str, wrong: float) -> pl.DataFrame:
    """Lists that agree on what each thing is called, and often on little else."""
    write = Writer(count)
    word, kind, place = write.pool(count), write.pool(12), write.pool(30)

    def details() -> Row:
        size = f"{write.random.lognormvariate(4, 1):.1f}"
        return {"date": str(write.day(2015, 8)), "size": size, "place": place(), "staff": write.digits(3)}

    def rows() -> Iterator[tuple[str, int, Row]]:
        for entity in range(count):
            name, true = f"{word()} {word()} {kind()}", details()
            for source in (source for source in sources if write.chance(0.65)):
                other = details()
                row = {column: other[column] if write.chance(wrong) else true[column] for column in true}
                yield source, entity, write.spoil(row, other, 0.1) | {"name": name + " Ltd" * write.chance(wrong / 5)}

    return labelled(rows())
