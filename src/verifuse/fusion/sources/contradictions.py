"""A source that contradicts itself under a rule loses trust (after Sun, Li, Gao and Wang, 2018).

Under `x -> a`, a source's rows with equal x should have equal a. Of n such rows, n - 1 can be compared, and those
that differ from the commonest a are exceptions. This needs no second source, so it tells two sources apart:

    rate = (exceptions + k x the rate of all sources) / (comparisons + k)
    lead = logit(the rate of all sources) - logit(rate)

The lead is added to the log-odds of the source's accuracy before any agreement is counted. A row that its own source
outvotes or ties may have the wrong x, so it also counts less for all that x determines.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from verifuse.constraints import Rule
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.rules.coding import stated_constants
from verifuse.inference.arrays import Bools, Floats, logit
from verifuse.inference.partitions import Partitions
from verifuse.inference.reliability import shrink


@dataclass(frozen=True)
class ContradictionParameters:
    """Round figures, checked on the paper's example and on generated sources."""

    prior_comparisons: float = 5.0
    """k above. It also holds the rate of all sources near the usual one."""
    usual_rate: float = 0.1
    contradicted: float = 0.5
    """The weight of a contradicted row: it is that row or its rival that is wrong."""
    few_sources: int = 3
    """Where more sources speak of an x, they show which of the two it is, and the weight stays."""


PARAMETERS = ContradictionParameters()


@dataclass(frozen=True)
class _Dependency:
    """The rules that differ only in the constants of their conditions."""

    left: tuple[int, ...]
    right: int
    conditioned: tuple[int, ...]
    conditions: pl.Series | None = None
    """The hashes of the combinations of constants."""


def weigh_contradictions(
    claims: Partitions[Claims], rules: Sequence[Rule], encoding: Encoding
) -> tuple[Partitions[Claims], Floats]:
    """The claims with contradicted rows counting less, and each source's lead."""
    sources = len(encoding.sources)
    exceptions = np.zeros(sources)
    comparisons = np.zeros(sources)
    dependencies = _dependencies(rules, encoding) if encoding.layout.source else []
    outvoted = []
    for dependency in dependencies:
        counts = pl.concat(claims.gather(_counts, dependency)).group_by("source", "group", "value").sum()
        groups = counts.group_by("source", "group").agg(rows=pl.col("len").sum(), most=pl.col("len").max())
        source, rows, most = (groups[name].to_numpy() for name in ("source", "rows", "most"))
        exceptions += np.bincount(source, rows - most, sources)
        comparisons += np.bincount(source, rows - 1, sources)
        has_few = pl.len().over("group") <= PARAMETERS.few_sources
        divided = counts.join(groups.filter(pl.col("most") < pl.col("rows"), has_few), ["source", "group"])
        outvoted.append(divided.filter(2 * pl.col("len") <= pl.col("rows")).select("source", "group", "value"))
    if not exceptions.any():
        return claims, np.zeros(sources)
    of_all = shrink(exceptions.sum(), comparisons.sum(), PARAMETERS.usual_rate, PARAMETERS.prior_comparisons)
    rate = shrink(exceptions, comparisons, of_all, PARAMETERS.prior_comparisons)
    return claims.derive(_discounted, dependencies, outvoted), logit(of_all) - logit(rate)


def _dependencies(rules: Sequence[Rule], encoding: Encoding) -> list[_Dependency]:
    """A rule that states its right side compares no rows."""
    variable = [rule for rule in rules if rule.constant is None]
    number = {name: n for n, name in enumerate(encoding.layout.columns)}
    constants = stated_constants(variable, encoding)
    meaning = {column: dict(zip(each["name"], each["meaning"], strict=True)) for column, each in constants.items()}
    shapes: dict[_Dependency, list[list[str]]] = {}
    for rule in sorted(variable, key=str):
        stated = sorted((number[name], text) for name, text in rule.conditions.items())
        left = tuple(sorted(number[name] for name in rule.left))
        shape = _Dependency(left, number[rule.right], tuple(column for column, _ in stated))
        shapes.setdefault(shape, []).append([meaning[column][text] for column, text in stated])
    return [_with_conditions(shape, stated) for shape, stated in shapes.items()]


def _with_conditions(shape: _Dependency, stated: Sequence[Sequence[str]]) -> _Dependency:
    if not shape.conditioned:
        return shape
    return replace(shape, conditions=_combined([pl.Series(each).hash() for each in zip(*stated, strict=True)]))


def _hashes(column: ClaimColumn) -> pl.Series:
    """Of each row's value, the same in all partitions; null for a blank."""
    return column.meanings.values["meaning"].hash().extend_constant(None, 1).gather(column.value)


def _combined(hashes: Sequence[pl.Series]) -> pl.Series:
    combined = hashes[0]
    for each in hashes[1:]:
        combined = combined * 31 + each
    return combined


def _rows(claims: Claims, dependency: _Dependency) -> pl.DataFrame:
    """The `row`, `item`, `source`, `group` and `value` of each row that the rules speak of."""
    hashes = {number: _hashes(claims.columns[number]) for number in (*dependency.left, dependency.right)}
    group = _combined([hashes[number] for number in dependency.left])
    rows = {"item": claims.key, "source": claims.voters.source, "group": group, "value": hashes[dependency.right]}
    frame = pl.DataFrame(rows).with_row_index("row")
    if dependency.conditions is not None:
        condition = _combined([hashes[number] for number in dependency.conditioned])
        frame = frame.filter(condition.is_in(dependency.conditions.implode()))
    return frame.drop_nulls()


def _counts(claims: Claims, dependency: _Dependency) -> pl.DataFrame:
    return _rows(claims, dependency).group_by("source", "group", "value").len()


def _discounted(claims: Claims, dependencies: Sequence[_Dependency], outvoted: Sequence[pl.DataFrame]) -> Claims:
    by_left: dict[tuple[int, ...], Bools] = {each.left: np.zeros(len(claims.key), bool) for each in dependencies}
    for dependency, minority in zip(dependencies, outvoted, strict=True):
        rows = _rows(claims, dependency).join(minority, ["source", "group", "value"], "semi")["row"]
        by_left[dependency.left][rows.to_numpy()] = True
    by_right: dict[int, Bools] = {}
    for dependency in dependencies:
        by_right[dependency.right] = by_right.get(dependency.right, False) | by_left[dependency.left]

    def discount(column: ClaimColumn, number: int) -> ClaimColumn:
        if number not in by_right or not by_right[number].any():
            return column
        return column.faded(np.where(by_right[number], PARAMETERS.contradicted, 1.0))

    return replace(claims, columns=claims.each(discount))
