"""The report's sections on workers, and on the sources or workers that copy each other."""

from collections.abc import Iterator

import polars as pl

from verifuse.phrases import count
from verifuse.report import blocks, charts
from verifuse.report.blocks import Section
from verifuse.report.page import tag

MOST_GROUPS, MOST_MEMBERS = 24, 30


def workers(frame: pl.DataFrame) -> Section:
    flagged = frame.filter(pl.col("spammer") | pl.col("group").is_not_null())
    chart = charts.histogram(frame["reliability"], x_label="Reliability", y_label="Workers")
    by_work = frame.sort("answers", "worker", descending=[True, False])
    counts = {
        "Workers": f"{frame.height:,}",
        "Answers": f"{frame['answers'].sum():,}",
        "Spammers": f"{frame['spammer'].sum():,}",
        "In copying groups": f"{frame['group'].count():,}",
    }
    return Section(
        "Workers",
        "Reliability is the estimated share of a worker's answers that are right.",
        [
            blocks.beside(blocks.titled("", chart), blocks.titled("", blocks.figures(counts))),
            blocks.table(flagged.sort("group", "reliability", "worker"), title="Spammers and copiers"),
            blocks.table(by_work.drop("evidence", strict=False), title="All workers"),
        ],
    )


def copying(frame: pl.DataFrame, who: str, pairs: pl.DataFrame) -> Iterator[Section]:
    """A section if there are groups. `who` is "source" or "worker"."""
    members = frame.drop_nulls("group").group_by("group").agg(pl.col(who).sort(), size=pl.len())
    groups = members.sort("size", "group", descending=[True, False])
    cards = (
        tag(
            "div",
            [
                tag("h4", f"Group {group}: {count(size, who)}"),
                *(tag("span", n, class_="chip") for n in names[:MOST_MEMBERS]),
            ],
        )
        for group, names, size in groups.head(MOST_GROUPS).iter_rows()
    )
    if groups.height:
        yield Section(
            f"Copying {who}s",
            "These make the same mistakes more often than chance allows, so their agreement counts for less.",
            [
                tag("div", cards, class_="groups"),
                blocks.first_of(MOST_GROUPS, groups.height, "groups"),
                blocks.table(pairs, title="Evidence"),
            ],
        )
