"""Finding the records that a truth names: by our id, by row number, or by an id of the source's own."""

from collections.abc import Iterator

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.evaluation.decisions import Decisions
from verifuse.evaluation.scores import Evaluation
from verifuse.feedback import PAIR
from verifuse.feedback.items import Items
from verifuse.phrases import count
from verifuse.tables import Table

SHOWN_LETTERS = 300


def record_numbers(decisions: Decisions, truth: Table, entity: str) -> pl.Series:
    """For each row of a file of entity ids, its record's number, or null."""
    sources = truth.text("source") if truth.find("source") else pl.Series([None] * truth.frame.height, dtype=pl.String)
    names = [name for name in truth.frame.columns if name not in (entity, truth.find("source"))]
    names = [own] if (own := truth.find("row", "record")) else names
    if not names:
        raise VerifuseError(f"{truth.origin} does not say which records it means. Add the columns source and row.")
    return max((find_records(decisions, sources, truth.text(name), name) for name in names), key=pl.Series.count)


def find_records(decisions: Decisions, sources: pl.Series, names: pl.Series, header: str = "") -> pl.Series:
    """Each named record's number, or null. Of all ways to name a source's records, the one that finds the most wins.

    Without a source, a name must be that of one record in all sources.
    """
    assert decisions.records is not None
    members = decisions.records.members.with_row_index("number")
    found = []
    for (source,), own in members.group_by("source", maintain_order=True):
        asked = sources.fill_null(source).replace("", source)
        ways = (_numbers(own, known, asked, names) for known in _namings(decisions, own, header))
        found.append(max(ways, key=pl.Series.count).alias(source))
    numbers = pl.DataFrame(found)
    once = pl.sum_horizontal(pl.all().is_not_null()) == 1
    return numbers.select(pl.when(once).then(pl.coalesce(pl.all()))).to_series()


def record_texts(decisions: Decisions, pairs: pl.DataFrame) -> pl.DataFrame:
    """With `left_values` and `right_values`: each record as its source wrote it. Other pairs keep theirs."""
    if decisions.records is None or not decisions.sources:
        return pairs
    members = decisions.records.members
    texts = []
    wanted = members.filter(pl.col("name").is_in(pl.concat([pairs["left"], pairs["right"]]).implode()))
    for table in decisions.sources:
        own = wanted.filter(source=table.name).unique("name")
        rows = table.frame[own["row"] - 1]
        text = rows.select(pl.concat_str(pl.all(), separator=" | ", ignore_nulls=True).str.head(SHOWN_LETTERS))
        texts.append(own.select("source", "name", text=text.to_series()))
    for source, name in (PAIR[:2], PAIR[2:]):
        named = pl.concat(texts).rename({"source": source, "name": name})
        pairs = pairs.join(named, [source, name], "left", maintain_order="left")
        pairs = pairs.with_columns(pl.coalesce("text", f"{name}_values").alias(f"{name}_values")).drop("text")
    return pairs


def unknown(truth: Table, found: pl.Series) -> Evaluation:
    """A note on the truth that is about nothing in the result. Truth that is all so is refused."""
    if not found.any():
        raise VerifuseError(f"{truth.origin} names nothing that the result has. Write names as the result's files do.")
    missing = len(found) - int(found.sum())
    note = f"Left out: {missing:,} of the {count(len(found), 'fact')} in {truth.origin}, about nothing in the result."
    return Evaluation.of([], [], [note] if missing else [])


def _namings(decisions: Decisions, own: pl.DataFrame, header: str) -> Iterator[pl.Series]:
    """The ways to name one source's records. The column that the truth's `header` names is the only one, if any."""
    table = next((table for table in decisions.sources if table.name == own["source"][0]), None)
    rows = own["row"] - 1
    if header.strip().lower() in ("row", "record"):
        yield own["row" if header.strip().lower() == "row" else "name"].cast(pl.String)
    elif table and header and table.find(header):
        yield table.text(header)[rows]
    else:
        yield own["name"]
        for column in table.frame if table else ():
            if column.drop_nulls().is_unique().all():
                yield column.str.strip_chars()[rows]
        yield own["row"].cast(pl.String)


def _numbers(own: pl.DataFrame, known: pl.Series, sources: pl.Series, names: pl.Series) -> pl.Series:
    distinct = own.with_columns(name=known).drop_nulls("name").unique("name", keep="first", maintain_order=True)
    return distinct["number"].gather(Items(distinct.select("source", "name")).numbers(sources, names))
