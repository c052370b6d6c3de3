"""The stored answers as the files that `--answers` and `--checked` take."""

from io import BytesIO
from pathlib import Path

from verifuse.errors import VerifuseError
from verifuse.runs import answers
from verifuse.tables import write_csv

NAMES = ("answers.csv", "checked.csv")


def contents(out: Path) -> dict[str, bytes]:
    """The files by name, leaving out one that would have no rows."""
    files = {}
    for name, frame in zip(NAMES, answers.stored(out), strict=True):
        if frame.height:
            write_csv(frame.select(column for column in frame if column.count()), buffer := BytesIO())
            files[name] = buffer.getvalue()
    return files


def write(out: Path, folder: Path) -> list[Path]:
    files = {folder / name: content for name, content in contents(out).items()}
    if not files:
        raise VerifuseError(f"{out} holds no answers yet. Collect some with: verifuse review {out}")
    if taken := next(filter(Path.exists, files), None):
        raise VerifuseError(f"{taken} exists, and answers are never overwritten. Move it, or export to another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
    except OSError as error:
        raise VerifuseError(f"Cannot write to {folder}: {error.strerror}. Export to another folder.") from error
    return list(files)
