"""A column's profile: its kind and habits, inferred from a sample; and the parse of its texts by that profile."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

import numpy as np
import polars as pl

from verifuse.arguments import one_of
from verifuse.values.kinds import KINDS
from verifuse.values.kinds.base import Kind, TextSample
from verifuse.values.letters import blank
from verifuse.values.missing import Standing, marker_classes, standings
from verifuse.values.parameters import PARAMETERS

SAMPLE = PARAMETERS.sample
_LOOSE_KINDS = ("people", "list")
"""These take texts in another order for equal, so a strict reading uses them only if the user says so."""


@dataclass(frozen=True)
class ColumnProfile:
    """How one column's texts are to be understood."""

    parser: Kind
    strict: bool = False
    """Whether values agree only where they are plainly equal, whatever the column shows."""
    stated: bool = False
    """Whether the user named the kind."""
    assumed: int = 0
    """The convention that the user named with it: 1 for the European one, -1 for the other."""
    literal: tuple[str, ...] = ()
    """Markers that are values here: `NA` among codes such as `DE`, and `-` beside `+`."""
    frequent: tuple[str, ...] = ()
    """Texts that are so common that they may be a system's default."""

    @property
    def kind(self) -> str:
        return self.parser.name

    def parse(self, texts: pl.Series, *, european: bool = False) -> pl.DataFrame:
        """As `Kind.parse`, with a `core` for every text, and with its `standing` in place of `stand_in`.

        A text that is not of the column's kind compares as text. If it is mere words among numbers or times, like
        `Call for price`, it is a stand-in.
        """
        parsed = self.parser.parse(texts, european=european)
        if self.kind == "exact":
            return parsed.with_columns(standing=(parsed["core"] == "").cast(pl.Int8) * int(Standing.MISSING))
        standing = standings(texts)
        if self.literal:
            standing[texts.is_in(self.literal).to_numpy()] = Standing.VALUE
        if "stand_in" in parsed.columns:
            standing = np.maximum(standing, parsed.drop_in_place("stand_in").to_numpy())
        if parsed["core"].has_nulls():
            parsed, standing = self._with_odd_texts(parsed, texts, standing)
        if self.frequent or (standing == Standing.MARKER).any():
            parsed = parsed.with_columns(self._suspects(parsed, texts, standing))
        return parsed.hstack([pl.Series("standing", standing)])

    def _with_odd_texts(
        self, parsed: pl.DataFrame, texts: pl.Series, standing: np.ndarray
    ) -> tuple[pl.DataFrame, np.ndarray]:
        rows = parsed["core"].is_null().arg_true().to_numpy()
        odd = texts.gather(rows).str.strip_chars().str.replace_all(r"\s+", " ")
        has_digits = odd.str.contains("[0-9]")
        core = "'" + odd.zip_with(has_digits, odd.str.to_lowercase())
        if not self.parser.free_text:
            is_marker = standing[rows] == Standing.MARKER
            is_words = ~has_digits.to_numpy() & (self.kind != "boolean")
            standing[rows] = np.where(is_marker, Standing.MISSING, np.maximum(standing[rows], is_words))
        return parsed.with_columns(parsed["core"].clone().scatter(rows, core)), standing

    def _suspects(self, parsed: pl.DataFrame, texts: pl.Series, standing: np.ndarray) -> pl.Series:
        """The class in which each text is judged, if it may be a marker or a stand-in."""
        suspect = parsed.get_column("suspect", default=blank(len(texts))).alias("suspect")
        if self.frequent:
            stripped = texts.str.strip_chars()
            suspect = suspect.fill_null(("=" + stripped).set(~stripped.is_in(self.frequent), None))
        markers = np.flatnonzero(standing == Standing.MARKER)
        return (
            suspect.clone().scatter(markers, "?" + marker_classes(texts.gather(markers))) if len(markers) else suspect
        )


def sample(claims: pl.DataFrame) -> pl.DataFrame:
    """The claims (`text`, `rank`) of lowest rank. A sample of samples is the sample of the whole."""
    if claims["text"].has_nulls():
        claims = claims.drop_nulls("text")
    if claims.height <= SAMPLE:
        return claims
    rank = claims["rank"].to_numpy()
    is_lowest = rank <= np.partition(rank, SAMPLE - 1)[SAMPLE - 1]
    lowest = claims if is_lowest.all() else claims[np.flatnonzero(is_lowest)]
    return lowest if lowest.height <= 2 * SAMPLE else lowest.sort("rank", "text").head(2 * SAMPLE)


def infer(texts: pl.Series, kind: str | None = None, *, strict: bool = False) -> ColumnProfile:
    """How to read a column, from a sample of its texts in any order and the kind that the user states, if any."""
    assumed = 0
    if kind is not None:
        kind, assumed = _stated(kind)
    found = TextSample(Counter(map(str.strip, filter(None, texts.to_list()))))
    standing = standings(found.distinct)
    if standing.any():
        found = found.without(np.flatnonzero(standing))
    inferred = (each for each in KINDS.values() if not (strict and each.name in _LOOSE_KINDS) and each.fits(found))
    parser = (KINDS[kind] if kind else next(inferred)).learned(found)
    literal = _literal(found) if standing.any() else ()
    return ColumnProfile(parser, strict, kind is not None, assumed, literal, () if strict else _frequent(found.counts))


def _stated(text: str) -> tuple[str, int]:
    """A kind, and the sign of the convention after it, as in `date:day-first`."""
    kind, _, convention = text.partition(":")
    one_of("kind", kind, tuple(KINDS))
    if not convention:
        return kind, 0
    named = [f"{kind}:{each}" for each in KINDS[kind].conventions or ()]
    one_of("kind", text, (kind, *named))
    return kind, 2 * named.index(text) - 1


def _literal(values: TextSample) -> tuple[str, ...]:
    fits = {"NA": values.share("^[A-Z]{2,3}$") > PARAMETERS.most, "-": "+" in values.counts}
    return tuple(marker for marker, is_value in fits.items() if is_value)


def _frequent(counts: Counter[str]) -> tuple[str, ...]:
    least = max(PARAMETERS.contradictions, PARAMETERS.frequent * counts.total())
    if max(counts.values(), default=0) < least:
        return ()
    least = max(least, PARAMETERS.spike * median(counts.values()))
    common = sorted((-count, text) for text, count in counts.items() if count >= least)
    return tuple(text for _, text in common[: PARAMETERS.suspects])
