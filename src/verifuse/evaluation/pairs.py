"""Judging by true pairs. A file with no pair labelled "no" is taken for the whole list of matches."""

import numpy as np
import polars as pl

from verifuse.evaluation.decisions import Decisions, Groups
from verifuse.evaluation.groups import judge_groups
from verifuse.evaluation.references import find_records, unknown
from verifuse.evaluation.scores import Evaluation, exact_pair_scores
from verifuse.feedback import PAIR, yes_or_no
from verifuse.inference.arrays import components
from verifuse.pairs import ordered
from verifuse.tables import Table


def judge_pairs(decisions: Decisions, truth: Table) -> Evaluation:
    given = _read(truth)
    if decisions.matches is not None:
        return _matches(decisions.matches, truth, given, "columns" if decisions.columns else "matches")
    assert decisions.columns and decisions.records
    sources = pl.concat([given["left_source"], given["right_source"]])
    names = pl.concat([given["left"], given["right"]])
    as_columns = decisions.columns.items.numbers(sources, names)
    as_records = find_records(decisions, sources, names)
    if as_columns.count() > as_records.count():
        return _in_groups(decisions.columns, truth, given, as_columns)
    return _in_groups(decisions.records, truth, given, as_records)


def _read(truth: Table) -> pl.DataFrame:
    """PAIR and `label`."""
    ends = {name: truth.text(name) for name in PAIR if truth.find(name)}
    pairs = pl.DataFrame(ends).with_columns(pl.lit("").alias(name) for name in PAIR if name not in ends)
    label = yes_or_no(truth, name) if (name := truth.find("label", "match")) else True
    return pairs.select(*PAIR).with_columns(pl.col(PAIR[::2]).fill_null(""), label=label).drop_nulls()


def _matches(matches: pl.DataFrame, truth: Table, given: pl.DataFrame, subject: str) -> Evaluation:
    """A true pair that the result does not list is missed. Two sources that the truth never pairs are not judged."""
    given = ordered(given).unique(PAIR, keep="last")
    matches = ordered(matches).join(given, PAIR[::2], "semi")
    left_out = unknown(truth, given.join(matches, PAIR[::2], "semi").select(pl.len() > 0).to_series())
    judged = given.join(matches, PAIR, "full" if given["label"].all() else "left", coalesce=True)
    confidence = pl.when("match").then("probability").otherwise(1 - pl.col("probability"))
    judged = judged.with_columns(pl.col("match", "label").fill_null(False), subject=pl.lit(subject))
    return Evaluation.together([_scored(judged.with_columns(confidence=confidence)), left_out])


def _in_groups(groups: Groups, truth: Table, given: pl.DataFrame, ends: pl.Series) -> Evaluation:
    """`ends` has the members' numbers: all left ends, then all right ends."""
    pairs = given.select("label", one=ends[: given.height], other=ends[given.height :])
    left_out = unknown(truth, pairs["one"].is_not_null() & pairs["other"].is_not_null())
    label, one, other = (column.to_numpy() for column in pairs.drop_nulls())
    members = groups.members
    if label.all():
        entity = pl.Series(components(one.astype(int), other.astype(int), members.height))
        judged_sources = members["source"][np.r_[one, other]].unique().implode()
        entity = pl.select(pl.when(members["source"].is_in(judged_sources)).then(entity)).to_series()
        return Evaluation.together([judge_groups(groups, entity), left_out])
    judged = groups.items.named(one, other).with_columns(
        subject=groups.subject(pl.col("left_source") == pl.col("right_source")),
        match=members["group"][one] == members["group"][other],
        label=pl.Series(label),
        confidence=pl.min_horizontal(members["confidence"][one], members["confidence"][other]),
    )
    return Evaluation.together([_scored(judged.drop_nulls("subject")), left_out])


def _scored(judged: pl.DataFrame) -> Evaluation:
    """From PAIR, `subject`, `match`, `label` and `confidence`."""
    match, label = pl.col("match"), pl.col("label")
    counts = judged.group_by("subject").agg(
        hits=(match & label).sum(), false=(match & ~label).sum(), misses=(~match & label).sum(), judged=pl.len()
    )
    scores = (score for row in counts.sort("subject", descending=True).rows() for score in exact_pair_scores(*row))
    words = {True: "yes", False: "no"}
    wrong = judged.filter(match != label)
    wrong = wrong.with_columns(decided=match.replace_strict(words), truth=label.replace_strict(words))
    return Evaluation.of(scores, [wrong])
