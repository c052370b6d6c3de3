"""Columns that rules tie together: inferred jointly (`propagation`), then made to obey (`enforcement`)."""

from collections.abc import Sequence

from verifuse.constraints import Rule
from verifuse.fusion.decided import Decided
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.options import FusionOptions
from verifuse.fusion.rules.coding import code_rules
from verifuse.fusion.rules.enforcement import enforce
from verifuse.fusion.rules.plausibility import refuse_implausible
from verifuse.fusion.rules.propagation import propagate
from verifuse.inference.memory import release_freed_memory
from verifuse.inference.partitions import Partitions


def apply_rules(
    decided: Partitions[Decided], encoding: Encoding, options: FusionOptions
) -> tuple[Partitions[Decided], Sequence[Rule]]:
    """Verdicts that obey the rules, and the rules in the order in which the verdicts' reasons number them."""
    if not options.rule:
        return decided, ()
    book = code_rules(options.rule, decided, encoding)
    if not options.force_rules:
        refuse_implausible(decided, book, encoding.layout.key)
    release_freed_memory()
    states = propagate(decided, book)
    del decided  # its beliefs are large
    release_freed_memory()
    return enforce(states, book), [rule.given for rule in book.rules]
