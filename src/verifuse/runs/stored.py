"""The stored run: a command's options, inputs and evidence, from which `explain`, `review` and the next run work.

Version 2 added the register of entities and the fitted models. All else of version 1 is read as it is.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any, Self

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.results import Result, Run
from verifuse.runs.folder import Out, as_path, run_folder
from verifuse.runs.reviewed import REVIEW
from verifuse.tables import Note, Table

VERSION = 2
LAST_MERGE = "last-merge"
"""Within another command's stored run, that of the merge before it. So its keys outlive that command."""


@dataclass(frozen=True)
class StoredRun:
    out: Out
    folder: Path
    description: Mapping[str, Any]
    """The content of `run.json`."""

    @classmethod
    def open(cls, out: Out, within: str = "") -> Self:
        folder = run_folder(out) / within
        try:
            description = dict(json.loads((folder / "run.json").read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            raise VerifuseError(f"{out} holds no run. Give the folder that an earlier command wrote with -o.") from None
        except (OSError, ValueError, TypeError):
            raise _damaged(out) from None
        if description.get("version") not in range(1, VERSION + 1):
            raise VerifuseError(
                f"The run in {out} is stored in format {description.get('version')}, and this verifuse reads formats "
                f"up to {VERSION}. Upgrade verifuse."
            )
        return cls(out, folder, description)

    @property
    def version(self) -> int:
        return self.description["version"]

    @property
    def command(self) -> str:
        return self.description["command"]

    def inputs(self, parameter: str) -> list[Table]:
        tables = self.description["inputs"].get(parameter, [])
        return [self._table(f"{parameter}-{number}", about) for number, about in enumerate(tables)]

    def partitions(self) -> list[str]:
        """What precedes the names of each partition's evidence."""
        numbers = sorted(int(path.name.split("-")[1]) for path in self.folder.glob("evidence-*-keys.parquet"))
        return [f"{number}-" for number in numbers] or [""]

    def has(self, name: str) -> bool:
        return (self.folder / f"evidence-{name}.parquet").exists()

    def evidence(self, name: str, columns: list[str] | None = None) -> pl.DataFrame:
        if not self.has(name):
            raise VerifuseError(f"{self.out} holds a run of '{self.command}', which keeps no {name}.")
        return self._frame(f"evidence-{name}", columns)

    def model(self, name: str) -> dict[str, Any] | None:
        try:
            return dict(json.loads((self.folder / f"model-{name}.json").read_bytes()))
        except FileNotFoundError:
            return None
        except (OSError, ValueError):
            raise _damaged(self.out) from None

    def _table(self, stem: str, about: Mapping[str, Any]) -> Table:
        table = Table(about["name"], about["origin"], self._frame(stem), self._frame(f"{stem}-places"))
        if (self.folder / f"{stem}-types.parquet").exists():
            table = replace(table, types=dict(self._frame(f"{stem}-types").schema))
        notes = [Note(*note) for note in about["notes"]]
        return replace(table, notes=notes, path=about["path"] and Path(about["path"]))

    def _frame(self, stem: str, columns: list[str] | None = None) -> pl.DataFrame:
        try:
            return pl.read_parquet(
                self.folder / f"{stem}.parquet", columns=columns, glob=False, hive_partitioning=False
            )
        except (OSError, pl.exceptions.PolarsError):
            raise _damaged(self.out) from None


def load(out: Out) -> Run:
    """The run whose results are in this folder."""
    stored = StoredRun.open(out)
    inputs = {parameter: stored.inputs(parameter) for parameter in stored.description["inputs"]}
    return Run(stored.command, stored.description["options"], inputs, as_path(out))


def command(out: Out) -> str:
    """The command whose results are in this folder."""
    return StoredRun.open(out).command


def evidence(out: Out, name: str) -> pl.DataFrame:
    """One of the tables in the stored result's `evidence`. A cluster's partition number n keeps its own as `n-NAME`."""
    return StoredRun.open(out).evidence(name)


def model(out: Out, name: str) -> dict[str, Any] | None:
    """One of the stored result's `models`, or None if the folder holds no such model."""
    return StoredRun.open(out).model(name) if stamp(out) else None


def last_merge(out: Out) -> StoredRun | None:
    """The last merge into this folder, whatever was run there since."""
    if stamp(out) is None:
        return None
    if (stored := StoredRun.open(out)).command == "merge":
        return stored
    return StoredRun.open(out, LAST_MERGE) if (stored.folder / LAST_MERGE).exists() else None


def partitions(out: Out) -> list[str]:
    """What precedes the names of each partition's evidence."""
    return StoredRun.open(out).partitions()


def stamp(out: Out) -> tuple[int, int] | None:
    """Something that changes with every save, or None where nothing was saved."""
    try:
        status = (run_folder(out) / "run.json").stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def is_rerun(out: Out | None) -> bool:
    """Whether there is an earlier run in the folder."""
    return out is not None and stamp(out) is not None


def writers(result: Result, formats: Sequence[str], folder: Path) -> list[Callable[[], object]]:
    """The jobs that store a run in a folder."""
    frames: dict[str, pl.DataFrame] = {}
    inputs: dict[str, list[dict[str, Any]]] = {}
    for parameter, tables in result.run.inputs.items():
        inputs[parameter] = []
        for number, table in enumerate(table for table in tables if table.origin != REVIEW):
            frames |= {f"{parameter}-{number}": table.frame, f"{parameter}-{number}-places": table.places}
            if table.types:
                frames[f"{parameter}-{number}-types"] = pl.DataFrame(schema=dict(table.types))
            path = table.path and str(table.path)
            inputs[parameter].append({"name": table.name, "origin": table.origin, "path": path, "notes": table.notes})
    run = {"command": result.run.command, "options": dict(result.run.options), "formats": formats, "inputs": inputs}
    return [
        partial(write_json, {"version": VERSION, **run}, folder / "run.json"),
        *(partial(write_json, model, folder / f"model-{name}.json") for name, model in result.models.items()),
        *(partial(write_evidence, frame, folder, name) for name, frame in result.evidence.items()),
        *(partial(_write_frame, frame, folder, stem) for stem, frame in frames.items()),
    ]


def write_json(content: Mapping[str, Any], path: Path) -> None:
    """NumPy's numbers and arrays are written as plain ones."""
    path.write_text(json.dumps(content, indent=1, default=methodcaller("tolist")) + "\n")


def write_evidence(frame: pl.DataFrame, folder: Path, name: str) -> None:
    _write_frame(frame, folder, f"evidence-{name}")


def _write_frame(frame: pl.DataFrame, folder: Path, stem: str) -> None:
    frame.write_parquet(folder / f"{stem}.parquet", compression="lz4", statistics=False)


def _damaged(out: Out) -> VerifuseError:
    return VerifuseError(f"The run stored in {out} cannot be read. Run the command again into that folder.")
