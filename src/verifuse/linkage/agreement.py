"""What each level of agreement in one column says about a pair of records."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from verifuse.inference.arrays import Floats, Ints
from verifuse.linkage.fields import BLANK, EQUAL, LEVELS, Field

MATCH = np.array([0, 0.10, 0.04, 0.04, 0.04, 0.04, 0.06, 0.68])
"""How often each level is expected among matches, before the data speaks."""
LEADING_MATCH = np.array([0, 0.002, 0.003, 0.01, 0.025, 0.06, 0.1, 0.8])
"""The same for the column that best names a record."""
STRANGERS = np.array([0, 0.85, 0.1, 0.035, 0.01, 0.004, 0.001, 0])
PRIOR_MATCHES, PRIOR_STRANGERS = 20, 200
"""How many pairs those expectations are worth."""
RANDOM_PAIRS = 20_000
LEAST_SIGHTINGS = 3
"""Two values are one thing's two names when they stand side by side in this many matches, and in most of theirs."""
SLIP_MARGIN = 2
"""A difference marks look-alikes where it is this many times as common within a source as among matches."""
RELATIVES = 0.005
"""Any source is expected to have this many look-alikes per record under another name, such as a firm's subsidiary.
So its rows with unequal names are joined only if it has shown many duplicates."""
ROOMY = 1000
"""Even a few rows suggest that their long values come from this many possible ones."""


@dataclass(frozen=True)
class Pairs:
    """Candidate pairs of records, in order, with `left < right`. Records are numbered source by source."""

    left: Ints
    right: Ints
    source: Ints
    """Each record's source."""

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.source)

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        return self.source[self.left], self.source[self.right]

    @cached_property
    def between(self) -> Ints:
        """Each pair's two sources, as a place in a flattened square."""
        return self.ends[0] * len(self.sizes) + self.ends[1]

    @cached_property
    def within(self) -> Ints:
        """The pairs inside one source."""
        return np.flatnonzero(self.ends[0] == self.ends[1])

    @cached_property
    def strangers(self) -> tuple[Ints, Ints]:
        """A sample of the pairs that are no candidates."""
        size = len(self.source)
        left, right = np.sort(np.random.default_rng(0).integers(size, size=(2, RANDOM_PAIRS)), axis=0)
        candidates, drawn = self.left * size + self.right, left * size + right
        other = (left < right) & (candidates.searchsorted(drawn) == candidates.searchsorted(drawn, side="right"))
        return left[other], right[other]


class Agreement:
    """One field's levels on the candidate pairs, and how often each occurs among matches, look-alikes and strangers.

    Rates are kept for each two sources, since each source has its own formats and mistakes.
    """

    def __init__(self, field: Field, pairs: Pairs, *, leading: bool) -> None:
        self.field, self._pairs = field, pairs
        self._leading, self._expected = leading, LEADING_MATCH if leading else MATCH
        self._filled = np.bincount(field.source[field.codes >= 0])
        self._set_levels(field.levels(pairs.left, pairs.right))
        sampled = np.bincount(field.levels(*pairs.strangers), minlength=LEVELS)[1:]
        passed_over = self._filled.sum() * (self._filled.sum() - 1) / 2 - np.count_nonzero(self.levels)
        self._unseen = np.r_[0, sampled / max(sampled.sum(), 1) * passed_over] + PRIOR_STRANGERS * STRANGERS
        self._match = np.tile(self._expected, (len(pairs.sizes) ** 2, 1))
        self._strangers = self._unseen + np.bincount(self.levels, minlength=LEVELS) / 2
        self._lookalikes = np.zeros_like(self._match)

    def weights(self) -> Floats:
        """For each pair, the log of how much likelier its level is among matches than among strangers."""
        table = np.zeros_like(self._match, dtype=np.float32)
        rates = self._strangers[1:EQUAL] / self._strangers[1:].sum()
        table[:, 1:] = np.log(self._match[:, 1:] / np.r_[rates, 1])
        return np.add(table.take(self._cells), self._surprise, dtype=np.float32)

    def lookalike_odds(self, among: Ints | slice = slice(None)) -> Floats:
        """For each pair, the odds that this field tells two look-alikes apart, against its being a slip."""
        return np.take(np.divide(self._lookalikes, self._match + 1e-9, dtype=np.float32), self._cells[among])

    def learn(self, belief: Floats) -> None:
        """Count the levels among matches and strangers, given each pair's chance of being a match."""
        counts: Floats = np.bincount(self._cells, belief, self._match.size).reshape(self._match.shape).astype(float)
        self._strangers = self._unseen + np.maximum(self._counts - counts.sum(axis=0), 0)
        own = slice(None, None, len(self._pairs.sizes) + 1)
        counts[own] = 0
        pooled = _shrunk(counts.sum(axis=0), self._expected)
        self._match = _shrunk(counts, pooled)
        # Duplicates would teach themselves that any difference is a slip, so they follow the matches between sources,
        # less what comes from the sources' conventions: more differences than expected, or numbers that are always off.
        slips = (pooled if self.field.wording or pooled[EQUAL] > 0.5 else self._expected)[:EQUAL]
        equal = max(pooled[EQUAL], self._expected[EQUAL])
        self._match[own] = np.r_[slips / slips.sum() * (1 - equal), equal]

    def learn_lookalikes(self, resemblance: Floats, blame: Floats) -> None:
        """Learn from the pairs within a source that resemble matches, each with this field's share in telling it apart.

        Only a level that is much commoner among them than among matches counts; the rest are duplicates' slips.
        """
        pairs, sources = self._pairs, len(self._pairs.sizes)
        cells = pairs.ends[0][pairs.within] * LEVELS + self.levels[pairs.within]
        seen, blamed = (
            np.bincount(cells, weights, sources * LEVELS).reshape(-1, LEVELS)
            for weights in (resemblance, resemblance * blame)
        )
        slips = SLIP_MARGIN * self._match[0] * seen[:, 1:].sum(axis=1, keepdims=True)
        per_record = 2 * blamed * np.maximum(1 - slips / (seen + 1e-9), 0) / np.maximum(pairs.sizes, 1)[:, None]
        per_record[:, [BLANK, EQUAL]] = 0
        self._lookalikes = ((per_record[:, None] + per_record) / 2).reshape(-1, LEVELS)
        if self._leading:
            self._lookalikes[:: sources + 1, 1:EQUAL] += RELATIVES

    def learn_synonyms(self, belief: Floats) -> None:
        """Take as equal the values that sources use for each other, such as `UK` and `United Kingdom`."""
        pairs, size = self._pairs, len(self.field.texts)
        sure = np.flatnonzero((belief > 0.5) & (self.levels != BLANK) & (pairs.ends[0] != pairs.ends[1]))
        if self.field.uniqueness > 0.5 or self.field.wording is None:
            return
        one = pairs.between * size + self.field.codes[pairs.left]
        other = self.field.codes[pairs.right]
        seen, counts = np.unique(one[sure] * size + other[sure], return_counts=True)
        usual = counts >= LEAST_SIGHTINGS
        for side in (seen // size, seen // size**2 * size + seen % size):
            values = np.unique(side, return_inverse=True)[1]
            usual &= 2 * counts > np.bincount(values, counts)[values]
        differ = (self.levels > BLANK) & (self.levels < EQUAL)
        self._set_levels(np.where(differ & np.isin(one * size + other, seen[usual]), EQUAL, self.levels))

    def _set_levels(self, levels: Ints) -> None:
        pairs, codes = self._pairs, self.field.codes
        self.levels, self._cells = levels, pairs.between * LEVELS + levels
        self._counts = np.bincount(levels, minlength=LEVELS)
        equal, chance = np.flatnonzero(levels == EQUAL), self._chance()
        self._surprise = np.zeros(len(levels), dtype=np.float32)
        self._surprise[equal] = -np.log(np.maximum(chance[codes[pairs.left[equal]]], chance[codes[pairs.right[equal]]]))

    def _chance(self) -> Floats:
        """For each value, the chance that another thing has it too.

        Repeats within a source show this. For the values that never repeat, it is told by those that repeat once.
        """
        field, filled = self.field, self._filled
        room = ROOMY if field.is_identifier else min(np.exp(min(field.length, 20) / 2), ROOMY)
        unrepeated = (np.count_nonzero(field.repeats == 1) + 0.5) / ((filled * (filled - 1) / 2).sum() + room)
        return np.maximum(field.repeats / max(filled.sum(), 1), min(unrepeated, 1))


def _shrunk(counts: Floats, prior: Floats) -> Floats:
    counts = counts * (prior > 0) + PRIOR_MATCHES * prior
    return counts / counts.sum(axis=-1, keepdims=True)
