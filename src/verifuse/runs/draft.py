"""Which of a folder's files a run may replace or remove. A checksum of each result tells whether it is still ours."""

import json
import os
import zlib
from collections.abc import Collection
from itertools import count
from pathlib import Path
from typing import TypedDict

from verifuse.errors import VerifuseError

HIDDEN = ".verifuse"
MARKS_VERSION = 1
BLOCK = 1 << 20
EDITABLE = ("questions", "columns", "records", "values", "rules", "audit")
"""People edit these and hand them back, so the new file goes beside theirs."""
KEPT = ("rules.txt",)
"""Later runs read it, so it never goes stale."""
OF_ANY_RUN = frozenset(["report", "summary", "questions", "label-studio", "since_last_run", "lapsed"])
"""Files with these stems would pass for the latest run's, whichever command wrote them."""
ABOUT_TABLES = frozenset(["merge", "fuse", "repair", "match", "rules"])
"""The files of these commands would seem to describe a new table."""


class Mark(TypedDict):
    checksum: str
    command: str


class FolderDraft:
    """Files on their way into a folder."""

    def __init__(self, out: Path, command: str, inputs: Collection[Path]) -> None:
        self.out = out
        self.command = command
        self.inputs = inputs
        self.folder = out / HIDDEN / "draft"
        self.hidden = self.folder / HIDDEN
        self.untouched = untouched(out)
        self.ours = {name for name in self.untouched if (out / name).resolve() not in inputs}
        """The files that may be replaced."""
        self.beside: dict[str, str] = {}
        """The files that got another name than they asked for."""

    def path(self, name: str) -> Path:
        """Where to write the file that will be `name` in the folder."""
        wanted = Path(name)
        if name in self.ours:
            (self.out / name).open("r+b").close()  # Windows locks a file that is open in Excel: find out in time
        if self._is_free(name):
            return self.folder / name
        if wanted.stem.split(".")[0] not in EDITABLE:
            whose = "an input of this run" if (self.out / name).resolve() in self.inputs else "not as verifuse left it"
            raise VerifuseError(
                f"{self.out / name} is {whose}, and a result would replace it. Move it, or choose another -o folder."
            )
        self.beside[name] = next(filter(self._is_free, (f"{wanted.stem}-{n}{wanted.suffix}" for n in count(2))))
        return self.folder / self.beside[name]

    def protect(self, inputs: Collection[Path]) -> None:
        """Further inputs, which no result may replace."""
        self.inputs = {*self.inputs, *inputs}
        self.ours = {name for name in self.ours if (self.out / name).resolve() not in self.inputs}

    def seal(self) -> None:
        """List the files that are ours once the draft is in place. Those that it leaves out are then removed."""
        files = sorted(filter(Path.is_file, self.folder.iterdir()))
        stale = self._stale({path.stem for path in files})
        marks = {name: mark for name, mark in self.untouched.items() if name not in stale}
        marks |= {path.name: Mark(checksum=_checksum(path), command=self.command) for path in files}
        (self.hidden / "files.json").write_text(json.dumps({"version": MARKS_VERSION, "files": marks}, indent=1))

    def _stale(self, written: set[str]) -> set[str]:
        """Another command's files belong together, so all go if one is replaced. A table goes only for a new table."""
        writers = {Path(name).stem: mark["command"] for name, mark in self.untouched.items()}
        superseded = {command for stem, command in writers.items() if stem in written - OF_ANY_RUN}
        if "table" in written:
            superseded |= ABOUT_TABLES
        else:
            superseded.discard(writers.get("table", ""))
        superseded.add(self.command)
        renewed = written | OF_ANY_RUN
        stale = {name for name in self.ours if self.untouched[name]["command"] in superseded}
        return (stale | {name for name in self.ours if Path(name).stem in renewed}).difference(KEPT)

    def _is_free(self, name: str) -> bool:
        return name in self.ours or not os.path.lexists(self.out / name)


def read_marks(folder: Path) -> dict[str, Mark]:
    """Without a readable list no file is ours, which is the safe side."""
    try:
        return dict(json.loads((folder / "files.json").read_bytes())["files"])
    except (FileNotFoundError, ValueError, KeyError):
        return {}


def untouched(out: Path) -> dict[str, Mark]:
    """The results in a folder that are as they were written."""
    marks = read_marks(out / HIDDEN / "run")
    files = (path for path in out.iterdir() if path.name in marks and path.is_file())
    return {path.name: marks[path.name] for path in files if _checksum(path) == marks[path.name]["checksum"]}


def is_untouched(path: Path) -> bool:
    mark = read_marks(path.parent / HIDDEN / "run").get(path.name)
    return mark is not None and path.is_file() and _checksum(path) == mark["checksum"]


def _checksum(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            value = zlib.crc32(block, value)
        return f"{file.tell()}-{value:08x}"
