"""Tables whose rows have a known entity: public sets, and other shapes cut from them."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from verifuse.feedback import read_feedback
from verifuse.linkage.records import Records
from verifuse.linkage.register.ids import SourceRecords
from verifuse.pipeline import matching
from verifuse.tables import read_sources
from workloads.link_kinds import directories, institutes, payments, persons, songs, variants
from workloads.link_lookalikes import Copies, families, firms, goods, namesakes, orders, results, shirts

LABELS = ["_source", "_entity"]


def public_set(folder: Path) -> pl.DataFrame:
    """All rows of `sources/` under the columns that `merge` matches them into, with the entities of `truth.csv`."""
    tables = read_sources(sorted((folder / "sources").iterdir()))
    schema = matching.match(tables, read_feedback([], [], ["pairs"]), matching.MatchOptions())
    records = Records([SourceRecords.of(table) for table in tables], schema.mapping)
    truth = pl.read_csv(folder / "truth.csv", infer_schema=False).cast({"row": pl.UInt32})
    rows = records.rows.join(truth, on=["source", "row"], how="left", maintain_order="left")
    return records.frame.with_columns(_source=rows["source"], _entity=rows["entity"])


def shapes(table: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    """The same kind of data with other rates of duplicates, in other numbers of files, and with fewer rows."""
    table = table.sample(fraction=1, shuffle=True, seed=0)
    entities = table["_entity"].unique(maintain_order=True)
    draw = pl.col("_entity").replace_strict(entities, pl.int_range(len(entities), eager=True) / len(entities))
    place = pl.int_range(pl.len()).over("_entity")
    one_file = pl.lit("a").alias("_source")

    def about(rows: int, of: pl.DataFrame) -> pl.DataFrame:
        return of.filter(draw < rows / of.height)

    few_twice = table.filter((place == 0) | ((place == 1) & (draw * 997 % 1 < 0.12)))
    yield "few twice", about(4000, few_twice).with_columns(one_file)
    if table["_source"].n_unique() > 1:
        yield "stacked", about(4000, table).with_columns(one_file)
        yield "little overlap", about(4000, table.filter((place == 0) | (draw * 997 % 1 < 0.2)))
        yield "unmatched", _unmatched(about(2000, table))
        main_source = table.filter(pl.col("_source") == table["_source"].mode().sort()[0])
        yield "none twice", about(3000, main_source.filter(place == 0))
    else:
        halves = pl.when(place % 2 == 0).then(pl.lit("a")).otherwise(pl.lit("b")).alias("_source")
        yield "two lists", table.filter(place < 2, (place == 0) | (draw * 997 % 1 < 0.7)).with_columns(halves)
        one_clean = pl.when(place == 0).then(pl.lit("a")).otherwise(pl.lit("b")).alias("_source")
        yield "one clean list", about(3000, table.filter(place < 5)).with_columns(one_clean)
    cells = pl.concat_str(pl.exclude(LABELS), separator=" ", ignore_nulls=True)
    yield "one column", about(1500, table).select(*LABELS, text=cells)
    yield "small", about(150, table.filter(place < 6))
    yield "tiny", about(24, table.filter(place < 3))


def _unmatched(table: pl.DataFrame) -> pl.DataFrame:
    """As if no column had been matched."""
    parts = table.partition_by("_source", as_dict=True).items()
    return pl.concat(
        (part.select(*LABELS, pl.exclude(LABELS).name.suffix(name)) for (name,), part in parts), how="diagonal"
    )


def _half_blank(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.when(pl.int_range(pl.len()) % 5 < 2).then(pl.col("email", "phone")))


def generated() -> Iterator[tuple[str, str, pl.DataFrame]]:
    """Each generated table with its family and its name."""

    def one_of(*options: str) -> Copies:
        return lambda draw: draw.choice(options)

    two_lists = one_of("a", "b", "ab", "ab")
    few_twice = one_of(*["a"] * 19, "aa")
    some_twice = one_of(*["a"] * 6, "aa", "aa", "aaa")
    home = "first name,surname,born,street,city,phone"
    contact = "first name,surname,born,city,email"
    yield "persons", "households", persons(2000, two_lists, 0.05, 0.3, home)
    yield "persons", "few twice", persons(3000, few_twice, 0.1, 0.1, home + ",sex")
    yield "persons", "rarely twice", persons(3001, one_of(*["a"] * 60, "aa"), 0.05, 0.02, contact)
    yield "persons", "some twice", persons(1500, some_twice, 0.25, 0.02, home)
    yield "persons", "none twice", persons(2500, one_of("a"), 0.03, 0.3, home)
    yield "persons", "noisy", persons(1000, one_of("a", "aa", "aaa", "aaaaaa"), 0.3, 0, home)
    yield "persons", "sparse", persons(300, one_of("a", "aaa", "aaaaa", "aaaaaaa"), 0.35, 0, contact)
    yield (
        "persons",
        "five lists",
        persons(2500, one_of(*"abcde", "abc", "de", "abcde"), 0.15, 0, "first name,surname,city"),
    )
    yield "persons", "many", persons(12_000, one_of("a", "b", "c", "ab", "bc", "ac", "abc"), 0.08, 0, contact)
    crowd = one_of(*["a"] * 30, *["aa"] * 10, "a" * 12, "a" * 150)
    yield "persons", "crowds", persons(300, crowd, 0.15, 0, contact)
    yield "firms", "crowds", firms(20, one_of("a" * 5, "a" * 40, "a" * 300))
    yield "persons", "names", persons(180, two_lists, 0.1, 0, "first name,surname,email")
    yield "persons", "common names", persons(170, two_lists, 0.01, 0, "first name,surname", names=150)
    yield "persons", "few contacts", _half_blank(persons(160, two_lists, 0, 0, "first name,surname,email,phone", 90))
    yield "payments", "exams", results(500, few_twice)
    yield "payments", "few exams", results(25, few_twice)
    yield "payments", "exam lists", results(200, two_lists)
    yield "persons", "tiny", persons(14, two_lists, 0.08, 0.1, contact)
    yield "persons", "tiny file", persons(15, some_twice, 0.1, 0.1, contact)
    yield "payments", "payments", payments(4000)
    yield "payments", "few", payments(100)
    yield "payments", "orders", orders(3000, few_twice)
    yield "payments", "none twice", orders(400, one_of("a"))
    yield "payments", "two ledgers", orders(1500, two_lists)
    yield "payments", "shirts", shirts(300, "ab")
    yield "songs", "five catalogues", songs(2500, "abcde")
    yield "songs", "one catalogue", songs(2000, "a")
    yield "songs", "few twice", songs(3000, "a", alone=150)
    yield "firms", "institutes", institutes(300)
    yield "firms", "two lists", firms(1500, two_lists)
    yield "firms", "some twice", firms(800, some_twice)
    yield "firms", "few twice", firms(3000, few_twice)
    yield "firms", "thai", firms(900, two_lists, "".join(map(chr, range(0x0E01, 0x0E1B))))
    yield "firms", "kana", firms(700, some_twice, "".join(map(chr, range(0x30CA, 0x30E4))))
    yield "variants", "two shops", variants(1200, two_lists)
    yield "variants", "one shop", variants(1500, few_twice)
    for count, share in ((5, 0.5), (7, 0.4), (9, 0.3), (12, 0.4), (20, 0.35), (40, 0.2), (150, 0.1), (600, 0.04)):
        yield "lookalikes", f"{count} families", families(count, one_of("ab"), share, noise=0.03 * (count % 4 == 0))
        yield "lookalikes", f"{count} goods", goods(count + 6, one_of("ab"), share, noise=0.03 * (count % 4 == 0))
    for count in (2, 3, 4):
        yield "lookalikes", f"only {count} goods", goods(count, one_of("ab"), 0.6, noise=0)
        yield "lookalikes", f"only {count} families", families(count, one_of("ab"), 0.6, noise=0)
    for count in (8, 50, 51, 200):
        yield "persons", f"{count} namesakes", namesakes(count, two_lists, 0.15)
        yield "persons", f"{count} names twice", namesakes(count + 1, some_twice, 0.15)
    yield "firms", "mostly twice", firms(500, one_of("a", "aa", "aa", "aaaa"))
    yield "firms", "small", firms(60, some_twice)
    yield "firms", "one clean list", firms(600, one_of("a", "b", "ab", "abb", "abbbb"))
    for count, sources, wrong in (
        (12, "abc", 0.2),
        (120, "abcdef", 0.15),
        (200, "abcd", 0.3),
        (60, "ab", 0.25),
        (900, "abc", 0.6),
    ):
        yield "directories", f"{count} things", directories(count, sources, wrong)
    for count in (25, 301):
        yield "lookalikes", f"{count} shirts", shirts(count, "ab")
    yield "persons", "one clean list", persons(500, one_of("ab", "ab", "aab"), 0.08, 0, "first name,surname,born,city")
    yield "persons", "both twice", persons(400, one_of("a", "b", "ab", "aab", "aabb"), 0.1, 0, contact)
    for count in (10, 30, 300):
        yield "lookalikes", f"{count} at home", families(count, some_twice, 0.2, 0.15)
        yield "lookalikes", f"{count} in stock", goods(count, some_twice, 0.2, 0.15)
