"""Labels that are written differently and mean the same."""

import re
from collections.abc import Sequence

import polars as pl

from verifuse.feedback.reading import spellings

FEWEST_RANKINGS = 20
"""If so many answers all list the same things, their order is what was asked."""

_SEPARATOR = re.compile(r"[;|]|(?<!\d),|,(?!\d)")
"""A comma between digits may be a decimal sign."""
_NUMBER_LIST = re.compile(r"(?!\d{1,3}(,\d{3})+$)\d+(,\d+){2,}")
"""Unless some label, such as `1,2,4`, shows that it is none."""


def common_spellings(classes: pl.DataFrame, offered: Sequence[str] = ()) -> dict[str, str]:
    """For each `label` that has one, the offered or commoner spelling. A set of labels is the same in any order."""
    labels = classes.sort("answers", "label", descending=[True, False])["label"]
    labels = pl.concat([pl.Series(offered, dtype=pl.String), labels]).unique(maintain_order=True)
    spelled = spellings(labels)
    commas_separate = any(map(_NUMBER_LIST.fullmatch, labels))
    members = {label: _members(label.replace(",", ";") if commas_separate else label) for label in labels}
    member_spelling = spellings(pl.Series(sorted(set().union(*members.values())), dtype=pl.String))
    sets = {label: frozenset(map(member_spelling.get, each)) for label, each in members.items() if each}
    are_rankings = (
        len(sets) == len(labels) and len(set(sets.values())) == 1 and classes["answers"].sum() >= FEWEST_RANKINGS
    )
    if not are_rankings:
        commonest = {each: label for label, each in reversed(sets.items())}
        spelled |= {label: commonest[each] for label, each in sets.items()}
    return {label: spelling for label, spelling in spelled.items() if label != spelling and label not in offered}


def _members(label: str) -> list[str]:
    """The labels in `cat; dog`, `cat|dog`, `cat, dog` or `["cat", "dog"]`, and none in a single label."""
    parts = [part.strip(" \"'") for part in _SEPARATOR.split(label.strip("[]{}"))]
    return parts if len(parts) > 1 and all(parts) and len(set(parts)) == len(parts) else []
