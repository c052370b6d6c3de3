"""What the linker learns from a table without answers: how its matches agree, and how many there are.

These are the parameters of Fellegi and Sunter (1969), as the maximisation step of EM estimates them. With p the
chance that a pair is a match,

    m[field, level] = (sum of p over the pairs at that level + strength * default[level]) / (sum of p + strength).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.grouped import sum_by
from verifuse.linkage.comparisons import Comparisons
from verifuse.linkage.fields import Field
from verifuse.linkage.levels import Level


@dataclass(frozen=True)
class StatisticsPriors:
    """Round numbers, set by judgement."""

    strength: float = 10.0
    """The defaults count as this many matches."""
    text: tuple[float, ...] = (0, 4, 3, 1, 1, 1, 4, 6, 1, 1, 12, 6, 1, 0.1, 59)
    """The default m by `Level`, in percent."""
    name: tuple[float, ...] = (0, 1, 1, 0.2, 0.5, 0.5, 3, 6, 1, 0.3, 15, 8, 1, 0.1, 62)
    number: tuple[float, ...] = (0, 6, 6, 0, 0, 0, 6, 6, 0, 3, 0, 0, 0.5, 4, 68)
    identifier: tuple[float, ...] = (0, 1, 0.5, 0.1, 0.1, 0.2, 0.5, 1, 0.1, 2, 1, 1, 0.2, 0.2, 92)
    """Also of a date of birth."""
    discount: float = 1.0
    """Taken from the count of each level but equality, so that a lone odd pair cannot vouch for itself."""
    slips: float = 0.02
    """It counts as one text."""
    across: float = 0.5
    """The first guess at the share of the smaller source's records that have a partner in another source."""
    within: float = 0.02
    """The same within one of several sources."""
    single_file: float = 0.3
    rate_strength: float = 4.0
    """Those guesses count as this many records."""
    near_miss: float = 0.1
    """A pair that is no match counts fully as a near miss if its rows are more alike than this share of the matches."""

    def m(self, field: Field) -> Floats:
        if field.role in ("identifier", "birth"):
            percent = self.identifier
        elif field.role == "name":
            percent = self.name
        else:
            percent = self.text if field.kind == "text" else self.number
        return np.array(percent) / sum(percent)


PRIORS = StatisticsPriors()
COSINE_BINS = 40
SLIPS = [Level.ALIKE, Level.VERY_ALIKE, Level.CONTAINED, Level.ONE_LETTER_OFF]


@dataclass(frozen=True)
class MatchStatistics:
    m: Floats
    """Fields by levels: how matches agree, where both records have a value."""
    near_misses: Floats
    """The same for the pairs that resemble matches but are none."""
    variants: Floats
    """For each field, the non-matches within a source that differ in it alone, as a multiple of the matches."""
    cosines: Floats
    """How the cosines of the matches' whole rows are spread over equal bins."""
    slips: float
    """The share of the matches' texts that are written a little differently, which relatives' are not."""
    sizes: Ints
    """The records of each source."""
    partnered: Floats
    """Sources by sources: the share of the first one's records that have a partner in the second."""
    partners: Floats
    """The mean number of such partners."""

    @classmethod
    def default(cls, fields: Sequence[Field], sizes: Ints) -> Self:
        m = np.array([PRIORS.m(field) for field in fields]).reshape(len(fields), len(Level))
        cosines = np.linspace(0, 1, COSINE_BINS + 1)[1:] ** 2
        partnered = PRIORS.across * np.minimum.outer(sizes, sizes) / np.maximum(sizes, 1)[:, None]
        np.fill_diagonal(partnered, PRIORS.within if len(sizes) > 1 else PRIORS.single_file)
        return cls(m, m, np.zeros(len(fields)), cosines / cosines.sum(), PRIORS.slips, sizes, partnered, partnered)

    def updated(
        self, fields: Sequence[Field], pairs: Comparisons, chance: Floats, source: Ints, sampled: Bools
    ) -> Self:
        """The statistics of these pairs, with `self` as the prior. All pairs of the `sampled` records are given."""
        ends = np.array([pairs.left, pairs.right])
        partners = np.bincount(ends.ravel(), np.tile(chance, 2), len(source))
        # A record counts once however large its group, so that one huge group does not speak for all.
        weight = (sampled[ends] / np.maximum(partners[ends], 1)).mean(axis=0)
        matches = weight * chance
        m = _shares(pairs.level, matches, self.m)
        cosines = np.bincount(cosine_bin(pairs), matches, COSINE_BINS) + PRIORS.strength * self.cosines
        resemblance = np.minimum(cosines.cumsum() / cosines.sum() / PRIORS.near_miss, 1)[cosine_bin(pairs)]
        # Squared, since the slight doubts about many matches would outweigh a few real near misses, and so grow.
        near_misses = weight * (1 - chance) ** 2 * resemblance
        differs = (pairs.level != Level.BLANK) & (pairs.level < Level.CONTAINED)
        one_source = pairs.sources[0] == pairs.sources[1]
        alone = np.flatnonzero(one_source & (differs.sum(axis=0) == 1) & ((pairs.level == Level.EQUAL).sum(axis=0) > 1))
        variants = differs[:, alone] @ (weight * (1 - chance))[alone] / (matches.sum() + PRIORS.strength)
        texts = pairs.level[[field.kind == "text" for field in fields]]
        slipped = max(np.isin(texts, SLIPS).sum(axis=0) @ matches - PRIORS.discount, 0)
        slips = (slipped + self.slips) / ((texts != Level.BLANK).sum(axis=0) @ matches + 1) + 0.01
        rates = self._rates(ends, chance, source, sampled)
        return type(self)(
            m, _shares(pairs.level, near_misses, m), variants, cosines / cosines.sum(), slips, self.sizes, *rates
        )

    def _rates(self, ends: Ints, chance: Floats, source: Ints, sampled: Bools) -> tuple[Floats, Floats]:
        sources = len(self.sizes)
        counted = sampled[ends]
        slots, slot = np.unique((ends.astype(np.int64) * sources + source[ends[::-1]])[counted], return_inverse=True)
        chances = np.array([chance, chance])[counted]
        best = np.zeros(len(slots))
        np.maximum.at(best, slot, chances.astype(float))
        between = source[slots // sources] * sources + slots % sources
        records = np.bincount(source[sampled], minlength=sources)[:, None] + PRIORS.rate_strength

        def rate(by_slot: Floats, prior: Floats) -> Floats:
            total = np.bincount(between, by_slot, sources**2).reshape(sources, sources)
            return (total + PRIORS.rate_strength * prior) / records

        return rate(best, self.partnered), rate(sum_by(slot, chances, len(slots)), self.partners)


def cosine_bin(pairs: Comparisons) -> Ints:
    return np.minimum(pairs.row[0] * COSINE_BINS, COSINE_BINS - 1).astype(np.int8)


def _shares(levels: Ints, weights: Floats, prior: Floats) -> Floats:
    counts = np.array([np.bincount(level, weights, len(Level)) for level in levels]).reshape(prior.shape)
    counts[:, : Level.EQUAL] = (counts[:, : Level.EQUAL] - PRIORS.discount).clip(0)
    counts = counts + PRIORS.strength * prior
    counts[:, Level.BLANK] = 0
    return counts / counts.sum(axis=1, keepdims=True)
