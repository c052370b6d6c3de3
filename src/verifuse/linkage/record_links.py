"""Deciding which records are the same thing."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import expit

from verifuse.errors import VerifuseError
from verifuse.feedback import PAIR, Feedback
from verifuse.feedback.items import Said, places
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.partitions import map_in_threads
from verifuse.linkage import blocking
from verifuse.linkage.agreement import Pairs
from verifuse.linkage.fields import Field, is_id
from verifuse.linkage.linkage import Linkage, weigh
from verifuse.linkage.records import Records
from verifuse.pairs import PairDecisions, PairFeatures, clustering, decide_pairs, questions

log = logging.getLogger(__name__)

MAX_WORK = 100_000_000
"""Records times sources, which the candidates grow with."""
MOST_FIELDS = 16
"""Of a wide table, only the shared columns with the most distinct values are compared."""
OWN_DIFFERENCE = -3.0
"""The log-odds against two rows of one source for each column that only this source has and in which they differ."""
UNLIKELY, BEYOND_DOUBT = -3.0, 5.0
"""Log-odds outside these need no more weighing unless somebody answers. Answers can still overturn them."""
JOIN = 0.7
"""A wrong merge destroys data and a missed one does not, so records are joined only above this chance."""
NETWORK = {"closing paths": (2.0, 1.0), "open paths": (0.0, 1.0)}
SHOWN_LETTERS = 300


@dataclass(frozen=True)
class RecordLinks:
    group: Ints
    """For each record, the first record of its group."""
    confidence: Floats
    links: pl.DataFrame
    """The pairs that were in doubt or answered, and those that touch them."""
    questions: pl.DataFrame | None
    shown: pl.DataFrame
    identifiers: Sequence[Field]
    """The shared columns that look like identifiers."""
    duplicates: Floats
    settled: PairDecisions
    feedback: Feedback


def link_records(records: Records, feedback: Feedback, ask: int) -> RecordLinks:
    if len(records) * len(records.tables) > MAX_WORK:
        raise VerifuseError(
            f"{len(records):,} records in {len(records.tables)} files are past the limit for linking, which is "
            f"{MAX_WORK:,} for the two multiplied. Name a column that they share with --key, or merge them in parts."
        )
    log.info("Comparing %s records", f"{len(records):,}")
    fields, said = _fields(records), records.items.said(feedback)
    left, right = blocking.candidates(fields, records.source) if fields else (said.left, said.right)
    if len(said.left):
        left, right = clustering.union(len(records), (left, right), (said.left, said.right))
    pairs, answered = Pairs(left, right, records.source), places(left, right, said.left, said.right)
    known = np.full(len(left), np.nan)
    known[answered[said.checked]] = said.yes[said.checked]
    linkage = weigh(fields, pairs, _own_differences(records, pairs), known)

    open_ = _in_doubt(pairs, linkage.odds, answered)
    settled = _settle(records, pairs, linkage, open_, said)
    chance = expit(np.clip(linkage.odds.astype(float), -15, 15))
    chance[open_] = settled.matches["probability"].to_numpy()
    group = clustering.group(left, right, chance, chance > JOIN, records.source, same_source=-2.0)
    confidence = clustering.confidence(left, right, chance, group)

    left, right = left[open_], right[open_]
    shown = records.shown(np.r_[left, right])
    asked = _with_texts(questions.choose(settled, left, right, ask, "records"), shown) if ask else None
    links = settled.matches.select(*PAIR, match=pl.Series(group[left] == group[right]), probability="probability")
    identifiers = [field for field in fields if field.is_identifier]
    return RecordLinks(group, confidence, links, asked, shown, identifiers, linkage.duplicates, settled, said.feedback)


def _fields(records: Records) -> list[Field]:
    """The columns that two or more sources fill. An identifier that no two of them share is each source's own."""
    shared = {name: records.cells(name) for name, sources in sorted(records.fillers.items()) if sources > 1}
    names = list(shared)
    if len(names) > MOST_FIELDS:
        names = sorted(names, key=lambda name: -shared[name].n_unique())[:MOST_FIELDS]
    every = map_in_threads(lambda n: Field(names[n], shared[names[n]], records.source), len(names), len(records))
    fields = [field for field in every if len(field.texts)]
    return [field for field in fields if not field.is_identifier or (field.counts - field.repeats).max() > 1]


def _own_differences(records: Records, pairs: Pairs) -> Floats:
    offset, within = np.zeros(len(pairs.left)), pairs.within
    for name in (name for name, sources in records.fillers.items() if sources == 1):
        if not is_id(cells := records.cells(name)):
            differ = cells[pairs.left[within]] != cells[pairs.right[within]]
            offset[within] += OWN_DIFFERENCE * differ.fill_null(False).to_numpy()
    return offset


def _in_doubt(pairs: Pairs, odds: Floats, answered: Ints) -> Ints:
    """The doubtful and the answered pairs, and the sure matches that touch them."""
    doubtful = (odds > UNLIKELY) & (odds < BEYOND_DOUBT)
    doubtful[answered] = True
    touched = np.zeros(len(pairs.source), dtype=bool)
    touched[pairs.left[doubtful]] = touched[pairs.right[doubtful]] = True
    return np.flatnonzero(doubtful | ((odds > 0) & (touched[pairs.left] | touched[pairs.right])))


def _settle(records: Records, pairs: Pairs, linkage: Linkage, open_: Ints, said: Said) -> PairDecisions:
    """Add workers' answers and the paths through other sources. Rivals are already in the odds."""
    terms = {"any pair": (np.ones(len(open_)), (0.0, 1.0))}
    terms |= {
        f"agreement in {name}": (np.tanh(weight[open_] / 5), (0.0, 0.5)) for name, weight in linkage.weights.items()
    }
    evidence = replace(
        PairFeatures.of(terms), offset=np.clip(linkage.odds[open_], -BEYOND_DOUBT, BEYOND_DOUBT).astype(float)
    )
    named = records.items.named(pairs.left[open_], pairs.right[open_])
    return decide_pairs(named, evidence, said.feedback, one_to_one="off", defaults=NETWORK)


def _with_texts(asked: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
    wanted = shown.filter(pl.col("record").is_in(pl.concat([asked["left"], asked["right"]]).implode()))
    texts = wanted.sort("merged").group_by("record").agg(pl.col("text").str.join(" | ").str.slice(0, SHOWN_LETTERS))
    for side in ("left", "right"):
        named = texts.rename({"record": side, "text": f"{side}_values"})
        asked = asked.join(named, side, "left", maintain_order="left")
    return asked.drop("pair")
