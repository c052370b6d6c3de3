"""The published way to judge workers: by the constraints that their answers break (sections 2.3 and 4)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from verifuse.crowd.answer_matrix import AnswerMatrix
from verifuse.inference.arrays import Floats, Ints
from verifuse.inference.copying import CopyLinks
from verifuse.inference.grouped import sum_by
from verifuse.pairs import cycles
from verifuse.pairs.closed_forms import PARAMETERS, imitation
from verifuse.pairs.graph import Graph


@dataclass(frozen=True)
class Assessment:
    violations: pl.DataFrame
    """Each violation among the pairs that a worker saw: `worker`, `pairs`, `constraint` and whether it was `made`."""
    stance: sparse.csr_array
    """Pairs by workers: 1 for yes, -1 for no."""

    @classmethod
    def of(cls, graph: Graph, answers: AnswerMatrix, length: int) -> Self:
        votes = (answers.share * (2 * answers.given - 1), (answers.task, answers.worker))
        stance = sparse.csr_array(votes, shape=(graph.pairs, answers.workers))
        stance.eliminate_zeros()
        seen = stance.tocoo()
        # Each worker gets a copy of the network, so that one search finds the violations of all.
        copied_ends = graph.ends[:, seen.row] + seen.col.astype(int) * graph.items
        items, ends = np.unique(copied_ends, return_inverse=True)
        copies = Graph(graph.source[items % max(graph.items, 1)], ends.reshape(2, -1), graph.pooled)
        found = [
            pl.DataFrame(
                {
                    "worker": seen.col[rows[:, 0]],
                    "pairs": pl.Series(np.sort(seen.row[rows], axis=1)).arr.to_list(),
                    "made": (seen.data[rows] > 0).all(axis=1),
                }
            ).with_columns(constraint=cycles.constraint_of(rows))
            for rows in cycles.violations(copies, length)
        ]
        return cls(pl.concat(found), stance)

    def strength(self, constraint: str) -> float:
        """The mean share of the workers who made each violation that anyone made."""
        made = self.violations.filter("made", constraint=constraint)
        if self.stance.nnz < PARAMETERS.fewest_answers or made.is_empty():
            return PARAMETERS.first_strength
        return float(made.height / made["pairs"].n_unique() / self.stance.shape[1])

    def violation_rates(self, strengths: dict[str, float]) -> Floats:
        """Equations 6 and 7, against the violations among the pairs that the worker saw."""
        weight = 1 - self.violations["constraint"].replace_strict(strengths, return_dtype=pl.Float64).to_numpy()
        worker = self.violations["worker"].to_numpy()
        made = self.violations["made"].to_numpy()
        workers = self.stance.shape[1]
        return sum_by(worker, weight * made, workers) / np.maximum(sum_by(worker, weight, workers), 1e-12)

    def imitators(self) -> CopyLinks:
        """The pairs of workers who never disagree and share violations. The strength is the bound of equation 13."""
        made = self.violations.filter("made").select("worker", "pairs")
        seen = abs(self.stance)
        met = (seen.T @ seen).tocsr()
        clashes = (met - self.stance.T @ self.stance).tocoo()
        differ = pl.DataFrame({"worker": clashes.row, "other": clashes.col}).filter(clashes.data > 0)
        shared = made.join(made.rename({"worker": "other"}), on="pairs").filter(pl.col("worker") < pl.col("other"))
        shared = shared.join(differ.cast(made["worker"].dtype), on=["worker", "other"], how="anti")
        shared = shared.group_by("worker", "other").agg("pairs").sort("worker", "other")
        left, right = shared["worker"].to_numpy(), shared["other"].to_numpy()
        counts = np.array([_disjoint(each) for each in shared["pairs"].to_list()], dtype=float).reshape(-1, 2)
        together: Ints = met[left, right] if len(left) else left
        chance = imitation(counts[:, 0], counts[:, 1], PARAMETERS.group_prior)
        return CopyLinks(left, right, chance, counts[:, 0], together.astype(float), self.stance.shape[1])


def _disjoint(violations: list[list[int]]) -> tuple[int, int]:
    """How many violations share no pair, taken shortest first, and how many pairs they hold."""
    count = 0
    used: set[int] = set()
    for violation in sorted(violations, key=lambda pairs: (len(pairs), pairs)):
        if used.isdisjoint(violation):
            count += 1
            used.update(violation)
    return count, len(used)
