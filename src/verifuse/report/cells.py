"""The report's sections on a fused or repaired table: its doubts and its sources."""

import polars as pl
from markupsafe import Markup

from verifuse.phrases import amount
from verifuse.report import blocks, charts
from verifuse.report.blocks import Section
from verifuse.report.captions import captions
from verifuse.report.claims import cell_views
from verifuse.report.rendering import macro
from verifuse.results import Result

DOUBTFUL = 0.99  # below this confidence, a cell may be listed
MOST_VALUES = 8  # of one cell
MOST_CLAIMS = 6  # of one value
HEAT_SOURCES = 40  # more cannot be taken in at a glance
HEAT_COLUMNS = 24
SHADES = 8


def errors_by_column(cells: pl.DataFrame) -> Markup:
    errors = cells.lazy().group_by("column").agg(errors=(1 - pl.col("confidence")).sum().round(6)).collect()
    worst = errors.sort("errors", "column", descending=[True, False]).head(blocks.MOST_BARS).rows()
    cut = blocks.first_of(len(worst), errors.height, "columns, the worst")
    return blocks.titled("Expected errors by column", blocks.bars(worst, amount), cut)


def repairs(changes: pl.DataFrame, result: Result) -> Section:
    chart = charts.histogram(changes["confidence"], x_label="Confidence", y_label="Repairs")
    least_sure = blocks.least(changes, "confidence", "row", "column")
    in_file = result.run.inputs["file"][0].places["row"].gather(least_sure["row"] - 1)
    return Section(
        "Repairs",
        "The cells that were changed, the most doubtful first. Rows are numbered as a spreadsheet shows the file; "
        "changes.csv counts only the rows of data. ␣ stands for a space that would not be seen.",
        [
            blocks.beside(
                blocks.titled("Repairs by confidence", chart), blocks.commonest(changes["column"], "Repairs by column")
            ),
            blocks.table(least_sure.with_columns(row=in_file), total=changes.height, rest="changes.csv"),
        ],
    )


def doubts(traced: pl.DataFrame, result: Result) -> Section:
    """The most doubtful cells, each of which opens to show its rival values and who claimed them."""
    cells = cell_views(traced)
    named = captions(result, traced["key"]) if "table" in result.tables() else {}
    total = (result.evidence["cells"]["confidence"] < DOUBTFUL).sum() if "cells" in result.evidence else 0
    return Section(
        "Doubtful cells",
        "The cells most likely to be wrong. Open one to see its rival values and who claimed them.",
        [
            macro("evidence.html", "doubts")(cells, named, MOST_VALUES, MOST_CLAIMS),
            blocks.first_of(len(cells), int(total), f"cells below {DOUBTFUL:.0%}, the worst", "verifuse review DIR"),
        ],
    )


def sources(overall: pl.DataFrame, by_column: pl.DataFrame) -> Section:
    parts = [blocks.table(overall.sort("reliability", "source", nulls_last=True), rest="sources.csv")]
    if not by_column.is_empty():
        parts.append(_heat_map(overall, by_column))
    return Section("Sources", "The least reliable come first.", parts)


def _heat_map(overall: pl.DataFrame, by_column: pl.DataFrame) -> Markup:
    names = overall.top_k(HEAT_SOURCES, by=["claims", "source"]).sort("reliability", "source")["source"].to_list()
    known = by_column.filter(pl.col("source").is_in(names), pl.col("claims") > 0).drop_nulls("reliability")
    all_columns = known["column"].unique(maintain_order=True)
    columns = all_columns.head(HEAT_COLUMNS).to_list()
    # The square spends most shades on the upper range, where most sources lie.
    shade = (pl.col("reliability") ** 2 * SHADES).cast(pl.Int32).clip(upper_bound=SHADES - 1).alias("shade")
    shown = known.filter(pl.col("column").is_in(columns)).select("source", "column", "claims", "reliability", shade)
    cells = {(source, column): figures for source, column, *figures in shown.iter_rows()}
    return blocks.titled(
        "Reliability by source and column",
        macro("blocks.html", "heat_map")(names, columns, cells),
        blocks.first_of(len(names), overall.height, "sources, the largest", "reliability.csv"),
        blocks.first_of(len(columns), len(all_columns), "columns", "reliability.csv"),
    )
