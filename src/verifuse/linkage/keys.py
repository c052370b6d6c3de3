"""The key of each group of records: the user's, the one it had before, a shared identifier, or a record's id."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from verifuse.inference.arrays import Ints
from verifuse.linkage.records import Records
from verifuse.linkage.register import lineage, roles
from verifuse.linkage.register.ids import among, as_ids, as_numbers, find_records, unused
from verifuse.linkage.register.register import Register


@dataclass(frozen=True)
class Identifier:
    """A column that several sources share, and whose values tell the groups apart, such as an article number."""

    column: str
    values: pl.Series
    """For each record, the value of its group. Null if the group has none, or several, or shares it with another."""


def shared_identifier(records: Records, group: Ints) -> Identifier | None:
    """The one that names the most records."""
    shared = [name for name in sorted(records.columns) if records.fillers[name] > 1]
    found = [_identifier(records, name, group) for name in shared if roles.is_public_code(records.frame[name])]
    found = [each for each in found if records.meanings(each.column).kind not in ("date", "time", "phone")]
    return max(found, key=lambda identifier: identifier.values.count(), default=None)


def name_groups(
    ids: pl.Series, group: Ints, register: Register, identifier: Identifier | None, given: pl.Series | None = None
) -> pl.Series:
    """Each record's key. `given` has the key that the user gives a record's group, or null.

    New groups are named by the identifier if it names all groups, or if it named most of those that have a key.
    """
    _, first, of_record = np.unique(group, return_index=True, return_inverse=True)
    keys = pl.repeat(None, len(first), dtype=pl.String, eager=True)
    if given is not None:
        keyed = given.is_not_null().arg_true()[::-1]
        keys.scatter(of_record[keyed], given.gather(keyed))
    if register.records.height:
        members = register.entries(ids).with_columns(group=of_record)
        heirs = lineage.inherit(members.filter(keys.is_null().gather(of_record)))
        heirs = heirs.filter(~among(heirs["key"], keys.drop_nulls()))
        keys.scatter(heirs["group"], heirs["key"])

    used = pl.concat([register.used_keys(), keys.drop_nulls()])
    if identifier is not None:
        own = identifier.values.gather(first)
        is_custom = (own == keys).sum() > keys.count() / 2 if keys.count() else not own.has_nulls()
        if is_custom:
            keys = keys.fill_null(own.set(among(own, used).fill_null(False), None))
    new = keys.is_null().arg_true()
    return keys.scatter(new, unused(ids.gather(first[new]), used)).gather(of_record).alias("key")


def todays_keys(
    written: pl.Series, records: Records, keys: pl.Series, register: Register, identifier: Identifier | None
) -> dict[str, str]:
    """The key that each of these distinct keys means today, where that is another.

    A key that was merged leads to where its records are now. So do a record's id and the value of an identifier, which
    a run into another folder may have used as a key. A retired key leads nowhere.
    """
    if written.is_empty():
        return {}
    ended = written.filter(~among(written, keys))
    never_used = ended.filter(~among(ended, register.used_keys()))
    merged = register.history.filter(pl.col("old").is_in(ended.implode()), change="merged").reverse()
    members = register.records.select("key", "record")
    inheriting = members.filter(among(members["record"], as_numbers(merged["record"])))["key"]
    members = members.filter(pl.col("key").is_in(pl.concat([ended, inheriting]).implode()))
    members = members.with_columns(as_ids(members["record"]))
    # The record that a merger names may have left since. The others of its entity then tell where that is.
    companions = merged.join(members, on="record").select("old", "key").join(members, on="key")
    leads = pl.concat(
        [
            members.filter(pl.col("key").is_in(ended.implode())),
            merged.select(key="old", record="record"),
            companions.select(key="old", record="record").sort("record"),
            pl.DataFrame({"key": never_used, "record": never_used}),
        ]
    )
    leads = leads.select("key", today=keys.gather(find_records(records.named, leads["record"])))

    found = dict(leads.drop_nulls().unique("key", keep="first").rows())
    if identifier is not None:
        named = pl.DataFrame([identifier.values, keys]).filter(identifier.values.is_in(never_used.implode()))
        found = dict(named.rows()) | found
    return found


def _identifier(records: Records, name: str, group: Ints) -> Identifier:
    said = pl.DataFrame({"group": group, "code": records.meanings(name).codes, "text": records.cells(name)})
    values = said.filter(pl.col("code") >= 0).group_by("group", "code").agg(pl.col("text").min())
    values = values.filter(pl.col("group").is_unique(), pl.col("code").is_unique())
    values = values.filter(pl.col("text").str.to_lowercase().is_unique())
    return Identifier(name, said.select("group").join(values, on="group", how="left", maintain_order="left")["text"])
