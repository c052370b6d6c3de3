"""The report's sections on what was matched: columns, records and any other pairs."""

import polars as pl
from markupsafe import Markup

from verifuse.feedback import PAIR
from verifuse.phrases import count
from verifuse.report import blocks, network, text
from verifuse.report.blocks import Section
from verifuse.report.captions import naming_column
from verifuse.report.records import link_views, links, placements
from verifuse.report.rendering import macro
from verifuse.results import Result

SURE = 0.9
NEAR = 0.01  # a pair that stays apart is a near miss from this probability on
MOST_LINKS = 60  # of the joins, and of the near misses
CONFIDENCE = pl.when("match").then("probability").otherwise(1 - pl.col("probability")).alias("confidence")
"""The chance that the decision on a pair is right."""
DECISION = pl.when("match").then(pl.lit("same")).otherwise(pl.lit("different")).alias("decision")


def matches(pairs: pl.DataFrame, title: str, rest: str) -> Section:
    doubtful = blocks.least(pairs, CONFIDENCE, *PAIR)
    decided = doubtful.select(
        pl.col(PAIR).replace("", None), DECISION, CONFIDENCE, pl.exclude(*PAIR, "match", "probability")
    )
    return Section(
        title,
        f"Pairs weighed: {pairs.height:,}. Matches: {pairs['match'].sum():,}.",
        [
            blocks.titled("The network", network.draw(pairs)),
            blocks.table(decided, title="Pairs, the most doubtful first", total=pairs.height, rest=rest),
        ],
    )


def by_decision(pairs: pl.DataFrame) -> Markup:
    match = pl.col("match")
    sure = CONFIDENCE >= SURE
    kinds = {"Surely match": match & sure, "Probably match": match & ~sure}
    kinds |= {"Probably differ": ~match & ~sure, "Surely differ": ~match & sure}
    counts = pairs.select(kind.sum().alias(name) for name, kind in kinds.items()).row(0, named=True)
    return blocks.titled("Pairs by decision", blocks.bars(counts.items()), blocks.note(f"Sure is {SURE:.0%} or more."))


def columns(frame: pl.DataFrame) -> Section:
    """Each merged column beside the names that it has in the sources, the most doubtful first."""
    sources = frame["source"].unique().sort().to_list()
    doubts = [None if sure is None or sure >= SURE else f"({text.percent(sure)} sure)" for sure in frame["confidence"]]
    notes = [pl.format("({})", "note")] if "note" in frame.columns else []
    named = pl.concat_str(
        "column", *notes, pl.lit(pl.Series(doubts, dtype=pl.String)), separator=" ", ignore_nulls=True
    )
    each = [
        pl.col("named").filter(pl.col("source") == source).str.join(" + ").alias(f"in {source}")
        for source in sources[: blocks.MOST_COLUMNS - 1]
    ]
    groups = frame.with_columns(named=named).group_by("merged", maintain_order=True)
    table = groups.agg(*each, doubt=pl.col("confidence").min().clip(upper_bound=SURE))
    table = table.sort("doubt", maintain_order=True).drop("doubt").rename({"merged": "Merged"})
    return Section(
        "Columns",
        "What each source calls each column. To overrule a match, correct columns.csv and give it back to merge.",
        [
            blocks.table(table, own_headers=True, rest="columns.csv"),
            blocks.first_of(len(each), len(sources), "sources", "columns.csv"),
        ],
    )


def records(frame: pl.DataFrame, agreement: pl.DataFrame, result: Result) -> Section:
    sizes = frame.lazy().group_by(pl.col("key").hash()).agg(size=pl.len()).group_by("size").len().sort("size").collect()
    rows = [(count(size, "record"), keys) for size, keys in sizes.iter_rows()]
    if len(rows) > blocks.MOST_BARS:
        larger = sizes[blocks.MOST_BARS - 1 :]
        rows[blocks.MOST_BARS - 1 :] = [(f"{larger['size'][0]:,} to {larger['size'][-1]:,}", int(larger["len"].sum()))]
    parts = [blocks.titled("Rows by the number of records behind them", blocks.bars(rows))]
    if links(result).height:
        is_near_miss = ~pl.col("match") & (pl.col("probability") >= NEAR)
        parts += [
            _links(result, pl.col("match"), "Joins, the most doubtful first", "joins"),
            _links(result, is_near_miss, "Near misses that stay apart", "near misses"),
            macro("evidence.html", "link_terms")(),
        ]
    if agreement.height:
        parts.append(_agreement(agreement))
    return Section("Records", f"{frame.height:,} records became {sizes['len'].sum():,} rows.", parts)


def _agreement(weights: pl.DataFrame) -> Markup:
    """A row for each column, and the levels of agreement from the best down."""
    levels = weights.group_by("level").agg(pl.col("weight").mean()).sort("weight", "level", descending=True)["level"]
    bits = pl.Series([f"{weight:+.1f}" for weight in weights["weight"]])
    table = weights.select("level", Column="column", bits=bits).pivot("level", index="Column", values="bits")
    return blocks.titled(
        "What each column's agreement is worth",
        blocks.table(table.select("Column", *levels), own_headers=True),
        blocks.note(
            "The mean evidence of pairs that agree so in that column. A rare value is worth more than a common one."
        ),
    )


def _links(result: Result, is_listed: pl.Expr, title: str, what: str) -> Markup:
    pairs = links(result)
    confidence = pairs.select(CONFIDENCE.filter(is_listed)).to_series()
    if confidence.is_empty():
        return Markup()
    doubtful = pairs.filter(is_listed & CONFIDENCE.le(confidence.bottom_k(MOST_LINKS).max()))
    shown = link_views(result, placements(result), blocks.least(doubtful, CONFIDENCE, *PAIR).head(MOST_LINKS))
    return blocks.titled(
        title,
        macro("evidence.html", "links")(shown, naming_column(result)),
        blocks.first_of(len(shown), len(confidence), what, "verifuse review DIR"),
    )
