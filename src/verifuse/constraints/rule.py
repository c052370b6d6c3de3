"""One rule, and how it is written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Rule:
    """Rows that agree on `left`, and meet the `conditions`, agree on `right`."""

    left: tuple[str, ...]
    right: str
    conditions: Mapping[str, str] = field(default_factory=dict)
    """The constants that some of the `left` columns must have."""
    constant: str | None = None
    """The value of `right`, if the rule states it."""
    place: str = field(default="", compare=False)
    """Where it was written, for a message."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.left, self.right)

    @property
    def constants(self) -> dict[str, str]:
        """By column, on either side."""
        return {**self.conditions, **({} if self.constant is None else {self.right: self.constant})}

    @property
    def cited(self) -> str:
        """The rule with its place, for a message."""
        return f"'{self}' ({self.place})" if self.place else f"'{self}'"

    def __hash__(self) -> int:
        return hash((self.columns, frozenset(self.conditions.items()), self.constant))

    def __str__(self) -> str:
        left = ", ".join(_term(name, self.conditions.get(name)) for name in self.left)
        return f"{left} -> {_term(self.right, self.constant)}"


def _term(name: str, constant: str | None) -> str:
    return _quoted(name) if constant is None else f"{_quoted(name)} = {_quoted(constant)}"


def _quoted(text: str) -> str:
    """A rule is one line. Names and values match regardless of spacing, so a line break can become a space."""
    return text if re.fullmatch(r"\w+", text) else '"' + re.sub(r"[\r\n]+", " ", text).replace('"', '""') + '"'
