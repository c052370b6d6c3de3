"""Judging a new record's pairs among the stored pairs around them, as a full run would.

Each new record gets its own copy of that part of the graph, so its result does not depend on the others in its file.
"""

import numpy as np

from verifuse.inference.arrays import Floats, Ints, concatenated_ranges
from verifuse.linkage.lookup.index import places_in_runs
from verifuse.linkage.lookup.parameters import LOOKUP
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import ScoredPairs, among_neighbours


class StoredGraph:
    def __init__(self, pairs: ScoredPairs, source: Ints, model: LinkModel) -> None:
        """`pairs` have their own log-odds, before any neighbour had a say."""
        self._pairs = pairs
        self._source = source
        self._model = model
        self._partnered = np.pad(model.statistics.partnered, (0, 1), mode="maximum")
        """With one more source, for records from elsewhere."""
        ends = pairs.ends.ravel()
        order = np.lexsort((-np.tile(pairs.log_odds, 2), ends))
        order = order[places_in_runs(ends[order]) < LOOKUP.neighbours]
        self._touching = (order % max(len(pairs), 1)).astype(np.int32)
        """The pairs of each record, record by record."""
        self._starts = np.searchsorted(ends[order], np.arange(len(source) + 1))

    def judge(self, query: Ints, record: Ints, log_odds: Floats, source: int) -> Floats:
        """The final log-odds of pairs of a new record, which is from `source`, and a stored one."""
        sizes = self._starts[record + 1] - self._starts[record]
        touching = self._touching[concatenated_ranges(self._starts[record], sizes)]
        copy, stored = np.divmod(np.unique(query.repeat(sizes) << 32 | touching), 1 << 32)

        # The linker numbers records source by source. Stored ones get odd places, and the new one stands before its
        # source's first.
        new_place = 2 * np.searchsorted(self._source, source)
        new_ends = np.array([np.full(len(record), new_place), 2 * record + 1])
        stored_ends = 2 * self._pairs.take(stored).ends.astype(np.int64) + 1
        ends = np.append(query, copy) << 32 | np.sort(np.hstack([new_ends, stored_ends]), axis=0)
        nodes, node = np.unique(ends, return_inverse=True)
        number, is_stored = np.divmod(nodes & 0xFFFFFFFF, 2)
        sources = np.where(is_stored, self._source.take(number, mode="clip"), source)

        left, right = node.reshape(ends.shape)
        graph = ScoredPairs(left, right, np.append(log_odds, self._pairs.log_odds[stored]))
        return among_neighbours(graph, sources, self._partnered, self._model.coefficients).log_odds[: len(record)]
