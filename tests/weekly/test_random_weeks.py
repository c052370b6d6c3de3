"""Random weeks of edits, additions, deletions and answers: nothing changes or lapses without being listed."""

import random
from collections import defaultdict

import polars as pl
import pytest

import verifuse
from verifuse.feedback import PAIR

WEEKS = 5
FIELDS = ("name", "town", "born", "pay")


class World:
    """Two sources' rows by person. `crm` has ids of its own, and `shop` only row numbers."""

    def __init__(self, people, seed):
        self.rng = random.Random(seed)
        self.people = people[:60].to_dicts()
        self.rows = {source: {n: self.people[n] for n in self.rng.sample(range(60), 30)} for source in ("crm", "shop")}

    def change(self, week):
        for rows in self.rows.values():
            for number in self.rng.sample(sorted(rows), 3):
                del rows[number]
            for number in self.rng.sample(range(60), 6):
                rows.setdefault(number, self.people[number])
            for number in self.rng.sample(sorted(rows), 4):
                field = self.rng.choice(FIELDS)
                rows[number] = rows[number] | {field: self.rng.choice([None, rows[number][field], f"x{week}{number}"])}

    def export(self, week):
        """The files, and the person of each row."""
        files, persons = {}, []
        for source, rows in self.rows.items():
            numbers = self.rng.sample(sorted(rows), len(rows))
            ids = [f"C{7 * number + 100}" for number in numbers] if source == "crm" else range(1, len(numbers) + 1)
            frame = pl.DataFrame([rows[number] for number in numbers]).select(pl.Series(f"{source} id", ids), *FIELDS)
            files[source] = frame.with_columns(pl.lit(f"2027-01-0{week + 1}").alias(f"{source} export"))
            persons += numbers
        return files, persons


@pytest.mark.parametrize("seed", range(3))
def test_random_weeks(people, seed, out):
    world = World(people, seed)
    pairs, cells, last = [], [], None
    person_of_record, persons_of_key = {}, defaultdict(set)
    for week in range(WEEKS):
        files, persons = world.export(week)
        checked = [pl.DataFrame(pairs, [*PAIR, "label"], orient="row"), pl.DataFrame(cells)] if week else None
        result = verifuse.merge(files, checked=checked, out=out)
        records = result.records.with_columns(person=pl.Series(persons))
        key_of = dict(records.select("record", "key").rows())

        for record, person in records.select("record", "person").rows():
            assert person_of_record.setdefault(record, person) == person
        for key, members in records.group_by("key").agg("person").rows():
            assert not persons_of_key[key] or persons_of_key[key].intersection(members)
            persons_of_key[key].update(members)

        if last is not None:
            listed = set(result.key_changes.select("old", "new").rows())
            moves = {(key, key_of.get(record, key)) for record, key in last.select("record", "key").rows()}
            assert {(old, new) for old, new in moves if old != new} <= listed
            assert set(last["key"]) - set(records["key"]) <= {old for old, _ in listed}
            stayed = last.join(records, on=["source", "person"])
            assert (stayed["record"] == stayed["record_right"]).mean() > 0.9

        lapsed = [] if result.lapsed is None else result.lapsed.to_dicts()
        for _, left, _, right, label in pairs:
            if left in key_of and right in key_of:
                assert (key_of[left] == key_of[right]) == (label == "yes")
            else:
                assert any((row["left"], row["right"]) == (left, right) for row in lapsed)
        for check in cells:
            assert (check["value"] in result.table["town"]) != any(row["value"] == check["value"] for row in lapsed)

        # Each record is spoken of once, so that the answers cannot contradict each other.
        spoken_of = {end for pair in pairs for end in pair}
        free = records.filter(~pl.col("record").is_in(spoken_of)).sample(fraction=1, shuffle=True, seed=week)
        together = free.filter(pl.col("key").is_duplicated()).sort("key")
        parted = together.filter(key=together["key"][world.rng.randrange(together.height)])[:2]
        joined = free.filter(~pl.col("key").is_in(parted["key"].implode()))[:2]
        for ends, label in [(parted, "no"), (joined, "yes")]:
            pairs.append([*ends.select("source", "record").row(0), *ends.select("source", "record").row(1), label])
        unchecked = sorted(set(records["key"]) - {check["key"] for check in cells})
        for number, key in enumerate(world.rng.sample(unchecked, 5)):
            cells.append({"key": key, "column": "town", "value": f"Checked {week} {number}"})
        last = records
        world.change(week)
