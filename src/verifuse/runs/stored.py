"""The stored run: a command's options, inputs and evidence, from which `explain` and `review` work."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.formats.platforms import read_answers
from verifuse.results import Result, Run
from verifuse.runs import answers as store
from verifuse.runs.folder import HIDDEN, VERSION, recover
from verifuse.tables import Inputs, Note, Table

Out: TypeAlias = str | os.PathLike[str]

REVIEW = "the answers given in review"
"""The origin of the tables from the answer store. They are read anew for each run, since answers can be taken back."""


def as_path(out: Out) -> Path:
    """No shell expands a `~` that comes from Python or from a settings file."""
    return Path(out).expanduser()


def run_folder(out: Out) -> Path:
    """Where the run is stored."""
    recover(as_path(out))
    return as_path(out) / HIDDEN / "run"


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


def load(out: Out) -> Run:
    """The run whose results are in this folder."""
    run = _description(out)
    inputs = {
        parameter: [_table(out, f"{parameter}-{number}", table) for number, table in enumerate(tables)]
        for parameter, tables in run["inputs"].items()
    }
    return Run(run["command"], run["options"], inputs)


def command(out: Out) -> str:
    """The command whose results are in this folder."""
    return _description(out)["command"]


def earlier_formats(result: Result, out: Out) -> list[str]:
    """The formats that this command was last asked for in this folder, as far as they suit this result."""
    try:
        run = _description(out)
    except VerifuseError:
        return []
    formats = run["formats"] if run["command"] == result.run.command else []
    return [name for name in formats if name != "label-studio" or result.questions is not None]


def evidence(out: Out, name: str) -> pl.DataFrame:
    """One of the tables in the stored result's `evidence`. A cluster's partition number n keeps its own as `n-NAME`."""
    if not (run_folder(out) / f"evidence-{name}.parquet").exists():
        raise VerifuseError(f"{out} holds a run of '{command(out)}', which keeps no {name}.")
    return _frame(out, f"evidence-{name}")


def model(out: Out, name: str) -> dict[str, Any] | None:
    """One of the stored result's `models`, or None if the folder holds no such model."""
    try:
        return dict(json.loads((run_folder(out) / f"model-{name}.json").read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError):
        raise _damaged(out) from None


def partitions(out: Out) -> list[str]:
    """What precedes the names of each partition's evidence."""
    numbers = sorted(int(path.name.split("-")[1]) for path in run_folder(out).glob("evidence-*-keys.parquet"))
    return [f"{number}-" for number in numbers] or [""]


def stamp(out: Out) -> tuple[int, int] | None:
    """Something that changes with every save, or None where nothing was saved."""
    try:
        status = (run_folder(out) / "run.json").stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def feedback(answers: Inputs, checked: Inputs, out: Out | None) -> tuple[list[Table], list[Table]]:
    """The user's answers and checks, with those that people gave when they reviewed the run in `out`."""
    given = read_answers(answers, "answers"), read_answers(checked, "checked")
    if out is None:
        return given
    said, known = (
        [table for table in tables if table.origin != REVIEW] + ([Table.of(frame, REVIEW)] if frame.height else [])
        for tables, frame in zip(given, store.stored(as_path(out)), strict=True)
    )
    return said, known


def _description(out: Out) -> dict[str, Any]:
    try:
        run: dict[str, Any] = json.loads((run_folder(out) / "run.json").read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise VerifuseError(f"{out} holds no run. Give the folder that an earlier command wrote with -o.") from None
    except (OSError, ValueError):
        raise _damaged(out) from None
    if run.get("version") != VERSION:
        raise VerifuseError(
            f"The run in {out} is stored in format {run.get('version')}, and this verifuse reads format {VERSION}. "
            "Upgrade verifuse, or run the command again into that folder; the answers in it are kept."
        )
    return run


def _table(out: Out, stem: str, about: dict[str, Any]) -> Table:
    table = Table(about["name"], about["origin"], _frame(out, stem), _frame(out, f"{stem}-places"))
    if (run_folder(out) / f"{stem}-types.parquet").exists():
        table = replace(table, types=dict(_frame(out, f"{stem}-types").schema))
    return replace(table, notes=[Note(*note) for note in about["notes"]], path=about["path"] and Path(about["path"]))


def _write_frame(frame: pl.DataFrame, folder: Path, stem: str) -> None:
    frame.write_parquet(folder / f"{stem}.parquet", compression="lz4", statistics=False)


def _frame(out: Out, stem: str) -> pl.DataFrame:
    try:
        return pl.read_parquet(run_folder(out) / f"{stem}.parquet", glob=False, hive_partitioning=False)
    except (OSError, pl.exceptions.PolarsError):
        raise _damaged(out) from None


def _damaged(out: Out) -> VerifuseError:
    return VerifuseError(f"The run stored in {out} cannot be read. Run the command again into that folder.")
