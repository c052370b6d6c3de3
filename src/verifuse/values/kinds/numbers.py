"""Numbers, with their separators, units and currencies."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Floats
from verifuse.values.amounts.converting import are_fractions, in_unit
from verifuse.values.amounts.splitting import DIGIT_RUN, split_amounts
from verifuse.values.kinds.base import PLAIN_NUMBER, Kind, Order, TextSample, Variation
from verifuse.values.letters import TEXT
from verifuse.values.parameters import PARAMETERS
from verifuse.values.rounding import DIGITS

ZEROS = Variation("zeros")
"""Zeros after the last decimal, which tell the version 3.10 from 3.1."""

_NEAR_THE_START = "^[^0-9a-zA-Z]*(?:[A-Za-z]{1,3}[^0-9a-zA-Z]+|[A-Z]{3})?[0-9０-９]"
_CONVERTED_DIGITS = 6
"""A converted amount is written with this many significant digits, unless the original has more."""

_AFTER_POINT = (TEXT.str.len_bytes() - TEXT.str.find(".", literal=True) - 1).cast(pl.Int8)
_PLAIN_PARSE = (
    TEXT.cast(pl.Float64).cast(pl.String).alias("core"),
    TEXT.cast(pl.Float64).alias("number"),
    _AFTER_POINT.fill_null(0).alias("decimals"),
    pl.when(TEXT.str.ends_with("0")).then(_AFTER_POINT).alias("zeros"),
)


@dataclass(frozen=True)
class NumberKind(Kind):
    """Amounts compare in the column's unit. An amount in another currency is never compared as a number."""

    name = "number"
    details = ("currency",)
    variations = (ZEROS,)
    conventions = ("decimal-point", "decimal-comma")
    maybe_ambiguous = "[.,][0-9]{3}"
    has_type = True

    unit: str | None = None
    """The commonest, as it is written. A bare number is in it."""
    currency: str | None = None
    gap: str = " "
    """What stands between a number and the unit."""
    fractions: bool = False
    """Whether a bare number is a fraction in a column of percentages, as a workbook stores them."""
    largest: float = 0.0
    """The size of the largest number in the sample that is not all nines."""

    @classmethod
    def fits(cls, sample: TextSample) -> bool:
        if not sample.has("0123456789"):
            return False
        if sample.are_plain_numbers:
            return True
        if sample.share(_NEAR_THE_START) < PARAMETERS.most or _are_codes(sample):
            return False
        amounts = _sampled(sample)
        if sample.share(amounts["number"].is_not_null()) < PARAMETERS.most:
            return False
        # In `12 Broadway` and `7 Kingsway`, the words are no units of one another.
        comparable = in_unit(amounts, sample.commonest(amounts["unit"]))
        return sample.share(comparable["amount"].is_not_null() & comparable["foreign"].is_null()) >= PARAMETERS.most

    @classmethod
    def learned(cls, sample: TextSample) -> Self:
        if sample.are_plain_numbers:
            return cls(largest=_largest(np.fromiter(map(float, sample.counts), float)))
        amounts = _sampled(sample)
        unit = sample.commonest(amounts["unit"])
        gap = sample.commonest(sample.distinct.str.extract(r"[0-9]( ?)[^0-9\s]+$")) or ""
        return cls(
            unit,
            sample.commonest(amounts["currency"]),
            gap,
            unit == "%" and are_fractions(amounts),
            _largest(amounts["number"].to_numpy()),
        )

    def parse(self, texts: pl.Series, *, european: bool = False) -> pl.DataFrame:
        """Also `amount` and `unit`: the number in whatever currency or unit that does not convert; and `decimals`."""
        if not european and not self.fractions and texts.str.contains(PLAIN_NUMBER).all():
            return self._plain(texts)
        amounts = self._amounts(texts, european)
        amount = pl.col("amount")
        foreign = pl.col("foreign")
        currency = pl.col("currency")
        is_bare = pl.col("unit").is_null() & currency.is_null() & (not self.fractions)
        is_padded = is_bare & (pl.col("decimals") > 0) & pl.col("plain").str.ends_with("0")
        in_other_currency = (currency != self.currency).fill_null(False) if self.currency else currency.is_not_null()
        parsed = amounts.select(
            "currency",
            "convention",
            "ambiguous",
            "amount",
            core=_core(amount) + foreign.fill_null(""),
            number=pl.when(foreign.is_null() & ~in_other_currency).then(amount),
            unit=pl.concat_str(currency, foreign, separator=" ", ignore_nulls=True).replace("", None),
            zeros=pl.when(is_padded).then("decimals"),
            decimals=pl.col("decimals") * is_bare,
            awkward=pl.col("converted") | (is_bare & bool(self.unit or self.currency)),
        )
        return parsed.with_columns(stand_in=self._are_nines(amounts["number"].to_numpy()))

    def rewrite(self, texts: pl.Series, order: Order, *, european: Bools) -> pl.Series:
        """An amount in the other convention loses its thousands separators, so that nobody can misread it."""
        amounts = self._amounts(texts, european).with_columns(text=texts)
        point = "," if order == "european" else "."
        given = pl.col("plain").str.replace_all(r"^[0.]+|\.", "").str.len_bytes()
        amount = pl.col("amount")
        rounded = pl.when(given < _CONVERTED_DIGITS).then(amount.round_sig_figs(_CONVERTED_DIGITS)).otherwise(amount)
        converted = self.written(rounded, pl.lit(None, pl.String), order)
        repointed = TEXT.str.replace(DIGIT_RUN, "\0").str.split_exact("\0", 1)
        digits = pl.col("plain").str.replace(".", point, literal=True)
        repointed = repointed.struct[0] + digits + repointed.struct[1]
        in_other_convention = pl.col("convention") == (-1 if order == "european" else 1)
        written = pl.when("converted").then(converted).when(in_other_convention).then(repointed)
        return amounts.select(pl.coalesce(written, TEXT)).to_series()

    def written(self, amount: pl.Expr, unit: pl.Expr, order: Order) -> pl.Expr:
        """A number as the column would write it. `unit` is a currency, another unit than the column's, or null."""
        digits = amount.cast(pl.String).str.strip_suffix(".0")
        if order == "european":
            digits = digits.str.replace(".", ",", literal=True)
        own = f"{self.gap}{self.unit}" if self.unit else ""
        in_dollars = ("$" + digits).str.replace("$-", "-$", literal=True)
        return pl.when(unit == "USD").then(in_dollars).otherwise(digits + (" " + unit).fill_null(own))

    def form(self, order: Order) -> str | None:
        sign = "with a decimal comma" if order == "european" else "with a decimal point"
        return f"in {self.unit} {sign}" if self.unit else sign

    def needs_saying(self, order: Order, *, rewritten: bool) -> bool:
        return order == "european" or (rewritten and self.unit is not None)

    def typed(self, texts: pl.Series, *, european: bool) -> pl.Series:
        """Whole numbers are read from their text, since a float holds only 15 digits."""
        whole = texts.cast(pl.Int64, strict=False)
        if (whole.cast(pl.String).eq_missing(texts)).all():
            return whole
        parsed = self.parse(texts, european=european)
        numbers = parsed["number"]
        are_whole = ((numbers == numbers.round()) & (numbers.abs() < 10**DIGITS)).all()
        return numbers.cast(pl.Int64) if are_whole and not parsed["decimals"].max() else numbers

    def _plain(self, texts: pl.Series) -> pl.DataFrame:
        """The same as `parse`, in few steps, since a table may have hundreds of such columns."""
        parsed = texts.to_frame("text").select_seq(_PLAIN_PARSE)
        numbers = parsed["number"].to_numpy()
        decimals = parsed["decimals"].to_numpy()
        if np.signbit(numbers[numbers == 0]).any():
            parsed = parsed.with_columns(core=_core(pl.col("number")))
        flags = {
            "convention": -(decimals > 0).astype(np.int8),
            "ambiguous": (decimals == 3) & (np.abs(numbers) >= 1) & (np.abs(numbers) < 1000),
            "awkward": np.full(len(texts), bool(self.unit or self.currency)),
            "stand_in": self._are_nines(numbers),
        }
        return parsed.hstack([pl.Series(name, flag) for name, flag in flags.items()])

    def _amounts(self, texts: pl.Series, european: bool | Bools) -> pl.DataFrame:
        return in_unit(split_amounts(texts, decimal_comma=european), self.unit, fractions=self.fractions)

    def _are_nines(self, numbers: Floats) -> Bools:
        """9999 or -999 stands in for a number where it lies far outside the others."""
        size = np.abs(numbers)
        return _all_nines(size) & (size > 2 * self.largest) & (self.largest > 0)


@lru_cache(maxsize=1)
def _sampled(sample: TextSample) -> pl.DataFrame:
    return split_amounts(sample.distinct, decimal_comma=False)


def _core(number: pl.Expr) -> pl.Expr:
    return pl.when(number == 0).then(pl.lit("0.0")).otherwise(number.round_sig_figs(DIGITS).cast(pl.String))


def _all_nines(size: Floats) -> Bools:
    return (size >= 999) & (size + 1 == 10.0 ** np.rint(np.log10(np.minimum(size, 10.0**DIGITS) + 1)))


def _largest(numbers: Floats) -> float:
    size = np.abs(numbers[~np.isnan(numbers)])
    return float(size[~_all_nines(size)].max(initial=0))


def _are_codes(sample: TextSample) -> bool:
    """Seats and sizes such as `12C` and `34F` end in several letters, which are no units. Nor is the s of `1990s`."""
    if sample.share("^[12][0-9]{2}0s$") >= PARAMETERS.some:
        return True
    letters = sample.distinct.str.extract("^[0-9]+([A-Z])$")
    return letters.drop_nulls().n_unique() > 1
