"""Which key picks which of a card's choices."""

from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase, digits

from verifuse.feedback import NONE

RESERVED = "estu"  # empty, skip, type, undo
MOST_KEYED = 12  # more choices are searched instead


def shortcuts(choices: Sequence[str]) -> list[str | None]:
    """A choice of one character is its own key. No key picks a choice while it looks like another.

    >>> shortcuts(["0", "1", "2", "unclear"]), shortcuts(["cat", "dog"])
    (['0', '1', '2', 'a'], ['1', '2'])
    """
    if len(choices) > MOST_KEYED:
        return [None] * len(choices)
    singles = Counter(choice.lower() for choice in choices if len(choice) == 1)
    usable = [key for key in digits + ascii_lowercase if key not in RESERVED]
    own = {key: key for key in usable if singles[key] == 1} | {NONE: "e"}
    has_digit = any(key in singles for key in digits)
    spare = (key for key in usable if key not in singles and key != "0" and not (has_digit and key in digits))
    return [own.get(choice.lower()) or next(spare) for choice in choices]
