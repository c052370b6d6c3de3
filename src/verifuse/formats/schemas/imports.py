"""The other files that a schema names. They are read from one folder, and nothing is fetched."""

import os
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from verifuse.errors import VerifuseError
from verifuse.phrases import listed
from verifuse.tables.address import Address


class Imports:
    """The folder is the schema's own, or the one in its hint `#imports=FOLDER`."""

    def __init__(self, address: Address) -> None:
        self.address = address
        hinted = address.hints.get("imports")
        self.folder = Path(hinted).expanduser().resolve() if hinted else address.path.resolve().parent
        if not self.folder.is_dir():
            raise VerifuseError(f"{address.target}: #imports= takes a folder, and {hinted!r} is none.")
        self.missing: dict[str, None] = {}
        self.outside: dict[str, Path] = {}

    def find(self, location: str, importer: Path, *, is_needed: bool = True) -> Path | None:
        """The file at a location; for one on the web or not there, the only file of that name in the folder."""
        parts = urlsplit(location.replace("\\", "/"))
        path = unquote(parts.path).replace("\0", "")
        file = (importer.parent / path).resolve()
        if parts.scheme in ("", "file") and not parts.netloc and os.path.isfile(file):  # noqa: PTH113  (as in `address`)
            if file.is_relative_to(self.folder):
                return file
            self.outside[location] = file
            return None
        alike = [file for file in self._files() if file.name == PurePosixPath(path).name]
        if len(alike) != 1 and is_needed:
            self.missing[location] = None
        return alike[0] if len(alike) == 1 else None

    def refuse_unfound(self) -> None:
        if self.outside:
            common = os.path.commonpath([self.folder, *self.outside.values()])
            raise VerifuseError(
                f"{self.address.target} imports {listed(self.outside)} from outside {self.folder}. "
                f"To let it, {self.address.advice(f'imports={common}')}."
            )
        if self.missing:
            raise VerifuseError(
                f"{self.address.target} imports {listed(self.missing)}, which {self.folder} lacks; nothing is fetched. "
                f"Put them there, or {self.address.advice('imports=FOLDER')}."
            )

    def _files(self) -> list[Path]:
        """Those in the folder and just below it. A link out of it does not count."""
        found = (file.resolve() for pattern in ("*", "*/*") for file in self.folder.glob(pattern))
        return [file for file in found if file.is_relative_to(self.folder) and file.is_file()]
