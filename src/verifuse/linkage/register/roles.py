"""Which columns of a table are ids, and which one names its rows."""

import polars as pl

from verifuse.linkage.register.parameters import FOLLOWING
from verifuse.tables.names import split
from verifuse.values.wordlists import word_list


def is_code(cells: pl.Series, *, is_first: bool) -> bool:
    """Whether a column is headed like an id, or stands first and holds single words with digits."""
    return _has_id_header(cells) or (is_first and _mostly(cells, r"^[\w/-]*\d[\w/-]*$"))


def is_public_code(cells: pl.Series) -> bool:
    """Whether a column is headed like an id, or holds long numbers, or words of letters and digits."""
    return _has_id_header(cells) or _mostly(cells, r"^\d{9,}$|^[\w/.-]*(\pL[\w/.-]*\d|\d[\w/.-]*\pL)[\w/.-]*$")


def may_count(cells: pl.Series) -> bool:
    """Whether these cells could be part of a counter."""
    return not cells.has_nulls() and _mostly(cells, r"^\D*\d+$")


def is_counter(cells: pl.Series) -> bool:
    """Whether a column counts its rows from 0 or 1, as `7` or `C007`. It may be an id, or only a row number."""
    if not may_count(cells):
        return False
    numbers = cells.str.extract(r"(\d+)$").cast(pl.Int64, strict=False)
    return numbers.min() in (0, 1) and numbers.max() in (len(cells) - 1, len(cells)) and _is_unique(numbers)


def id_columns(frame: pl.DataFrame) -> list[str]:
    """The columns that may be the source's own id, the counters last."""
    counters = [cells.name for cells in frame if is_counter(cells)]
    codes = [cells for place, cells in enumerate(frame) if is_code(cells, is_first=place == 0)]
    return [cells.name for cells in codes if cells.name not in counters and _is_unique(cells)] + counters


def name_column(frame: pl.DataFrame) -> str | None:
    """The first column of words that is at least half as varied as any. One of a few categories names nothing."""
    variety = {cells.name: cells.drop_nulls().n_unique() for cells in frame if _mostly(cells, r"\p{L}{2}")}
    least = max(max(variety.values(), default=0) / 2, frame.height**0.5)
    return next((name for name, distinct in variety.items() if distinct >= least), None)


def _has_id_header(cells: pl.Series) -> bool:
    return any(word in word_list("id_words") for word in split(cells.name)[-1:])


def _is_unique(cells: pl.Series) -> bool:
    filled = cells.drop_nulls()
    return len(filled) >= FOLLOWING.filled_id * len(cells) and filled.n_unique() == len(filled)


def _mostly(cells: pl.Series, pattern: str) -> bool:
    head = cells.drop_nulls().head(FOLLOWING.shape_sample)
    return head.str.contains(pattern).sum() > FOLLOWING.filled_id * len(head)
