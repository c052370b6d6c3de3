"""What a cell means, so that `2:05 PM` agrees with `14:05` and `1.5 kg` with `1500 g`.

`infer` finds a column's kind in a sample, and `parse` reads its distinct texts. The `evidence` of all partitions
settles its conventions, by which `meanings` codes each row. `in_one_form` writes the decided values.
"""

from verifuse.values.evidence import ConventionEvidence, Conventions, settle
from verifuse.values.forms import in_one_form, typed
from verifuse.values.kinds import KINDS
from verifuse.values.meanings import Meanings
from verifuse.values.missing import is_missing
from verifuse.values.parsing import ParsedColumn, constant_meanings, parse
from verifuse.values.profiles import SAMPLE, ColumnProfile, infer, sample
from verifuse.values.rounding import is_rounded

__all__ = [
    "KINDS",
    "SAMPLE",
    "ColumnProfile",
    "ConventionEvidence",
    "Conventions",
    "Meanings",
    "ParsedColumn",
    "constant_meanings",
    "in_one_form",
    "infer",
    "is_missing",
    "is_rounded",
    "parse",
    "sample",
    "settle",
    "typed",
]
