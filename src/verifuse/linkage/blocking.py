"""Finding the pairs of records worth comparing, in time near linear in the records."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.tfidf import Sparse
from verifuse.linkage.fields import Field

RAREST = 5
"""A record's rarest tokens are also taken two at a time, since `Smith` and `1980` may be rare only together."""
LEAST_WORK, WORK = 2_000_000, 4.0
"""The largest blocks are dropped until they hold this many pairs: the first, or the second per record and source."""
LEAST_KEPT, KEPT = 250_000, 0.4
"""The same for the pairs that are kept."""


def candidates(fields: Sequence[Field], source: Ints) -> tuple[Ints, Ints]:
    """Pairs of records that share rare tokens, each once and in order."""
    size, sources = len(source), int(source.max()) + 1
    parts = [_tokens(field) for field in fields]
    words = _beside([words for words, _ in parts])
    kinds = [words, _combinations(words), *(whole for _, whole in parts)]
    sizes = [np.bincount(kind.indices, minlength=kind.shape[1]) for kind in kinds]
    largest = _largest_affordable(np.concatenate(sizes), max(LEAST_WORK, WORK * size * sources))
    limits = [largest, max(largest, sources), *[largest] * len(parts)]  # a thing may be in every source
    blocks = _beside([kind[:, (n > 1) & (n <= limit)] for kind, n, limit in zip(kinds, sizes, limits, strict=True)])
    members = blocks.T.tocsr()
    held = np.diff(members.indptr)
    members.data /= np.repeat(held - 1, held)
    shared = (blocks @ members).tocoo()
    upper = np.flatnonzero(shared.row < shared.col)
    left, right, weight = shared.row[upper].astype(np.int64), shared.col[upper].astype(np.int64), shared.data[upper]
    if len(weight) > (count := max(LEAST_KEPT, int(KEPT * size * sources))):
        # One common value in both says little; the square lets several count.
        weight = weight + sum(_equal(field, left, right) for field in fields) ** 2
        best = _strongest(left, right, weight, source, count)
        left, right = left[best], right[best]
    return np.divmod(np.sort(left * size + right), size)


def _equal(field: Field, left: Ints, right: Ints) -> Floats:
    """From 0 to 1, how rare the value is that each pair has in common. Values too common to be blocks count here."""
    rarity = np.r_[1 - np.log(np.maximum(field.counts, 1)) / np.log(len(field.codes)), 0].astype(np.float32)
    codes = field.codes[left]
    return np.where(codes == field.codes[right], rarity[codes], np.float32(0))


def _beside(parts: Sequence[Sparse]) -> Sparse:
    return Sparse(sparse.hstack(parts, format="csr"))


def _tokens(field: Field) -> tuple[Sparse, Sparse]:
    """Records by the field's words, and by its whole values of several words. A number or a date is one word."""
    said = field.codes >= 0
    entries = np.ones(said.sum(), dtype=np.float32), field.codes[said], np.r_[0, said.cumsum()].astype(np.int32)
    whole = Sparse(entries, shape=(len(said), len(field.texts)))
    if field.wording is None:
        return whole, whole[:, :0]
    return whole @ field.wording.words, whole[:, np.diff(field.wording.words.indptr) > 1]


def _combinations(tokens: Sparse) -> Sparse:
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
    return Sparse((np.ones(len(key)), (np.concatenate(records), key)), shape=(tokens.shape[0], len(distinct)))


def _largest_affordable(sizes: Ints, work: float) -> int:
    blocks = np.bincount(sizes, minlength=2)
    size = np.arange(len(blocks))
    return int(np.searchsorted((blocks * size * (size - 1) // 2).cumsum(), work, side="right")) - 1


def _strongest(left: Ints, right: Ints, weight: Floats, source: Ints, count: int) -> Ints:
    """The pairs that share the most, compared with the best pair of each end in the other's source."""
    sources = int(source.max()) + 1
    slots = left * sources + source[right], right * sources + source[left]
    best = np.zeros(len(source) * sources, dtype=weight.dtype)
    for slot in slots:
        np.maximum.at(best, slot, weight)
    return np.argpartition(-(weight**2) / (best[slots[0]] + 1) / (best[slots[1]] + 1), count)[:count]
