"""What the user asks of a fusion or a repair."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Self

from verifuse.constraints import Rule, read_rules
from verifuse.errors import VerifuseError
from verifuse.fusion.rows import Layout
from verifuse.tables import Table

Resolve = Callable[[str], str]
"""Gives the header that a user's name for a column means, or raises."""


@dataclass(frozen=True)
class FusionOptions:
    """The options of `fuse` that concern cells, under their parameters' names. Columns are named by their headers."""

    rule: Sequence[Rule] = ()
    force_rules: bool = False
    method: str = "joint"
    iterations: int = 3
    """Of the published methods."""
    kind: Mapping[str, str] = field(default_factory=dict)
    policy: Mapping[str, str] = field(default_factory=dict)
    together: Sequence[Sequence[str]] = ()
    trust: Mapping[str, float] = field(default_factory=dict)
    time: str | None = None
    ask: int = 0
    typed: bool = False

    def __post_init__(self) -> None:
        if self.ask < 0 or self.iterations < 1:
            raise VerifuseError("The number of questions must be 0 or more, and that of iterations 1 or more.")
        for name, share in self.trust.items():
            if not 0 < share < 1:
                raise VerifuseError(f"The trust in {name!r} is {share}. Give how often it is right: between 0 and 1.")

    @classmethod
    def read(
        cls,
        resolve: Resolve,
        rules: str | os.PathLike[str] | None = None,
        rule: str | Sequence[str] | None = None,
        *,
        force_rules: bool = False,
        method: str = "joint",
        iterations: int = 3,
        kind: Mapping[str, str] | None = None,
        policy: Mapping[str, str] | None = None,
        together: Sequence[str | Sequence[str]] | None = None,
        trust: Mapping[str, float] | None = None,
        time: str | None = None,
        ask: int = 0,
        typed: bool = False,
    ) -> Self:
        """From the arguments of a public function: parse the rules, and put each column under its header."""
        listed = [together] if isinstance(together, str) else together or ()
        groups = (group.split(",") if isinstance(group, str) else group for group in listed)
        return cls(
            rule=read_rules(rules, rule, resolve),
            force_rules=force_rules,
            method=method,
            iterations=iterations,
            kind={resolve(column): name for column, name in (kind or {}).items()},
            policy={resolve(column): name for column, name in (policy or {}).items()},
            together=[[resolve(column.strip()) for column in group] for group in groups],
            trust=dict(trust or {}),
            time=None if time is None else resolve(time),
            ask=ask,
            typed=typed,
        )

    def stored(self, *without: str) -> dict[str, object]:
        """As plain JSON values, which `read` takes again."""
        given = {each.name: getattr(self, each.name) for each in fields(self) if each.name not in without}
        return {**given, "rule": [str(rule) for rule in self.rule]}

    def layout(self, table: Table, key: Sequence[str], source: str | None) -> Layout:
        """The parts that the table's columns play. On a cluster, the table need only have the first rows."""
        ruled = {name for rule in self.rule for name in rule.columns}
        undecided = {source, self.time, *(set(key) - ruled)}
        columns = [name for name in table.frame.columns if name not in undecided]
        if source in key:
            raise VerifuseError(f"{source!r} is given as both the key and the source. Name two different columns.")
        chosen = {*self.policy, *(name for group in self.together for name in group)}
        if barred := ((ruled | chosen) - set(columns)) | (chosen & set(key)):
            raise VerifuseError(
                f"{min(barred)!r} identifies, sources or dates the rows, so it can have no such rule or policy."
            )
        if not set(columns) - set(key):
            raise VerifuseError(f"{table.origin} has no column to decide besides its key and source.")
        if table.frame.is_empty():
            raise VerifuseError(f"{table.origin} has a header but no rows.")
        return Layout(table.origin, key, source, columns, self.time, table.types)
