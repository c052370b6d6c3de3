"""The names of one or more people, in any order of people and with the family name first or last."""

from dataclasses import dataclass

import polars as pl

from verifuse.values.kinds.base import Kind, TextSample, Variation
from verifuse.values.letters import TEXT, any_of, blank, found, joined_sets, unaccented, unescaped
from verifuse.values.parameters import PARAMETERS
from verifuse.values.wordlists import word_list

_EDGE = r"(?-u:\b)"
_PLAIN = "^[a-z]{2,},? [a-z]{2,}$"
_LONGEST_NAME = 3
"""With more words than this, a name is taken for several that run together."""


@dataclass(frozen=True)
class PeopleKind(Kind):
    """The core is the set of all words. Which words make one person is a detail, since many lists do not show it."""

    name = "people"
    free_text = True
    details = ("initials", "persons")
    variations = (Variation("accents"), Variation("titles", optional=True), Variation("roles"), Variation("order"))

    @classmethod
    def fits(cls, sample: TextSample) -> bool:
        """Names have no digits, and show initials or come both as `Ada Byron` and as `Byron, Ada`."""
        if not sample.has(",."):
            return False
        names = sample.distinct.filter(sample.distinct.str.contains("^[^0-9]*[^0-9 ,.][ ,.]+[^0-9 ,.][^0-9]*$"))
        if names.is_empty() or len(names) < PARAMETERS.most * len(sample.distinct):
            return False
        if names.str.contains(r"(?:^|[ ,])[A-Z]\.(?:$|[ ,;])").sum() > PARAMETERS.some * len(names):
            return True
        lower = names.str.to_lowercase()
        turned = lower.str.replace(r"^([^,;]+), *([^,;]+)$", "${2} ${1}")
        both_ways = (turned != lower) & turned.is_in(lower.implode())
        return bool(2 * both_ways.sum() > PARAMETERS.some * len(names))

    def parse(self, texts: pl.Series, *, european: bool = False) -> pl.DataFrame:
        lower, accents = unaccented(unescaped(texts).str.to_lowercase())
        nameless = any_of(word for name in ("titles", "roles", "joiners") for word in word_list(name))
        is_plain = lower.str.contains(_PLAIN) & ~lower.str.contains(f"{_EDGE}{nameless}{_EDGE}")
        parsed = _two_words(lower)
        if not is_plain.all():
            rows = pl.concat([is_plain.arg_true(), (~is_plain).arg_true()])
            parts = [parsed.filter(is_plain), _any_names(lower.filter(~is_plain))]
            parsed = pl.concat(parts, how="diagonal")[rows.arg_sort()]
        return parsed.with_columns(accents=accents)


def _two_words(names: pl.Series) -> pl.DataFrame:
    """The `core` of `ada byron` or `byron, ada`, and as its `order` the family name."""
    words = names.str.split_exact(" ", 1).struct.rename_fields(["first", "last"]).struct.unnest()
    first = pl.col("first").str.strip_suffix(",")
    last = pl.col("last")
    return words.select(
        core=pl.when(first == last)
        .then(last)
        .when(first < last)
        .then(first + "|" + last)
        .otherwise(last + "|" + first),
        order=pl.when(pl.col("first").str.ends_with(",")).then(first).otherwise(last),
    )


def _any_names(lower: pl.Series) -> pl.DataFrame:
    titles = f"{_EDGE}{any_of(word_list('titles'))}{_EDGE}"
    roles = rf"\([^)]*\)|{_EDGE}{any_of(word_list('roles'))}(?:\.|{_EDGE})|{_EDGE}eds?\."
    bare = (
        TEXT.str.replace_all(f"{roles}|{titles}", " ")
        .str.replace_all(f"{_EDGE}{any_of(word_list('joiners'))}{_EDGE}|[/&|\n]", ";")
        .str.replace_many({"'": "", "-": ""})
        .str.replace_all(r"[^a-z0-9,;\x{c0}-\x{1fff}\x{3040}-\x{10ffff}]+", " ")
    )
    names = lower.to_frame("text").select(bare).to_series()
    words = _words(names)
    full = words.filter("full")
    runs = names.str.extract_all(r"\b[a-z](?: [a-z])*\b").to_frame("run").with_row_index("row").explode("run")
    size = len(names)
    parsed = {
        "core": joined_sets(full["row"], full["word"], size),
        "order": _order(names),
        "initials": joined_sets(runs["row"], runs["run"], size),
        "titles": found(lower, titles),
        "roles": found(lower, roles),
    }
    return pl.DataFrame(parsed).hstack(_persons(words, size))


def _words(names: pl.Series) -> pl.DataFrame:
    """Each `word` with its `row` and `person`. A comma parts people unless a lone word stands beside one."""
    lone_word = (
        r"(?:^|[,;]) ?(?:[^ ,;] )*[^ ,;]{2,}(?: [^ ,;])* ?(?:,|$)|, ?(?:[^ ,;] )*[^ ,;]+(?: [^ ,;])* ?(?:[,;]|$)"
    )
    parted = pl.when(TEXT.str.contains(lone_word)).then(TEXT).otherwise(TEXT.str.replace_all(",", ";", literal=True))
    persons = names.to_frame("text").select(name=parted.str.split(";")).with_row_index("row").explode("name")
    words = persons.with_row_index("person").select(
        "row",
        "person",
        turned=pl.col("name").str.strip_chars(" ,").str.count_matches(",", literal=True),
        word=pl.col("name").str.extract_all("[^ ,]+"),
    )
    return words.explode("word").drop_nulls("word").with_columns(full=pl.col("word").str.len_bytes() > 1)


def _order(names: pl.Series) -> pl.Series:
    """The family name, where a name has two words besides its initials."""
    without_initials = (" " + names.str.replace_all(",", " , ", literal=True) + " ").str.replace_all(
        " (?:[a-z] +)*", " "
    )
    short = without_initials.str.replace_all(" *, *", ", ").str.strip_chars(" ,;")
    return _two_words(short)["order"].zip_with(short.str.contains("^[^ ,;]+,? [^ ,;]+$"), blank(len(names)))


def _persons(words: pl.DataFrame, size: int) -> pl.DataFrame:
    """The `persons` of each list in which all are clear; and, as `awkward`, whether names may run together."""
    length = pl.col("length")
    words = words.with_columns(length=pl.col("full").sum().over("person")).filter(pl.col("full") | (length == 1))
    persons = words.sort("word").group_by("person").agg(pl.col("row", "length", "turned").first(), "word")
    persons = persons.with_columns(name=pl.col("word").list.join(" "), words=pl.col("word").list.len())
    clear = (pl.col("words") > 1) & (length <= _LONGEST_NAME)
    listed = persons.filter(clear.all().over("row") & (pl.col("name").n_unique().over("row") > 1))
    # `Byron, Ada, Turing, Alan` is as plain to a reader as `Byron, Ada`.
    run_together = persons.filter(length > 2, length != pl.col("turned") + 1)["row"]
    awkward = pl.int_range(size, dtype=pl.UInt32, eager=True).is_in(run_together.implode())
    return pl.DataFrame({"persons": joined_sets(listed["row"], listed["name"], size), "awkward": awkward})
