"""How the columns of one group are copied into their output column: in one unit and in one vocabulary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from verifuse.schema import harmonizing
from verifuse.schema.amounts import UnitConversion
from verifuse.schema.corrections import ColumnCorrections
from verifuse.schema.earlier import EarlierColumns
from verifuse.schema.relations.columns import SourceColumn
from verifuse.schema.relations.measures import Affine
from verifuse.schema.relations.value_maps import ValueMap
from verifuse.schema.relations.verdicts import ColumnJudge
from verifuse.schema.relations.vocabulary import learn_vocabulary
from verifuse.schema.transforms import Copy


@dataclass(frozen=True)
class GroupCopies:
    copies: Mapping[SourceColumn, Copy]
    reference: SourceColumn | None
    """The column whose unit or vocabulary others were rewritten into, if any were."""


def copy_group(
    group: Sequence[SourceColumn],
    name: str,
    judge: ColumnJudge,
    corrections: ColumnCorrections,
    given_maps: Mapping[SourceColumn, ValueMap],
    earlier: EarlierColumns,
) -> GroupCopies:
    """The user's factors and value maps overrule the learned ones. A key is never rewritten by a guess."""
    is_key = any(column in corrections.keys for column in group)
    preferred = [column for column in group if (column.source, column.header) in earlier.references]
    entries = [corrections.names[column] for column in group if column in corrections.names]
    factors = {entry.column: Affine(entry.factor) for entry in entries if entry.factor}
    is_labelled = not is_key and not factors and harmonizing.needs_labels(group, judge)
    conversions = {} if is_key or is_labelled else harmonizing.conversions(group, name, judge, preferred)
    if is_labelled:
        labels = {column: column.measure.label for column in group if column.measure.in_header}
    else:
        units = (each.measure.affix for each in group if each.measure.in_cells and not each.measure.currency)
        labels = dict.fromkeys(conversions, next(units, ""))
    vocabulary = learn_vocabulary(group, judge.linked, preferred=preferred, only_standards=is_key)
    copies = {
        column: Copy(
            column.header,
            name,
            _unit_conversion(column, factors.get(column, conversions.get(column))),
            label=labels.get(column, ""),
            value_map=_overruled(vocabulary.maps.get(column, {}), given_maps.get(column, {})),
        )
        for column in group
    }
    if vocabulary.maps:
        return GroupCopies(copies, vocabulary.reference)
    return GroupCopies(copies, next((column for column in group if conversions and column not in conversions), None))


def _overruled(learned: ValueMap, given: ValueMap) -> ValueMap:
    return dict(sorted((learned | given).items()))


def _unit_conversion(column: SourceColumn, conversion: Affine | None) -> UnitConversion | None:
    if conversion is None or conversion.is_identity:
        return None
    return UnitConversion(*conversion, column.measure.unit, column.has_decimal_comma)
