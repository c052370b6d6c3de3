"""Telling a column's kind from a sample of it, and parsing texts as that kind."""

from dataclasses import dataclass

import polars as pl

from verifuse.arguments import one_of
from verifuse.values import moments, numbers, text

KINDS = ("text", "exact", "number", "date", "time", "boolean", "phone", "people", "list")
SAMPLE = 2000
MOST = 0.6
"""A column has a kind when this share of its values do."""
SOME = 0.05
"""A trait of names or lists must show in this share of the values."""
PHONE = (
    r"(?-u)^(?:\+\d[\d\s()./-]{7,}"  # +49 30 1234567
    r"|\(\d{2,5}\)[\d\s./-]{6,}"  # (030) 1234567
    r"|(?:1[-. ])?\d{3}[-. ]\d{3}[-. ]\d{4}"  # 212-555-0100
    r"|0\d{1,4}[ /-]+\d[\d ]{5,})$"  # 030 1234567
)


@dataclass(frozen=True)
class ColumnProfile:
    """How one column's texts are to be understood."""

    kind: str
    unit: str | None = None
    zoned: bool = False
    codes: bool = False
    """Short capital codes, among which `NA` is a place and no missing marker."""
    formats: tuple[str, ...] = ()
    """The ways in which the column's numbers, dates or times are written, commonest first."""

    def rarity(self, texts: pl.Series) -> pl.Series:
        """The place of each text's format among the column's."""
        return _formats(texts).replace_strict(self.formats, range(len(self.formats)), default=len(self.formats))

    def parse(self, texts: pl.Series, *, european: bool = False) -> pl.DataFrame:
        """Give `core` (null for a missing marker), any details, a `number` for ordering, and `weak`.

        A text that is not of the column's kind compares as text. It is weak, and counts only where nobody gives a
        proper value, if it says `none` or is mere words among numbers or times, like `Call for price`.
        `european` means decimal commas and the day before the month.
        """
        parsed = self._parser(texts, european)
        core = parsed["core"]
        odd = core.is_null() & (texts != "")
        if odd.any():
            core = core.clone().scatter(odd.arg_true(), "'" + text.parse_text(texts.filter(odd))["core"])
        no = pl.repeat(False, len(texts), eager=True)
        weak, awkward = (parsed.get_column(name, default=no) for name in ("weak", "awkward"))
        if self.kind == "exact":
            missing = core.fill_null("") == ""
        else:
            missing = texts.str.contains(text.MISSING) & ~((texts == "NA") & self.codes)
            weak = weak | texts.str.contains(text.PERHAPS_MISSING)
        if self.kind in ("number", "date", "time", "phone", "boolean"):
            missing = missing | texts.str.contains(text.PERHAPS_MISSING)
            weak = weak | (odd & ~texts.str.contains(r"\d"))
        number = parsed.get_column("number", default=pl.repeat(None, len(texts), eager=True))
        return parsed.with_columns(
            core=core.set(missing, None), weak=weak, awkward=awkward, number=number.cast(pl.Float64)
        )

    def has_conventions(self, texts: pl.Series) -> bool:
        """Whether any of these texts reads differently in the European convention."""
        if self.kind == "number":
            return texts.str.contains(r",|\d\.\d{3}\b").any()
        return self.kind in ("date", "time") and texts.str.contains(r"\b\d\d?[-/.]\s?\d").any()

    def _parser(self, texts: pl.Series, european: bool) -> pl.DataFrame:
        if self.kind == "number":
            return numbers.parse_number(texts, decimal_comma=european, unit=self.unit)
        if self.kind in ("date", "time"):
            return moments.parse_moment(texts, day_first=european, by_clock=self.kind == "time", zoned=self.zoned)
        return {
            "text": text.parse_text,
            "exact": text.parse_exact,
            "boolean": text.parse_boolean,
            "phone": text.parse_phone,
            "people": text.parse_people,
            "list": text.parse_list,
        }[self.kind](texts)


def sample(claims: pl.DataFrame) -> pl.DataFrame:
    """The claims (`text`, `rank`) of lowest rank. A sample of samples is the sample of the whole."""
    claims = claims.drop_nulls("text")
    if claims.height > SAMPLE:
        claims = claims.filter(pl.col("rank") <= pl.col("rank").bottom_k(SAMPLE).max())
    return claims.sort("rank", "text").head(SAMPLE)


def infer(texts: pl.Series, kind: str | None = None, *, strict: bool = False) -> ColumnProfile:
    """How to read a column, from a sample of its texts and the kind that the user states, if any."""
    if kind is not None:
        one_of("kind", kind, KINDS)
    texts = texts.filter(~texts.str.contains(f"{text.MISSING}|{text.PERHAPS_MISSING}")).str.strip_chars()
    kind = kind or _kind(texts)
    formats = tuple(_commonest_first(_formats(texts))) if kind in ("number", "date", "time") else ()
    if kind == "number":
        units = (
            texts.clear()
            if texts.str.contains(numbers.PLAIN).all()
            else numbers.split(texts, decimal_comma=False)["unit"].drop_nulls()
        )
        return ColumnProfile(kind, unit=next(iter(_commonest_first(units)), None), formats=formats)
    if kind in ("date", "time"):
        found = moments.split(texts, day_first=False)
        return ColumnProfile(
            kind, zoned=_share(found["offset"].is_not_null() & found["year"].is_not_null()) > 0.95, formats=formats
        )
    return ColumnProfile(kind, codes=_share(texts.str.contains("^[A-Z]{2,4}$")) > MOST)


def _formats(texts: pl.Series) -> pl.Series:
    return texts.str.strip_chars().str.replace_all("[0-9]+", "9").str.replace_all("[A-Za-z]{3,}", "A")


def _commonest_first(texts: pl.Series) -> pl.Series:
    return texts.alias("text").value_counts().sort("count", "text", descending=[True, False])["text"]


def _share(flags: pl.Series) -> float:
    return float(flags.sum()) / max(len(flags), 1)


def _kind(texts: pl.Series) -> str:
    if _share(texts.str.contains("[0-9]")) >= MOST and (kind := _numeric_kind(texts)):
        return kind
    if _share(texts.str.to_lowercase().is_in(list(text.TRUTHS))) > 0.9:
        return "boolean"
    if _are_people(texts.unique()):
        return "people"
    return "list" if _are_lists(texts.unique()) else "text"


def _numeric_kind(texts: pl.Series) -> str | None:
    """Each costly pattern is behind a cheap one, since a table may have hundreds of columns."""
    if texts.str.contains(numbers.PLAIN).all():
        return "number"
    if _share(texts.str.contains(PHONE)) >= 1 - MOST:
        return "phone"
    if _share(texts.str.contains(moments.PERHAPS)) >= 1 - MOST:
        for day_first in (False, True):
            found = moments.split(texts, day_first=day_first).filter("valid", ~pl.col("remark"))
            timed, dated = found["seconds"] > 0, found["year"].is_not_null() & found["month"].is_not_null()
            if (timed | dated).sum() >= len(texts) * (1 - MOST) and found.height >= len(texts) * MOST:
                return "time" if timed.sum() > found.height / 2 else "date"
    texts, enough = texts.filter(texts.str.contains(numbers.PERHAPS)), len(texts) * MOST
    if len(texts) < enough:
        return None
    readable = numbers.split(texts, decimal_comma=False)["number"].is_not_null()
    if readable.sum() < enough:
        readable |= numbers.split(texts, decimal_comma=True)["number"].is_not_null()
    return "number" if readable.sum() >= enough else None


def _are_people(texts: pl.Series) -> bool:
    """Names have no digits, and show initials or come both as `Ada Byron` and as `Byron, Ada`."""
    names = texts.filter(texts.str.contains(r"^[^0-9]*[^0-9 ,.][ ,.]+[^0-9 ,.][^0-9]*$"))
    if len(names) < len(texts) * MOST or names.is_empty():
        return False
    initials = names.str.contains(r"(?:^|[\s,])\p{Lu}\.(?:$|[\s,;])")
    turned = names.str.replace(r"^([^,;]+),\s*([^,;]+)$", "${2} ${1}")
    both_orders = (turned != names) & text.lower(turned).is_in(text.lower(names).implode())
    return _share(initials) > 2 * SOME or _share(both_orders) > SOME


def _are_lists(texts: pl.Series) -> bool:
    """Lists have separators of their own, or commas between items that come in several orders or recur alone."""
    if _share(texts.str.contains(r"^\[.*\]$|\w\s*[;|]\s*\w") & ~texts.str.contains(r"&#?\w+;")) > 3 * SOME:
        return True
    if _share(texts.str.contains(",", literal=True)) < 1 - MOST:
        return False
    items = text.items(texts).with_columns(place=pl.int_range(pl.len()).over("row")).filter(pl.len().over("row") > 1)
    leads, follows = (items.filter(test)["core"] for test in (pl.col("place") == 0, pl.col("place") > 0))
    return _share(leads.is_in(follows.implode())) > 3 * SOME


Reading = ColumnProfile
