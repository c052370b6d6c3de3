"""Pairs of records that agree in much, and yet say outright that they are two things.

The odds count agreement column by column, so a shared address and phone outweigh any difference. But relatives, and the
models of one product, share such values all at once. A difference that no slip explains is the only sign of them.
"""

from collections.abc import Sequence

import numpy as np

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.linkage.agreement import PRIOR_MATCHES, Agreement, Pairs
from verifuse.linkage.fields import BLANK, EQUAL, Field

DOUBT = -0.5
"""The most log-odds that such a pair has: too few to join it, and enough to ask about it."""
HABIT = 0.25
"""A column in which this share of two sources' other matches contradict each other tells nothing apart."""
FEW_MATCHES = 2
"""Matches without a contradiction that are assumed beside those seen. For a record's name it is PRIOR_MATCHES."""
MANY_VALUES = 50
"""A column tells things apart if it has this many values, or if most of them do not repeat."""


def doubted(agreements: Sequence[Agreement], pairs: Pairs, odds: Floats) -> Floats:
    """Cap the log-odds of the pairs whose names are variants, or that contradict each other in a text and once more.

    An equal identifier settles the matter.
    """
    likely = np.flatnonzero(odds > DOUBT)
    between, telling = pairs.between[likely], [each for each in agreements if _tells_apart(each.field)]
    texts = [each.field for each in telling if each.field.wording and not each.field.is_contact]
    name = max(texts, key=lambda field: field.naming_power, default=None)
    variant, in_text, identified = np.zeros((3, len(likely)), dtype=bool)
    contradictions = np.zeros(len(likely), dtype=int)
    for each in telling:
        field, levels = each.field, each.levels[likely]
        differ, own = (levels != BLANK) & (levels != EQUAL), np.zeros(len(likely), dtype=int)
        own[differ] = field.own_words(pairs.left[likely[differ]], pairs.right[likely[differ]])
        identifies = field.is_identifier and not field.is_contact
        if identifies or field is name:
            other = np.flatnonzero(_unusual(own == 2, levels, between, PRIOR_MATCHES))
            variant[other] |= identifies | field.share_a_word(pairs.left[likely[other]], pairs.right[likely[other]])
        # A word added to a name counts too: it may be a legal form, but also a larger model.
        unusual = _unusual(own >= (1 if field is name else 2), levels, between, FEW_MATCHES)
        contradictions += unusual
        in_text |= unusual & (field in texts)
        identified |= identifies & (levels == EQUAL)
    capped = odds.copy()
    capped[likely[(variant | (in_text & (contradictions > 1))) & ~identified]] = DOUBT
    return capped


def _tells_apart(field: Field) -> bool:
    return field.uniqueness > 0.5 or len(field.texts) > MANY_VALUES


def _unusual(against: Bools, levels: Ints, between: Ints, assumed: int) -> Bools:
    """The contradictions that are no habit of their two sources, as names in two languages would be."""
    others, compared = (np.bincount(between, counted)[between] - 1 for counted in (against, levels != BLANK))
    return against & (others < HABIT * (compared + assumed))
