"""The ways in which a source's columns become output columns. Each is plain data, and works row by row."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from verifuse.schema.amounts import UnitConversion, labelled

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
"""A template names columns in braces, with the text that stands between them: `{Surname}, {First Name}`."""


def template_names(template: str) -> list[str]:
    return PLACEHOLDER.findall(template)


def template_separators(template: str) -> list[str]:
    """The text before each name, and the text after the last."""
    return PLACEHOLDER.split(template)[::2]


def write_template(names: Sequence[str], separators: Sequence[str]) -> str:
    return separators[0] + "".join(f"{{{name}}}{after}" for name, after in zip(names, separators[1:], strict=True))


def cut(texts: pl.Series, patterns: Sequence[str]) -> pl.DataFrame:
    """The groups of the first pattern that each text fits; all null if it fits none."""
    parts = texts.str.extract_groups(patterns[0]).struct.unnest()
    misfits = (texts.is_not_null() & ~_has_any(parts)).arg_true()
    if misfits.is_empty() or len(patterns) == 1:
        return parts
    later = cut(texts.gather(misfits), patterns[1:])
    return pl.DataFrame([part.scatter(misfits, later[part.name]) for part in parts])


def _has_any(parts: pl.DataFrame) -> pl.Series:
    return parts.select(pl.any_horizontal(pl.all().is_not_null())).to_series()


@dataclass(frozen=True)
class Copy:
    """One column goes into one output column, perhaps in another unit or vocabulary."""

    header: str
    output: str
    conversion: UnitConversion | None = None
    label: str = ""
    """The header's unit or currency, which moves into the cells where the output column has several."""
    value_map: Mapping[str, str] = field(default_factory=dict)

    @property
    def rewrites(self) -> bool:
        return self.conversion is not None or bool(self.label or self.value_map)

    def apply(self, frame: pl.DataFrame) -> pl.Series:
        cells = frame[self.header]
        written = self.conversion.apply(cells) if self.conversion else cells
        if self.label:
            written = labelled(written, self.label)
        if self.value_map:
            mapped = cells.str.strip_chars().replace_strict(dict(self.value_map), default=None, return_dtype=pl.String)
            written = mapped.fill_null(written)
        return written.alias(self.output)


@dataclass(frozen=True)
class Split:
    """One column is cut into several output columns."""

    header: str
    template: str
    patterns: Sequence[str]
    """Regular expressions with one group for each name in the template. The first that fits a text cuts it."""
    rest: str
    """The output column that takes a text which fits no pattern, whole."""

    @property
    def outputs(self) -> list[str]:
        return template_names(self.template)

    def apply(self, frame: pl.DataFrame) -> pl.DataFrame:
        texts = frame[self.header].str.strip_chars()
        parts = cut(texts, self.patterns)
        fits = _has_any(parts)
        parts.columns = self.outputs
        return parts.with_columns(parts.get_column(self.rest).zip_with(fits, texts))

    def misfits(self, cells: pl.Series) -> int:
        """How many of the cells fit no pattern."""
        texts = cells.drop_nulls().str.strip_chars()
        return len(texts) - int(_has_any(cut(texts, self.patterns)).sum())


@dataclass(frozen=True)
class Join:
    """Several columns are written as one."""

    template: str
    output: str
    padded: bool = False
    """Whether single digits get a leading zero, as in a date."""

    @property
    def headers(self) -> list[str]:
        return template_names(self.template)

    def apply(self, frame: pl.DataFrame) -> pl.Series:
        """A blank part is left out with the separator before it."""
        opening, *separators, closing = template_separators(self.template)
        first, *others = (self._part(frame[header]) for header in self.headers)
        joined = first
        for separator, part in zip(separators, others, strict=True):
            joined = (joined + separator + part).fill_null(joined).fill_null(part)
        return (opening + joined + closing).alias(self.output)

    def _part(self, cells: pl.Series) -> pl.Series:
        cells = cells.str.strip_chars()
        return cells.str.replace(r"^(\d)$", "0${1}") if self.padded else cells


@dataclass(frozen=True)
class SourceMapping:
    """All that happens to one source's columns."""

    copies: Sequence[Copy]
    splits: Sequence[Split] = field(default_factory=list)
    joins: Sequence[Join] = field(default_factory=list)
    day_first: Mapping[str, bool] = field(default_factory=dict)
    """The output columns whose dates are then written in ISO 8601, and whether this source puts the day first."""

    def routes(self) -> list[tuple[str, str]]:
        """Each header with each output column that it goes into."""
        return [
            *((copy.header, copy.output) for copy in self.copies),
            *((split.header, output) for split in self.splits for output in split.outputs),
            *((header, join.output) for join in self.joins for header in join.headers),
        ]
