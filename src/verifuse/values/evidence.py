"""What a column's claims show about how it is written, and what follows from that."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from verifuse.inference.arrays import Floats
from verifuse.values.conventions import OrderEvidence, SourceOrders
from verifuse.values.kinds.numbers import ZEROS
from verifuse.values.missing import Standing, SuspectEvidence
from verifuse.values.parameters import PARAMETERS
from verifuse.values.profiles import ColumnProfile
from verifuse.values.variations import Padding


@dataclass(frozen=True)
class Conventions:
    """How the sources write one column."""

    orders: SourceOrders
    ignored: frozenset[str]
    """The variations that are no part of a meaning."""
    tolerated: frozenset[str]
    """Those that do not part claims about one key."""
    has_codes: bool
    """Whether its numbers are codes, in which final zeros count."""
    suspects: Mapping[str, Standing]
    """The classes of suspects that the claims have shown to be stand-ins or markers."""

    @property
    def sources(self) -> int:
        """Without the last, which stands for the people who check and answer."""
        return len(self.orders.european) - 1

    @property
    def european(self) -> bool:
        """Whether the output column is."""
        return self.orders.output == "european"


@dataclass(frozen=True)
class ConventionEvidence:
    """Counts that tell how each source writes one column. Those of several partitions add up."""

    profile: ColumnProfile
    keyed: bool
    """Whether the claims have keys. Without, a meaning is only evidence for linking, and is as loose as can be."""
    order: OrderEvidence
    padding: Padding
    mixed: Counter[str]
    suspects: SuspectEvidence

    def __add__(self, other: Self) -> Self:
        sums = self.order + other.order, self.padding + other.padding, self.mixed + other.mixed
        return type(self)(self.profile, self.keyed, *sums, self.suspects + other.suspects)

    def conventions(self, elsewhere: Floats | float = 0.0) -> Conventions:
        ignored, tolerated = self._variations()
        orders = SourceOrders.of(self.order, elsewhere, self.profile.assumed)
        has_codes = self.padding.shows_codes and not self.profile.stated
        return Conventions(orders, ignored, tolerated, has_codes, self._standings())

    def _variations(self) -> tuple[frozenset[str], frozenset[str]]:
        names = frozenset(variation.name for variation in self.profile.parser.variations)
        zeros = names & {ZEROS.name}
        tolerated = frozenset(name for name, cells in self.mixed.items() if cells >= PARAMETERS.support)
        if self.profile.strict:
            notes = {variation.name for variation in self.profile.parser.variations if variation.is_note}
            return zeros if self.profile.stated else frozenset(), tolerated & notes
        if not self.keyed:
            return names, frozenset()
        if self.profile.stated or not self.padding.shows_codes:
            return zeros, tolerated - zeros
        # Rows that stand alone count as one source, whose habits they need not share.
        stand_alone = len(self.padding.shortest) <= 2
        return frozenset(), tolerated | zeros if stand_alone else tolerated

    def _standings(self) -> dict[str, Standing]:
        """A marker's class begins with `?`, and a frequent value's with `=`."""
        shown = self.suspects
        tests = {"?": (shown.is_marker, Standing.MISSING), "=": (shown.is_default, Standing.STAND_IN)}
        judged = {name: tests.get(name[0], (shown.is_unconfirmed, Standing.STAND_IN)) for name in shown.classes}
        return {name: standing for name, (test, standing) in judged.items() if test(name) and not self.profile.strict}


def settle(columns: Sequence[ConventionEvidence]) -> list[Conventions]:
    """The conventions of a table's columns. A source that leaves one in doubt is taken to write it like its others."""
    signs: dict[object, Floats] = {}
    for column in columns:
        if names := column.profile.parser.conventions:
            signs[names] = signs.get(names, 0) + column.order.signs()
    return [column.conventions(signs.get(column.profile.parser.conventions, 0.0)) for column in columns]
