"""The thresholds by which linked rows decide how two columns relate."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RelationParameters:
    """Round numbers, checked on the `link` and `merge` sets of docs/benchmarks.md and in the tests. None is fitted."""

    most: float = 0.8
    """The share of a column's values that must show a trait, for the column to have it."""

    rows: int = 200
    """The linked rows on which two columns are compared."""
    shifts: int = 5
    """Chance agreement is that of each row with this many others."""
    same_text: float = 80
    """Texts agree if this percentage of their letters does."""
    same_number: float = 0.02
    """Numbers agree within this relative difference, about what rounding to two digits leaves."""
    noise: float = 0.05
    """Agreement beyond chance in this share of the rows is as good as none."""
    opposites_agree: float = 0.95
    """Opposite headers are one column only at this agreement: a billing and a shipping city are mostly equal."""
    unmatched_agree: float = 0.7
    """Columns that the matcher left apart are one at this agreement beyond chance."""

    factor_rows: int = 3
    """The distinct numbers that a factor needs: one to estimate it, and two to confirm it."""
    factor_tolerance: float = 0.003
    """Beyond rounding. It is narrow, so that an exchange rate is seldom taken for a unit."""
    factor_agree: float = 0.7
    """The agreement beyond chance that a factor must give."""

    least_phi: float = 0.7
    """The correlation in linked rows at which two values are one."""
    longest_code: int = 5
    """Of an abbreviation that may be expanded with no linked row."""

    most_parts: int = 8
    whole_explained: float = 0.6
    """Of the rows in which all parts are found, the share in which they leave nothing of the whole."""
    least_explained: float = 0.2
    """The same as a share of all rows. It is low, since a slip in any one part spoils a row."""
    sure_split: float = 0.98
    """A split must fit this share of the texts, and give back the parts in this share of the linked rows."""
    by_headers: float = 0.7
    """The confidence in a join that rests on headers alone."""


PARAMETERS = RelationParameters()
