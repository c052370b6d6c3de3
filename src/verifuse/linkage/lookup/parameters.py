"""The numbers that bound the work for one new record."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LookupParameters:
    """Each is about the most that linking grants a record of a small table, so that a lookup meets its candidates."""

    visits: int = 1_500
    """The stored records that a new one meets in its blocks."""
    kept: int = 25
    """Those of them that it is compared with, where there is one source."""
    kept_per_source: int = 10
    """The same where there are several."""
    least_share: float = 0.1
    """The share of the best candidate's score that the others need."""
    neighbours: int = 25
    """The likeliest of a candidate's own stored pairs, among which the new pair is judged."""
    records_at_once: int = 1_000
    """New records are searched in slices, so that memory does not grow with their number."""


LOOKUP = LookupParameters()
