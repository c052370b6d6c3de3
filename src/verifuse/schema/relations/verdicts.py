"""Whether two columns that look alike are one thing, by their headers, their units and their linked rows."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

import polars as pl

from verifuse.schema.amounts import Amounts
from verifuse.schema.relations.agreement import AgreementCounts, equal_meanings, equal_words
from verifuse.schema.relations.columns import LinkedColumns, SourceColumn
from verifuse.schema.relations.factors import Factor, find_factor, fit
from verifuse.schema.relations.headers import Contrast, HeaderComparer
from verifuse.schema.relations.measures import Affine, currencies_differ
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.relations.vocabulary import learn_vocabulary


class Finding(Enum):
    SHOWN = auto()
    """Linked rows show that they are one."""
    PLAUSIBLE = auto()
    """Nothing speaks against it."""
    UNPROVEN = auto()
    """The headers differ in a qualifier or a unit, and no linked row says more."""
    OPPOSITE = auto()
    """The headers are opposites, and no linked row says more."""
    DISAGREE = auto()
    """They agree too seldom for their headers, or in the few linked rows that there are."""
    UNRELATED = auto()
    """In many linked rows, they agree no more than by chance."""
    CURRENCIES = auto()
    FACTOR = auto()
    """They differ by a constant factor that is no change of unit, as a net and a gross price do."""


@dataclass(frozen=True)
class ColumnVerdict:
    finding: Finding
    conversion: Affine | None = None
    """From the first column's numbers to the second's, where linked rows show a factor."""


class ColumnJudge:
    """Judges pairs of columns on one sample of linked rows, each pair once."""

    def __init__(self, linked: LinkedColumns, headers: HeaderComparer) -> None:
        self.linked = linked
        self.headers = headers
        self._verdict = cache(self._judge)
        self._amounts = cache(self._read_amounts)

    def verdict(self, one: SourceColumn, other: SourceColumn) -> ColumnVerdict:
        if one.number < other.number:
            return self._verdict(one, other)
        turned = self._verdict(other, one)
        return ColumnVerdict(turned.finding, turned.conversion and turned.conversion.inverse())

    def factor(self, one: SourceColumn, other: SourceColumn) -> Factor | None:
        if not (one.is_numeric and other.is_numeric and self.linked.cells(one, other.table)):
            return None
        return find_factor(*self._linked_amounts(one, other))

    def have_equal_numbers(self, one: SourceColumn, other: SourceColumn) -> bool:
        if not self.linked.cells(one, other.table):
            return False
        return fit(*self._linked_amounts(one, other), Affine()).kappa > PARAMETERS.mostly_agree

    def agreement(self, one: SourceColumn, other: SourceColumn, enough: float, *, strict: bool) -> AgreementCounts:
        """In one vocabulary. The costly steps are spared if plain words agree with a kappa above `enough`.

        If `strict`, numbers must be equal, and no value map is learned from these very rows.
        """
        pairs = self.linked.filled(one, other)[: PARAMETERS.rows]
        counts = equal_words(pairs)
        if not pairs or counts.kappa > enough:
            return counts
        maps = learn_vocabulary([one, other], self.linked, by_association=not strict).maps
        pairs = [(maps.get(one, {}).get(left, left), maps.get(other, {}).get(right, right)) for left, right in pairs]
        return equal_meanings(pairs, exact_numbers=strict)

    def _judge(self, one: SourceColumn, other: SourceColumn) -> ColumnVerdict:
        left = one.measure
        right = other.measure
        if currencies_differ(left, right):
            return ColumnVerdict(Finding.CURRENCIES)
        contrast = self.headers.contrast(left.name, right.name)
        stated = left.conversion_to(right)
        if factor := self.factor(one, other):
            return self._by_factor(one, other, factor, contrast, stated)
        if stated and not stated.is_identity:
            return ColumnVerdict(_by_agreement(fit(*self._linked_amounts(one, other), stated), contrast))
        if not stated and left.is_unmatched_by(right):
            contrast = max(contrast, Contrast.QUALIFIED)
        if contrast is Contrast.EQUAL:
            return ColumnVerdict(Finding.PLAUSIBLE)
        enough = PARAMETERS.opposites_agree if contrast is Contrast.OPPOSITE else PARAMETERS.mostly_agree
        counts = self.agreement(one, other, enough, strict=contrast >= Contrast.QUALIFIED)
        return ColumnVerdict(_by_agreement(counts, contrast))

    def _by_factor(
        self, one: SourceColumn, other: SourceColumn, factor: Factor, contrast: Contrast, stated: Affine | None
    ) -> ColumnVerdict:
        """A factor is a change of unit if the headers state it, or else if it is a known one that they allow."""
        if stated:
            is_unit = fit(*self._linked_amounts(one, other), stated).kappa >= PARAMETERS.factor_agree
            factor = Factor(stated) if is_unit else factor
        else:
            shares_a_word = set(self.headers.words(one.header)) & set(self.headers.words(other.header))
            states_a_unit = one.measure.in_header or other.measure.in_header
            is_money = bool(one.measure.currency or other.measure.currency)
            allows_scale = contrast < Contrast.QUALIFIED and bool(shares_a_word or states_a_unit)
            is_unit = (factor.is_unit and not is_money) or (factor.is_scale and allows_scale)
        is_one = is_unit and contrast is not Contrast.OPPOSITE
        return ColumnVerdict(Finding.SHOWN if is_one else Finding.FACTOR, factor.conversion)

    def _read_amounts(self, column: SourceColumn, other_table: int) -> Amounts:
        cells = pl.Series(self.linked.cells(column, other_table), dtype=pl.String)
        return Amounts.of(cells, decimal_comma=column.has_decimal_comma)

    def _linked_amounts(self, one: SourceColumn, other: SourceColumn) -> tuple[Amounts, Amounts]:
        return self._amounts(one, other.table), self._amounts(other, one.table)


def _by_agreement(counts: AgreementCounts, contrast: Contrast) -> Finding:
    """Contrasting headers must agree in most rows. Others need only beat chance, as poor sources of one fact do."""
    if counts.is_chance:
        return Finding.UNRELATED if counts.rows >= PARAMETERS.many_rows else Finding.DISAGREE
    if contrast is Contrast.OPPOSITE:
        if counts.rows and counts.kappa < PARAMETERS.opposites_agree:
            return Finding.DISAGREE
        is_shown = counts.rows - counts.by_chance >= PARAMETERS.least_rows
        return Finding.SHOWN if is_shown else Finding.OPPOSITE
    if counts.kappa > PARAMETERS.mostly_agree:
        return Finding.SHOWN
    if contrast is Contrast.QUALIFIED:
        return Finding.DISAGREE if counts.rows else Finding.UNPROVEN
    return Finding.PLAUSIBLE
