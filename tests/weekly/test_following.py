"""Which of this week's records are last week's."""

import random

import polars as pl
import pytest

from verifuse.linkage.register.register import Register
from verifuse.linkage.register.sources import follow_sources
from verifuse.tables import Table


def origins(*weeks, own_id=None, names=None):
    """For each row of the last week, the row of the first week that it is taken for, or None."""
    register, before, ids = Register(), [], []
    for number, frame in enumerate(weeks):
        table = Table.of(frame.cast(pl.String), names[number] if names else "crm")
        followed = follow_sources([table], register, before, {table.name: own_id} if own_id else {})
        (source,) = followed.sources
        assert source.ids.is_unique().all()
        today = source.named().with_columns(key="record", row=source.first_row)
        register, before = register.after(today, before, followed.changes.source_names, number + 1), [table]
        ids.append(source.ids.gather(source.of_row).to_list())
    first = {record: row for row, record in enumerate(ids[0])}
    return [first.get(record) for record in ids[-1]]


OTHERS = ("Cy Marsh|Hull", "Di Olsen|Bath")
CASES = {
    "an edit without an id": (
        ("name|city", "Ann Varga|Leeds", *OTHERS),
        ("name|city", *OTHERS, "Ann Varga|York"),
        [1, 2, 0],
    ),
    "a mended slip": (("name|city", "Anm Varga|Leeds", *OTHERS), ("name|city", "Ann Varga|Leeds", *OTHERS), [0, 1, 2]),
    "a stranger in the same town": (
        ("name|city", "Ann Varga|Leeds", *OTHERS),
        ("name|city", "Zed Pike|Leeds", *OTHERS),
        [None, 1, 2],
    ),
    "a marriage and a move, under one id": (
        ("id|name|city", "C17|Ann Varga|Leeds", "C25|Cy Marsh|Hull"),
        ("id|name|city", "C17|Ann Smith|York", "C25|Cy Marsh|Hull"),
        [0, 1],
    ),
    "an id given to a stranger": (
        ("id|name|city", "C17|Ann Varga|Leeds", "C25|Cy Marsh|Hull"),
        ("id|name|city", "C17|Zed Pike|Leeds", "C25|Cy Marsh|Hull"),
        [None, 1],
    ),
    "a namesake with an id of her own": (
        ("id|name|city", "C17|Ann Varga|Leeds", "C25|Cy Marsh|Hull"),
        ("id|name|city", "C31|Ann Varga|Leeds", "C25|Cy Marsh|Hull"),
        [None, 1],
    ),
    "row numbers after a deletion": (
        ("id|name|size", "1|Red shirt|S", "2|Red shirt|M", "3|Red shirt|L", "4|Blue cap|M"),
        ("id|name|size", "1|Red shirt|M", "2|Red shirt|L", "3|Blue cap|M"),
        [1, 2, 3],
    ),
    "row numbers of other rows": (
        ("n|lat|lon", "1|50.1|8.6", "2|48.2|11.5"),
        ("n|lat|lon", "1|41.9|12.4", "2|52.5|13.4"),
        [None, None],
    ),
    "new ids for all": (
        ("id|name|city", "C17|Ann Varga|Leeds", "C25|Cy Marsh|Hull"),
        ("id|name|city", "X9|Cy Marsh|Hull", "X4|Ann Varga|Leeds"),
        [1, 0],
    ),
    "prices that trade places": (("sku|price", "A-7|5", "B-9|6"), ("sku|price", "A-7|6", "B-9|5"), [0, 1]),
    "orders of one customer": (
        ("order id|customer|state", "507|Ann Varga|sent", "512|Ann Varga|open", "520|Cy Marsh|open"),
        ("order id|customer|state", "507|Ann Varga|paid", "512|Ann Varga|sent", "520|Cy Marsh|open"),
        [0, 1, 2],
    ),
    "new prices and times for all": (
        ("name|price|seen", "Lamp|39|09:01", "Chair|149|09:02", "Rug|89|09:03"),
        ("name|price|seen", "Rug|91|17:21", "Lamp|41|17:22", "Chair|139|17:23"),
        [2, 0, 1],
    ),
    "the next model": (
        ("title|brand", "Galaxy S23|Samsung", "Pixel 8|Google"),
        ("title|brand", "Galaxy S24|Samsung", "Pixel 8|Google"),
        [None, 1],
    ),
    "renamed, added and dropped columns": (
        ("name|city|fax", "Ann Varga|Leeds|1", "Cy Marsh|Hull|1"),
        ("Town|Customer|batch", "Hull|Cy Marsh|b", "Leeds|Ann Varga|b"),
        [1, 0],
    ),
    "capitals": (("name|city", *OTHERS), ("name|city", *map(str.upper, OTHERS)), [0, 1]),
    "two that cannot be told apart": (
        ("name|sum", "Ann Varga|5", "Ann Varga|6", "Cy Marsh|9", "Di Olsen|3", "Ed Pike|4"),
        ("name|sum", "Ann Varga|7", "Ann Varga|8", "Cy Marsh|9", "Di Olsen|3", "Ed Pike|4"),
        [None, None, 2, 3, 4],
    ),
    "an emptied file": (("name|city", *OTHERS), ("name|city",), []),
    "a file that was empty": (("name|city",), ("name|city", *OTHERS), [None, None]),
}


@pytest.mark.parametrize(("before", "after", "expected"), CASES.values(), ids=CASES)
def test_small_files(table, before, after, expected):
    assert origins(table(*before), table(*after)) == expected


def test_a_named_id_is_believed(table):
    weeks = table("name|nr", "Acme Ltd|7", "Borg AG|9"), table("name|nr", "Zenith plc|7", "Borg AG|8")
    assert origins(*weeks, own_id="nr") == [0, None]


def test_old_content_beside_its_edit_gets_an_id_of_its_own(table):
    first, edited = "Ann Varga|Leeds", "Ann Varga|York"
    weeks = [table("name|city", *rows, *OTHERS) for rows in ([first], [edited], [edited, first])]
    assert origins(*weeks) == [0, None, 1, 2]


def test_a_record_that_was_away_returns(table):
    here = "C25|Cy Marsh|Hull"
    for back, expected in [("C17|Ann Varga|Leeds", 0), ("C17|Ann Varga|York", 0), ("C17|Zed Pike|Leeds", None)]:
        weeks = [table("id|name|city", *rows) for rows in (["C17|Ann Varga|Leeds", here], [here], [back, here])]
        assert origins(*weeks) == [expected, 1]


def test_a_file_with_the_date_in_its_name_is_followed(people):
    rows = people.drop("number")
    assert origins(rows, rows[5:], rows[9:], names=["crm-01", "crm-08", "crm-15"]) == list(range(9, 300))


@pytest.mark.parametrize("numbered", [False, True])
def test_a_busy_week(people, numbered):
    """Rows leave, join, move and are edited, under a new export date."""
    rng = random.Random(3)

    def export(rows, day):
        rows = rows.drop("number").with_columns(exported=pl.lit(day))
        return rows.with_row_index("id", 1) if numbered else rows

    later = people[30:].sample(fraction=1, shuffle=True, seed=1)
    edits = [{**row, rng.choice(["town", "born", "pay"]): f"{row['number']}x"} for row in later[:90].to_dicts()]
    later = pl.concat([pl.DataFrame(edits), later[90:]])
    expected = [number if number < 270 else None for number in later["number"]]
    assert origins(export(people[:270], "2027-01-02"), export(later, "2027-01-09")) == expected


def test_other_people_under_the_same_ids_are_new(people):
    one, other = (part.drop("number").with_row_index("id", 1) for part in (people[:150], people[150:]))
    assert set(origins(one, other)) == {None}
