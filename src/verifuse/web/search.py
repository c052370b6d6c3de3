"""Finding the rows that have some words, by a scan of lower-case text. A million rows need no index."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.inference.arrays import Bools, Ints

ACCENTS = r"[\u0300-\u036f]"
FEW = 0.3  # where a smaller share of the texts is still in question, they are picked out before the scan


@dataclass(frozen=True)
class SearchTexts:
    """Texts in lower case and without accents, each about one row. A row may have any number of them."""

    texts: pl.DataFrame
    """One column. As a frame, it is not sent to the server again while it stays the same."""
    rows: Ints

    def having(self, word: str, among: Bools) -> Ints:
        """The rows, `among` others, with a text that has the word."""
        places = np.flatnonzero(among[self.rows])
        if len(places) < FEW * len(self.rows):
            return self.rows[places[_has(self.texts[places], word)]]
        return self.rows[_has(self.texts, word)]


def search_texts(frame: pl.DataFrame, rows: Ints | None = None) -> SearchTexts:
    """All that each line of a frame says. Without `rows`, line n is about row n."""
    joined = pl.concat_str(frame.get_columns(), separator="\n", ignore_nulls=True)
    texts = _folded(pl.select(joined).to_series()).to_frame("search")
    return SearchTexts(texts, np.arange(frame.height, dtype=np.int32) if rows is None else rows)


def matching(search: str, parts: Sequence[SearchTexts], among: Bools) -> Bools:
    """Which rows have every word of the search. The longest word is likely the rarest, so it narrows first."""
    for word in sorted(set(_folded(pl.Series([search])).item().split()), key=len, reverse=True):
        lacking = among.copy()
        for part in parts:
            lacking[part.having(word, lacking)] = False
        among = among & ~lacking
    return among


def _folded(texts: pl.Series) -> pl.Series:
    """In lower case and without accents. Only the texts that are not ASCII pay for the second."""
    texts = texts.str.to_lowercase()
    places = (texts.str.len_bytes() != texts.str.len_chars()).arg_true()
    plain = texts.gather(places).str.normalize("NFKD").str.replace_all(ACCENTS, "")
    return texts.scatter(places, plain) if len(places) else texts


def _has(texts: pl.DataFrame, word: str) -> Bools:
    has = pl.first().str.contains(word, literal=True)
    return texts.lazy().select(has).collect(engine="streaming").to_series().to_numpy()
