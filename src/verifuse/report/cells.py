"""The report's sections on a fused or repaired table: its doubts and its sources."""

import polars as pl
from markupsafe import Markup

from verifuse.phrases import amount
from verifuse.report import blocks, charts
from verifuse.report.blocks import Section
from verifuse.report.page import tag

MOST_SOURCES, MOST_COLUMNS = 40, 24  # of the heat map: more cannot be taken in at a glance
MOST_CLAIMS = 60  # listed for one cell; `explain` has them all
SHADES = 8


def errors_by_column(cells: pl.DataFrame) -> Markup:
    errors = cells.group_by("column").agg(errors=(1 - pl.col("confidence")).sum().round(6))
    worst = errors.sort("errors", "column", descending=[True, False]).head(blocks.MOST_BARS).rows()
    drawn = blocks.bars(worst, amount)
    return blocks.titled("Expected errors by column", drawn, blocks.first_of(len(worst), errors.height, "columns"))


def repairs(changes: pl.DataFrame) -> Section:
    spread = charts.histogram(changes["confidence"], x_label="Confidence", y_label="Repairs")
    least_sure = blocks.least(changes, "confidence", "row", "column")
    by_column = blocks.commonest(changes["column"], "Repairs by column")
    return Section(
        "Repairs",
        "The cells that were changed, the most doubtful first.",
        [
            blocks.beside(blocks.titled("Spread of confidence", spread), by_column),
            blocks.table(least_sure, total=changes.height),
        ],
    )


def doubts(evidence: pl.DataFrame) -> Section:
    """The most doubtful cells, each of which opens to show its rival values and who claimed them."""
    place = pl.int_range(pl.len())
    kept = evidence.filter((place.over("key", "column") < MOST_CLAIMS) | (place.over("key", "column", "value") == 0))
    return Section(
        "Doubtful cells",
        "The cells most likely to be wrong. Open one to see its rival values and who claimed them; "
        "verifuse explain shows the same for any cell.",
        [tag("div", blocks.data(kept), class_="doubts")],
    )


def sources(overall: pl.DataFrame, by_column: pl.DataFrame) -> Section:
    parts = [blocks.table(overall.sort("reliability", "source", descending=[True, False], nulls_last=True))]
    if not by_column.is_empty():
        parts.append(_heat_map(overall, by_column))
    return Section("Sources", "Reliability is the estimated share of a source's claims that are right.", parts)


def _heat_map(overall: pl.DataFrame, by_column: pl.DataFrame) -> Markup:
    largest = overall.top_k(MOST_SOURCES, by=["claims", "source"])
    names = largest.sort("reliability", "source", descending=[True, False])["source"].to_list()
    known = by_column.filter(pl.col("source").is_in(names), pl.col("claims") > 0).drop_nulls("reliability")
    all_columns = known["column"].unique(maintain_order=True)
    columns = all_columns.head(MOST_COLUMNS).to_list()
    shown = known.filter(pl.col("column").is_in(columns)).select("source", "column", "claims", "reliability")
    cells = {(source, column): _shaded(claims, share) for source, column, claims, share in shown.iter_rows()}
    head = tag("tr", (tag("th", name, scope="col") for name in ["Source", *columns]))
    rows = (
        tag("tr", [tag("th", name, scope="row"), *(cells.get((name, column), tag("td")) for column in columns)])
        for name in names
    )
    return blocks.titled(
        "Reliability by source and column",
        tag("div", tag("table", [tag("thead", head), tag("tbody", rows)], class_="heat"), class_="scroll"),
        blocks.first_of(len(names), overall.height, "sources, the largest"),
        blocks.first_of(len(columns), len(all_columns), "columns"),
    )


def _shaded(claims: int, reliability: float) -> Markup:
    """The square spends most shades on the upper range, where most sources lie."""
    shade = min(int(reliability**2 * SHADES), SHADES - 1)
    return tag("td", f"{min(reliability, 0.99):.0%}", class_=f"shade{shade}", title=f"{claims:,} claims")
