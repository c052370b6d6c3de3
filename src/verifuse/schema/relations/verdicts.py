"""Whether two columns that look alike are one thing, by their headers, their units and their linked rows."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial

import polars as pl

from verifuse.schema.amounts import Amounts, ungrouped
from verifuse.schema.relations.agreement import AgreementCounts, equal_meanings, equal_words
from verifuse.schema.relations.columns import LinkedColumns, SourceColumn
from verifuse.schema.relations.currency_columns import priced_differently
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
        self.agreement = cache(self._agreement)
        self._priced = cache(partial(priced_differently, linked, headers))
        self._amounts = cache(self._read_amounts)

    def verdict(self, one: SourceColumn, other: SourceColumn) -> ColumnVerdict:
        if one.number < other.number:
            return self._verdict(one, other)
        turned = self._verdict(other, one)
        return ColumnVerdict(turned.finding, turned.conversion and turned.conversion.inverse())

    def factor(self, one: SourceColumn, other: SourceColumn) -> Factor | None:
        if not (one.is_numeric and other.is_numeric) or self._are_mostly_equal(one, other):
            return None
        amounts = self._linked_amounts(one, other)
        factor = find_factor(*amounts)
        # `1.250` beside `1250` is more likely a sign between thousands, which `values` reads, than another unit.
        if factor and one.measure.is_bare and other.measure.is_bare:
            regrouped = sum(ungrouped(left) == ungrouped(right) for left, right in self.linked.filled(one, other))
            return factor if regrouped < fit(*amounts, factor.conversion).agreed else None
        return factor

    def currencies_differ(self, one: SourceColumn, other: SourceColumn) -> bool:
        """By their headers and cells, or by their tables' columns of currencies, which then differ as well."""
        if currencies_differ(one.measure, other.measure):
            return True
        return one in self._priced(one.table, other.table) and other in self._priced(other.table, one.table)

    def have_equal_numbers(self, one: SourceColumn, other: SourceColumn) -> bool:
        if not self.linked.filled(one, other):
            return False
        if self._are_mostly_equal(one, other):
            return True
        return fit(*self._linked_amounts(one, other), Affine()).kappa > PARAMETERS.mostly_agree

    def _agreement(self, one: SourceColumn, other: SourceColumn, enough: float, *, strict: bool) -> AgreementCounts:
        """In one vocabulary. The costly steps are spared if plain words agree with a kappa above `enough`.

        If `strict`, numbers must be equal, and no value map is learned from these very rows.
        """
        pairs = self.linked.filled(one, other)[: PARAMETERS.rows]
        counts = equal_words(pairs)
        if not pairs or counts.kappa > enough:
            return counts
        if one.measure.in_cells != other.measure.in_cells and (one.measure.in_header or other.measure.in_header):
            labels = ["" if column.measure.in_cells else column.measure.label for column in (one, other)]
            labelled = [(f"{left} {labels[0]}".strip(), f"{right} {labels[1]}".strip()) for left, right in pairs]
            return equal_meanings(labelled, exact_numbers=False)
        maps = learn_vocabulary([one, other], self.linked, by_association=not strict).maps
        pairs = [(maps.get(one, {}).get(left, left), maps.get(other, {}).get(right, right)) for left, right in pairs]
        return equal_meanings(pairs, exact_numbers=strict)

    def agreeing_rows(self, one: SourceColumn, other: SourceColumn) -> int:
        """The linked rows in which two columns agree, if most do."""
        conversion = self.verdict(one, other).conversion or one.measure.conversion_to(other.measure)
        if conversion and not conversion.is_identity:
            counts = fit(*self._linked_amounts(one, other), conversion)
        else:
            first, second = sorted((one, other), key=lambda column: column.number)
            counts = self.agreement(first, second, PARAMETERS.mostly_agree, strict=False)
        return counts.agreed if counts.kappa > PARAMETERS.mostly_agree else 0

    def _judge(self, one: SourceColumn, other: SourceColumn) -> ColumnVerdict:
        left = one.measure
        right = other.measure
        if self.currencies_differ(one, other):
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
            states_a_unit = not (one.measure.is_bare and other.measure.is_bare)
            is_money = bool(one.measure.currency or other.measure.currency)
            allows_scale = contrast < Contrast.QUALIFIED and bool(shares_a_word or states_a_unit)
            is_unit = (factor.is_unit and not is_money) or (factor.is_scale and allows_scale)
        is_one = is_unit and contrast is not Contrast.OPPOSITE
        return ColumnVerdict(Finding.SHOWN if is_one else Finding.FACTOR, factor.conversion)

    def _are_mostly_equal(self, one: SourceColumn, other: SourceColumn) -> bool:
        """As texts, which spares reading the numbers. Zeros are equal in any unit. It holds if no row is linked."""
        pairs = [(left, right) for left, right in self.linked.filled(one, other) if left.strip("0.,")]
        return 2 * sum(left == right for left, right in pairs) >= len(pairs)

    def _read_amounts(self, column: SourceColumn, other_table: int, affix: str) -> Amounts:
        cells = pl.Series(self.linked.cells(column, other_table), dtype=pl.String)
        bare = cells.str.strip_prefix(affix).str.strip_suffix(affix).str.strip_chars()
        return Amounts.of(bare, decimal_comma=column.has_decimal_comma)

    def _linked_amounts(self, one: SourceColumn, other: SourceColumn) -> tuple[Amounts, Amounts]:
        """Cells such as `29%` count as numbers beside a column with no unit. Two units are left to `values`."""
        left, right = (
            self._amounts(column, partner.table, column.measure.affix if partner.measure.is_bare else "")
            for column, partner in ((one, other), (other, one))
        )
        return left, right


def _by_agreement(counts: AgreementCounts, contrast: Contrast) -> Finding:
    """Contrasting headers must agree in most rows. Others need only beat chance, as poor sources of one fact do."""
    if counts.is_chance and counts.rows >= PARAMETERS.many_rows:
        return Finding.UNRELATED
    if counts.is_chance and contrast > Contrast.SYNONYMOUS:
        return Finding.DISAGREE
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
