"""Refusing a rule that the sources themselves speak against."""

from collections.abc import Collection, Iterator

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.fusion.beliefs import Reason
from verifuse.fusion.decided import Decided
from verifuse.fusion.rules.coding import Rulebook
from verifuse.fusion.rules.parameters import PARAMETERS
from verifuse.fusion.rules.tableaux import Tableau
from verifuse.inference.partitions import Partitions, map_in_threads

EXAMPLES = 3
RULES_CITED = 20


def refuse_implausible(decided: Partitions[Decided], book: Rulebook, key: Collection[str]) -> None:
    """Stop if a rule would overturn too many of the cells on which two or more sources all agree, or, in a table
    without a key, nearly all of its cells."""
    judged = [tableau for tableau in book.tableaux if tableau.rules[0].given.right not in key]
    found = map_in_threads(lambda n: list(_faults(decided, judged[n], book, keyed=bool(key))), len(judged))
    if faults := [fault for each in found for fault in each]:
        raise VerifuseError("\n".join([*faults, "Remove or narrow the rule, or insist with --force-rules."]))


def _faults(decided: Partitions[Decided], tableau: Tableau, book: Rulebook, *, keyed: bool) -> Iterator[str]:
    counts = pl.concat(decided.gather(_counts, tableau, book, keyed)).group_by("pattern", "group", "value").sum()
    if tableau.constants is None:
        usual = counts.sort("rows", "undisputed", "value").group_by("group").agg(usual=pl.col("value").last())
        counts = counts.join(usual, on="group")
    else:
        counts = counts.with_columns(usual=tableau.constants[counts["pattern"].to_numpy()])
    is_overturned = pl.col("value") != pl.col("usual")
    undisputed = pl.col("undisputed")
    by_rule = counts.group_by("pattern").agg(undisputed.sum(), lost=(undisputed * is_overturned).sum())
    allowed = PARAMETERS.most_overturned * undisputed
    if not keyed:
        allowed = (PARAMETERS.most_repaired * undisputed).clip(PARAMETERS.few_repaired)

    names = book.values[tableau.right]["name"]
    for pattern, cells, lost in by_rule.filter(pl.col("lost") > allowed).sort("pattern").head(RULES_CITED).iter_rows():
        cited = tableau.rules[pattern].given.cited
        yield f"The rule {cited} is probably false: it overturns {lost:,} of {cells:,} undisputed cells."
        overturned = counts.filter(is_overturned, pattern=pattern).select("group", "value", "usual")
        examples = pl.concat(decided.gather(_examples, tableau, book, keyed, overturned)).sort("key")
        for key, value, other in examples.head(EXAMPLES).iter_rows():
            row = key if keyed else f"row {key}"
            yield f"  {row}: the input says {names[value]!r}, and the rule would make it {names[other]!r}"


def _cells(decided: Decided, tableau: Tableau, book: Rulebook, keyed: bool) -> pl.DataFrame:
    """The filled right sides that the rules cover."""
    verdicts = {column: decided.verdicts[column] for column in tableau.columns}
    values = {column: book.codes(column, verdict)[verdict.value] for column, verdict in verdicts.items()}
    votes = decided.claims.columns[tableau.right].ballots
    is_undisputed = verdicts[tableau.right].reason != Reason.CHECKED
    if keyed:
        is_undisputed &= (votes.sizes == 1) & (votes.turnout() >= 2)
    pattern = tableau.patterns(values)
    columns = {
        "pattern": pattern,
        "group": tableau.groups(values, pattern),
        "value": values[tableau.right],
        "undisputed": is_undisputed,
    }
    return pl.DataFrame(columns).with_row_index("item").filter(pl.col("group") >= 0, pl.col("value") >= 0)


def _counts(decided: Decided, tableau: Tableau, book: Rulebook, keyed: bool) -> pl.DataFrame:
    cells = _cells(decided, tableau, book, keyed)
    return cells.group_by("group", "value").agg(pl.col("pattern").first(), pl.col("undisputed").sum(), rows=pl.len())


def _examples(decided: Decided, tableau: Tableau, book: Rulebook, keyed: bool, wanted: pl.DataFrame) -> pl.DataFrame:
    cells = _cells(decided, tableau, book, keyed).filter("undisputed").join(wanted, on=["group", "value"])
    return (
        cells.select(key=decided.claims.keys.gather(cells["item"]), value="value", usual="usual")
        .sort("key")
        .head(EXAMPLES)
    )
