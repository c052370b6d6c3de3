"""Judging by true pairs. A file with no pair labelled "no" is taken for the whole list of matches."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from verifuse.evaluation.columns import matching_pairs
from verifuse.evaluation.decisions import Clustering, Decisions
from verifuse.evaluation.groups import judge_groups
from verifuse.evaluation.references import find_records, unknown
from verifuse.evaluation.scores import Evaluation, exact_pair_scores
from verifuse.feedback import PAIR, yes_or_no
from verifuse.inference.arrays import components
from verifuse.pairs import ordered
from verifuse.tables import Table

LABEL = ("label", "match", "is_match", "same", "clerical_match_score")
ENDS = (("left", "right"), ("ltable_id", "rtable_id"), ("unique_id_l", "unique_id_r"), ("id1", "id2"))
SOURCES = (PAIR[::2], ("source_dataset_l", "source_dataset_r"))
"""Our own headers, and those of Magellan's, Splink's and other labelled pairs."""


def end_headers(truth: Table) -> list[str] | None:
    """The two columns that name a pair's ends, if they have usual headers."""
    return _first_found(truth, ENDS)


def unlabelled_headers(truth: Table) -> list[str]:
    return [name for name in truth.frame.columns if name != truth.find(*LABEL)]


def judge_pairs(decisions: Decisions, truth: Table, ends: Sequence[str]) -> Evaluation:
    given = _read(truth, ends)
    whole = f"{truth.origin} has no pair labelled no, so it is taken for the whole list of matches."
    note = Evaluation.of([], [], [whole] if given["label"].all() else [])
    if decisions.matches is not None:
        subject = "columns" if decisions.command == "match" else "matches"
        return Evaluation.together([_matches(decisions.matches, truth, given, subject), note])
    assert decisions.columns is not None and decisions.records
    sources = pl.concat([given["left_source"], given["right_source"]])
    names = pl.concat([given["left"], given["right"]])
    as_records = find_records(decisions, sources, names)
    if decisions.column_items.numbers(sources, names).count() <= as_records.count():
        return Evaluation.together([_in_groups(decisions.records, truth, given, as_records), note])
    known = decisions.column_items.numbered(given)
    spelled = known.with_columns(decisions.column_items.named(known["one"].to_numpy(), known["other"].to_numpy()))
    matches = matching_pairs(decisions.columns).with_columns(match=True)
    return Evaluation.together([_judged(matches, spelled.select(given.columns), "columns"), note])


def judge_output_columns(decisions: Decisions, truth: Table, merged: str) -> Evaluation:
    """By a truth in the layout of `columns.csv`. Only the columns that it lists are judged."""
    assert decisions.columns is not None
    numbers = decisions.column_items.numbers(truth.text("source"), truth.text("column"))
    listed = decisions.column_items.frame[numbers].select("source", column="name", merged=truth.text(merged))
    true = matching_pairs(listed.with_columns(confidence=1.0)).select(*PAIR, label=True)
    matches = matching_pairs(decisions.columns.join(listed, ["source", "column"], "semi")).with_columns(match=True)
    judged = true.join(matches, PAIR, "full", coalesce=True)
    return Evaluation.together([_scored(_filled(judged, "columns")), unknown(truth, numbers.is_not_null())])


def _first_found(truth: Table, choices: Sequence[Sequence[str]]) -> list[str] | None:
    return next((list(headers) for headers in choices if all(map(truth.find, headers))), None)


def _read(truth: Table, ends: Sequence[str]) -> pl.DataFrame:
    """PAIR and `label`."""
    pairs = pl.DataFrame({"left": truth.text(ends[0]), "right": truth.text(ends[1])})
    headers = _first_found(truth, SOURCES) or ["", ""]
    sources = [pl.lit(truth.text(name).fill_null("") if name else "") for name in headers]
    label = yes_or_no(truth, name) if (name := truth.find(*LABEL)) else True
    pairs = pairs.with_columns(left_source=sources[0], right_source=sources[1], label=label)
    return pairs.select(*PAIR, "label").drop_nulls()


def _matches(matches: pl.DataFrame, truth: Table, given: pl.DataFrame, subject: str) -> Evaluation:
    """Pairs between two sources that the result never pairs are about nothing in it."""
    sources = ordered(matches).select(PAIR[::2]).unique().with_columns(is_known=True)
    given = ordered(given).join(sources, PAIR[::2], "left", maintain_order="left")
    left_out = unknown(truth, given["is_known"].is_not_null())
    return Evaluation.together([_judged(matches, given.drop_nulls().drop("is_known"), subject), left_out])


def _judged(matches: pl.DataFrame, given: pl.DataFrame, subject: str) -> Evaluation:
    """A true pair that the result does not list is missed. Two sources that the truth never pairs are not judged."""
    given = ordered(given).unique(PAIR, keep="last")
    matches = ordered(matches).join(given, PAIR[::2], "semi")
    judged = given.join(matches, PAIR, "full" if given["label"].all() else "left", coalesce=True)
    return _scored(_filled(judged, subject))


def _filled(judged: pl.DataFrame, subject: str) -> pl.DataFrame:
    """A pair that the result or the truth does not list is no match there."""
    confidence = pl.when("match").then("probability").otherwise(1 - pl.col("probability"))
    return judged.with_columns(
        pl.col("match", "label").fill_null(False), subject=pl.lit(subject), confidence=confidence
    )


def _in_groups(groups: Clustering, truth: Table, given: pl.DataFrame, ends: pl.Series) -> Evaluation:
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
    match = pl.col("match")
    label = pl.col("label")
    counts = judged.group_by("subject").agg(
        hits=(match & label).sum(), false=(match & ~label).sum(), misses=(~match & label).sum(), judged=pl.len()
    )
    scores = (score for row in counts.sort("subject", descending=True).rows() for score in exact_pair_scores(*row))
    words = {True: "yes", False: "no"}
    wrong = judged.filter(match != label)
    wrong = wrong.with_columns(decided=match.replace_strict(words), truth=label.replace_strict(words))
    return Evaluation.of(scores, [wrong])
