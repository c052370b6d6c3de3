"""What there is to say about how the columns were read and written: forms, guesses, markers and stand-ins."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.fusion.claims import ClaimColumn
from verifuse.fusion.encoding import Encoding
from verifuse.inference.arrays import Bools
from verifuse.inference.partitions import Sums
from verifuse.phrases import SummaryLine, count

SHOWN = 3
"""The examples in a line of the summary."""
MOST_TEXTS = 1000
"""A partition lists so many different markers of a column by name."""
OTHERS = "..."


@dataclass(frozen=True)
class ValueCounts(Sums):
    """By column and text, except for `rewritten`. Those of several partitions add up."""

    missing: Counter[tuple[str, str]]
    outranked: Counter[tuple[str, str]]
    """The stand-ins that lost to a real value."""
    kept: Counter[tuple[str, str]]
    """Those that had no rival."""
    rewritten: Counter[str]

    @classmethod
    def of(cls, names: Sequence[str], columns: Sequence[ClaimColumn], originals: Sequence[pl.Series]) -> "ValueCounts":
        counts = cls(Counter(), Counter(), Counter(), Counter())
        for name, column, original in zip(names, columns, originals, strict=True):
            meanings = column.meanings
            counts.missing.update(_texts(name, column, meanings.missing))
            counts.outranked.update(_texts(name, column, meanings.stand_in & (meanings.codes < 0)))
            counts.kept.update(_texts(name, column, meanings.stand_in & (meanings.codes >= 0)))
            if original.count():
                counts.rewritten[name] = original.count()
        return counts

    def table(self) -> pl.DataFrame:
        """For the report: `column`, `text`, what it was `read_as`, and the number of `claims`."""
        kinds = {"missing": self.missing, "stand-in, lost": self.outranked, "stand-in, no rival": self.kept}
        rows = [(*what, kind, claims) for kind, counts in kinds.items() for what, claims in counts.items()]
        schema = pl.Schema({"column": pl.String, "text": pl.String, "read_as": pl.String, "claims": pl.Int64})
        return pl.DataFrame(rows, schema, orient="row").sort(
            "claims", "column", "text", "read_as", descending=[True, False, False, False]
        )


def _texts(name: str, column: ClaimColumn, rows: Bools) -> Counter[tuple[str, str]]:
    """What people said is not counted."""
    counted: Counter[tuple[str, str]] = Counter()
    if rows.any():
        claims = len(column.item)
        spelling, counts = np.unique(column.meanings.spelling[:claims][rows[:claims]], return_counts=True)
        order = np.argsort(-counts, kind="stable")
        for place, text in enumerate(column.meanings.spellings.gather(spelling[order[:MOST_TEXTS]])):
            counted[name, text.strip()] += int(counts[order[place]])
        counted[name, OTHERS] += int(counts[order[MOST_TEXTS:]].sum())
    return +counted


def lines(encoding: Encoding, counts: ValueCounts) -> Iterator[str]:
    if encoding.layout.key:  # a repair leaves each cell in its form
        yield from _forms(encoding, counts)
    yield from _guesses(encoding)
    if counts.missing:
        line = f"Read {count(counts.missing.total(), 'value')} as missing: {_examples(counts.missing)}."
        yield SummaryLine(line, missing_values=counts.missing.total(), missing_by_column=_by_column(counts.missing))
    if counts.outranked:
        line = f"Took a real value over {count(counts.outranked.total(), 'stand-in')}: {_examples(counts.outranked)}."
        kept = counts.kept.total()
        line += f" Kept {kept:,} with no rival." if kept else ""
        lost = counts.outranked
        yield SummaryLine(line, stand_ins=lost.total(), stand_ins_by_column=_by_column(lost), stand_ins_kept=kept)


def _forms(encoding: Encoding, counts: ValueCounts) -> Iterator[str]:
    """A form is named if a cell was rewritten into it, or if a reader could take the column for another."""
    forms = {}
    for name, profile, conventions in zip(
        encoding.layout.columns, encoding.profiles, encoding.conventions, strict=True
    ):
        orders = conventions.orders
        needs_saying = orders.mixed or profile.parser.needs_saying(orders.output, rewritten=name in counts.rewritten)
        if needs_saying and (form := profile.parser.form(orders.output)):
            forms[name] = form
    sentences = [f"Wrote {_some([f'{name} {form}' for name, form in forms.items()], 2 * SHOWN)}."] if forms else []
    if rewritten := counts.rewritten.total():
        sentences.append(f"Rewrote {count(rewritten, 'cell')}; cells.csv keeps the originals.")
    if sentences:
        yield SummaryLine(" ".join(sentences), forms=forms, rewritten_cells=rewritten)


def _guesses(encoding: Encoding) -> Iterator[str]:
    guesses = []
    for name, profile, conventions in zip(
        encoding.layout.columns, encoding.profiles, encoding.conventions, strict=True
    ):
        orders = conventions.orders
        for source in np.flatnonzero(orders.guessed[:-1]).tolist():
            ways = profile.parser.conventions or ("", "")
            who = encoding.sources[source] if encoding.layout.source else "the input"
            european = bool(orders.european[source])
            other = f"{name}={profile.kind}:{ways[not european]}"
            guesses.append({"source": who, "column": name, "convention": ways[european], "other": other})
    if guesses:
        said = [f"{each['convention']} for {each['column']} in {each['source']}" for each in guesses]
        line = f"Had to guess {_some(said)}. If that is wrong, add --kind {guesses[0]['other']!r}."
        stated = [{key: each[key] for key in ("source", "column", "convention")} for each in guesses[:MOST_TEXTS]]
        yield SummaryLine(line, guessed_conventions=stated)


def _examples(counts: Counter[tuple[str, str]]) -> str:
    commonest = sorted(counts, key=lambda what: (-counts[what], what))
    return _some([f"{text!r} in {column} ({counts[column, text]:,})" for column, text in commonest])


def _some(texts: Sequence[str], most: int = SHOWN) -> str:
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def _by_column(counts: Counter[tuple[str, str]]) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for (column, _), claims in sorted(counts.items()):
        totals[column] += claims
    return dict(totals)
