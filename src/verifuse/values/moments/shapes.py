"""Where the parts of a date or time stand in a text.

A text's shape has a 9 for each digit: that of `Mar 4, 2024` is `Mar 9, 9999`. A column has few shapes, however many
texts it has, so each shape is studied once, here, and the digits are then cut out of all texts at a time.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from verifuse.values.moments.names import Month, month_named, weekday_named
from verifuse.values.wordlists import word_list, word_map

Span = tuple[int, int]

LONGEST = 80
MOST_SHAPES = 16_384
"""So many are remembered."""
_TAKEN = "\0"
_WORD = r"[^\W\d_]+"
_HALF = r"\s?(?P<half>(?i:noon|midnight|[ap](?:\.\s?m\.?|m)?))(?:(?![^\W\d_])|(?=[A-Z][a-z]))"
"""A word may follow without a space, as it does when a page's markup is stripped."""
_CLOCKS = (
    rf"(?<![9:])(?P<hour>99?)[:h](?P<minute>99)(?::(?P<second>99)(?P<fraction>[.,]9+)?)?(?![9:])(?:{_HALF})?",
    rf"(?<![9.:])(?P<hour>99?)(?:\.(?P<minute>99))?(?=\s?(?i:[ap]\.?m|noon|midnight)){_HALF}",
    r"(?<=9T)(?P<hour>99)(?P<minute>99)(?P<second>99)(?!9)",
)
_ZONE = re.compile(
    r"\s*(?P<open>\()?(?:(?i:utc|gmt)?\s?(?P<east>[-+−])(?P<hours>99?)(?::?(?P<minutes>99))?(?![9/.-])"
    r"|(?P<name>Z|UTC|MSK|MES?Z|[A-Z]{1,3}T|(?i:utc|gmt|[a-z]{1,2}[sd]t|cet))(?![^\W\d_]))(?(open)\))"
)
_DAY = r"(?P<day>99?)(?i:st|nd|rd|th|er|º)?"
_YEAR = r"'?(?P<year>9999|99)"
_NAME = rf"(?<![^\W\d_])(?P<name>{_WORD})\.?"
_DATES = (
    r"(?P<year>9999)(?P<sign>[-/.]) ?(?P<month>99?)(?P=sign) ?(?P<day>99?)",
    r"(?P<first>99?)(?P<sign>[-/.]) ?(?P<other>99?)(?P=sign) ?(?P<year>9999|99)",
    r"(?P<year>9999) ?[年년] ?(?P<month>99?) ?[月월](?: ?(?P<day>99?) ?[日일])?",
    rf"(?P<year>9999)[-/\s]{_NAME}[-/\s]{_DAY}",
    rf"{_DAY}[-./\s]*(?:of |de )?{_NAME}[-/,\s]*(?:del? )?{_YEAR}",
    rf"{_NAME}[-/\s]*{_DAY}[-/,\s]+{_YEAR}",
    rf"{_DAY}[-./\s]*(?:of )?{_NAME}",
    rf"{_NAME}[-/\s]*{_DAY}",
    rf"{_NAME}[-/,\s]*(?P<year>9999)",
    r"(?P<year>9999)(?P<month>99)(?P<day>99)",
    r"(?P<year>9999)[-/](?P<month>99)",
    r"(?P<month>99?)[/.](?P<year>9999)",
    r"(?P<first>99?)(?P<sign>/)(?P<other>99?)",
    r"(?P<year>9999)",
)
DIGIT_FIELDS = ("year", "month", "day", "first", "other", "hour", "minute", "second", "fraction", "hours", "minutes")
"""`first` and `other` are the day and the month in an unknown order; `hours` and `minutes` are the zone's."""


@dataclass(eq=False)
class MomentShape:
    text: str
    spans: dict[str, Span] = field(default_factory=dict)
    """Of the digit fields, of `name` and `half`, and of the whole `date`, `clock` and `zone`."""
    month: Month | None = None
    weekday: int | None = None
    before: str = ""
    after: str = ""
    """What stands around the moment, less its weekday."""
    remark: str = ""
    """The other words, in lower case."""
    qualifier: str = ""

    def part(self, name: str) -> str:
        start, end = self.spans.get(name, (0, 0))
        return self.text[start:end]

    @cached_property
    def digits(self) -> dict[str, tuple[int, int]]:
        """The first byte and the length of each field."""
        return {name: (len(self.text[:start].encode()), end - start) for name, (start, end) in self.spans.items()}

    def template(self, whole: str) -> str:
        """The `date` or the `clock`, with the name of each field in braces in its place."""
        start, end = self.spans.get(whole, (0, 0))
        fields = sorted((span, name) for name, span in self.spans.items() if name in (*DIGIT_FIELDS, "name", "half"))
        pieces = []
        for (first, last), name in fields:
            if start <= first < end:
                pieces += [self.text[start:first], f"{{{name}}}"]
                start = last
        return "".join([*pieces, self.text[start:end]])

    @property
    def offset(self) -> int | None:
        """The zone's seconds east of UTC, if it has a known name."""
        hours = word_map("time_zones").get(self.part("zone_name").lower())
        return None if hours is None else int(hours) * 3600


@lru_cache(maxsize=MOST_SHAPES)
def moment_shape(text: str) -> MomentShape | None:
    """None unless the shape holds a date or a time of day, and no other digits."""
    if len(text) > LONGEST or _TAKEN in text:
        return None
    shape = MomentShape(text)
    rest = _take_date(shape, _take_clock(shape, text))
    if "9" in rest or not shape.spans:
        return None
    _read_words(shape, rest)
    return shape


def _take(shape: MomentShape, text: str, found: re.Match[str], whole: str, **renamed: str) -> str:
    """Note where a match and its groups stand, and blank it out."""
    for name, matched in found.groupdict().items():
        if matched is not None:
            shape.spans[renamed.get(name, name)] = found.span(name)
    start, end = shape.spans[whole] = found.span()
    return text[:start] + _TAKEN * (end - start) + text[end:]


def _take_clock(shape: MomentShape, text: str) -> str:
    for pattern in _CLOCKS:
        if found := re.search(pattern, text):
            text = _take(shape, text, found, "clock")
            zone = _ZONE.match(text, found.end())
            return _take(shape, text, zone, "zone", name="zone_name") if zone and _is_zone(zone, shape) else text
    return text


def _is_zone(zone: re.Match[str], shape: MomentShape) -> bool:
    """`OCT` and `SAT` have the look of one, and `9-12` may be a range of hours."""
    if name := zone["name"]:
        return not month_named(name, foreign=False) and not weekday_named(name, foreign=False)
    is_range = zone.start("east") == zone.start() and zone["east"] == "-" and zone.string.find("9999") < 0
    return not is_range or "second" in shape.spans


def _take_date(shape: MomentShape, text: str) -> str:
    if "9" not in text:
        return text
    for pattern in _DATES:
        for found in re.finditer(f"(?<!9){pattern}(?!9)", text):
            name = found.groupdict().get("name")
            shape.month = month_named(name, foreign="year" in found.re.groupindex) if name else None
            if shape.month or not name:
                return _take(shape, text, found, "date")
    return text


def _read_words(shape: MomentShape, rest: str) -> None:
    foreign = shape.month is not None and shape.month.language != "en"
    remarks = []
    qualifiers = []
    for found in re.finditer(rf"{_WORD}|[<>≤≥~?]", rest):
        word = found[0].lower()
        if word in word_list("qualifiers") or not word.isalpha():
            qualifiers.append(word)
            continue
        weekday = weekday_named(word, foreign=foreign)
        if weekday or word == "t" or word in word_list("date_fillers"):
            shape.weekday = weekday or shape.weekday
            rest = rest[: found.start()] + _TAKEN * len(found[0]) + rest[found.end() :]
        else:
            remarks.append(word)
    shape.remark = " ".join(remarks)
    shape.qualifier = " ".join(qualifiers)
    if remarks or qualifiers:
        before, *after = re.split(f"{_TAKEN}+", rest)
        shape.before = before
        shape.after = "".join(part for part in after if part.strip(" ,.-"))
