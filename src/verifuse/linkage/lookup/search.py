"""The entities that new records may belong to: blocking, comparison, the stored model and the rule of clustering."""

from dataclasses import dataclass, replace

import numpy as np

from verifuse.inference.arrays import Floats, Ints, expit, run_starts
from verifuse.linkage import clustering
from verifuse.linkage.blocking_keys import blocking_keys
from verifuse.linkage.comparisons import Comparisons, compare
from verifuse.linkage.lookup.index import BlockIndex
from verifuse.linkage.lookup.neighbourhood import StoredGraph
from verifuse.linkage.lookup.subset import subset
from verifuse.linkage.model import LinkModel
from verifuse.linkage.neighbours import FLOOR, ScoredPairs
from verifuse.linkage.tokens import TokenizedRecords, count_tokens


@dataclass(frozen=True)
class EntityCandidates:
    """An entry for each new record and each entity that it may belong to."""

    query: Ints
    record: Ints
    """The entity's record that is most like the new one."""
    probability: Floats
    comparisons: Comparisons
    """Of those two records."""


class EntitySearch:
    def __init__(self, records: TokenizedRecords, entity: Ints, pairs: ScoredPairs, model: LinkModel) -> None:
        self.model = model
        self._records = records
        self._entity = entity
        self._sizes = np.bincount(entity)
        self._counts = count_tokens(records)
        self._index = BlockIndex(blocking_keys(records, self._counts), records.source)
        self._graph = StoredGraph(pairs.take(pairs.log_odds >= FLOOR), records.source, model)
        partnered = model.statistics.partnered
        self._partner_source = np.argmax(partnered - np.eye(len(partnered)), axis=1)
        """For each source, the other one with which it has the most in common."""

    def search(self, new: TokenizedRecords) -> EntityCandidates:
        """The new records are of one source. A number past the last stands for a source that the merge never saw."""
        source = int(new.source[0])
        query, record = self._index.candidates(blocking_keys(new, self._counts))
        compared = self._compare(new, query, record)
        log_odds = self.model.log_odds(compared)
        possible = np.flatnonzero(log_odds >= FLOOR)
        query, record = query[possible], record[possible]
        chance = expit(self._graph.judge(query, record, log_odds[possible], source)) if len(possible) else np.zeros(0)

        entity = self._entity[record]
        order = np.lexsort((record, -chance, entity, query))
        starts = np.flatnonzero(run_starts(query[order]) | run_starts(entity[order]))
        best = order[starts]
        total = np.add.reduceat(chance[order], starts)
        scored = np.diff(starts, append=len(order))
        linkage = clustering.average_linkage(total, scored, np.ones_like(scored), self._sizes[entity[best]])
        probability = np.where(chance[best] > clustering.PARAMETERS.sure, chance[best], linkage)
        return EntityCandidates(query[best], record[best], probability, compared.take(possible[best]))

    def _compare(self, new: TokenizedRecords, query: Ints, record: Ints) -> Comparisons:
        rows, place = np.unique(record, return_inverse=True)
        compared = compare(subset(self._records, rows, new), self._counts, place, len(rows) + query)
        if new.source[0] < len(self._partner_source):
            return compared
        stored_source = compared.sources[0]
        return replace(compared, sources=np.array([stored_source, self._partner_source[stored_source]]))
