"""Taking an amount apart: its digits in either convention, and the sign, scale, unit and currency around them."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools
from verifuse.values.currencies import currency_code
from verifuse.values.letters import TEXT
from verifuse.values.rounding import DIGITS
from verifuse.values.wordlists import word_map

SPACES = "'’ \u00a0\u202f\u2009"
"""What may stand between thousands in both conventions."""
DIGIT_RUN = f"[.,]?[0-9](?:[0-9.,{SPACES}]*[0-9])?(?:[eE][-+]?[0-9]{{1,3}})?"

_AROUND = re.compile(
    r"(?P<open>\()?(?P<sign>[-+−])?\s*(?P<before>[^\s\d()+−-]{1,4})?\s*(?P<inner>[-−])?0(?:[.,]-)?"
    r"(?P<gap>\s*)(?P<after>[^\d()-]*?[23]?)\.?(?(open)\))(?P<trailing>-)?"
)
_UNIT = re.compile(r"(?:sq\.? )?[^\W\d_]{0,15}[°%\"'″′℃℉]?[^\W\d_]{0,15}(?:/[^\W\d_]{1,8})?[23²³]?")
_ORDINALS = ("st", "nd", "rd", "th")
_COMMON_CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP"}
"""Known without loading Babel."""


class Surroundings(NamedTuple):
    factor: float | None = None
    """None if the text is no amount."""
    unit: str | None = None
    currency: str | None = None


def split_amounts(texts: pl.Series, *, decimal_comma: bool | Bools) -> pl.DataFrame:
    """Each text's `number`, `unit`, `currency`, `digits`, `decimals`, `convention` and whether it is `ambiguous`.

    `decimal_comma` decides only where both conventions can read the digits. A leading zero, as in `0071`, makes a
    code and no number.
    """
    texts = texts.str.strip_chars().str.replace_many({chr(0xFEE0 + ord(plain)): plain for plain in "0123456789.,"})
    parts = texts.to_frame("text").select(
        digits=TEXT.str.extract(DIGIT_RUN, 0), around=TEXT.str.replace(DIGIT_RUN, "0")
    )
    digits = pl.col("digits")
    by_point = digits.str.contains(_well_formed(r"\.", ","))
    by_comma = digits.str.contains(_well_formed(",", r"\."))
    signs = digits.str.contains("[.,]")
    comma = by_comma & (~by_point | pl.col("prefers_comma"))
    parts = parts.with_columns(prefers_comma=np.full(len(texts), decimal_comma))
    parts = parts.join(_all_surroundings(parts["around"].unique()), "around", "left", maintain_order="left")
    parts = parts.with_columns(
        valid=(by_point | by_comma) & pl.col("factor").is_not_null(),
        convention=pl.when(~signs).then(0).when(comma).then(1).otherwise(-1).cast(pl.Int8),
        ambiguous=by_point & by_comma & signs,
        plain=pl.when(comma)
        .then(digits.str.replace_many({**dict.fromkeys(f".{SPACES}", ""), ",": "."}))
        .otherwise(digits.str.replace_many(dict.fromkeys(f",{SPACES}", ""))),
    )
    plain = pl.col("plain")
    point = plain.str.find(".", literal=True)
    number = plain.cast(pl.Float64, strict=False) * pl.col("factor")
    number = pl.when(pl.col("factor").abs() == 1).then(number).otherwise(number.round_sig_figs(DIGITS))
    fits_a_float = point.is_not_null() | (plain.str.strip_chars_end("0").str.len_bytes() <= DIGITS)
    valid = (pl.col("valid") & fits_a_float & number.is_finite()).fill_null(False)
    return parts.select(
        pl.when(valid).then(pl.col("unit", "currency", "digits", "plain")),
        number=pl.when(valid).then(number),
        decimals=(plain.str.len_bytes() - point - 1).fill_null(0).clip(0, 99).cast(pl.Int8),
        convention=pl.col("convention") * valid,
        ambiguous=pl.col("ambiguous") & valid,
    )


def _well_formed(point: str, group: str) -> str:
    """Groups have three digits, or two as in India."""
    group = f"[{group}{SPACES}]"
    whole = f"0?|[1-9][0-9]*|[1-9][0-9]?[0-9]?(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}"
    return f"^(?:{whole})(?:{point}[0-9]+)?(?:[eE].*)?$"


def _all_surroundings(distinct: pl.Series) -> pl.DataFrame:
    schema = pl.Schema({"factor": pl.Float64, "unit": pl.String, "currency": pl.String})
    return pl.DataFrame(list(map(_surroundings, distinct)), schema, orient="row").with_columns(around=distinct)


@lru_cache(maxsize=4096)
def _surroundings(around: str) -> Surroundings:
    """Of an amount whose digits are written as 0. Many amounts share them."""
    if len(around) > 40 or not (found := _AROUND.fullmatch(around)) or found["after"].lower() in _ORDINALS:
        return Surroundings()
    currency = None
    if found["before"] and not (currency := _currency(found["before"])):
        return Surroundings()
    factor, rest = _scale(found["after"].strip(), is_money=bool(currency))
    if rest and not currency and (currency := _currency(rest)):
        rest = ""
    if rest and currency and _currency(rest):  # $5 CAD
        currency = _currency(rest)
        rest = ""
    if not _UNIT.fullmatch(rest):
        return Surroundings()
    negative = any(found[sign] in ("-", "−", "(") for sign in ("open", "sign", "inner", "trailing"))
    return Surroundings(-factor if negative else factor, rest or None, currency)


def _scale(after: str, *, is_money: bool) -> tuple[float, str]:
    """The factor of a word such as `million`, and what follows it. `5m` is five million only as money."""
    word, _, rest = after.partition(" ")
    scale = word_map("scales").get(word.lower().rstrip("."))
    if scale is None or (len(word) == 1 and word != "k" and not is_money and not _currency(rest)):
        return 1.0, after
    return float(scale), rest


def _currency(text: str) -> str | None:
    """Only what could be a currency is looked up, since that loads Babel."""
    if text in _COMMON_CURRENCIES:
        return _COMMON_CURRENCIES[text]
    is_word = text.isascii() and text.isalpha()
    if (
        not text
        or text.lower() in word_map("units")
        or (is_word and len(text) != 3 and text.lower() not in word_map("currencies"))
    ):
        return None
    return currency_code(text)
