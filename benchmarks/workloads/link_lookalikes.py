"""Generated tables full of records that resemble each other and are different things."""

import random
from collections.abc import Callable, Iterator
from datetime import timedelta

import polars as pl

from workloads.link_kinds import Row, Writer, labelled

Copies = Callable[[random.Random], str]
"""Draws a letter for the source of each of a thing's records."""
VARIANTS = [
    ("8 GB", "16 GB", "64 GB"),
    ("0.5 m", "2 m", "5 m"),
    ("20 mg", "20 mcg", "200 mg"),
    ("X12", "X12+", "X14"),
    ("Black", "White", "Navy"),
    ("Small", "Medium", "Large"),
    ("Scented", "Unscented", "Lemon"),
    ("II", "III", "IV"),
    ("S", "L", "XL"),
    ("+1.50", "-1.50", "+2.50"),
]


def _with_lookalikes(
    write: Writer, count: int, copies: Copies, share: float, family: Callable[[], tuple[Row, Row]], noise: float
) -> pl.DataFrame:
    """Some things come with a look-alike. Often each of the two is in one source only, with no rival."""

    def rows() -> Iterator[tuple[str, int, Row]]:
        for entity in range(count):
            row, other = family()
            sources = copies(write.random)
            placed = [(source, 2 * entity, row) for source in sources]
            if write.chance(share):
                twins = [(source, 2 * entity + 1, other) for source in copies(write.random)]
                if len(sources) > 1 and write.chance(0.7):
                    twins = [(placed.pop()[0], 2 * entity + 1, other)]
                placed += twins
            for source, number, each in placed:
                yield source, number, write.spoil(each, dict.fromkeys(each), noise)

    return labelled(rows())


def families(count: int, copies: Copies, share: float, noise: float) -> pl.DataFrame:
    """People with their twins, their spouses, and their children of the same name."""
    write = Writer(count)
    first, last, street = write.pool(600), write.pool(5000), write.pool(1500)
    is_split = write.chance(0.5)
    extra = write.random.sample(["phone", "city", "street"], write.random.choice([1, 2, 2, 3]))

    def family() -> tuple[Row, Row]:
        given, surname, born = first(), last(), write.day(1935, 40)
        home = {"street": f"{write.digits(2)} {street()} Road", "phone": f"555-{write.digits(3)}-{write.digits(4)}"}
        home["city"] = street()
        later = born + timedelta(write.random.randrange(400, 12_000))
        relative = write.random.choice([(first(), born), (given, later), (first(), later), (given + "ne", later)])

        def person(name: str, day: object) -> Row:
            names = {"first name": name, "surname": surname} if is_split else {"name": f"{name} {surname}"}
            return {**names, "born": str(day), **{column: home[column] for column in extra}}

        return person(given, born), person(*relative)

    return _with_lookalikes(write, count, copies, share, family, noise)


def goods(count: int, copies: Copies, share: float, noise: float) -> pl.DataFrame:
    """Products with a variant that one word of the title tells apart."""
    write = Writer(count)
    brand, word, thing = write.pool(60), write.pool(2000), write.pool(20)

    def family() -> tuple[Row, Row]:
        name = " ".join([brand(), word(), thing()][: write.random.choice([1, 2, 3, 3])])
        name = name if " " in name else word() + word().lower()
        one, other = write.random.sample(write.random.choice(VARIANTS), 2)
        price = write.random.lognormvariate(3.5, 1)
        other_price = price * write.random.choice([1, 1.02, 1.1, 1.4])
        return (
            {"title": f"{name} {one}", "price": f"{price:.2f}"},
            {"title": f"{name} {other}", "price": f"{other_price:.2f}"},
        )

    return _with_lookalikes(write, count, copies, share, family, noise)


def shirts(count: int, sources: str) -> pl.DataFrame:
    """Goods whose variants differ only in a column with few values."""
    write = Writer(count)
    word = write.pool(2000)

    def rows() -> Iterator[tuple[str, int, Row]]:
        for family in range(count):
            row: Row = {"name": f"{word()} {word()}", "maker": word(), "price": write.digits(3)}
            for size in write.random.sample(range(4), 3):
                for source in (source for source in sources if write.chance(0.6)):
                    yield source, 4 * family + size, write.spoil(row, row, 0.02) | {"size": "SMLX"[size]}

    return labelled(rows())


def orders(count: int, copies: Copies) -> pl.DataFrame:
    """Customers who buy again and again, and often the same thing."""
    write = Writer(count)
    word = write.pool(3000)
    customers = [(f"{word()} {word()}", word()) for _ in range(count // 6 + 1)]
    items = [(f"{word()} {word()}", write.random.lognormvariate(3, 1)) for _ in range(count // 30 + 3)]

    def rows() -> Iterator[tuple[str, int, Row]]:
        for entity in range(count):
            (customer, city), (item, price) = write.random.choice(customers), write.random.choice(items)
            amount = f"{price * write.random.choice([1, 1, 2, 3]):.2f}"
            row: Row = {"date": str(write.day(2021, 2)), "customer": customer, "city": city, "item": item}
            for source in copies(write.random):
                yield source, entity, write.spoil(row | {"amount": amount}, dict.fromkeys([*row, "amount"]), 0.1)

    return labelled(rows())


def firms(count: int, copies: Copies, letters: str = "") -> pl.DataFrame:
    """Firms, some with branches or under one roof, whose names and addresses everyone shortens differently.

    `letters` replace the Latin ones, and the spaces go.
    """
    write = Writer(count)
    word, street, city, trade = write.pool(6000), write.pool(500), write.pool(40), write.pool(30)
    forms = [("Limited", "Ltd", ""), ("Incorporated", "Inc.", ""), ("Corporation", "Corp", "Co"), ("", "", "Group")]
    script = str.maketrans("abcdefghijklmnopqrstuvwxyz", letters, " ") if letters else {}

    def rows() -> Iterator[tuple[str, int, Row]]:
        name, place, town = "", "", ""
        for entity in range(count):
            kin = write.random.choices(["none", "branch", "roof"], [20, 1, 1])[0] if entity else "none"
            if kin != "branch":
                name = " ".join(word() for _ in range(write.random.choice([1, 1, 2])))
            if kin != "roof":
                place, town = f"{write.digits(write.random.randint(2, 4))} {street()}", city()
            sector, form, phone = trade(), write.random.choice(forms), f"0{write.digits(2)} {write.digits(7)}"
            for source in copies(write.random):
                row: Row = {
                    "name": f"{name} {sector if write.chance(0.7) else ''} {write.random.choice(form)}".strip(),
                    "address": place + write.random.choice([" Street", " St.", " St", f" St. near {street()}"]),
                    "city": town if write.chance(0.8) else f"{town} City",
                    "phone": phone if write.chance(0.85) else phone[:-3] + write.digits(3),
                    "sector": sector if write.chance(0.6) else trade(),
                }
                row = write.spoil(row, dict.fromkeys(row), 0.08)
                yield source, entity, {key: text and text.lower().translate(script) for key, text in row.items()}

    return labelled(rows())


def results(count: int, copies: Copies) -> pl.DataFrame:
    """Pupils, each with a row for each of several exams."""
    write = Writer(count)
    word, school, subject = write.pool(3000), write.pool(20), write.pool(12)

    def rows() -> Iterator[tuple[str, int, Row]]:
        for pupil in range(count):
            row: Row = {"name": f"{word()} {word()}", "school": school(), "email": f"{word()}{pupil}@example.org"}
            for exam, title in enumerate(sorted({subject() for _ in range(write.random.randint(1, 6))})):
                sat = row | {"subject": title, "date": str(write.day(2023, 1)), "score": write.digits(2)}
                for source in copies(write.random):
                    yield source, 10 * pupil + exam, write.spoil(sat, dict.fromkeys(sat), 0.03)

    return labelled(rows())


def namesakes(count: int, copies: Copies, share: float) -> pl.DataFrame:
    """People who share a name and nothing else, and records that give only the name."""
    write = Writer(count)
    first, last, town = write.pool(600), write.pool(5000), write.pool(60)
    other = write.random.choice(["town", "born"])

    def rows() -> Iterator[tuple[str, int, Row]]:
        name = ""
        for entity in range(count):
            name = name if entity and write.chance(share) else f"{first()} {last()}"
            details = {"town": town(), "born": str(write.day(1935, 70))}
            for source in copies(write.random):
                yield source, entity, {"name": name, other: None if write.chance(0.1) else details[other]}

    return labelled(rows())
