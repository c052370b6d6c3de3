"""The numbers of the search for rules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DiscoveryParameters:
    """Those that only bound the cost say so. The others were chosen on the tables of `benchmarks/rules.py`."""

    margin: float = 2.0
    """Log evidence beyond the Bonferroni correction. Derived: it leaves one false suggestion in e^2 = 7 tables."""
    least_lift: float = 0.25
    """The share of a simpler rule's exceptions that a rule must remove."""
    least_share: float = 0.05
    """Of the rows, for a value to be a condition."""
    fewest_rows: int = 5
    """For a value to be a condition, or to show that exceptions cluster."""
    cluster_share: float = 0.8
    """Exceptions cluster on a value if they are this share of its rows."""

    sample_rows: int = 30_000
    sample_cells: int = 20_000_000
    least_sample: int = 2_000
    """These three bound cost: the most rows, the most rows times pairs of columns, and the fewest rows."""
    most_pairs: int = 6_000
    """Bounds cost: the two-column left sides that are tried. That is all of them in a table of 23 columns."""


PARAMETERS = DiscoveryParameters()
