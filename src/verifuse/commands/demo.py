"""Merging generated shop feeds, and judging the result and a plain vote by the generator's truth."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import polars as pl

from verifuse.commands.merge import Merged, merge
from verifuse.errors import VerifuseError
from verifuse.simulation.shops import FACTS, SHOPS, Market, market

FEEDS = "feeds"


@dataclass(frozen=True)
class Demo:
    feeds: list[Path]
    merged: Merged
    judged: pl.DataFrame
    """For each fact that some shop gives: its `key` and `column` in the result, whether that is `right`, how often a
    vote is (`voted`; a tie counts in part), and the `lead` in votes of the commonest value over the true one."""

    @property
    def upsets(self) -> pl.DataFrame:
        """The cells that are right although most shops have them wrong, the surest first."""
        found = self.judged.filter("right", pl.col("lead") > 0).join(self.merged.cells, on=["key", "column"])
        return found.sort("confidence", "key", "column", descending=[True, False, False])


def demo(out: Path) -> Demo:
    """Write the feeds into the folder, and the results of merging them beside them."""
    shops = market()
    feeds = [_keep(out / FEEDS / shop.file, shops.feed(shop)) for shop in SHOPS]
    merged = cast(Merged, merge(feeds, out=out))
    return Demo(feeds, merged, pl.DataFrame(_judge(shops, merged)))


def _keep(path: Path, content: bytes) -> Path:
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        elif path.read_bytes() != content:
            raise VerifuseError(
                f"{path} is not the demo's own feed, and is kept. Move it, or choose another -o folder."
            )
    except OSError as error:
        raise VerifuseError(f"{path} cannot be written: {error.strerror}. Choose another -o folder.") from error
    return path


def _judge(shops: Market, merged: Merged) -> Iterator[dict[str, Any]]:
    """The vote gets for nothing what the merge has to find out: which rows, columns and spellings are the same."""
    keys, columns = _keys(shops, merged), _columns(merged)
    values = {(key, column): value for key, column, value in merged.cells.select("key", "column", "value").rows()}
    products = {product["product"]: product for product in shops.products}
    for (name, fact), votes in shops.votes().items():
        true, most = products[name][fact], max(votes.values())
        yield {
            "key": keys[name],
            "column": columns[fact],
            "right": values.get((keys[name], columns[fact])) in {shop.spell(fact, true) for shop in SHOPS},
            "voted": (votes[true] == most) / list(votes.values()).count(most),
            "lead": most - votes[true],
        }


def _keys(shops: Market, merged: Merged) -> Mapping[str, str]:
    """For each product, the key that most of its rows went to."""
    names = {shop.name: [listing["product"] for listing in listings] for shop, listings in shops.listings.items()}
    records = merged.records.select("source", "row", "key").rows()
    return _commonest(Counter((names[source][row - 1], key) for source, row, key in records))


def _columns(merged: Merged) -> Mapping[str, str]:
    """For each fact, the column that most of its headers went to."""
    went = {
        (source, header): name for source, header, name in merged.columns.select("source", "column", "merged").rows()
    }
    facts = ((shop, fact) for shop in SHOPS for fact in zip(FACTS, shop.headers.split(",")[1:], strict=True))
    return _commonest(Counter((fact, went[shop.name, header]) for shop, (fact, header) in facts))


def _commonest(pairs: Counter[tuple[str, str]]) -> dict[str, str]:
    return dict(pair for pair, _ in reversed(pairs.most_common()))
