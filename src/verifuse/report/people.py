"""The report's sections on workers, and on the sources or workers that copy each other."""

from collections.abc import Iterator

import polars as pl

from verifuse.report import blocks, charts
from verifuse.report.blocks import Section
from verifuse.report.rendering import macro

MOST_GROUPS = 24
MOST_MEMBERS = 30


def workers(frame: pl.DataFrame, rest: str) -> Section:
    flagged = frame.filter(pl.col("spammer") | pl.col("group").is_not_null())
    chart = charts.histogram(frame["reliability"], x_label="Reliability", y_label="Workers")
    worst_first = frame.sort("reliability", "worker", nulls_last=True).drop("evidence", strict=False)
    counts = {
        "Workers": f"{frame.height:,}",
        "Answers": f"{frame['answers'].sum():,}",
        "Spammers": f"{frame['spammer'].sum():,}",
        "In copying groups": f"{frame['group'].count():,}",
    }
    return Section(
        "Workers",
        "The least reliable come first.",
        [
            blocks.beside(blocks.titled("", chart), blocks.titled("", blocks.figures(counts))),
            blocks.table(flagged.sort("group", "reliability", "worker"), title="Spammers and copiers", rest=rest),
            blocks.table(worst_first, title="All workers", rest=rest),
        ],
    )


def copying(frame: pl.DataFrame, who: str, pairs: pl.DataFrame) -> Iterator[Section]:
    """A section if there are groups. `who` is "source" or "worker"."""
    members = frame.drop_nulls("group").group_by("group").agg(pl.col(who).sort(), size=pl.len())
    groups = members.sort("size", "group", descending=[True, False])
    strongest_first = pairs.sort("strength", descending=True, maintain_order=True) if "strength" in pairs else pairs
    if groups.height:
        yield Section(
            f"Copying {who}s",
            "These make the same mistakes more often than chance allows, so their agreement counts for less.",
            [
                macro("blocks.html", "groups")(groups.head(MOST_GROUPS).drop("size").rows(), who, MOST_MEMBERS),
                blocks.first_of(MOST_GROUPS, groups.height, "groups, the largest", f"{who}s.csv"),
                blocks.table(strongest_first, title="Evidence, the strongest first", rest=f"the groups in {who}s.csv"),
            ],
        )
