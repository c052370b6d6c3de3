"""Whether two columns that look alike are one thing, by their headers, their units and their linked rows."""

from dataclasses import dataclass
from enum import Enum, auto

from verifuse.schema.relations.agreement import AgreementCounts, count_agreement
from verifuse.schema.relations.columns import LinkedColumns, SourceColumn
from verifuse.schema.relations.factors import Amounts, Factor, find_factor, fit
from verifuse.schema.relations.headers import Contrast, HeaderComparer
from verifuse.schema.relations.measures import Affine, currencies_differ
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.relations.value_maps import learn_value_map, wordiness


class Finding(Enum):
    SHOWN = auto()
    """Linked rows show that they are one."""
    PLAUSIBLE = auto()
    UNPROVEN = auto()
    """The headers differ in a qualifier or a unit, and no linked row says more."""
    OPPOSITE = auto()
    """The headers are opposites, and no linked row says more."""
    DISAGREE = auto()
    CURRENCIES = auto()
    FACTOR = auto()
    """They differ by a constant factor that is no change of unit, as a net and a gross price do."""


@dataclass(frozen=True)
class ColumnVerdict:
    finding: Finding
    conversion: Affine | None = None
    """From the first column's numbers to the second's, where linked rows show a factor."""


class ColumnJudge:
    def __init__(self, linked: LinkedColumns) -> None:
        self.linked = linked
        self.headers = HeaderComparer([column.header for column in linked.columns])
        self._verdicts: dict[tuple[int, int], ColumnVerdict] = {}
        self._amounts: dict[tuple[int, int], Amounts] = {}

    def verdict(self, one: SourceColumn, other: SourceColumn) -> ColumnVerdict:
        if one.number > other.number:
            turned = self.verdict(other, one)
            return ColumnVerdict(turned.finding, turned.conversion and turned.conversion.inverse())
        if (one.number, other.number) not in self._verdicts:
            self._verdicts[one.number, other.number] = self._verdict(one, other)
        return self._verdicts[one.number, other.number]

    def factor(self, one: SourceColumn, other: SourceColumn) -> Factor | None:
        if not (one.is_numeric and other.is_numeric) or self.linked.cells(one, other.table).is_empty():
            return None
        return find_factor(*self._linked_amounts(one, other))

    def agreement(self, one: SourceColumn, other: SourceColumn, *, strict: bool) -> AgreementCounts:
        """In one vocabulary. If `strict`, numbers must be equal, and no value map is learned from these very rows."""
        coded, worded = sorted((one, other), key=wordiness)
        left, right = self.linked.filled(coded, worded)
        if len(left) and (value_map := learn_value_map(coded, worded, self.linked, by_association=not strict)):
            left = left.replace(value_map)
        return count_agreement(left, right, exact_numbers=strict)

    def _verdict(self, one: SourceColumn, other: SourceColumn) -> ColumnVerdict:
        left, right = one.measure, other.measure
        if currencies_differ(left, right):
            return ColumnVerdict(Finding.CURRENCIES)
        contrast = self.headers.contrast(left.name, right.name)
        stated = left.conversion_to(right)
        if factor := self.factor(one, other):
            return self._by_factor(one, other, factor, contrast, stated)
        if stated and not stated.is_identity:
            counts = fit(*self._linked_amounts(one, other), stated)
            return ColumnVerdict(_by_agreement(counts, max(contrast, Contrast.UNRELATED)))
        lacks_unit = [not (measure.in_header or measure.in_cells) for measure in (left, right)]
        if not stated and (left.in_header or right.in_header):
            has_unit_in_cells = (left.in_cells or right.in_cells) and not any(lacks_unit)
            contrast = contrast if has_unit_in_cells else max(contrast, Contrast.QUALIFIED)
        if contrast is Contrast.EQUAL:
            return ColumnVerdict(Finding.PLAUSIBLE)
        counts = self.agreement(one, other, strict=contrast >= Contrast.QUALIFIED)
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

    def _linked_amounts(self, one: SourceColumn, other: SourceColumn) -> tuple[Amounts, Amounts]:
        for column, table in ((one, other.table), (other, one.table)):
            if (column.number, table) not in self._amounts:
                self._amounts[column.number, table] = Amounts.of(self.linked.cells(column, table))
        return self._amounts[one.number, other.table], self._amounts[other.number, one.table]


def _by_agreement(counts: AgreementCounts, contrast: Contrast) -> Finding:
    """Contrasting headers must agree in most rows. Others need only beat chance, as poor sources of one fact do."""
    if contrast is Contrast.OPPOSITE:
        if counts.kappa >= PARAMETERS.opposites_agree:
            return Finding.SHOWN if counts.rows >= PARAMETERS.factor_rows else Finding.OPPOSITE
        return Finding.DISAGREE if counts.rows else Finding.OPPOSITE
    if counts.kappa > 0.5:
        return Finding.SHOWN
    if contrast is Contrast.QUALIFIED:
        return Finding.DISAGREE if counts.rows else Finding.UNPROVEN
    return Finding.DISAGREE if counts.is_chance else Finding.PLAUSIBLE
