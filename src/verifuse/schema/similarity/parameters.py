"""The numbers of the similarity model."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ColumnSimilarityParameters:
    """Round numbers, chosen on the six schema networks and the two merges of docs/benchmarks.md. None is fitted."""

    weights: Mapping[str, float] = field(
        default_factory=lambda: {
            # names
            "words": 3.0,
            "spelling": 1.0,
            "same name": 1.0,
            "last word": 0.5,
            "meaning": 3.0,
            # structure
            "parents": 4.0,
            "children": 3.0,
            "neighbours": 2.0,
            "other level": -2.0,
            "names alone": -2.0,
            # values
            "values": 4.0,
            "beginnings": 2.0,
            "magnitudes": 1.0,
            "shapes": 0.5,
            "lengths": 0.5,
            "other variety": -2.0,
            "other digits": -1.5,
            # duplicate rows
            "linked rows": 8.0,
            "never agree": -2.0,
            "own ids": -20.0,
        }
    )
    """What each feature adds to the similarity of two columns."""
    direct: tuple[str, ...] = ("words", "spelling", "parents", "children", "values", "beginnings", "linked rows")
    """Like neighbours only add to these features: two tables' last columns need have nothing in common."""
    default_share: float = 0.5
    """The part of each default weight that stays beside the one that answers teach."""
    path_decay: float = 0.7
    """How much a word counts for each step that it lies above a column in its path."""
    neutral_cosine: float = 0.5
    """Embeddings of two names speak for them above this cosine, and against them below it."""

    sampled_values: int = 1000
    """Distinct values kept of a column."""
    longest_value: int = 200
    """Characters read of a value."""
    bins_per_e: float = 4.0
    """Numbers are compared in logarithmic bins, of which this many span a factor of e."""
    coarse_bins_per_e: float = 3.0
    """The same for the lengths of texts, and for numbers in linked rows."""
    few_letters: int = 15
    """Values with about this many letters in all count half, as any two columns of `yes` and `no` are equal."""

    partners: int = 4
    """Candidates for each column in each other table."""
    least_similarity: float = 1.0
    """Of a candidate."""
    widest_gap: float = 4.0
    """Between a candidate and the column's best one in that table."""

    anchors: int = 3
    """The pairs of columns that are tried for finding two tables' duplicates."""
    compared_rows: int = 200
    """The duplicates on which all columns of two tables are compared."""
    some_agreement: float = 0.2
    """Agreement beyond chance that confirms an anchor."""
    no_agreement: float = 0.05
    """Agreement beyond chance that is as good as none."""
    full_agreement: float = 0.85
    """Agreement that is as good as perfect."""
    clean_agreement: float = 0.75
    """With one other column agreeing this well, few of the duplicates can be wrong."""
    expected_to_agree: float = 4.0
    """Two columns of this similarity should agree in duplicates."""
    few_rows: int = 20
    """So few rows may agree in a column by accident."""
    unique_share: float = 0.9
    """A column of ids has this share of distinct values."""


PARAMETERS = ColumnSimilarityParameters()
