"""Messages from the background process to the server, as pickles over a pipe.

An answer changes few of a result's columns. So each end keeps the long columns of the last message that had any, and
one that is the same again is sent as its number.
"""

import pickle
from collections.abc import Iterator
from itertools import count
from typing import IO

import polars as pl

LONG = 10_000  # rows from which a column is worth remembering

Columns = dict[int, pl.Series]
Reference = list[tuple[int, pl.Series | None]]
"""A frame: the number of each column, with its content if that is new."""


class Sender:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self._numbers = count()
        self._known: Columns = {}

    def send(self, message: object) -> None:
        pickler = _ColumnPickler(self._pipe, self._known, self._numbers)
        pickler.dump(message)
        self._pipe.flush()
        self._known = pickler.used or self._known


class Receiver:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self._known: Columns = {}

    def receive(self) -> object:
        unpickler = _ColumnUnpickler(self._pipe, self._known)
        message = unpickler.load()
        self._known = unpickler.used or self._known
        return message


class _ColumnPickler(pickle.Pickler):
    def __init__(self, pipe: IO[bytes], known: Columns, numbers: Iterator[int]) -> None:
        super().__init__(pipe, pickle.HIGHEST_PROTOCOL)
        self._known = known
        self._numbers = numbers
        self.used: Columns = {}

    def persistent_id(self, part: object) -> Reference | None:
        if isinstance(part, pl.DataFrame) and part.height >= LONG:
            return list(map(self._numbered, part))
        return None

    def _numbered(self, column: pl.Series) -> tuple[int, pl.Series | None]:
        for number, earlier in self._known.items():
            is_candidate = earlier.name == column.name and len(earlier) == len(column)
            if is_candidate and earlier.equals(column, check_dtypes=True):
                self.used[number] = earlier
                return number, None
        number = next(self._numbers)
        self._known[number] = self.used[number] = column
        return number, column


class _ColumnUnpickler(pickle.Unpickler):
    def __init__(self, pipe: IO[bytes], known: Columns) -> None:
        super().__init__(pipe)
        self._known = known
        self.used: Columns = {}

    def persistent_load(self, reference: Reference) -> pl.DataFrame:
        self._known |= {number: column for number, column in reference if column is not None}
        self.used |= {number: self._known[number] for number, _ in reference}
        return pl.DataFrame({self._known[number].name: self._known[number] for number, _ in reference})
