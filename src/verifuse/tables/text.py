"""From a file to bytes, and from bytes to text."""

import gzip
import os
import zlib

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.limits import MAX_UNPACKED_BYTES

# What spreadsheets and Windows save. Each further candidate would cost short Western files their accents.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251"]
ENCODINGS += ["cp932", "cp949", "gb18030", "big5"]
UNPACKED_BLOCK = 1 << 24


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
    return decode(read_bytes(address), address)[0]


def decode(data: bytes, address: Address) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    import chardet

    encoding = address.hints.get("encoding")
    if not encoding:
        encoding = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS)["encoding"]
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff"), encoding or "utf-8"
    except (UnicodeError, LookupError):
        raise VerifuseError(
            f"{address.target} is not {encoding or 'a table or'} text. "
            f"Save it as UTF-8, or {address.advice('encoding=NAME')}."
        ) from None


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
