"""The report's sections on workers, and on the sources or workers that copy each other."""

import polars as pl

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


def copying(members: pl.DataFrame, pairs: pl.DataFrame) -> Section:
    """`members` has the name of a source or worker first, and its `group`."""
    groups = members.group_by("group").agg(names=pl.nth(0).sort()).sort(-pl.col("names").list.len().cast(int), "group")
    cards = (
        tag("div", [tag("h4", f"Group {group}"), *(tag("span", name, class_="chip") for name in names[:MOST_MEMBERS])])
        for group, names in groups.head(MOST_GROUPS).iter_rows()
    )
    return Section(
        "Copying",
        "These make the same mistakes more often than chance allows, so their agreement counts for less.",
        [
            tag("div", cards, class_="groups"),
            blocks.first_of(MOST_GROUPS, groups.height, "groups"),
            blocks.table(pairs, title="Evidence"),
        ],
    )
