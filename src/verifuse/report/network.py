"""A matching network as a picture: one small drawing for each group of matched items, those in conflict first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from markupsafe import Markup

from verifuse.feedback import PAIR
from verifuse.feedback.reading import ends
from verifuse.inference.arrays import components
from verifuse.report import blocks
from verifuse.report.rendering import macro

Item = tuple[str, str]
"""A source and a name."""

MOST_GROUPS = 12
MOST_ITEMS = 10
MOST_REFUSALS = 3  # one wrong match can cause dozens, which would hide it
WIDTH = 310
SPINE = 62  # the width that the arcs take
STEP = 24  # from one item to the next
LETTERS = 38


@dataclass(frozen=True)
class Arc:
    path: str
    match: bool
    probability: float


@dataclass(frozen=True)
class DrawnItem:
    title: str
    source: str
    name: str
    y: float
    twice: bool
    """Whether its source has another item in the group."""


@dataclass(frozen=True)
class Drawing:
    nodes: Sequence[DrawnItem]
    arcs: Sequence[Arc]
    height: float
    conflict: bool
    left_out: int


def draw(matches: pl.DataFrame) -> Markup:
    """Draw the groups of a table of pairs with `match` and `probability`."""
    if matches.is_empty() or not matches["match"].any():
        return blocks.note("Nothing is matched yet.")
    pairs = _within_groups(matches)
    groups = _ranked(pairs)
    shown = groups.head(MOST_GROUPS)
    links = pairs.join(shown, on="group", how="semi").partition_by("group", as_dict=True)
    drawings = [_drawing(links[group,]) for group in shown["group"]]
    return macro("charts.svg", "network")(drawings, groups.height, groups["conflict"].sum(), WIDTH, SPINE)


def _within_groups(matches: pl.DataFrame) -> pl.DataFrame:
    """The pairs whose ends (`a`, `b`) are connected by matches, with the number of their group."""
    pairs = matches.with_columns(pl.col("left_source", "right_source").fill_null(""))
    codes = ends(pairs).select(pl.concat_str("source", "item", separator="\0").rank("dense") - 1).to_series().to_numpy()
    a, b = np.split(codes, 2)
    joined = pairs["match"].to_numpy()
    group = components(a[joined], b[joined], int(codes.max()) + 1)
    return pairs.with_columns(a=a, b=b, group=group[a]).filter(group[a] == group[b])


def _ranked(pairs: pl.DataFrame) -> pl.DataFrame:
    items = pl.concat(
        pairs.select("group", item=end, source=f"{side}_source") for end, side in (("a", "left"), ("b", "right"))
    ).unique("item")
    sizes = items.group_by("group").agg(size=pl.len(), twice=pl.col("source").n_unique() < pl.len())
    several_sources = items["source"].n_unique() > 1
    groups = pairs.group_by("group").agg(refused=~pl.col("match").all()).join(sizes, on="group")
    return groups.with_columns(conflict=pl.col("refused") | (pl.col("twice") & several_sources)).sort(
        "conflict", pl.col("size") > MOST_ITEMS, "size", "group", descending=[True, False, True, False]
    )


def _drawing(pairs: pl.DataFrame) -> Drawing:
    rows = pairs.sort("match", "probability", "a", "b").select(*PAIR, "match", "probability")
    rows = rows.filter(pl.col("match") | (pl.int_range(pl.len()) < MOST_REFUSALS))
    links = [((ls, left), (rs, right), match, p) for ls, left, rs, right, match, p in rows.iter_rows()]
    everything = list(dict.fromkeys(item for link in links for item in link[:2]))
    sources = Counter(source for source, _ in everything)
    twice = {item for item in everything if sources[item[0]] > 1 and len(sources) > 1}
    items = sorted(sorted(everything, key=lambda item: item not in twice)[:MOST_ITEMS])
    heights = {item: STEP * index + STEP / 2 for index, item in enumerate(items)}
    arcs = [
        Arc(_path(heights[a], heights[b]), match, p) for a, b, match, p in reversed(links) if {a, b} <= heights.keys()
    ]
    nodes = [_node(item, y, item in twice) for item, y in heights.items()]
    conflict = bool(twice) or not pairs["match"].all()
    return Drawing(nodes, arcs, STEP * len(items), conflict, left_out=len(everything) - len(items))


def _path(start: float, end: float) -> str:
    reach = (SPINE - 6) * (abs(end - start) / (STEP * (MOST_ITEMS - 1))) ** 0.6
    return f"M{SPINE},{start} A{reach:.1f},{abs(end - start) / 2} 0 0 {int(end < start)} {SPINE},{end}"


def _node(item: Item, y: float, twice: bool) -> DrawnItem:
    source, name = item
    source = _cut(source, max(LETTERS // 3, LETTERS - len(name) - 2))
    return DrawnItem(" ".join(item).strip(), source, _cut(name, LETTERS - len(source) - 2), y, twice)


def _cut(name: str, letters: int) -> str:
    """The end of a nested name says the most."""
    return name if len(name) <= letters else "…" + name[1 - letters :]
