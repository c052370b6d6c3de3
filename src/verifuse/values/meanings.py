"""From a column of claims to integer-coded meanings, working on distinct texts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Floats, Ints
from verifuse.inference.encoding import codes_among, encode
from verifuse.values.kinds import Reading, infer, sample


@dataclass(frozen=True)
class Meanings:
    reading: Reading
    codes: Ints
    """Each row's meaning, as a row of `values`; -1 where it says nothing."""
    values: pl.DataFrame
    """`meaning` (a text, equal for equal values) and `number` (for ordering), sorted by number and then meaning."""
    spellings: pl.Series
    spelling: Ints
    """Each row's text, as a row of `spellings`."""
    awkward: Bools
    """Rows whose text would serve a result badly, such as one in the other convention or with a remark."""
    conventions: object = None

    @property
    def profile(self) -> Reading:
        return self.reading

    @property
    def kind(self) -> str:
        return self.reading.kind

    @property
    def varied(self) -> bool:
        """Whether some value has several spellings."""
        said = self.codes >= 0
        one = np.zeros(self.values.height + 1, dtype=self.spelling.dtype)
        one[self.codes] = self.spelling
        return bool((said & (one[self.codes] != self.spelling)).any())

    def named(self) -> pl.DataFrame:
        """The `meaning` of each value, with one of its spellings as its `name`."""
        first = np.full(self.values.height + 1, len(self.spellings))
        np.minimum.at(first, self.codes, self.spelling.astype(first.dtype) % (len(self.spellings) + 1))
        return self.values.select("meaning", name=self.spellings.extend_constant(None, 1).gather(first[:-1]))

    def texts(self) -> pl.Series:
        """Each row's meaning as a text, or null."""
        return self.values["meaning"].gather(pl.Series(self.codes).replace(-1, None))


@dataclass(frozen=True)
class Spelled:
    """A column parsed in each convention that it might follow, before each source's convention is chosen."""

    reading: Reading
    spellings: pl.Series
    spelling: Ints
    sources: Ints
    keys: Ints | None
    parsed: tuple[pl.DataFrame, ...]
    claims: int
    """The rows after this many are what people said: they neither yield to claims nor outrank them."""

    @classmethod
    def parse(cls, texts: pl.Series, reading: Reading, sources: Ints, keys: Ints | None, claims: int) -> Self:
        spellings, spelling = encode(texts)
        conventions = (False, True) if reading.has_conventions(spellings) else (False,)
        padded = spellings.extend_constant("", 1)  # code -1 finds this last row
        parsed = tuple(reading.parse(padded, european=european) for european in conventions)
        return cls(reading, spellings, spelling, sources, keys, parsed, claims)

    def leanings(self, sources: int) -> Floats:
        """Sums by source in favour of the European convention: values that only it can read, and agreement."""
        if len(self.parsed) == 1:
            return np.zeros((2, sources))
        plain, european = (frame["number"].to_numpy()[self.spelling] for frame in self.parsed)
        readable = np.isnan(plain).astype(float) - np.isnan(european)
        ambiguous = np.abs(plain - european) > 0
        if self.reading.kind != "number":  # hardly anyone writes the month first with dots
            dotted = (
                ambiguous & np.append(self.spellings.str.contains(r"[0-9]\. ?[0-9]+\. ?[0-9]"), False)[self.spelling]
            )
            readable, plain, ambiguous = readable + dotted / 10, np.where(dotted, european, plain), ambiguous & ~dotted
        agreement = np.zeros(len(plain))
        if self.keys is not None and ambiguous.any():
            clear = pl.DataFrame({"key": self.keys, "number": np.fmax(plain, european)}).filter(~ambiguous)
            for sign, numbers in ((-1, plain), (1, european)):
                rows = pl.DataFrame({"key": self.keys, "number": numbers}).with_row_index().filter(ambiguous)
                agreement[rows.join(clear, on=["key", "number"], how="semi")["index"].to_numpy()] += sign
        return np.stack([np.bincount(self.sources, sums, sources) for sums in (readable, agreement)])

    def meanings(self, leanings: Floats, *, complete: bool = True) -> Meanings:
        """Settle each source's convention and code the meanings.

        With `complete`, a value that leaves out a detail takes the commonest one among its key's claims that agree
        with it otherwise, so that `9:14` agrees with `Dec 8, 9:14`.
        """
        row, parsed = self.spelling % self.parsed[0].height, pl.concat(self.parsed, how="diagonal")
        awkward = parsed["awkward"].to_numpy()[row]
        if len(self.parsed) == 2:
            european, usual = conventions(leanings)
            differs = self.parsed[0]["number"].ne_missing(self.parsed[1]["number"]).to_numpy()
            awkward |= differs[row] & (european[self.sources] != usual)
            row = row + self._as_claimed(european[self.sources]) * self.parsed[0].height
        said = parsed["core"].is_not_null().to_numpy()[row]
        if self.keys is not None:
            said &= ~self._outranked(parsed["weak"].to_numpy()[row], said)
        details = [name for name in parsed.columns if name.startswith("detail") and parsed[name].count()]
        if (
            complete
            and self.keys is not None
            and any(parsed[name].count() < parsed["core"].count() for name in details)
        ):
            fuller = _completed(parsed, details, row[said], self.keys[said])
            if self.reading.kind == "date":  # a year alone must not stand for the day that another claim gives
                filled = parsed.select(pl.sum_horizontal(pl.col(details).is_not_null())).to_series().to_numpy()
                awkward[said] |= filled[fuller] > filled[row[said]]
            row[said] = fuller
        meaning = pl.concat_str("core", *(pl.col(name).fill_null("") for name in details), separator="~")
        named = parsed.select(
            "number", step=pl.lit(0.0), meaning=meaning.str.strip_chars_end("~") if details else pl.col("core")
        )
        values = named.drop_nulls("meaning").sort("number", "meaning", nulls_last=True)
        values = values.unique("meaning", keep="first", maintain_order=True)
        code = codes_among(named["meaning"], values["meaning"])
        codes = np.where(said, code[row], -1)
        return Meanings(self.reading, codes, values, self.spellings, self.spelling, awkward)

    def _as_claimed(self, european: Bools) -> Bools:
        """A person who repeats a claim's text means what its source meant."""
        if self.keys is None or self.claims == len(european):
            return european
        rows = pl.DataFrame({"key": self.keys, "spelling": self.spelling, "european": european})
        claims, said = rows.head(self.claims), rows.slice(self.claims)
        meant = (
            claims.join(said, ["key", "spelling"], "semi")
            .group_by("key", "spelling")
            .agg(meant=pl.col("european").mean() > 0.5)
        )
        said = said.join(meant, ["key", "spelling"], "left", maintain_order="left")
        return np.append(european[: self.claims], said["meant"].fill_null(said["european"]).to_numpy())

    def _outranked(self, weak: Bools, said: Bools) -> Bools:
        if self.keys is None or not weak.any():
            return np.zeros_like(weak)
        claimed = np.arange(len(weak)) < self.claims
        answered = np.bincount(self.keys[said & ~weak & claimed], minlength=int(self.keys.max(initial=0)) + 1) > 0
        return weak & claimed & answered[self.keys]


def conventions(leanings: Floats) -> tuple[Bools, bool]:
    """Which sources are European, and whether the column is. A source that gives no sign follows the column.

    The last source stands for the people who check and answer, and has no say in the column's convention.
    """
    readable, agreement = np.sign(leanings)
    own = np.where(readable != 0, readable, agreement)
    usual = bool(own[:-1].sum() > 0)
    return np.where(own != 0, own > 0, usual), usual


def _completed(parsed: pl.DataFrame, details: list[str], row: Ints, keys: Ints) -> Ints:
    """For each claim, the fullest and commonest claim about its key that says all that it says."""
    coded = {name: encode(parsed[name])[1] for name in ("core", *details)}
    claims = pl.DataFrame({"key": keys, "row": row}).with_columns(**{name: codes[row] for name, codes in coded.items()})
    forms = claims.group_by("key", *coded).agg(pl.col("row").min(), count=pl.len())
    forms = forms.with_columns(filled=pl.sum_horizontal(pl.col(details) >= 0))
    # Only the commonest few can be the answer, which keeps the join linear.
    forms = forms.sort("filled", "count", *details, descending=True)
    fuller = forms.filter(pl.int_range(pl.len()).over("key", "core") < 8).with_row_index("place")
    covers = pl.all_horizontal((pl.col(name) < 0) | (pl.col(name) == pl.col(f"{name}_right")) for name in details)
    pairs = forms.join(fuller, on=["key", "core"]).filter(covers)
    best = pairs.group_by("key", *coded).agg(best=pl.col("row_right").min_by("place"))
    claims = claims.join(best, on=["key", *coded], how="left", maintain_order="left")
    return claims.select(pl.coalesce("best", "row")).to_series().to_numpy()


def interpret(texts: pl.Series, sources: Ints | None = None, kind: str | None = None) -> Meanings:
    """The meanings of one column on its own."""
    distinct = texts.unique()
    reading = infer(sample(pl.DataFrame({"text": distinct, "rank": distinct.hash()}))["text"], kind)
    sources = np.zeros(len(texts), dtype=np.int32) if sources is None else sources
    spelled = Spelled.parse(texts, reading, sources, None, len(texts))
    return spelled.meanings(spelled.leanings(int(sources.max(initial=0)) + 2))
