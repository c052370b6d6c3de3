"""The thresholds by which linked rows decide how two columns relate."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RelationParameters:
    """Round numbers, checked on the `link` and `merge` sets of docs/benchmarks.md and in the tests. None is fitted."""

    most: float = 0.8
    """The share of a column's values that must show a trait, for the column to have it."""

    rows: int = 200
    """The linked rows on which two columns are compared."""
    least_rows: int = 3
    """The rows that show a relation: one to suggest it, and two to confirm it."""
    many_rows: int = 30
    """From here on, a lack of agreement is no accident."""
    shifts: int = 5
    """Chance agreement is that of each row with this many others."""
    same_text: float = 80
    """Texts agree if this percentage of their letters does."""
    same_number: float = 0.02
    """Numbers agree within this relative difference, about what rounding to two digits leaves."""
    noise: float = 0.05
    """Agreement beyond chance in this share of the rows is as good as none."""
    mostly_agree: float = 0.5
    """Headers that differ in a qualifier are one column above this agreement beyond chance."""
    opposites_agree: float = 0.95
    """Opposite headers are one column only at this agreement: a billing and a shipping city are mostly equal."""
    unmatched_agree: float = 0.7
    """Columns that the matcher left apart are one at this agreement."""
    unmatched_values: int = 5
    """The distinct values in which they must then agree, unless the rows are many."""
    most_unmatched: int = 2500
    """Pairs of unmatched columns of two tables that are tried. Of more, none is, as some would agree by accident."""
    equal_headers: float = 5.0
    """Multiplies the odds of a match. The matcher is tuned on large schemas, in which a name recurs in many places."""
    sure_match: float = 0.9995
    """A match of this confidence is not worth more work."""

    factor_tolerance: float = 0.003
    """Beyond rounding. It is narrow, so that an exchange rate is seldom taken for a unit."""
    factor_agree: float = 0.7
    """The agreement beyond chance that a factor must give."""

    associated_rows: int = 2
    least_phi: float = 0.7
    least_purity: float = 0.75
    """Two values are one if they share this many linked rows, with this correlation, and this share of their rows."""
    partners: int = 3
    """The columns with whose linked rows a column's value map is learned."""
    longest_code: int = 5
    """Of an abbreviation that may be expanded with no linked row."""
    least_codes: float = 0.1
    """The share of codes among the values, and of names, at which ISO's longer lists are read."""
    marker_excess: float = 5.0
    """A code such as `NA` stands for a gap if it is this many times as common as its entry is in the reference."""
    most_words: int = 10_000
    """Of a reference column's vocabulary."""

    screened_rows: int = 24
    """The rows in which every column is looked for as a part. Only those that pass are tried on all rows."""
    most_parts: int = 8
    whole_explained: float = 0.6
    """Of the rows in which all parts are found, the share in which they leave nothing of the whole."""
    least_explained: float = 0.2
    """The same as a share of all rows. It is low, since a slip in any one part spoils a row."""
    sure_split: float = 0.95
    """A split must fit this share of the texts, and give back the parts in this share of the linked rows."""
    lasting_split: float = 0.85
    """The same where the last run had the parts as columns, so that the table's columns do not flip from run to run."""
    known_phrases: int = 1000
    longest_phrase: int = 40
    """The commonest values of several words, such as `Mary Ann`, that a part of one word may also be."""
    by_headers: float = 0.7
    """The confidence in a join that rests on headers alone."""


PARAMETERS = RelationParameters()
