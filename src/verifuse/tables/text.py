"""From a file to bytes, and from bytes to text."""

import codecs
import gzip
import io
import os
import re
import zlib
from itertools import islice
from typing import NamedTuple

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.limits import MAX_UNPACKED_BYTES
from verifuse.tables.table import Note

# What spreadsheets save, on Windows, DOS and older Macs.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "cp850", "cp874"]
ENCODINGS += [f"cp{page}" for page in range(1250, 1258)] + ["cp932", "cp949", "gb18030", "big5"]
PRIORS = {"cp1252": 1.5, "cp850": 0.5}
"""How much more common these are than the others."""
NO_EVIDENCE = 0.01
"""Added to each confidence: about what chardet gives to a wrong guess, or to signs without letters."""
LEAD = 1.4
"""How many times likelier than its rival a guess must be. All three were chosen on short files in 30 languages."""
SAMPLE_BYTES = 1 << 16
SAMPLE_LINES = 5000
UNPACKED_BLOCK = 1 << 24
_WIDE_START = rb"(?s)\xff\xfe|\xfe\xff|.{0,200}?\0"


class TextEncoding(NamedTuple):
    name: str
    is_guess: bool

    def notes(self, address: Address) -> list[Note]:
        reason = f"read as {self.name}; if its letters look wrong, {address.advice('encoding=NAME')}"
        return [Note(address.target, None, None, reason)] if self.is_guess else []


UTF8 = TextEncoding("utf-8", is_guess=False)


def read_bytes(address: Address | str | os.PathLike[str]) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    address = address if isinstance(address, Address) else Address.parse(address)
    try:
        with address.path.open("rb") as file:
            if file.peek(2)[:2] != b"\x1f\x8b":
                return file.read()
            return _unpacked(gzip.GzipFile(fileobj=file), address)
    except FileNotFoundError:
        raise VerifuseError(f"{address.target} does not exist. Check the name and the folder.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise VerifuseError(f"{address.target} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def read_text(file: str | os.PathLike[str]) -> str:
    """A text file in any encoding."""
    address = Address.parse(file)
    return as_utf8(read_bytes(address), address)[0].decode()


def as_utf8(data: bytes, address: Address, encoding: TextEncoding | None = None) -> tuple[bytes, TextEncoding]:
    """The text in UTF-8 without a byte-order mark, and the encoding that it had."""
    if encoding is None and "encoding" in address.hints:
        encoding = TextEncoding(address.hints["encoding"], is_guess=False)
    if encoding in (None, UTF8) and _is_utf8(data):
        return data.removeprefix(codecs.BOM_UTF8), UTF8
    encoding = encoding or _detect(data, address)
    try:
        return data.decode(encoding.name).removeprefix("\ufeff").encode(), encoding
    except (UnicodeError, LookupError) as error:
        line = f", line {data.count(10, 0, error.start) + 1}," if isinstance(error, UnicodeDecodeError) else ""
        raise VerifuseError(
            f"{address.target}{line} is not {encoding.name} text. "
            f"Save it as UTF-8, or {address.advice('encoding=NAME')}."
        ) from None


def _is_utf8(data: bytes) -> bool:
    """Plain letters in UTF-16 would pass for it, but for their zero bytes."""
    try:
        return b"\0" not in data[:2] + data[-2:] and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False


def _detect(data: bytes, address: Address) -> TextEncoding:
    """chardet's best guess, if it leads every guess that gives other letters."""
    import chardet

    sample = data[:SAMPLE_BYTES] if re.match(_WIDE_START, data) else _beyond_ascii(data)
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=ENCODINGS, compat_names=False)
    confidences = {name: guess["confidence"] for guess in guesses if (name := guess["encoding"])}
    scores = {name: (confidence + NO_EVIDENCE) * PRIORS.get(name, 1) for name, confidence in confidences.items()}
    if not scores:
        raise VerifuseError(f"{address.target} is not a table or text. Save it as CSV, or check that it is the file.")
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    text = sample.decode(best, "replace")
    rival = next((name for name in others if sample.decode(name, "replace") != text), None)
    if rival and scores[best] < LEAD * scores[rival]:
        pairs = ((cell.decode(best, "replace"), cell.decode(rival, "replace")) for cell in sample.split(b" "))
        one, other = next((pair for pair in pairs if pair[0] != pair[1]), ("", ""))
        raise VerifuseError(
            f"{address.target} is not UTF-8, and its encoding is unclear: it has {one[:30]!r} in {best}, "
            f"or {other[:30]!r} in {rival}. Save it as UTF-8, or {address.advice(f'encoding={best}')} or with another."
        )
    return TextEncoding(best, is_guess=not best.startswith("utf"))


def _beyond_ascii(data: bytes) -> bytes:
    """The distinct cells that tell encodings apart. Among plain words and numbers, their evidence would drown."""
    lines = islice((line for line in io.BytesIO(data) if not line.isascii()), SAMPLE_LINES)
    cells = dict.fromkeys(cell for line in lines for cell in re.split(rb"[,;\t\r\n]", line) if not cell.isascii())
    in_utf8 = [cell for cell in cells if _is_utf8(cell)]
    # UTF-8 with a few broken cells is reported as such, since any other reading would garble the sound ones.
    return b" ".join(in_utf8 if 2 * len(in_utf8) >= len(cells) else cells) + b"\n"


def _unpacked(file: gzip.GzipFile, address: Address) -> bytes:
    blocks = []
    while block := file.read(UNPACKED_BLOCK):
        blocks.append(block)
        refuse_unpacked(len(blocks) * UNPACKED_BLOCK, address)
    return b"".join(blocks)


def refuse_unpacked(size: int, address: Address) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise VerifuseError(
            f"{address.target} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB. "
            "Unpack it yourself, or save it as CSV or Parquet."
        )
