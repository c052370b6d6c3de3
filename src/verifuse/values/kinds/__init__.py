"""The kinds of value. To add one, write a module with a subclass of `Kind`, and list it here."""

from verifuse.values.kinds.base import Kind
from verifuse.values.kinds.booleans import BooleanKind
from verifuse.values.kinds.dates import DateKind, TimeKind
from verifuse.values.kinds.lists import ListKind
from verifuse.values.kinds.numbers import NumberKind
from verifuse.values.kinds.people import PeopleKind
from verifuse.values.kinds.phones import PhoneKind
from verifuse.values.kinds.text import ExactKind, TextKind

KINDS: dict[str, type[Kind]] = {
    kind.name: kind
    for kind in (PhoneKind, TimeKind, DateKind, NumberKind, BooleanKind, PeopleKind, ListKind, TextKind, ExactKind)
}
"""By name. A column is of the first kind that fits it."""
