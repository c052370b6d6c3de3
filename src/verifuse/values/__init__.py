"""What a cell means, so that `2:05 PM` agrees with `14:05` and `1.5 kg` with `1500 g`."""

from verifuse.values.kinds import KINDS, SAMPLE, ColumnProfile, Reading, infer, sample
from verifuse.values.meanings import Meanings, Spelled, interpret
from verifuse.values.parsing import (
    ConventionEvidence,
    Conventions,
    ParsedColumn,
    constant_meanings,
    is_missing,
    parse,
)
from verifuse.values.rounding import is_rounded

__all__ = [
    "KINDS",
    "SAMPLE",
    "ColumnProfile",
    "ConventionEvidence",
    "Conventions",
    "Meanings",
    "ParsedColumn",
    "Reading",
    "Spelled",
    "constant_meanings",
    "infer",
    "interpret",
    "is_missing",
    "is_rounded",
    "parse",
    "sample",
]
