"""The part of linking that answers do not change: records to tokens, candidate pairs, comparisons and a first model."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.partitions import map_in_threads
from verifuse.linkage.blocking import candidate_pairs
from verifuse.linkage.blocking_keys import blocking_keys
from verifuse.linkage.comparisons import Comparisons, compare
from verifuse.linkage.fields import describe_fields
from verifuse.linkage.fitting import TrainingSample, fit, sample_records
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import ScoredPairs
from verifuse.linkage.records import Records
from verifuse.linkage.tokens import TokenCounts, TokenizedRecords, count_tokens, tokenize
from verifuse.values import Meanings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LinkCandidates:
    records: TokenizedRecords
    counts: TokenCounts
    pairs: Comparisons
    """In the order of their ends."""
    model: LinkModel
    """As fitted without answers."""
    log_odds: Floats
    """Of the pairs, under that model."""

    @property
    def scored(self) -> ScoredPairs:
        return ScoredPairs(self.pairs.left, self.pairs.right, self.log_odds)

    def including(self, left: Ints, right: Ints) -> tuple[Self, Ints]:
        """The candidates with these distinct pairs among them, and the places of those."""
        if not len(left):
            return self, np.zeros(0, np.int64)
        wanted = pair_codes(left, right)
        known = pair_codes(self.pairs.left, self.pairs.right)
        places = np.searchsorted(known, wanted)
        new = np.append(known, -1)[places] != wanted
        if not new.any():
            return self, places
        codes = np.append(known, wanted[new])
        order = np.argsort(codes, kind="stable")
        added = compare(self.records, self.counts, left[new], right[new])
        pairs = Comparisons.concat([self.pairs, added]).take(order)
        log_odds = np.append(self.log_odds, self.model.log_odds(added))[order]
        return replace(self, pairs=pairs, log_odds=log_odds), np.searchsorted(codes[order], wanted)


def pair_codes(left: Ints, right: Ints) -> Ints:
    return left.astype(np.int64) << 32 | right


def columns_of(records: Records, names: Collection[str]) -> dict[str, Meanings]:
    """What `describe_fields` and `tokenize` take."""
    longest_first = sorted(names, key=lambda name: -records.frame.get_column(name).estimated_size())
    map_in_threads(lambda n: records.meanings(longest_first[n]), len(names), len(records))
    return {name: records.meanings(name) for name in names}


def find_candidates(columns: Mapping[str, Meanings], source: Ints, sources: int) -> LinkCandidates:
    log.info("Comparing %s records", f"{len(source):,}")
    fields = describe_fields(columns, source)
    records = tokenize(columns, source, fields)
    counts = count_tokens(records)
    pairs = compare(records, counts, *candidate_pairs(blocking_keys(records, counts), source))
    sample = TrainingSample.of(pairs, source, sample_records(source), np.bincount(source, minlength=sources))
    model = fit(fields, sample)
    return LinkCandidates(records, counts, pairs, model, model.log_odds(pairs))
