"""The results of a run on a cluster. The workers write the large tables; the client never holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, cast

import polars as pl

from verifuse import cluster, runs
from verifuse.commands.explain import explain
from verifuse.errors import VerifuseError
from verifuse.inference.partitions import Partitions
from verifuse.results import ColumnType, Result
from verifuse.runs.draft import FolderDraft
from verifuse.runs.folder import run_folder
from verifuse.runs.saving import NOTES_SHOWN
from verifuse.runs.stored import write_evidence
from verifuse.tables import write_csv


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Spread(Result):
    """Has the tables of the command's usual result. A large one is read from `out` when it is used, or by `scan`."""

    holds_rows: ClassVar[bool] = False

    small: Mapping[str, pl.DataFrame | None]
    """The tables that are held here, by name."""
    large: Sequence[str] = ()
    """The names of those that the workers wrote."""
    out: Path = field(default_factory=Path)
    """The folder with the results."""

    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: table for name, table in self.small.items() if table is not None} | super().tables()

    def scan(self, name: str) -> pl.LazyFrame:
        """A large table, without loading it."""
        return _scan(run_folder(self.out), name, self.types)

    def explain(self, key: str, column: str | None = None) -> pl.DataFrame:
        """The evidence on a key or a cell of a fusion."""
        return explain(self.out, key, column)

    def _table_names(self) -> list[str]:
        return [*self.large, *self.tables()]

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("large", ()):
            return self.scan(name).collect()
        if name in vars(self).get("small", ()):
            return self.small[name]
        raise AttributeError(name)


@dataclass(frozen=True)
class Share:
    """One partition's rows of each large table, and its evidence."""

    tables: Mapping[str, pl.DataFrame]
    evidence: Mapping[str, pl.DataFrame] = field(default_factory=dict)


def save_spread(
    result: Spread, shares: Partitions[Share], pieces: cluster.Pieces, out: runs.Out | None, formats: runs.Formats
) -> Spread:
    """Have the workers write their shares into `out`, which they must see at the same path, and publish the whole."""
    out, wanted = cluster.checked_output(out, formats)
    remote = cast(cluster.Remote[Share], shares)
    large = shares.gather(_names)[0]

    def write(draft: FolderDraft) -> None:
        draft.protect(pieces.paths)
        folder = draft.hidden.resolve()
        remote.run_numbered(_write_share, folder)
        for name in large:
            for suffix in {"csv"} | wanted:
                remote.run(_join, folder, name, draft.path(f"{name}.{suffix}").resolve(), result.types)

    notes = [f"{note}." for table in pieces.heads for note in table.notes][:NOTES_SHOWN]
    result = replace(result, large=large, out=runs.as_path(out), summary=[*result.summary, *notes])
    return runs.save(result, out, sorted(wanted), also=write)


def _names(share: Share) -> list[str]:
    return list(share.tables)


def _write_share(share: Share, number: int, folder: Path) -> None:
    if not folder.is_dir():
        raise VerifuseError(f"A worker cannot see {folder.parents[2]}. Choose a folder that all machines share.")
    for name, frame in share.tables.items():
        frame.write_parquet(folder / f"large-{name}-{number:06}.parquet", compression="lz4")
    for name, frame in share.evidence.items():
        write_evidence(frame, folder, f"{number}-{name}")


def _parts(folder: Path, name: str) -> list[Path]:
    return sorted(folder.glob(f"large-{name}-*.parquet"))


def _scan(folder: Path, name: str, types: Mapping[str, ColumnType]) -> pl.LazyFrame:
    texts = pl.scan_parquet(_parts(folder, name), glob=False, hive_partitioning=False)
    typed = types.items() if name == "table" else ()
    return texts.with_columns(pl.col(c).map_batches(each.convert, each.dtype, is_elementwise=True) for c, each in typed)


def _join(folder: Path, name: str, path: Path, types: Mapping[str, ColumnType]) -> None:
    """The partitions are ranges of keys, so one after the other they are the table of a single machine."""
    if path.suffix == ".parquet":
        _scan(folder, name, types).sink_parquet(path)
        return
    with path.open("wb") as file:
        for number, part in enumerate(_parts(folder, name)):
            write_csv(pl.read_parquet(part, glob=False, hive_partitioning=False), file, header=not number)
