"""Phone numbers, by the calling codes and trunk prefixes of the phonenumbers library.

Its parser takes one text at a time and is too slow for a large column, so only its tables are used.
"""

import string
from dataclasses import dataclass
from typing import Self

import polars as pl

from verifuse.values.kinds.base import Kind, TextSample
from verifuse.values.letters import TEXT
from verifuse.values.parameters import PARAMETERS

_EXTENSION = r"(?i-u)[ ,;]*(?:x|ext\.?|extension|#) ?[0-9]{1,6}$"
_LOOKS_LIKE_ONE = (
    r"(?-u)^(?:\+\d[\d\s()./-]{7,}"  # +49 30 1234567
    r"|\(\d{2,5}\)[\d\s./-]{6,}"  # (030) 1234567
    r"|(?:1[-. ])?\d{3}[-. ]\d{3}[-. ]\d{4}"  # 212-555-0100
    r"|0\d{1,4}[ /-]+\d[\d ]{5,})"  # 030 1234567
    r"(?:[ ,;]*[xXeE#][a-z. ]*\d+)?$"
)
_NORTH_AMERICA = "1"


@dataclass(frozen=True)
class PhoneKind(Kind):
    """The core is the national number, so that it agrees with itself after a calling code."""

    name = "phone"
    details = ("country", "extension")

    country: str = _NORTH_AMERICA
    """The column's commonest calling code."""

    @classmethod
    def fits(cls, sample: TextSample) -> bool:
        if not sample.has("+(- /.") or not sample.has(string.digits) or sample.are_plain_numbers:
            return False
        signed_amount = sample.distinct.str.contains(r"^\+[0-9]+\.[0-9]+$")
        return sample.share(sample.distinct.str.contains(_LOOKS_LIKE_ONE) & ~signed_amount) >= 1 - PARAMETERS.most

    @classmethod
    def learned(cls, sample: TextSample) -> Self:
        return cls(sample.commonest(_split(sample.distinct)["country"]) or _NORTH_AMERICA)

    def parse(self, texts: pl.Series, *, european: bool = False) -> pl.DataFrame:
        """A national number may begin with its trunk prefix, or with the column's calling code without the plus."""
        digits = pl.col("digits")
        trunk, lengths = _numbering_plan(self.country)
        core = digits.str.strip_chars_start("0")
        for prefix in filter(None, {self.country, trunk.lstrip("0")}):
            length = digits.str.len_bytes()
            prefixed = digits.str.starts_with(prefix) & (length - len(prefix)).is_in(lengths) & (length > 10)
            core = pl.when(pl.col("country").is_null() & prefixed).then(digits.str.slice(len(prefix))).otherwise(core)
        return _split(texts).select("country", "extension", core=core)


def _split(texts: pl.Series) -> pl.DataFrame:
    """Each number's `country`, its other `digits`, and its `extension`."""
    number = TEXT.str.replace(_EXTENSION, "").str.replace("(0)", "", literal=True)
    parts = (
        texts.str.strip_chars()
        .to_frame("text")
        .with_columns(number=number, extension=TEXT.str.extract(_EXTENSION, 0).str.extract("[0-9]+", 0))
        .select(
            "extension",
            digits=pl.when(pl.col("number").str.contains(r"^[0-9\s().+/-]{7,}$")).then(
                pl.col("number").str.replace_all("[^0-9]+", "")
            ),
            international=pl.col("number").str.contains(r"^\(?(?:\+|00[1-9])"),
        )
    )
    if not parts["international"].any():
        return parts.with_columns(country=pl.lit(None, pl.String))
    import phonenumbers

    codes = list(map(str, phonenumbers.supported_calling_codes()))
    dialled = pl.col("digits").str.strip_prefix("00")
    heads = (pl.when(dialled.str.head(length).is_in(codes)).then(dialled.str.head(length)) for length in (1, 2, 3))
    parts = parts.with_columns(country=pl.when("international").then(pl.coalesce(heads)))
    return parts.with_columns(digits=pl.coalesce(dialled.str.strip_prefix(pl.col("country")), "digits"))


def _numbering_plan(country: str) -> tuple[str, list[int]]:
    """A calling code's trunk prefix, and the lengths of its national numbers."""
    import phonenumbers

    region = phonenumbers.region_code_for_country_code(int(country))
    plan = phonenumbers.PhoneMetadata.metadata_for_region_or_calling_code(int(country), region)
    if plan is None or plan.general_desc is None:
        return "", []
    return plan.national_prefix or "", list(plan.general_desc.possible_length)
