"""What follows a file's name to settle how it is read: `prices.xlsx#sheet=March#header=3`."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from verifuse.errors import VerifuseError

ROLES = ("task", "worker", "label")
HINTS = ("sheet", "header", "footer", "separator", "quotes", "encoding", "table", "query", "imports", "depth", *ROLES)
_HINT = re.compile(rf"#({'|'.join(HINTS)})=")
_URL = re.compile(r"\w\w:.*(//|@)")  # a mistyped one too, since a message about a file would show its password


@dataclass(frozen=True, repr=False)
class Address:
    target: str
    """A path, or a database's URL."""
    hints: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, given: str | os.PathLike[str]) -> "Address":
        text = os.fspath(given)
        if _exists(text):
            return cls(text)
        target, *parts = _HINT.split(text)
        return cls(target, dict(zip(parts[::2], parts[1::2], strict=True)))

    @property
    def is_database(self) -> bool:
        return bool(_URL.search(self.target)) and not _exists(self.target)

    @property
    def path(self) -> Path:
        return Path(self.target).expanduser()

    @property
    def suffix(self) -> str:
        return Path(self.target.lower().removesuffix(".gz")).suffix

    @property
    def stem(self) -> str:
        return Path(re.sub(r"(?i)\.gz$", "", self.target)).stem

    @property
    def text(self) -> str:
        return self.target + "".join(f"#{hint}={value}" for hint, value in self.hints.items())

    def resolved(self) -> "Address":
        """The same address for a process in another folder."""
        return self if self.is_database else Address(str(self.path.resolve()), self.hints)

    def files(self) -> list["Address"]:
        """A folder stands for the files in it and below it, less hidden ones and markers such as `_SUCCESS`."""
        if self.is_database or not os.path.isdir(self.path):  # noqa: PTH112  (as in `_exists`)
            return [self]
        found = (path for path in sorted(self.path.rglob("*")) if path.is_file())
        files = [path for path in found if not any(part[0] in "._" for part in path.relative_to(self.path).parts)]
        if not files:
            raise VerifuseError(
                f"The folder {self.target} holds no files. Give a file, or a folder of a table's parts."
            )
        return [Address(str(path), self.hints) for path in files]

    def number(self, hint: str) -> int | None:
        text = self.hints.get(hint)
        if text is not None and not re.fullmatch(r"[0-9]{1,9}", text):
            raise VerifuseError(f"{self.target}: #{hint}= takes a whole number, not {text!r}.")
        return None if text is None else int(text)

    def advice(self, hint: str) -> str:
        """How to give a hint, for a message."""
        return f"give the file as '{self.target}#{hint}'"


def named(text: str) -> tuple[str | None, str]:
    """The two parts of `NAME=FILE`, unless a file has that whole name."""
    match = re.fullmatch(r"([^=/\\#:]+)=(.+)", text, re.DOTALL)
    return (match[1], match[2]) if match and not _exists(Address.parse(text).target) else (None, text)


def _exists(text: str) -> bool:
    return os.path.exists(text)  # noqa: PTH110  (Path.exists raises on a text that is too long for a path)
