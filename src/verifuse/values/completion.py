"""Joining the claims about one key that differ only in what one leaves out, or in a tolerated variation.

`9:14` takes the meaning of `Dec 8, 9:14` if another claim about its key says so. Of several such, it takes the
fullest, and then the commonest.
"""

from collections.abc import Sequence

import numpy as np

from verifuse.inference.arrays import Ints

MOST_CANDIDATES = 8
"""Only the commonest few can be the answer, which keeps a key with thousands of claims linear."""


def completed(value: Ints, keys: Ints, core: Ints, optional: Sequence[Ints]) -> Ints:
    """Each claim's value after completion.

    `core` numbers what each value must share with another. Each array of `optional` has a number for what a value
    says of one detail, or 0.
    """
    shared = np.bincount(core)[core] > 1
    rows = np.flatnonzero(shared[value])
    if not len(rows):
        return value
    size = len(core)
    forms, form_of_row, count = np.unique(keys[rows].astype(np.int64) * size + value[rows], False, True, True)
    key, own = np.divmod(forms, size)
    fullness = sum((detail != 0 for detail in optional), np.zeros(size, int))
    group = key * size + core[own]
    order = np.lexsort((-count, -fullness[own], group))
    first = np.searchsorted(group[order], group[order])
    ranked = own[order]
    best = ranked.copy()
    waiting = np.arange(len(order))
    for step in range(MOST_CANDIDATES):
        waiting = waiting[first[waiting] + step < waiting]
        mine = ranked[waiting]
        candidate = ranked[first[waiting] + step]
        covers = np.ones(len(waiting), dtype=bool)
        for detail in optional:
            covers &= (detail[mine] == 0) | (detail[mine] == detail[candidate])
        best[waiting[covers]] = candidate[covers]
        waiting = waiting[~covers]
    chosen = np.empty_like(best)
    chosen[order] = best
    value = value.copy()
    value[rows] = chosen[form_of_row]
    return value
