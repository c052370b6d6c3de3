"""Names of keys and sources that differ only in case or spacing: when they are one name, and when two.

Such variants are one name unless a source uses both, or unless the keys are codes in which case is information, as
in `001aBcDe`. Among those, only a source that has lost all case may still mean another spelling.
"""

from collections.abc import Sequence

import polars as pl

CODED_CASE = r"^\S*\p{Ll}\p{Lu}\p{Ll}?(?:[^\p{Ll}\s]\S*)?$"
"""One word with a capital after a small letter that starts no syllable: `aBcD`, but not `iPhone` or `McDonald`."""
CODED_SHARE = 0.2
"""Keys are case-sensitive if a larger share is written so. Of random codes of three letters, half are."""


def fold(names: pl.Series) -> pl.Series:
    """Names regardless of case, spacing, and the `.0` that pandas puts after whole numbers.

    This joins names, where `tables.names.locate` only finds them, so it keeps single spaces and leading zeros.
    """
    lower = names.str.to_lowercase()
    if (lower.str.len_bytes() != lower.str.len_chars()).any():
        lower = lower.str.normalize("NFKC")
    if lower.str.ends_with(".0").any():
        lower = lower.str.replace(r"^([0-9]+)\.0$", "${1}")
    return lower.str.replace_all(r"\s+", " ") if lower.str.contains(r"\s\s|[^\S ]").any() else lower


def sort_order(keys: pl.Series) -> pl.Series:
    """Texts by which keys sort: whole numbers first and by size, then the others regardless of case."""
    loose = pl.col("key")
    number = loose.str.len_bytes().cast(pl.String).str.zfill(4) + loose
    order = pl.when(loose.str.contains("^[0-9]*$")).then("\0" + number).otherwise(loose)
    return fold(keys).str.strip_chars_start("0").to_frame("key").select(order).to_series()


def variants(names: pl.Series) -> pl.Series:
    """Of these distinct names, those that differ from another in case or spacing alone."""
    return names.filter(fold(names).is_duplicated())


def usage(frame: pl.DataFrame, name: str, beside: str, among: pl.Series) -> pl.DataFrame:
    """How often each of these names is used, and whether it is `distinct`: used beside a variant of itself."""
    rows = frame.select(name=name, beside=beside).filter(pl.col("name").is_in(among.implode()))
    rows = rows.with_columns(folded=fold(rows["name"]))
    distinct = pl.col("name").n_unique().over("folded", "beside") > 1
    return rows.with_columns(distinct=distinct).group_by("name", "folded").agg(pl.len(), pl.col("distinct").any())


def unified(usages: Sequence[pl.DataFrame]) -> dict[str, str]:
    """The commonest spelling of each name that has variants, unless someone tells the variants apart."""
    counts = pl.concat(usages).group_by("name", "folded").agg(pl.col("len").sum(), pl.col("distinct").any())
    same = counts.filter(~pl.col("distinct").any().over("folded")).sort("len", "name", descending=[True, False])
    return dict(same.select("name", usual=pl.col("name").first().over("folded")).iter_rows())


def key_case(frame: pl.DataFrame, writer: str) -> pl.DataFrame:
    """For each `writer` of keys: its `rows`, those with a `coded` key, and those with `small` and `capital` letters."""
    key = pl.col("key").str
    return frame.group_by(writer=writer).agg(
        rows=pl.len(),
        coded=key.contains(CODED_CASE).sum(),
        small=key.contains(r"\p{Ll}").sum(),
        capital=key.contains(r"\p{Lu}").sum(),
    )


def case_keepers(counts: Sequence[pl.DataFrame]) -> pl.Series:
    """The writers whose keys mean exactly their case: none, unless those who use both cases write codes."""
    mixed = pl.concat(counts).group_by("writer").sum().filter(pl.col("small") > 0, pl.col("capital") > 0)
    are_codes = float(mixed["coded"].sum()) > CODED_SHARE * float(mixed["rows"].sum())
    return mixed["writer"] if are_codes else mixed["writer"].clear()


def unified_keys(frame: pl.DataFrame, writer: str, among: pl.Series, keepers: pl.Series) -> dict[str, str]:
    """The spelling to use for each of these keys. One that a keeper of case wrote is never changed."""
    used = usage(frame, "key", writer, among)
    exact = pl.col("name").is_in(frame.filter(pl.col(writer).is_in(keepers.implode()))["key"].implode())
    distinct = pl.col("distinct") | (exact.sum().over("folded") > 1)
    return unified([used.with_columns(distinct=distinct, len=pl.col("len") + exact * frame.height)])
