"""What a worker may be shown about a task."""

import re
from collections.abc import Sequence

import polars as pl

from verifuse.feedback.reading import WORKER
from verifuse.tables import Table

TELLING = re.compile(r"gold|truth|true|correct|expected|label|answer|output|predict|score|confiden|hint|worker", re.I)
"""Names of columns that may give the answer, or a person, away."""


def shown(tables: Sequence[Table], tasks: pl.Series, labels: pl.Series) -> pl.DataFrame:
    """For these tasks, a column `shown_<name>` for each input column that describes the task and nothing else."""
    frames = [tasks.to_frame("task")]
    for table in tables:
        task, worker = table.find("task"), table.find(*WORKER)
        if task is None or worker is None:
            continue
        keys = pl.DataFrame({"task": table.text(task), "worker": table.text(worker)})
        for name in table.frame.columns:
            if name not in (task, worker) and not TELLING.search(name):
                frame = keys.with_columns(text=table.text(name)).drop_nulls("text")
                if _follows(frame, "task") and not _follows(frame, "worker") and not _are(frame["text"], labels):
                    frames.append(
                        frame.join(frames[0], on="task").select("task", pl.col("text").alias(f"shown_{name}"))
                    )
    return pl.concat(frames, how="diagonal").group_by("task").agg(pl.all().min())


def _follows(frame: pl.DataFrame, key: str) -> bool:
    return frame.drop_nulls(key).n_unique([key, "text"]) == frame[key].drop_nulls().n_unique()


def _are(texts: pl.Series, labels: pl.Series) -> bool:
    return texts.str.to_lowercase().is_in(labels.str.to_lowercase().implode()).all()
