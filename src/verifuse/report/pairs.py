"""The report's sections on what was matched: columns, records and any other pairs."""

import polars as pl

from verifuse.report import blocks, network
from verifuse.report.blocks import Section
from verifuse.report.page import tag

MOST_SOURCES, MOST_COLUMNS = 12, 80  # of the grid of column names
SURE = 0.9


def certainty() -> pl.Expr:
    """The chance that the decision on a pair is right."""
    return pl.when("match").then("probability").otherwise(1 - pl.col("probability")).alias("confidence")


def doubtful(pairs: pl.DataFrame) -> pl.DataFrame:
    ends = [name for name in ("left_source", "left", "right_source", "right") if name in pairs.columns]
    least_sure = pairs.bottom_k(blocks.MOST_ROWS, by=[certainty(), *ends]).sort(certainty(), *ends)
    return least_sure.with_columns(pl.col(ends).replace("", None))


def matches(pairs: pl.DataFrame) -> Section:
    return Section(
        "Matches",
        f"Pairs weighed: {pairs.height:,}. Matches: {pairs['match'].sum():,}.",
        [
            blocks.titled("The network", network.draw(pairs)),
            blocks.table(doubtful(pairs), title="Pairs, the most doubtful first", total=pairs.height),
        ],
    )


def columns(frame: pl.DataFrame) -> Section:
    """Each merged column beside the names that it has in the sources."""
    all_sources, all_merged = frame["source"].unique().sort(), frame["merged"].unique(maintain_order=True)
    sources = all_sources.head(MOST_SOURCES).to_list()
    widest = frame.group_by("merged", maintain_order=True).len().sort("len", descending=True, maintain_order=True)
    merged = widest["merged"].head(MOST_COLUMNS).to_list()
    cells = {
        (row["merged"], row["source"]): _name(row["column"], row.get("confidence"))
        for row in frame.filter(pl.col("merged").is_in(merged), pl.col("source").is_in(sources)).iter_rows(named=True)
    }
    rows = {name: [tag("td", cells.get((name, source), "")) for source in sources] for name in merged}
    return Section(
        "Columns",
        "What each source calls each column. To overrule a match, correct columns.csv and hand it to merge --columns.",
        [
            blocks.grid("Merged", sources, rows, "names"),
            blocks.first_of(len(sources), len(all_sources), "sources"),
            blocks.first_of(len(merged), len(all_merged), "columns"),
        ],
    )


def _name(column: str, confidence: float | None) -> list[str]:
    unsure = confidence is not None and confidence < SURE
    return [column, tag("span", f"{confidence:.0%} sure", class_="chip warning") if unsure else ""]


def records(frame: pl.DataFrame, links: pl.DataFrame) -> Section:
    sizes = frame.group_by("key").agg(size=pl.len()).group_by("size").len().sort("size")
    rows = [(f"{size:,} record{'s' * (size > 1)}", count, f"{count:,}") for size, count in sizes.head(10).iter_rows()]
    parts = [blocks.titled("Rows by the number of records behind them", blocks.bars(rows, max(sizes["len"])))]
    if not links.is_empty():
        parts.append(
            blocks.table(_placed(doubtful(links), frame), title="Links, the most doubtful first", total=len(links))
        )
    return Section("Records", f"{frame.height:,} records became {sizes['len'].sum():,} rows.", parts)


def _placed(links: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """People find a record by its row, not by its id."""
    for side in ("left", "right"):
        rows = records.select(pl.col("source").alias(f"{side}_source"), pl.col("record").alias(side), "row")
        found = rows.join(links, on=[f"{side}_source", side], how="semi").group_by(f"{side}_source", side).min()
        links = links.join(found.rename({"row": f"{side}_row"}), on=[f"{side}_source", side], maintain_order="left")
    return links.select("left_source", "left_row", "right_source", "right_row", "match", "probability")
