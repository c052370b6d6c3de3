"""Units of measure, through Pint."""

import re
from functools import cache
from typing import Any, NamedTuple

from verifuse.values.wordlists import word_map

_UNIT = re.compile(r"[^\W\d]{1,20}[23]?(?:/[^\W\d]{1,20}[23]?)?")


class Conversion(NamedTuple):
    """An amount in the target unit is `amount * factor + offset`."""

    factor: float
    offset: float = 0.0


@cache
def unit_named(text: str) -> str | None:
    """The one name of the unit that a text such as `lbs`, `°F` or `km2` stands for; None if there is none.

    Case counts where it tells units apart, as in `mW` and `MW`.
    """
    text = text.strip()
    if known := word_map("units").get(text.lower()):
        return _parsed(known)
    if not _UNIT.fullmatch(text):
        return None
    powers = re.sub("([23])", r"**\1", text)
    return _parsed(powers) or _parsed(powers.lower())


@cache
def conversion(unit: str, target: str) -> Conversion | None:
    """From one unit to another, both as people write them; None unless they measure the same on linear scales."""
    have = unit_named(unit)
    want = unit_named(target)
    if have is None or want is None:
        return None
    if have == want:
        return Conversion(1.0)
    if _registry().get_root_units(have)[1] != _registry().get_root_units(want)[1]:
        return None
    if {have, want} & {"percent", "count"}:  # Pint would take any ratio for a percentage
        return None
    try:
        first, second, third = (
            float(_registry().Quantity(amount, have).to(want).magnitude) for amount in (1.0, 2.0, 3.0)
        )
    except (TypeError, ValueError, ArithmeticError):  # Pint's own errors derive from these
        return None
    factor = second - first
    if abs(third - second - factor) > 1e-9 * abs(factor):
        return None
    offset = first - factor
    return Conversion(float(f"{factor:.13g}"), float(f"{offset:.13g}") if abs(offset) > 1e-9 * abs(factor) else 0.0)


def _parsed(text: str) -> str | None:
    try:
        return str(_registry().parse_units(text)) or None
    except (AttributeError, TypeError, ValueError):  # Pint's own errors derive from these
        return None


@cache
def _registry() -> Any:
    import pint  # it takes most of a second to load, so only a column with several units pays for it

    return pint.UnitRegistry()
