"""The report's sections on what was matched: columns, records and any other pairs."""

import polars as pl
from markupsafe import Markup

from verifuse.feedback import PAIR
from verifuse.phrases import count
from verifuse.report import blocks, network
from verifuse.report.blocks import Section
from verifuse.report.captions import captioned
from verifuse.results import Result

SURE = 0.9
CONFIDENCE = pl.when("match").then("probability").otherwise(1 - pl.col("probability")).alias("confidence")
"""The chance that the decision on a pair is right."""


def doubtful(pairs: pl.DataFrame) -> pl.DataFrame:
    return blocks.least(pairs, CONFIDENCE, *PAIR).with_columns(pl.col(PAIR).replace("", None))


def matches(pairs: pl.DataFrame, title: str) -> Section:
    return Section(
        title,
        f"Pairs weighed: {pairs.height:,}. Matches: {pairs['match'].sum():,}.",
        [
            blocks.titled("The network", network.draw(pairs)),
            blocks.table(doubtful(pairs), title="Pairs, the most doubtful first", total=pairs.height),
        ],
    )


def by_decision(pairs: pl.DataFrame) -> Markup:
    match, sure = pl.col("match"), CONFIDENCE >= SURE
    kinds = {"Surely match": match & sure, "Probably match": match & ~sure}
    kinds |= {"Probably differ": ~match & ~sure, "Surely differ": ~match & sure}
    counts = pairs.select(kind.sum().alias(name) for name, kind in kinds.items()).row(0, named=True)
    return blocks.titled("Pairs by decision", blocks.bars(counts.items()), blocks.note(f"Sure is {SURE:.0%} or more."))


def columns(frame: pl.DataFrame) -> Section:
    """Each merged column beside the names that it has in the sources, those that most sources have first."""
    sources = frame["source"].unique().sort().to_list()
    name = pl.struct(text="column", doubt=pl.when(pl.col("confidence") < SURE).then("confidence"))
    each = [name.filter(pl.col("source") == source).first().alias(str(n)) for n, source in enumerate(sources)]
    groups = frame.group_by("merged", maintain_order=True).agg(*each[: blocks.MOST_COLUMNS - 1], size=pl.len())
    widest = groups.sort("size", descending=True, maintain_order=True).drop("size")
    return Section(
        "Columns",
        "What each source calls each column. To overrule a match, correct columns.csv and give it back to merge.",
        [
            blocks.table(widest, names=["Merged", *sources]),
            blocks.first_of(widest.width - 1, len(sources), "sources"),
        ],
    )


def records(frame: pl.DataFrame, links: pl.DataFrame, result: Result) -> Section:
    sizes = frame.group_by("key").agg(size=pl.len()).group_by("size").len().sort("size")
    rows = [(count(size, "record"), keys) for size, keys in sizes.head(blocks.MOST_BARS).iter_rows()]
    parts = [blocks.titled("Rows by the number of records behind them", blocks.bars(rows))]
    if not links.is_empty():
        parts.append(
            blocks.table(
                _placed(doubtful(links), frame, result), title="Links, the most doubtful first", total=len(links)
            )
        )
    return Section("Records", f"{frame.height:,} records became {sizes['len'].sum():,} rows.", parts)


def _placed(links: pl.DataFrame, records: pl.DataFrame, result: Result) -> pl.DataFrame:
    """People know a record by its row and its name, not by its id."""
    wanted = records.filter(pl.col("record").is_in(pl.concat([links["left"], links["right"]]).implode()))
    known = captioned(wanted.unique(["source", "record"], keep="first"), result)
    place = pl.concat_str("caption", pl.format("{}, row {}", "source", "row"), separator=" · ", ignore_nulls=True)
    for side in ("left", "right"):
        named = known.select(pl.col("source").alias(f"{side}_source"), pl.col("record").alias(side), place=place)
        links = links.join(named, on=[f"{side}_source", side], maintain_order="left").drop(side).rename({"place": side})
    return links.select("left", "right", "match", "probability")
