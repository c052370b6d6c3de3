"""Feeds of invented shops about invented products, as messy as real ones, and the truth behind them."""

import io
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

import polars as pl

BRANDS = ("Norvik", "Altura", "Brisko", "Quenta", "Halden", "Ombra", "Tessaly", "Vireo", "Kolmar", "Zephra")
LINES = ("Aero", "Nova", "Terra", "Luna", "Pico", "Duo")
THINGS = ("Kettle", "Toaster", "Blender", "Lamp", "Radio", "Heater", "Grinder", "Fan")
COLOURS = ("Black", "White", "Silver", "Red", "Navy", "Olive", "Cream", "Copper")
FACTS = ("price", "weight", "colour", "released")
STOCKED = 0.7
"""The share of the products that a shop lists."""
COPIED = 0.9
"""The share of its original's rows that a copier takes."""
BLANK = 0.04
"""The share of empty cells."""

Product = Mapping[str, Any]
"""`product` (the name), and the facts: a price in cents, a weight in grams, a colour and a date."""


@dataclass(frozen=True)
class Shop:
    file: str
    headers: str
    """For the name and then the facts, with commas between."""
    styles: tuple[str, str, str]
    """How it writes a price, a weight and a date."""
    error: float
    copies: str | None = None
    capitals: bool = False
    missing: str | None = None

    @property
    def name(self) -> str:
        return self.file.partition(".")[0]

    def spell(self, column: str, value: Any) -> str:
        price, weight, day = self.styles
        if column == "price":
            return price.format(whole=value // 100, cents=value % 100)
        if column == "weight":
            return weight.format(g=value, kg=value / 1000)
        if column == "released":
            return f"{value:{day}}"
        return str(value).upper() if self.capitals else str(value)


DOLLARS, PLAIN, COMMA = "${whole}.{cents:02}", "{whole}.{cents:02}", "{whole},{cents:02} USD"
SHOPS = (
    Shop("alder.csv", "product,price,weight,colour,released", (DOLLARS, "{kg:g} kg", "%Y-%m-%d"), 0.04),
    Shop("birch.xlsx", "Product Name,Price,Weight,Color,Release Date", (DOLLARS, "{g} g", "%d %b %Y"), 0.06),
    Shop("cedar.json", "title,unitPrice,netWeight,colour,releasedOn", (PLAIN, "{kg:g} kg", "%Y-%m-%d"), 0.08),
    Shop("dogwood.tsv", "ITEM,COST,WT,FINISH,LAUNCH", (COMMA, "{g}g", "%d.%m.%Y"), 0.08, capitals=True, missing="N/A"),
    Shop("elm.csv", "product,price,weight,colour,released", (DOLLARS, "{kg:g}kg", "%m/%d/%Y"), 0.3, missing="-"),
    Shop("fir.jsonl", "name,price_usd,mass,color,available", (PLAIN, "{g} g", "%Y-%m-%d"), 0.02, copies="elm"),
    Shop(
        "gorse.csv", "Article,Our price,Net weight,Shade,Since", (DOLLARS, "{kg:g} kg", "%b %d, %Y"), 0.02, copies="elm"
    ),
)


@dataclass(frozen=True)
class Market:
    products: Sequence[Product]
    listings: Mapping[Shop, Sequence[Product]]
    """What each shop says, in the order of its feed's rows."""

    def feed(self, shop: Shop) -> bytes:
        """The shop's file."""
        rows = [
            [shop.missing if value is None else shop.spell(column, value) for column, value in listing.items()]
            for listing in self.listings[shop]
        ]
        return _encoded(pl.DataFrame(rows, shop.headers.split(","), orient="row"), shop.file.partition(".")[2])

    def votes(self) -> dict[tuple[str, str], Counter[Any]]:
        """By product and fact, how many shops give each value, however they write it."""
        votes: dict[tuple[str, str], Counter[Any]] = defaultdict(Counter)
        for listings in self.listings.values():
            for listing, fact in itertools.product(listings, FACTS):
                if listing[fact] is not None:
                    votes[listing["product"], fact][listing[fact]] += 1
        return dict(votes)


def market(products: int = 150, seed: int = 0) -> Market:
    rng = random.Random(seed)
    names = [" ".join(words) for words in rng.sample(list(itertools.product(BRANDS, LINES, THINGS)), products)]
    models = rng.sample(range(100, 1000), products)
    truth = [{"product": f"{name} {model}", **_facts(rng)} for name, model in zip(names, models, strict=True)]
    said: dict[str, list[Product]] = {}
    for shop in SHOPS:
        basis = said[shop.copies] if shop.copies else truth
        share = COPIED if shop.copies else STOCKED
        said[shop.name] = [_listed(each, shop, rng) for each in rng.sample(basis, round(share * len(basis)))]
    return Market(truth, {shop: said[shop.name] for shop in SHOPS})


def _facts(rng: random.Random) -> dict[str, Any]:
    return {
        "price": 100 * rng.randrange(15, 200) + rng.choice((0, 50, 95, 99)),
        "weight": 50 * rng.randrange(6, 90),
        "colour": rng.choice(COLOURS),
        "released": date(2021, 1, 1) + timedelta(rng.randrange(1500)),
    }


def _listed(product: Product, shop: Shop, rng: random.Random) -> Product:
    mistakes = {fact: value for fact, value in _facts(rng).items() if rng.random() < shop.error}
    return {**product, **mistakes, **{fact: None for fact in FACTS if rng.random() < BLANK}}


def _encoded(frame: pl.DataFrame, suffix: str) -> bytes:
    file = io.BytesIO()
    if suffix == "xlsx":
        from xlsxwriter import Workbook

        with Workbook(file) as book:
            book.set_properties({"created": datetime(2025, 1, 1)})  # so that every run gives the same bytes
            frame.write_excel(book, autofit=True)
    elif suffix == "json":
        frame.write_json(file)
    elif suffix == "jsonl":
        frame.write_ndjson(file)
    else:
        frame.write_csv(file, separator="\t" if suffix == "tsv" else ",")
    return file.getvalue()
