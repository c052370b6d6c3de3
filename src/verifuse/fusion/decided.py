"""One partition's claims beside the verdicts on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from verifuse.fusion.beliefs import Verdict
from verifuse.fusion.claims import Claims


@dataclass(frozen=True)
class Decided:
    claims: Claims
    voting: Claims
    """The claims as the sources were weighed on them: the same, but for a repair, where rows vote in groups."""
    verdicts: Sequence[Verdict]
    """One for each column."""

    def revised(self, verdicts: Mapping[int, Verdict]) -> Self:
        return replace(self, verdicts=[verdicts.get(n, old) for n, old in enumerate(self.verdicts)])
