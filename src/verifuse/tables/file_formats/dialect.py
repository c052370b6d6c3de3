"""How a delimited file separates and quotes its cells, and its text in the form of the standard (RFC 4180).

A cell is quoted if it opens with a double quote and closes with one just before the next separator or line end. A quote
inside it is doubled or follows a backslash. In any other cell, quotes and backslashes are text.
"""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|"}
BLOCK_BYTES = 1 << 18
"""Arrays of this length stay in the processor's cache."""
DETECTION_LINES = 50
DETECTION_WIDTH = 1000
_SEPARATOR_LINE = re.compile(rb'"?sep=([^\r\n])"?[,;\t ]*(?:\r\n|\r|\n)', re.IGNORECASE)
_TEXT_AFTER_QUOTES = re.compile(rb'"(?<![^\t\r\n]")[^"\t\r\n]*[^"\\\t\r\n]" *[^" \t\r\n]')
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_CELLS = rb"""(?sx)
    (?P<standard> (?: (?: "DOUBLED" | [^"SEPARATOR\r\n]*+ ) (?: [SEPARATOR] | \r?\n ) ){1,1000} )
  | (?: [ ]* (?P<doubled> "DOUBLED" ) [ ]*
      | [ ]* " (?P<escaped> [^"\\]*+ (?: \\. [^"\\]*+ )* ) " [ ]*
      | (?P<plain> [^SEPARATOR\r\n]*+ )
    ) (?P<end> [SEPARATOR] | \r\n? | \n | \Z )
""".replace(b"DOUBLED", b'[^"]*+ (?: "" [^"]*+ )*')


class Dialect(NamedTuple):
    separator: str
    is_quoted: bool
    """False where a double quote is text wherever it stands."""


class StandardText(NamedTuple):
    data: bytes
    is_whole: bool
    """False if the data stops before a cell that opens with a quote and is not closed."""


def detect_dialect(data: bytes, sample: str, address: Address) -> Dialect:
    """From the hints, else a first line such as `sep=;`, else the sample of first lines."""
    declared = _SEPARATOR_LINE.match(data)
    separator = address.hints.get("separator") or (declared[1].decode() if declared else _detect_separator(sample))
    separator = SEPARATORS.get(separator, separator) or ("\t" if address.suffix in (".tsv", ".tab") else ",")
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise VerifuseError(f"{address.target}: a separator is one ASCII character, or one of {', '.join(SEPARATORS)}.")
    quotes = address.hints.get("quotes")
    if quotes not in (None, "double", "none"):
        raise VerifuseError(f"{address.target}: #quotes= takes double or none, not {quotes!r}.")
    if quotes is None and separator == "\t":  # many programs write tabs and quote nothing: "Heroes" live
        return Dialect(separator, is_quoted=not _TEXT_AFTER_QUOTES.search(data))
    return Dialect(separator, is_quoted=quotes != "none")


def without_separator_line(data: bytes) -> bytes:
    """Spreadsheets neither show nor count that line."""
    declared = _SEPARATOR_LINE.match(data)
    return data[declared.end() :] if declared else data


def standardise(data: bytes, dialect: Dialect) -> StandardText:
    """The same cells, quoted and with line ends as the standard has them, so that every parser reads them alike."""
    has_lone_return = b"\r" in data and _LONE_RETURN.search(data) is not None
    if not dialect.is_quoted or b'"' not in data:
        return StandardText(_LONE_RETURN.sub(b"\n", data) if has_lone_return else data, is_whole=True)
    if not has_lone_return and _is_quoted_as_standard(data, dialect.separator):
        return StandardText(data, is_whole=True)
    parts: list[bytes] = []
    for cell in re.finditer(_CELLS.replace(b"SEPARATOR", re.escape(dialect.separator.encode())), data):
        if cell["standard"]:
            parts.append(cell["standard"])
        elif cell["plain"] and _is_left_open(cell["plain"].strip()):
            return StandardText(b"".join(parts), is_whole=False)
        else:
            parts += [_as_standard(cell), b"\n" if cell["end"] == b"\r" else cell["end"]]
    return StandardText(b"".join(parts), is_whole=True)


def _detect_separator(sample: str) -> str:
    """Empty for a file of one column. CleverCSV takes 0.2 s to load, so it is asked only where there is a choice."""
    lines = [
        line for line in re.sub(r'(?<![^\r\n,;\t| ])"[^"]*(?:""[^"]*)*"', "x", sample).splitlines() if line.strip()
    ]
    lines = [line for line in lines if not line.startswith("#")] or lines
    lines = lines[:DETECTION_LINES]
    counts = {mark: Counter(line.count(mark) for line in lines if mark in line) for mark in SEPARATORS.values()}
    common = [mark for mark, found in counts.items() if found and 2 * found.total() >= len(lines)]
    choice = [mark for mark in common if 2 * max(counts[mark].values()) > len(lines)] or common
    if len(choice) < 2:
        return "".join(choice)
    from clevercsv import Detector

    shortened = "".join(f"{line[:DETECTION_WIDTH]}\n" for line in lines).replace("\0", "")
    detected = Detector().detect(shortened, delimiters=choice)
    return detected.delimiter if detected and detected.delimiter else choice[0]


def _is_quoted_as_standard(data: bytes, separator: str) -> bool:
    """Whether the quotes pair up, and each pair lies between the edges of a cell or next to another pair."""
    codes = np.frombuffer(data, np.uint8)
    is_edge = np.zeros(256, bool)
    is_edge[list(f'{separator}\r\n"'.encode())] = True
    is_open = 0
    for start in range(0, len(codes), BLOCK_BYTES):
        quotes = np.flatnonzero(codes[start : start + BLOCK_BYTES] == ord('"')) + start
        before_opening = codes.take(quotes[is_open::2] - 1, mode="clip")
        after_closing = codes.take(quotes[1 - is_open :: 2] + 1, mode="clip")
        if not is_edge.take(before_opening).all() or not is_edge.take(after_closing).all():
            return False
        is_open = (is_open + len(quotes)) % 2
    return not is_open


def _is_left_open(text: bytes) -> bool:
    """True of `"Pan` and of `"The "big" pan"`, but not of `"Heroes" live` or of a ditto mark."""
    return text.startswith(b'"') and text != b'"' and (text.count(b'"') % 2 == 1 or text.endswith(b'"'))


def _as_standard(cell: re.Match[bytes]) -> bytes:
    if cell["doubled"]:
        return cell["doubled"]
    text = cell["plain"] if cell["escaped"] is None else cell["escaped"].replace(b'\\"', b'"')
    return b'"%s"' % text.replace(b'"', b'""') if text else b""
