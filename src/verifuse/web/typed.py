"""What the workbench needs to know of a column's values: their order, and whether a typed one suits them."""

import polars as pl

from verifuse import values

ORDERED = {"number": "a number", "date": "a date", "time": "a time"}


def sort_key(texts: pl.Series, kind: str | None) -> pl.Series:
    """Numbers, dates and times sort by their value, and other texts regardless of case. Blanks are null."""
    kind = kind or values.parse(texts.drop_nulls().head(values.SAMPLE)).kind
    return _numbers(values.parse(texts, kind).meanings()) if kind in ORDERED else texts.str.to_lowercase()


def objection(text: str, column: pl.Series, kind: str | None) -> str | None:
    """A question for someone who typed a text that does not suit the column."""
    examples = column.drop_nulls().head(values.SAMPLE)
    meanings = values.parse(pl.concat([examples, pl.Series([text])]), kind).meanings()
    says_nothing = meanings.codes[-1] < 0
    if says_nothing and not (kind in ORDERED and any(map(str.isdigit, text))):
        return f"“{text}” usually stands for “no value”, and may leave the cell empty. Store it all the same?"
    if kind in ORDERED and _numbers(meanings)[-1] is None:
        example = f", like “{examples[0]}”" if len(examples) else ""
        return f"“{text}” is not {ORDERED[kind]}{example}. Store it all the same?"
    return None


def _numbers(meanings: values.Meanings) -> pl.Series:
    return meanings.values["number"].extend_constant(None, 1).gather(meanings.codes)
