"""The stored answers as the files that `--answers` and `--checked` take."""

from io import BytesIO
from pathlib import Path

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.runs import answers
from verifuse.tables import write_csv

NAMES = ("answers.csv", "checked.csv")


def content(frame: pl.DataFrame) -> bytes:
    """Only the columns that some row uses; without rows, all of them."""
    buffer = BytesIO()
    write_csv(frame.select(column for column in frame if column.count() or frame.is_empty()), buffer)
    return buffer.getvalue()


def tables(out: Path) -> dict[str, pl.DataFrame]:
    return dict(zip(NAMES, answers.stored(out), strict=True))


def write(out: Path, folder: Path) -> list[Path]:
    files = {folder / name: content(frame) for name, frame in tables(out).items() if frame.height}
    if not files:
        raise VerifuseError(f"{out} holds no answers yet. Collect some with: verifuse review {out}")
    if taken := next(filter(Path.exists, files), None):
        raise VerifuseError(f"{taken} exists, and answers are never overwritten. Move it, or export to another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, data in files.items():
            path.write_bytes(data)
    except OSError as error:
        raise VerifuseError(f"Cannot write to {folder}: {error.strerror}. Export to another folder.") from error
    return list(files)
