"""The ways in which a source's columns become output columns. Each is plain data, and works row by row."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
"""A template names columns in braces, with the text that stands between them: `{Surname}, {First Name}`."""
FEWEST_DIGITS = 3
MOST_DIGITS = 14
"""A converted number has one significant digit more than its original, within these bounds."""


def template_names(template: str) -> list[str]:
    return PLACEHOLDER.findall(template)


def template_separators(template: str) -> list[str]:
    """The text before each name, and the text after the last."""
    return PLACEHOLDER.split(template)[::2]


def write_template(names: Sequence[str], separators: Sequence[str]) -> str:
    return separators[0] + "".join(f"{{{name}}}{after}" for name, after in zip(names, separators[1:], strict=True))


def has_decimal_comma(cells: pl.Series) -> bool:
    """Whether more numbers can only be read with a decimal comma than only with a point."""
    commas, points = (
        cells.str.contains(rf"\d{point}(?:\d\d?|\d{{4,}})\b|\b0{point}\d|{group}\d{{3}}{group}\d{{3}}").sum()
        for point, group in ((",", r"\."), (r"\.", ","))
    )
    return commas > points


def bare_numbers(cells: pl.Series, *, decimal_comma: bool) -> pl.Series:
    """Without the signs that group digits, and with a decimal point."""
    point, group = (",", r"\.") if decimal_comma else (".", ",")
    return cells.str.replace_all(rf"[{group}'\s](\d{{3}})", "${1}").str.replace(point, ".", literal=True)


def labelled(cells: pl.Series, label: str) -> pl.Series:
    """With a unit or currency after each number that has none."""
    is_bare = cells.str.contains(r"\d\s*$") & ~cells.str.contains(r"\p{Sc}|\pL\pL") & bool(label)
    return (cells.str.strip_chars() + f" {label}").zip_with(is_bare, cells)


@dataclass(frozen=True)
class UnitConversion:
    """`factor * x + offset`, for the numbers of a column."""

    factor: float
    offset: float = 0.0
    unit: str = ""
    """The unit that the numbers have before, if it is known. A cell may repeat it."""
    decimal_comma: bool = False

    def apply(self, cells: pl.Series) -> pl.Series:
        """A cell such as `3-4` cannot be converted. It gets its unit, so that it is not read in the new one."""
        without_unit = cells.str.strip_chars().str.strip_suffix(self.unit).str.strip_chars_end()
        digits = bare_numbers(without_unit, decimal_comma=self.decimal_comma)
        amounts = pl.DataFrame({"digits": digits, "number": digits.cast(pl.Float64, strict=False)})
        written = amounts.select(self._converted()).to_series().str.strip_suffix(".0")
        if self.decimal_comma:
            written = written.str.replace(".", ",", literal=True)
        return written.fill_null(labelled(cells, self.unit))

    def _converted(self) -> pl.Expr:
        exact = pl.col("number") * self.factor + self.offset
        given = pl.col("digits").str.replace_all(r"^[-+0.]+|\.", "").str.len_chars()
        wanted = (given + 1).clip(FEWEST_DIGITS, MOST_DIGITS)
        rounded = (
            pl.when(wanted == digits).then(exact.round_sig_figs(digits))
            for digits in range(FEWEST_DIGITS, MOST_DIGITS + 1)
        )
        return pl.when(exact.is_finite()).then(pl.coalesce(rounded)).cast(pl.String)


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
    pattern: str
    """A regular expression with one group for each name in the template."""
    rest: str
    """The output column that takes a text which does not fit the pattern, whole."""

    @property
    def outputs(self) -> list[str]:
        return template_names(self.template)

    def apply(self, frame: pl.DataFrame) -> pl.DataFrame:
        texts = frame[self.header].str.strip_chars()
        parts = texts.str.extract_groups(self.pattern).struct.rename_fields(self.outputs).struct.unnest()
        fits = parts.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        return parts.with_columns(parts[self.rest].zip_with(fits, texts))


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

    def routes(self) -> list[tuple[str, str]]:
        """Each header with each output column that it goes into."""
        return [
            *((copy.header, copy.output) for copy in self.copies),
            *((split.header, output) for split in self.splits for output in split.outputs),
            *((header, join.output) for join in self.joins for header in join.headers),
        ]
