"""A file that is read in parts gives the rows, row numbers and notes of the whole."""

import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from verifuse.cluster import splitting
from verifuse.tables import read, stack
from verifuse.tables.address import Address

ROWS = range(600)
FILES = {
    "plain.csv": "id,name\n" + "".join(f"{n},name {n}\n" for n in ROWS),
    "breaks.csv": "id,name\r\n" + "".join(f'{n},"say ""{n}"",\nand\n""more"""\r\n' for n in ROWS),
    "inches.csv": "id;name;note\n" + "".join(f'{n};{n}" pipe;"a\nb"\n' for n in ROWS),
    "framed.csv": "Prices\n\nid,name,price\n" + "".join(f"{n},name {n},1\n" for n in ROWS) + "Total,,600",
    "declared.csv": "sep=;\nid;name\n" + "".join(f"{n};name, {n}\n" for n in ROWS),
    "gaps.tsv": "id\tname\n" + "".join(f"{n}\tname {n}\n" + "\n" * (n % 7 == 0) for n in ROWS),
    "objects.jsonl": "".join(json.dumps({"id": n, "name": f'{n}" pipe'}) + "\n" for n in ROWS),
}


def assert_parts_make_the_whole(path):
    parts = splitting.split_file(Address(str(path)), 100)
    assert len(parts) > 3
    joined = stack([part.read() for part in parts])
    whole = read(path)
    assert_frame_equal(joined.frame, whole.frame)
    assert_frame_equal(joined.places, whole.places)
    assert sorted(map(str, joined.notes)) == sorted(map(str, whole.notes))
    assert joined.types == whole.types


@pytest.mark.parametrize("name", FILES)
def test_text(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name].encode())
    assert_parts_make_the_whole(tmp_path / name)


def test_parquet(tmp_path):
    pl.DataFrame({"id": ROWS, "price": 1.5}).write_parquet(tmp_path / "a.parquet", row_group_size=70)
    assert_parts_make_the_whole(tmp_path / "a.parquet")


def test_utf16_is_read_whole(tmp_path):
    (tmp_path / "a.csv").write_text(FILES["plain.csv"], "utf-16")
    [part] = splitting.split_file(Address(str(tmp_path / "a.csv")), 100)
    assert part.read().frame.height == len(ROWS)
