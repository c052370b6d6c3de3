"""The register of entities in an output folder. It is part of the stored run, so the two are always in step."""

from collections.abc import Sequence
from dataclasses import dataclass, field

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

    @property
    def run(self) -> int:
        """The number of the run that follows. A replay amends the last one."""
        return self.register.run + (self.base is None)

    def evidence(self, register: Register) -> dict[str, pl.DataFrame]:
        """The tables that store the next register."""
        return _tables(register, "") | ({} if self.base is None else _tables(self.base, BASE))


def earlier_merge(out: Out | None) -> EarlierMerge:
    if out is None:
        return EarlierMerge()
    try:
        if (stored := last_merge(out)) is None:
            return EarlierMerge()
        tables = stored.inputs("files")
        register = _from_version_1(stored, tables) if stored.version == 1 else _read(stored, "")
        base = _read(stored, BASE) if stored.has(f"{BASE}register") else register
        columns = EarlierColumns.of(stored.evidence("headers"))
    except VerifuseError as error:
        raise VerifuseError(
            f"The keys of the last merge into {out} cannot be kept. {str(error).partition('. ')[0]}. Restore the "
            f"folder or upgrade verifuse; or remove its {HIDDEN} folder and its results, to start with new keys."
        ) from error
    return EarlierMerge(register, base if isinstance(out, Replay) else None, tables, columns)


def _tables(register: Register, prefix: str) -> dict[str, pl.DataFrame]:
    return {
        f"{prefix}register": register.records,
        f"{prefix}key_history": register.history,
        f"{prefix}run_number": pl.DataFrame({"run": [register.run]}),
        f"{prefix}source_names": pl.DataFrame(list(register.source_names.items()), NAMES, orient="row"),
        f"{prefix}version_1_keys": register.version_1_keys,
    }


def _read(stored: StoredRun, prefix: str) -> Register:
    return Register(
        records=stored.evidence(f"{prefix}register"),
        history=stored.evidence(f"{prefix}key_history"),
        run=stored.evidence(f"{prefix}run_number").item(),
        source_names=dict(stored.evidence(f"{prefix}source_names").rows()),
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
