"""A matching network as a picture: one small drawing for each group of matched items, those in conflict first."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from markupsafe import Markup

from verifuse.feedback import PAIR
from verifuse.feedback.reading import ends
from verifuse.inference.arrays import components
from verifuse.report import blocks
from verifuse.report.charts import ALERT, COLOURS, INK, MUTED, picture
from verifuse.report.page import tag

Item = tuple[str, str]
"""A source and a name."""
Link = tuple[Item, Item, bool, float]
"""Two items, whether they match, and the probability of that."""

MOST_GROUPS, MOST_ITEMS = 12, 10
MOST_REFUSALS = 3  # one wrong match can cause dozens, which would hide it
WIDTH, ARCS, STEP, LETTERS = 310, 62, 24, 38


def draw(matches: pl.DataFrame) -> Markup:
    """Draw the groups of a table of pairs with `match` and `probability`."""
    if matches.is_empty() or not matches["match"].any():
        return blocks.note("Nothing is matched yet.")
    pairs = _within_groups(matches)
    groups = _ranked(pairs)
    shown = groups.head(MOST_GROUPS)
    links = pairs.join(shown, on="group", how="semi").partition_by("group", as_dict=True)
    return tag(
        "div",
        [
            blocks.note(
                f"Groups: {groups.height:,}. With a conflict: {groups['conflict'].sum():,}. A line is a match, fainter "
                "where it is less sure. Red marks a conflict: two items of one source in a group, or (dashed) two "
                "that were found to differ although matches connect them."
            ),
            tag("div", (_drawing(links[group,]) for group in shown["group"]), class_="network"),
            blocks.first_of(shown.height, groups.height, "groups, conflicts first"),
        ],
    )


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


def _drawing(pairs: pl.DataFrame) -> Markup:
    rows = pairs.sort("match", "probability", "a", "b").select(*PAIR, "match", "probability")
    rows = rows.filter(pl.col("match") | (pl.int_range(pl.len()) < MOST_REFUSALS))
    links: list[Link] = [((ls, left), (rs, right), match, p) for ls, left, rs, right, match, p in rows.iter_rows()]
    everything = list(dict.fromkeys(item for link in links for item in link[:2]))
    sources = Counter(source for source, _ in everything)
    twice = {item for item in everything if sources[item[0]] > 1 and len(sources) > 1}
    items = sorted(sorted(everything, key=lambda item: item not in twice)[:MOST_ITEMS])
    heights = {item: STEP * index + STEP / 2 for index, item in enumerate(items)}
    parts = [
        _arc(heights[a], heights[b], match, p) for a, b, match, p in reversed(links) if a in heights and b in heights
    ]
    parts += [_label(item, y, item in twice) for item, y in heights.items()]
    drawing = picture(parts, WIDTH, STEP * len(items), "Matched: " + ", ".join(map(" ".join, items)))
    conflict = bool(twice) or not pairs["match"].all()
    more = blocks.first_of(len(items), len(everything), "items")
    return tag("figure", [drawing, more], class_="conflict" if conflict else "")


def _arc(start: float, end: float, match: bool, probability: float) -> Markup:
    reach = (ARCS - 6) * (abs(end - start) / (STEP * (MOST_ITEMS - 1))) ** 0.6
    path = f"M{ARCS},{start} A{reach:.1f},{abs(end - start) / 2} 0 0 {int(end < start)} {ARCS},{end}"
    look = {"stroke": COLOURS[0], "opacity": probability**2} if match else {"stroke": ALERT, "stroke_dasharray": "4 3"}
    return tag(
        "path", tag("title", f"{probability:.0%} likely to match"), d=path, fill="none", stroke_width=1.3, **look
    )


def _label(item: Item, y: float, twice: bool) -> Markup:
    source = _cut(item[0], max(LETTERS // 3, LETTERS - len(item[1]) - 2))
    words: Sequence[str] = [
        tag("tspan", source and f"{source} ", fill=ALERT if twice else MUTED),
        tag("tspan", _cut(item[1], LETTERS - len(source) - 2), fill=INK, font_weight=500),
    ]
    dot = tag("circle", cx=ARCS, cy=y, r=4, fill=ALERT if twice else COLOURS[0])
    return tag("g", [tag("title", " ".join(item).strip()), dot, tag("text", words, x=ARCS + 11, y=y + 4)])


def _cut(name: str, letters: int) -> str:
    """The end of a nested name says the most."""
    return name if len(name) <= letters else "…" + name[1 - letters :]
