"""What a column of numbers is measured in, as its header and its cells state it."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.word_lists import word_groups, word_set
from verifuse.values import units
from verifuse.values.currencies import currency_code

BRACKETS = re.compile(r"\s*[(\[]\s*(?:in\s+)?([^()\[\]]+?)\s*[)\]]")
LAST_WORD = re.compile(r"(?:[\s_.,-]+(?:in[\s_]+)?|(?<=[a-z])(?=[A-Z])|(?<=\w)(?=[%$€£¥]))((?:per[\s_])?[^\s_.,-]+?)$")
NUMERAL = re.compile(r"[eE][-+]?\d+$|[\d.,'()+-]+")
TOKEN = re.compile(r"[A-Z]{1,2}\$|[$€£¥₹]|[^\s$€£¥₹'’,]+")


class Affine(NamedTuple):
    """`factor * x + offset`."""

    factor: float = 1.0
    offset: float = 0.0

    def then(self, other: "Affine") -> "Affine":
        return Affine(self.factor * other.factor, self.offset * other.factor + other.offset)

    @property
    def is_identity(self) -> bool:
        return abs(self.factor - 1) + abs(self.offset) < 1e-9

    def inverse(self) -> "Affine":
        return Affine(1 / self.factor, -self.offset / self.factor)


@dataclass(frozen=True)
class Measure:
    name: str
    """The header without its unit."""
    unit: str = ""
    """As the header writes it."""
    scale: float = 1.0
    currency: str = ""
    in_header: bool = False
    in_cells: bool = False
    """Whether the cells carry their own unit or currency."""
    affix: str = ""
    """What nearly all cells have beside their number, if that is one sign or word."""

    @property
    def is_bare(self) -> bool:
        return not (self.in_header or self.in_cells)

    @property
    def label(self) -> str:
        """The words that say after a number what the header says."""
        scale = next((word for factor, word, *_ in word_groups("scales") if float(factor) == self.scale), "")
        unit = self.unit if self.unit and units.unit_named(self.unit) else ""
        return " ".join(filter(None, (scale, self.currency, unit)))

    def is_unmatched_by(self, other: "Measure") -> bool:
        """Whether a header states a measure, and nothing makes the other column's comparable. Cells with units do."""
        both_state_one = not (self.is_bare or other.is_bare)
        return (self.in_header or other.in_header) and not (both_state_one and (self.in_cells or other.in_cells))

    def conversion_to(self, target: "Measure") -> Affine | None:
        """None unless both headers state a measure, and the two measure the same."""
        if not (self.in_header and target.in_header) or currencies_differ(self, target):
            return None
        between = (1.0, 0.0) if self.unit == target.unit else units.conversion(self.unit, target.unit)
        return between and Affine(self.scale).then(Affine(*between)).then(Affine(1 / target.scale))


def currencies_differ(one: Measure, other: Measure) -> bool:
    return bool(one.currency and other.currency) and one.currency != other.currency


def read_measure(header: str, texts: Collection[str] = ()) -> Measure:
    """From a header such as `Weight (kg)`, `price_usd` or `Sales [$M]`, and a sample of the cells."""
    name, stated = _without_measure(header)
    tokens = TOKEN.findall(stated.replace("/", " /"))
    currency = next(filter(None, map(currency_code, tokens)), "")
    # A single letter is a scale only beside a currency: `$M` is millions, and `m` is metres.
    scales = {word: factor for word, factor in _scales().items() if currency or len(word) > 1}
    scale = next((scales[token.lower()] for token in tokens if token.lower() in scales), 1.0)
    unit = " ".join(token for token in tokens if not currency_code(token) and token.lower() not in scales)
    affixes = [affix for text in texts if (affix := NUMERAL.sub(" ", text).strip())]
    if 2 * len(affixes) <= len(texts):
        return Measure(name, unit, scale, currency, in_header=bool(stated))
    ((usual, count),) = Counter(affixes).most_common(1)
    affix = usual if count >= PARAMETERS.most * len(texts) else ""
    currency = currency or _only_currency(set(affixes))
    return Measure(name, unit, scale, currency, in_header=bool(stated), in_cells=True, affix=affix)


def _scales() -> dict[str, float]:
    return {word: float(factor) for factor, *words in word_groups("scales") for word in words}


def _without_measure(header: str) -> tuple[str, str]:
    """The header's name, and the words about its measure: those in brackets, and known ones at its end."""
    stated = BRACKETS.findall(header)
    name = BRACKETS.sub("", header)
    while (last := LAST_WORD.search(name)) and last.start() and _is_measure(last[1]):
        stated.insert(0, last[1].replace("_", " "))
        name = name[: last.start()]
    return name or header, " ".join(stated)


def _is_measure(word: str) -> bool:
    lower = re.sub(r"^per[\s_]", "", word.lower())
    if lower in word_set("units") or (len(lower) > 1 and lower in _scales()):
        return True
    # `TOTAL_ALL` is not in lek: only a currency that is known in lower case too counts outside brackets.
    return currency_code(lower) is not None


def _only_currency(affixes: Collection[str]) -> str:
    codes = {code for affix in affixes for token in TOKEN.findall(affix) if (code := currency_code(token))}
    return codes.pop() if len(codes) == 1 else ""
