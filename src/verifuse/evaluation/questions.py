"""An audit's sample, with what a person needs in order to answer each question."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from verifuse.arguments import one_of
from verifuse.errors import VerifuseError
from verifuse.evaluation import columns, populations, sampling
from verifuse.evaluation.decisions import CELL, Decisions
from verifuse.evaluation.references import SHOWN_LETTERS, record_texts
from verifuse.feedback import PAIR
from verifuse.pairs import ordered

ASKED = (*CELL, "task", *PAIR)
CONTEXT = ("claimed", "row_values", "task_values", "left_values", "right_values")
SAMPLE = pl.Schema(
    {
        **dict.fromkeys(("subject", "kind", *ASKED, "decided", *CONTEXT), pl.String()),
        "confidence": pl.Float64(),
        "non_match": pl.Boolean(),
        "stratum": pl.Int64(),
        "stratum_size": pl.Int64(),
        "stratum_error": pl.Float64(),
    }
)
IS_ONE_RECORD = ((pl.col("kind") == "records") & (pl.col("left") == pl.col("right"))).fill_null(False)
"""Two equal rows of a source. Nobody could tell them apart, so they count as right and are not asked about."""


def sample(decisions: Decisions, size: int, about: Sequence[str], rng: np.random.Generator) -> pl.DataFrame:
    """`about` names the subjects to sample; without any, all are."""
    wants_records = not about or not set(about) <= {"cells", "columns"}
    linked = None
    if decisions.records and wants_records:
        linked = populations.RecordPairs(decisions.records, decisions.compared_records())
    population = pl.concat([*([linked.population()] if linked else []), *_listed(decisions)], how="diagonal_relaxed")
    for subject in about:
        one_of("subject in this result", subject, population["subject"].unique().sort().to_list())
    population = population.filter(pl.col("subject").is_in(about)) if about else population
    if population.is_empty():
        raise VerifuseError(f"The run in {decisions.out} decided nothing that could be audited.")

    drawn = sampling.draw(population, size, rng).with_row_index("place")
    is_record = pl.col("kind") == "records"
    parts = [linked.named(drawn.filter(is_record)), drawn.filter(~is_record)] if linked else [drawn]
    every = pl.concat([pl.DataFrame(schema=SAMPLE), *parts], how="diagonal_relaxed").sort("place")
    return _with_context(decisions, ordered(every)).select(SAMPLE.names()).cast(SAMPLE)


def blank(sample: pl.DataFrame) -> pl.DataFrame:
    """The questions, with only the columns that some of them use."""
    sample = sample.filter(~IS_ONE_RECORD).unique(ASKED, keep="first", maintain_order=True)
    answers = {"value": sample["key"].count(), "label": sample["key"].null_count()}
    used = [name for name in (*ASKED, *CONTEXT) if sample[name].replace("", None).count()]
    order = (*CELL, "value", "task", *PAIR, "label", *CONTEXT)
    questions = sample.with_columns(value=pl.lit(None, pl.String), label=pl.lit(None, pl.String))
    return questions.select(*(name for name in order if name in used or answers.get(name)), "kind")


def _listed(decisions: Decisions) -> list[pl.DataFrame]:
    """The populations whose decisions the run lists one by one."""
    if decisions.cells is not None:
        cells = populations.of_values(decisions.cells, "cells", "cell")
        if decisions.columns is None:
            return [cells]
        return [cells, populations.of_matches(columns.decided_pairs(decisions.columns), "columns", "columns")]
    if decisions.labels is not None:
        return [populations.of_values(decisions.labels, "labels", "task")]
    assert decisions.matches is not None
    subject, kind = ("columns", "columns") if decisions.command == "match" else ("matches", "pair")
    return [populations.of_matches(decisions.matches, subject, kind)]


def _with_context(decisions: Decisions, sample: pl.DataFrame) -> pl.DataFrame:
    if decisions.columns is not None:
        headers = decisions.columns.unique(["source", "column"])
        for source, name in (PAIR[:2], PAIR[2:]):
            values = headers.select(
                pl.col("source").alias(source),
                pl.col("column").alias(name),
                pl.col("samples").list.join(" | ").alias(f"{name}_values"),
            )
            sample = sample.update(values, [source, name])
    if sample["key"].count():
        sample = sample.update(_cell_context(decisions, sample.drop_nulls("key").select(CELL)), CELL)
    if decisions.task_content is not None:
        content = decisions.task_content.group_by("task").agg(task_values=_labelled("text"))
        sample = sample.update(content, "task")
    return record_texts(decisions, sample)


def _labelled(value: str, column: str = "column") -> pl.Expr:
    """A group's values as one text, each after its column's name."""
    return pl.concat_str(column, value, separator=": ").str.join(" | ")


def _cell_context(decisions: Decisions, cells: pl.DataFrame) -> pl.DataFrame:
    """All that was `claimed` for each cell, in alphabetical order, and the rest of its row."""
    assert decisions.cells is not None
    claimed = (
        decisions.claims(cells).group_by(CELL).agg(claimed=pl.col("value").drop_nulls().unique().sort().str.join(" | "))
    )
    row = cells.join(decisions.cells, "key", maintain_order="right").filter(pl.col("column") != pl.col("column_right"))
    others = row.group_by(CELL).agg(row_values=_labelled("value", "column_right").str.head(SHOWN_LETTERS))
    return claimed.join(others, CELL, "left")
