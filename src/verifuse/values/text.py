"""Text, people's names and lists, less the differences that carry no meaning.

Like every parser in this package, these take distinct texts and give a frame: `core` is what two values must share
to be equal, and each `detail...` column is something that a value may leave out and still agree. `awkward`
marks a spelling to avoid.
"""

import html

import polars as pl

TEXT = pl.col("text")

MISSING = (
    r"^[\s(\[<]*(?:|[-–—_?.]+|NA|na|NaN|nan|NaT|(?i:#?n[/.]a\.?|null|\\n|undefined|unspecified|unavailable|tb[acd]"
    r"|no data|not (?:available|applicable|known|given|listed|specified|stated|provided(?: by .*)?)"
    r"|#(?:value|ref|num|div/0)!|#name\?))[\s)\]>]*$"
)
PERHAPS_MISSING = r"(?i)^\W*(?:none|nil|unknown|missing)\W*$"
"""These could also be a film's title or a list of allergies."""
WORD = r"^\w{1,3}-$|(?:(?:^| )[-.]\d+|\d+(?:[.,:/]\d+)+|[^\p{P}\s]|[#%@])+"
ABBREVIATIONS = {
    "street": "st",
    "avenue": "ave",
    "road": "rd",
    "boulevard": "blvd",
    "incorporated": "inc",
    "corporation": "corp",
    "company": "co",
    "limited": "ltd",
}
TITLES = r"\b(?:and|with|by|et al|etc|eds|edited|editors?|authors?|dr|mr|mrs|ms|prof|ph\.? ?d)\b|\bed\."
LOCAL_DIGITS = 7
TRUTHS = dict.fromkeys(("true", "yes", "y", "t", "1", "wahr", "ja", "vrai", "oui", "verdadero", "si"), "yes")
TRUTHS |= dict.fromkeys(("false", "no", "n", "f", "0", "falsch", "nein", "faux", "non", "falso"), "no")


def lower(texts: pl.Series) -> pl.Series:
    """Without case, Latin accents, HTML entities and outer space."""
    escaped = texts.str.contains(r"&#?\w{2,}").arg_true()
    if len(escaped):
        texts = texts.clone().scatter(escaped, [html.unescape(text) for text in texts[escaped]])
    texts = texts.str.to_lowercase()
    if (texts.str.len_bytes() != texts.str.len_chars()).any():
        texts = texts.str.normalize("NFKD").str.replace_all("([a-zα-ω])[\u0300-\u036f]+", "${1}")
        texts = texts.str.replace_many({"ß": "ss", "ø": "o", "ł": "l", "−": "-", "’": "'", "⁄": "/"})
    return texts.str.strip_chars()


def words(texts: pl.Series) -> pl.Series:
    """Lower-case words with one space between them. Signs stay where they tell values apart: 1.5, -3, A-, C++."""
    texts = lower(texts)
    rough = texts.str.contains(r"[^a-z0-9 ]|  ").arg_true()
    if len(rough):
        texts = texts.clone().scatter(rough, _unpunctuated(texts[rough]))
    if texts.str.contains_any(list(ABBREVIATIONS)).any():
        padded = " " + texts.str.replace_all(" ", "  ", literal=True) + " "
        short = padded.str.replace_many({f" {word} ": f" {short} " for word, short in ABBREVIATIONS.items()})
        texts = short.str.replace_all("  ", " ", literal=True).str.strip_chars()
    return texts


def _unpunctuated(texts: pl.Series) -> pl.Series:
    """An address, and a text of nothing but signs, stay as they are."""
    spaced = texts.str.replace_many({"&": " and ", "'": ""}).str.extract_all(WORD).list.join(" ")
    spaced = spaced.str.replace_all("  ", " ", literal=True).str.strip_chars()
    return texts.zip_with(texts.str.contains("[^ ]@[^ ]|://") | (spaced == ""), spaced)


def parse_text(texts: pl.Series) -> pl.DataFrame:
    """Spaces count only between digits, so `Kirin 935` is `Kirin935` but `1 23` is not `12 3`."""
    core = words(texts)
    if core.str.contains(" ", literal=True).any():
        core = core.str.replace_all("([0-9]) ([0-9])", "${1}_${2}").str.replace_all(" ", "", literal=True)
    return pl.DataFrame({"core": core})


def parse_exact(texts: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"core": texts.str.strip_chars()})


def parse_boolean(texts: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"core": lower(texts).replace_strict(TRUTHS, default=None, return_dtype=pl.String)})


def parse_phone(texts: pl.Series) -> pl.DataFrame:
    """Each digit before the last seven is a detail, so that a number agrees with itself with its country's code."""
    digits = texts.str.replace("(0)", "", literal=True).str.replace_all("[^0-9]", "").str.strip_chars_start("0")
    digits = digits.set(~texts.str.contains(r"^[0-9\s().+/-]{7,}$"), None)
    before = digits.str.head(-LOCAL_DIGITS).str.reverse()
    details = {f"detail{n}": before.str.slice(n, 1).replace("", None) for n in range(15 - LOCAL_DIGITS)}
    return pl.DataFrame({"core": digits.str.tail(LOCAL_DIGITS), **details})


def parse_people(texts: pl.Series) -> pl.DataFrame:
    """Names as a set of words, which no order or punctuation changes. Initials are a detail of a short
    name, and count for nothing beside three or more words."""
    names = lower(texts).str.replace_all(rf"\([^)]*\)|{TITLES}", " ").str.replace_all(r"['-]", "")
    tokens = names.str.extract_all(r"[\p{L}\p{M}\d]+").list.unique().list.sort()
    full, initials = (tokens.list.filter((pl.element().str.len_bytes() > 1) == long) for long in (True, False))
    detail = initials.list.join("").set(full.list.len() > 2, None)
    levels = {"core": full.list.join("|").replace("", None), "detail": detail.replace("", None)}
    return pl.DataFrame({**levels, "awkward": _run_together(texts)})


def _run_together(texts: pl.Series) -> pl.Series:
    """Lists of names in which one cannot see where a name ends, like `Byron, Ada Babbage, Charles`."""
    word, initials = r"[^\s,;/&|]{2,}", r"(?:\w\b\.?\s*)*"
    turned = rf"(?:(?:van|von|de|der|la)\s+)*{word}\s*,\s*{initials}(?:{word}\s*)?{initials}"
    straight = rf"{initials}(?:{word}\s*{initials})?(?:\s{word})?"
    names = rf"^\s*(?:{turned}(?:,\s*{turned})*|{straight}(?:,\s*{straight})*)[\s,]*$"
    parts = lower(texts).str.replace_all(r"\band\b|[;/&|]", ";").str.split(";")
    return ~parts.list.eval(pl.element().str.contains(names)).list.all()


def items(texts: pl.Series, *, people: bool = False) -> pl.DataFrame:
    """Each text's `row` beside each of its list items, as written and as `core`. Commas yield to other separators,
    and never part people."""
    inner = TEXT.str.replace(r"(?s)^\s*\[(.*)\]\s*$", "${1}")
    parted = pl.when(inner.str.contains(r"[;|\n]") | people).then(inner.str.extract_all(r"[^;|\n]+"))
    split = parted.otherwise(inner.str.extract_all(r'\s*"[^"]*"|[^,]+'))
    rows = pl.DataFrame({"text": texts}).select(item=split).with_row_index("row").explode("item")
    rows = rows.with_columns(pl.col("item").str.strip_chars(" \t\r\"'")).filter(pl.col("item") != "")
    return rows.with_columns((parse_people if people else parse_text)(rows["item"])["core"])


def parse_list(texts: pl.Series) -> pl.DataFrame:
    sets = items(texts).group_by("row").agg(pl.col("core").unique().sort()).with_columns(pl.col("core").list.join("|"))
    every = pl.DataFrame({"text": texts}).with_row_index("row")
    return every.join(sets, on="row", how="left", maintain_order="left").select("core")
