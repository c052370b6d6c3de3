"""Estimates and 95% intervals from a stratified sample.

A stratum of N decisions, of which n were judged and y found wrong, has about y + (N - n) y / n errors (Horvitz and
Thompson, 1952). For the interval, y / n is drawn from Beta(y, n - y): the Bayesian bootstrap (Rubin, 1981). That would
call a sample without errors proof that there are none. So the bound on the bad side counts two more errors and the
other one two more right decisions, as in the interval of Agresti and Coull (1998). The strata share these by their
expected errors. The good side also leaves out the error that stands for the most others, since one such find may be
mere bad luck.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from verifuse.evaluation.scores import Score, confidence_bin, pair_measures
from verifuse.inference.arrays import Floats

ADDED = 2
DRAWS = 4000
TAILS = (0.025, 0.975)


class Strata:
    """Some strata of a sample, from its rows with `correct`, which is null where nobody answered."""

    def __init__(self, sample: pl.DataFrame, rng: np.random.Generator) -> None:
        strata = sample.group_by("stratum").agg(
            size=pl.col("stratum_size").first(),
            expected=pl.col("stratum_error").first(),
            confidence=pl.col("confidence").mean(),
            judged=pl.col("correct").count(),
            wrong=(~pl.col("correct")).sum(),
        )
        _, size, expected, self.confidence, judged, wrong = (c.to_numpy().astype(float) for c in strata.sort("stratum"))
        self.sizes: Floats = size
        unseen = size - judged
        self.errors: Floats = wrong + unseen * np.where(judged > 0, wrong / np.maximum(judged, 1), expected)
        """In each stratum. One with no answer is taken to be as the model expects."""

        # A stratum with no answer counts as one answer that was wrong by the expected share.
        wrong_draws = rng.gamma(np.where(judged > 0, wrong, expected), size=(DRAWS, len(size)))
        right_draws = rng.gamma(np.where(judged > 0, judged - wrong, 1 - expected), size=(DRAWS, len(size)))
        extra = rng.gamma(ADDED, size=(DRAWS, 1))
        share = size * expected / max(float(size @ expected), 1e-12)
        total = wrong_draws + right_draws + extra * share + 1e-12
        lenient_draws = wrong_draws.copy()
        if wrong.any():
            heaviest = np.argmax((wrong > 0) * size / np.maximum(judged, 1))
            lenient_draws[:, heaviest] = rng.gamma(wrong[heaviest] - 1, size=DRAWS)
        self.fewest: Floats = wrong + unseen * lenient_draws / (total - wrong_draws + lenient_draws)
        """Draws by strata: errors, for the bound on the good side."""
        self.most: Floats = wrong + unseen * (wrong_draws + extra * share) / total

    def totals(self) -> tuple[Floats, Floats, Floats]:
        """All errors: the estimate, and the draws for the bad side and for the good side."""
        return self.errors.sum(), self.most.sum(axis=1), self.fewest.sum(axis=1)


def pair_scores(subject: str, sample: pl.DataFrame, rng: np.random.Generator) -> Iterator[Score]:
    matches = Strata(sample.filter(~pl.col("non_match")), rng)
    non_matches = Strata(sample.filter("non_match"), rng)
    value, low, high = (
        pair_measures(matches.sizes.sum() - false_matches, false_matches, misses)
        for false_matches, misses in zip(matches.totals(), non_matches.totals(), strict=True)
    )
    for name in value:
        yield _score(subject, name, value[name], low[name], high[name], sample)


def value_scores(subject: str, sample: pl.DataFrame, rng: np.random.Generator) -> Iterator[Score]:
    strata = Strata(sample, rng)
    size = strata.sizes.sum()
    value, low, high = (1 - errors / size for errors in strata.totals())
    yield _score(subject, "accuracy", value, low, high, sample)

    in_bin = confidence_bin(strata.confidence)[:, None] == np.arange(10)
    estimate, *draws = (
        np.abs((errors - strata.sizes * (1 - strata.confidence)) @ in_bin).sum(axis=-1) / size
        for errors in (strata.errors, strata.fewest, strata.most)
    )
    # Noise only ever adds to a sum of absolute gaps, so the lower bound is the estimate less that noise.
    noise = np.abs((strata.most - strata.errors) @ in_bin).sum(axis=-1) / size
    yield _score(subject, "calibration error", estimate, np.maximum(estimate - noise, 0), np.maximum(*draws), sample)


def _score(subject: str, measure: str, value: Floats, low: Floats, high: Floats, sample: pl.DataFrame) -> Score:
    lowest = np.quantile(np.nan_to_num(low, nan=0), TAILS[0])
    highest = np.quantile(np.nan_to_num(high, nan=1), TAILS[1])
    bounds = float(np.fmin(lowest, value)), float(np.fmax(highest, value))
    return Score(subject, measure, float(value), *bounds, sample["correct"].count())
