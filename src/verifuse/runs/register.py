"""The register of entities in an output folder. It is part of the stored run, so the two are always in step."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from verifuse.errors import VerifuseError
from verifuse.linkage.register.ids import content_digests
from verifuse.linkage.register.register import RECORDS, Register
from verifuse.runs.draft import HIDDEN
from verifuse.runs.folder import Out, Replay
from verifuse.runs.stored import StoredRun, last_merge
from verifuse.schema.earlier import EarlierColumns
from verifuse.tables import PLACE_SCHEMA, Table

BASE = "base_"
NAMES = pl.Schema({"old": pl.String, "new": pl.String})


@dataclass(frozen=True)
class EarlierMerge:
    """What a merge takes over from the last one into its folder."""

    register: Register = field(default_factory=Register)
    base: Register | None = None
    """Only for a replay: the register as the command left it, before the review app saved any round. Keys are chosen
    from this one, so that an answer that is taken back gives the keys back."""
    tables: Sequence[Table] = ()
    columns: EarlierColumns = field(default_factory=EarlierColumns)
    stored: StoredRun | None = None
    """Only for a cluster, whose workers read the records and the history from it. `register` then has neither."""

    @property
    def run(self) -> int:
        """The number of the run that follows. A replay amends the last one."""
        return self.register.run + (self.base is None)

    def evidence(self, register: Register) -> dict[str, pl.DataFrame]:
        """The tables that store the next register."""
        return _tables(register, "") | ({} if self.base is None else _tables(self.base, BASE))


@dataclass(frozen=True)
class RegisterPart:
    """The register of one partition of a cluster, or the whole of one machine's, with the rows that it points to."""

    register: Register
    tables: Sequence[Table]


def earlier_merge(out: Out | None, *, for_cluster: bool = False) -> EarlierMerge:
    if out is None:
        return EarlierMerge()
    try:
        if (stored := last_merge(out)) is None:
            return EarlierMerge()
        columns = EarlierColumns.of(stored.evidence("headers"))
        if for_cluster:
            heading = Register(run=1) if stored.version == 1 else _heading(stored, stored.partitions()[0])
            return EarlierMerge(heading, columns=columns, stored=replace(stored, folder=stored.folder.resolve()))
        whole = _whole([read_part(stored, prefix) for prefix in stored.partitions()])
        base = _read(stored, BASE) if stored.has(f"{BASE}register") else whole.register
    except VerifuseError as error:
        raise VerifuseError(
            f"The keys of the last merge into {out} cannot be kept. {str(error).partition('. ')[0]}. Restore the "
            f"folder or upgrade verifuse; or remove its {HIDDEN} folder and its results, to start with new keys."
        ) from error
    return EarlierMerge(whole.register, base if isinstance(out, Replay) else None, whole.tables, columns)


def read_part(stored: StoredRun, prefix: str) -> RegisterPart:
    if prefix:
        names = stored.evidence(f"{prefix}input_names")["name"]
        frames = (stored.evidence(f"{prefix}input_{number}") for number in range(len(names)))
        tables = [Table(name, name, frame, PLACE_SCHEMA.to_frame()) for name, frame in zip(names, frames, strict=True)]
    else:
        tables = stored.inputs("files")
    return RegisterPart(_from_version_1(stored, tables) if stored.version == 1 else _read(stored, prefix), tables)


def input_evidence(tables: Sequence[Table], rows: Sequence[pl.Series]) -> dict[str, pl.DataFrame]:
    """A partition's rows, with their numbers in their sources. One machine stores them as its input."""
    evidence = {"input_names": pl.DataFrame({"name": [table.name for table in tables]})}
    for number, (table, own) in enumerate(zip(tables, rows, strict=True)):
        evidence |= {f"input_{number}": table.frame, f"input_rows_{number}": own.to_frame("row")}
    return evidence


def input_tables(stored: StoredRun) -> Sequence[Table]:
    """A merge's input in the order of its rows, wherever it ran."""
    parts = stored.partitions()
    if not parts[0]:
        return stored.inputs("files")
    tables = []
    for number, table in enumerate(_whole([read_part(stored, prefix) for prefix in parts]).tables):
        rows = pl.concat(stored.evidence(f"{prefix}input_rows_{number}")["row"] for prefix in parts)
        tables.append(replace(table, frame=table.frame[rows.arg_sort()]))
    return tables


def _whole(parts: Sequence[RegisterPart]) -> RegisterPart:
    """The parts as one, with each source's rows one below the other."""
    first, *others = parts
    if not others:
        return first
    above = {table.name: 0 for table in first.tables}
    records = []
    for part in parts:
        offset = pl.col("source").replace_strict(above, default=0, return_dtype=pl.UInt32)
        records.append(part.register.records.with_columns(pl.col("row") + offset))
        above = {table.name: above[table.name] + table.frame.height for table in part.tables}
    history = pl.concat(part.register.history for part in parts).sort("run", maintain_order=True)
    by_source = zip(*(part.tables for part in parts), strict=True)
    tables = [replace(own[0], frame=pl.concat(table.frame for table in own)) for own in by_source]
    return RegisterPart(replace(first.register, records=pl.concat(records), history=history), tables)


def _tables(register: Register, prefix: str) -> dict[str, pl.DataFrame]:
    return {
        f"{prefix}register": register.records,
        f"{prefix}key_history": register.history,
        f"{prefix}run_number": pl.DataFrame({"run": [register.run]}),
        f"{prefix}source_names": pl.DataFrame(list(register.source_names.items()), NAMES, orient="row"),
        f"{prefix}version_1_keys": register.version_1_keys,
    }


def _heading(stored: StoredRun, prefix: str) -> Register:
    """A register without the tables that grow."""
    source_names = dict(stored.evidence(f"{prefix}source_names").rows())
    return Register(run=stored.evidence(f"{prefix}run_number").item(), source_names=source_names)


def _read(stored: StoredRun, prefix: str) -> Register:
    return replace(
        _heading(stored, prefix),
        records=stored.evidence(f"{prefix}register"),
        history=stored.evidence(f"{prefix}key_history"),
        version_1_keys=stored.evidence(f"{prefix}version_1_keys"),
    )


def _from_version_1(stored: StoredRun, tables: Sequence[Table]) -> Register:
    """Version 1 had no register. Its ids were digests of the rows, and the evidence tells each row's key."""
    place = PLACE_SCHEMA.names()
    rows = stored.evidence("rows").unique(place)
    keys = rows.select(*(pl.col(name).cast(kind) for name, kind in PLACE_SCHEMA.items()))
    keys = keys.with_columns(stored.evidence("keys")["key"].gather(rows["item"]))
    records = []
    for table in tables:
        digests = content_digests(table.name, table.frame)
        keyed = table.places.join(keys, on=place, how="left", nulls_equal=True, maintain_order="left")
        own = keyed.select("key", digests, record=digests, source=pl.lit(table.name), born=1, identity=None)
        records.append(own.with_row_index("row").unique("digest", keep="first").sort("digest"))
    known = pl.concat(records).select(RECORDS.names()).cast(RECORDS)
    inferred = known.clear() if stored.inputs("records") else known
    return Register(known, run=1, version_1_keys=inferred.select("record", "key"))
