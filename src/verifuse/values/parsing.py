"""A column that is parsed once, and then serves linking and fusion alike."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Ints
from verifuse.inference.encoding import encode
from verifuse.values.completion import completed
from verifuse.values.conventions import OrderEvidence, Readings
from verifuse.values.evidence import ConventionEvidence, Conventions
from verifuse.values.meanings import Meanings, levels, meaning_texts, number_values
from verifuse.values.missing import Standing, SuspectEvidence
from verifuse.values.parses import Parses
from verifuse.values.profiles import SAMPLE, ColumnProfile, infer
from verifuse.values.variations import Padding, mixed_cells


@dataclass(frozen=True)
class ParsedColumn:
    """A column's distinct texts, each parsed in every convention that it might follow."""

    profile: ColumnProfile
    texts: pl.Series
    codes: Ints
    """Each row's text, as a row of `texts`; -1 for a blank."""
    parses: Parses

    @property
    def kind(self) -> str:
        return self.profile.kind

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Ints | Bools) -> Self:
        """Some of the rows, in the given order."""
        return replace(self, codes=self.codes[rows])

    def extended(self, texts: pl.Series) -> "ParsedColumn":
        """With more rows after its own."""
        cells = self.texts.extend_constant(None, 1).gather(self.codes)
        return parse(pl.concat([cells, texts]), profile=self.profile) if len(texts) else self

    def evidence(self, sources: Ints, source_count: int, keys: Ints | None = None) -> ConventionEvidence:
        """Rows of the source numbered `source_count` are checks and answers, and come last."""
        parses = self.parses
        said = np.flatnonzero(parses.standing[self.codes] != Standing.MISSING)
        row = self.codes[said]
        source = sources[said]
        key = None if keys is None else keys[said]
        order = OrderEvidence.none(source_count + 1)
        if parses.array("convention").any():
            number = parses.numbers()
            convention, ambiguous, hint = (parses.array(name)[row] for name in ("convention", "ambiguous", "hint"))
            readings = Readings(convention, ambiguous, hint, number[row], number[parses.european[row]])
            order = OrderEvidence.of(readings, source, source_count + 1, key)
        if key is None:
            return ConventionEvidence(
                self.profile, False, order, Padding.none(source_count + 1), Counter(), SuspectEvidence()
            )
        padding = Padding.of(parses.frame, row, source, source_count + 1)
        claims = slice(int((source < source_count).sum()))
        mixed = mixed_cells(self.profile.parser, parses.frame, row[claims], key[claims])
        return ConventionEvidence(
            self.profile, True, order, padding, mixed, parses.suspect_evidence(row[claims], key[claims])
        )

    def meanings(
        self,
        sources: Ints | None = None,
        keys: Ints | None = None,
        conventions: Conventions | None = None,
        *,
        complete: bool = True,
    ) -> Meanings:
        """Each row's meaning. Without `conventions`, they are learned from these rows.

        Without `keys`, markers and stand-ins say nothing. With them, they lose to a key's real values, and with
        `complete` a value that leaves out a detail takes it from its key's other claims.
        """
        if sources is None:
            sources = np.zeros(len(self), dtype=np.int32)
        if conventions is None:
            conventions = self.evidence(sources, int(sources.max(initial=0)) + 1, keys).conventions()
        parses = self.parses
        is_claim = sources < conventions.sources
        row = self._rows(conventions.orders.european[sources], keys, is_claim)
        # A marker must not join rows: not as evidence for a link, and not on a rule's left side.
        keeps_markers = keys is not None and complete and not self.profile.strict
        standing = parses.standings(conventions.suspects, keeps_markers=keeps_markers)[row]
        stand_in = (standing == Standing.STAND_IN) | (standing == Standing.MARKER)
        missing = (standing == Standing.MISSING) & (row >= 0)
        said = standing != Standing.MISSING
        if stand_in.any():
            said &= ~self._outranked(stand_in, standing == Standing.VALUE, keys, is_claim)

        used = np.zeros(parses.frame.height + 1, dtype=bool)
        used[row[said]] = True
        values, code, example = number_values(parses.frame, levels(self.profile, conventions), used[:-1])
        codes = np.where(said, code[row], np.int32(-1))
        awkward = parses.awkward(conventions.orders.output)[row]
        if keys is not None and (complete or not self.profile.strict):
            codes, says_less = self._completed(codes, keys, example, conventions, complete)
            awkward |= says_less & (not self.profile.strict)
        return Meanings(self.profile, conventions, codes, values, self.texts, self.codes, awkward, missing, stand_in)

    def _rows(self, european: Bools, keys: Ints | None, is_claim: Bools) -> Ints:
        """Each row's parse. A person who repeats a claim's text means what its source meant."""
        if self.parses.frame.height == len(self.texts):
            return self.codes
        if keys is not None and not is_claim.all():
            rows = pl.DataFrame({"key": keys, "text": self.codes, "european": european})
            said = rows.filter(~is_claim)
            repeated = rows.filter(is_claim).join(said, ["key", "text"], "semi")
            meant = repeated.group_by("key", "text").agg(meant=pl.col("european").mean() > 0.5)
            said = said.join(meant, ["key", "text"], "left", maintain_order="left")
            european[~is_claim] = said["meant"].fill_null(said["european"]).to_numpy()
        return np.where(european, self.parses.european[self.codes], self.codes)

    def _outranked(self, stand_in: Bools, is_value: Bools, keys: Ints | None, is_claim: Bools) -> Bools:
        """What people said neither yields to claims nor outranks them."""
        if keys is None:
            return stand_in & (not self.profile.strict)
        has_value = np.bincount(keys, is_value & is_claim) > 0
        return stand_in & is_claim & has_value[keys]

    def _completed(
        self, codes: Ints, keys: Ints, example: Ints, conventions: Conventions, complete: bool
    ) -> tuple[Ints, Bools]:
        """The codes after completion, and the rows whose text then no longer says what their code does."""
        kind = self.profile.parser
        frame = self.parses.frame
        given = [name for name in levels(self.profile, conventions) if name in frame.columns and frame[name].count()]
        details = [name for name in kind.details if name in given and complete and frame[name].has_nulls()]
        tolerated = [each for each in kind.variations if each.name in conventions.tolerated and each.name in given]
        if not details and not tolerated:
            return codes, np.zeros(len(codes), dtype=bool)
        values = frame.select(given)[example]
        optional = [*details, *(each.name for each in tolerated if each.optional)]
        required = values.drop(*details, *(each.name for each in tolerated))
        core = required.hash_rows().rank("dense").to_numpy()
        traits = [np.where(values[name].is_null(), 0, values[name].hash().to_numpy() | 1) for name in optional]
        said = np.flatnonzero(codes >= 0)
        after = codes.copy()
        after[said] = completed(codes[said], keys[said], core, traits)
        if not complete:
            return after, after != codes
        # A year alone must not stand for the day that another claim gives.
        fullness = np.append(sum((trait != 0 for trait in traits[: len(details)]), np.zeros(len(core), int)), 0)
        return after, (fullness[after] > fullness[codes]) & (self.kind in ("date", "time", "phone"))


def parse(
    cells: pl.Series, kind: str | None = None, *, profile: ColumnProfile | None = None, strict: bool = False
) -> ParsedColumn:
    """Parse a column. Its profile is inferred, unless it is given so that all partitions read alike."""
    texts, codes = encode(cells if cells.dtype == pl.String else cells.cast(pl.String))
    if profile is None:
        profile = infer(_sample(texts, codes), kind, strict=strict)
    return ParsedColumn(profile, texts, codes, Parses.of(texts, profile))


def constant_meanings(
    texts: pl.Series, profile: ColumnProfile, learned: Conventions, source: int | None = None
) -> pl.Series:
    """The meaning of each text, such as a rule's constant, as the column or one of its sources would mean it.

    Null for a missing marker.
    """
    european = learned.european if source is None else bool(learned.orders.european[source])
    parsed = profile.parse(texts.fill_null(""), european=european)
    return meaning_texts(parsed, levels(profile, learned)).set(parsed["standing"] >= Standing.MARKER, None)


def _sample(texts: pl.Series, codes: Ints) -> pl.Series:
    """Evenly spaced cells of the column, were it sorted by the hashes of its texts. No order of rows changes them."""
    order = np.argsort(texts.hash().to_numpy())
    ends = np.bincount(codes + 1, minlength=len(texts) + 1)[1:][order].cumsum()
    filled = int(ends[-1]) if len(ends) else 0
    size = min(filled, SAMPLE)
    return texts.gather(order[np.searchsorted(ends, np.arange(size) * filled // max(size, 1), side="right")])
