"""Amounts whose currency stands in a column of its own."""

from verifuse.schema.relations.columns import LinkedColumns, SourceColumn
from verifuse.schema.relations.headers import HeaderComparer
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.word_lists import word_set
from verifuse.values.currencies import currency_code


def priced_differently(linked: LinkedColumns, headers: HeaderComparer, table: int, other: int) -> set[SourceColumn]:
    """A table's amounts and its column of currencies, if the other table prices the same things in other currencies.

    Rows that are not linked are never compared, and each keeps its amount beside its currency.
    """
    own = _currency_column(linked, headers, table)
    theirs = _currency_column(linked, headers, other)
    if own is None or theirs is None:
        return set()
    differ = [currency_code(left) != currency_code(right) for left, right in linked.filled(own, theirs)]
    if sum(differ) <= PARAMETERS.noise * len(differ):
        return set()
    money = word_set("money")
    amounts = {
        each for each in linked.of_table[table] if each.is_numeric and money.intersection(headers.words(each.header))
    }
    return amounts | {own} if amounts else set()


def _currency_column(linked: LinkedColumns, headers: HeaderComparer, table: int) -> SourceColumn | None:
    named = (column for column in linked.of_table[table] if "currency" in headers.words(column.header))
    return next((each for each in named if each.has_few_values and any(map(currency_code, each.sample))), None)
