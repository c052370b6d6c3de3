"""Finding the pairs of records worth comparing, in time near linear in the records."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import sparse

from verifuse.matching.bags import Bags
from verifuse.matching.fields import Field
from verifuse.trust.arrays import Floats, Ints, firsts

RAREST = 4
"""A record's rarest tokens are also taken two at a time, since `Smith` and `1980` may be rare only together."""
LEAST_WORK, WORK_PER_RECORD = 4_000_000, 12
"""The largest blocks are dropped until the pairs within blocks are this few; the second is times the sources."""
PARTNERS = 3
"""Candidates for each record in each source."""


def candidates(fields: Sequence[Field], source: Ints) -> tuple[Ints, Ints]:
    """Pairs of records that share rare tokens, each once and in order."""
    tokens = Bags(sparse.hstack([_tokens(field) for field in fields], format="csr"))
    blocks = Bags(sparse.hstack([tokens, _combinations(tokens)], format="csr"))
    sizes = np.bincount(blocks.indices, minlength=blocks.shape[1])
    work = max(LEAST_WORK, WORK_PER_RECORD * len(source) * (int(source.max()) + 1))
    kept = np.flatnonzero((sizes > 1) & (sizes <= _largest_affordable(sizes, work)))
    blocks = blocks[:, kept]
    shared = sparse.triu(Bags(blocks * (1 / (sizes[kept] - 1))) @ blocks.T, k=1, format="coo")
    left, right, weight = shared.row.astype(np.int64), shared.col.astype(np.int64), shared.data
    sources = int(source.max()) + 1
    keep = _leading(left * sources + source[right], weight) | _leading(right * sources + source[left], weight)
    return np.divmod(np.sort(left[keep] * len(source) + right[keep]), len(source))


def _tokens(field: Field) -> Bags:
    """Records by the field's whole values, and by their words if they are texts of several."""
    said = np.flatnonzero(field.codes >= 0)
    whole = Bags((np.ones(len(said)), (said, field.codes[said])), shape=(len(field.codes), len(field.texts)))
    if field.numbers is not None:
        return whole
    several = field.words.sum(axis=1) > 1
    return Bags(sparse.hstack([whole[:, several], whole @ field.words], format="csr"))


def _combinations(tokens: Bags) -> Bags:
    """Records by pairs of their rarest tokens. A token of one record alone links nothing, and is passed over."""
    counts = np.bincount(tokens.indices, minlength=tokens.shape[1])
    order = np.argsort(counts, kind="stable")
    ranked = tokens[:, order[counts[order] > 1]]
    ranked.sort_indices()
    lengths, starts = np.diff(ranked.indptr), ranked.indptr[:-1]
    records, keys = [], []
    for first, second in combinations(range(RAREST), 2):
        records.append(rows := np.flatnonzero(lengths > second))
        one, other = (ranked.indices[starts[rows] + place].astype(np.int64) for place in (first, second))
        keys.append(one * ranked.shape[1] + other)
    distinct, key = np.unique(np.concatenate(keys), return_inverse=True)
    return Bags((np.ones(len(key)), (np.concatenate(records), key)), shape=(tokens.shape[0], len(distinct)))


def _largest_affordable(sizes: Ints, work: int) -> int:
    blocks = np.bincount(sizes, minlength=2)
    size = np.arange(len(blocks))
    return int(np.searchsorted((blocks * size * (size - 1)).cumsum(), work, side="right")) - 1


def _leading(group: Ints, weight: Floats) -> Ints:
    """Whether each weight is among the few highest of its group."""
    order = np.argsort(group + 1 / (2 + weight), kind="stable")
    first = firsts(group[order])
    start = np.flatnonzero(first)[first.cumsum() - 1]
    leading = np.empty(len(group), dtype=bool)
    leading[order] = np.arange(len(group)) - start < PARTNERS
    return leading
