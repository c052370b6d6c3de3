from concurrent.futures import ThreadPoolExecutor
from datetime import date

import polars as pl
import pytest

import verifuse
from verifuse import Lookup, VerifuseError


@pytest.fixture
def held_back(feeds, tmp_path):
    """A merge without the last 40 rows of `hr`; those rows; and the key that each should get, or None."""
    files, number = feeds
    records = verifuse.merge(files | {"hr": files["hr"][:-40]}, out=tmp_path / "out").records
    is_held = pl.int_range(len(number), eager=True).is_between(360, 399)
    key = dict(zip(number.filter(~is_held), records["key"], strict=True))
    return tmp_path / "out", files["hr"][-40:], [key.get(person) for person in number.filter(is_held)]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_new_rows_get_their_entities_keys_and_strangers_none(held_back):
    out, rows, keys = held_back
    before = contents(out)
    result = verifuse.lookup(out, rows)
    assert result.found["key"].to_list() == keys
    assert 5 < keys.count(None) < 35
    assert (result.found["probability"] > 0.5).to_list() == [key is not None for key in keys]
    assert result.figures["source"] == "hr"
    found = result.comparisons.join(result.found.drop_nulls("key"), "row")
    assert set(found.filter(column="born")["agreement"]) == {"equal"}  # 04.03.1970 is read day first
    assert found.filter(agreement="equal")["weight"].min() > 0
    assert contents(out) == before


def test_a_record_gets_the_same_answer_alone_in_a_file_and_in_threads(held_back):
    out, rows, _ = held_back
    finder = Lookup(out)
    together = finder.find(pl.concat([rows, rows])).found["key", "probability"].rows()
    with ThreadPoolExecutor(3) as pool:
        alone = [(found.key, found.probability) for found in pool.map(finder.find_one, rows.rows(named=True))]
    assert together == alone * 2


def test_a_record_from_elsewhere_may_have_any_known_headers_and_typed_values(held_back, feeds, people):
    finder = Lookup(held_back[0])
    person = feeds[0]["crm"].row(0, named=True)
    key = finder.find_one(person).key
    found = finder.find_one({"NAME": person["name"][:-1], "dob": date.fromisoformat(person["born"]), "shoe": 42})
    assert key is not None and found.key == key
    assert {each.column for each in found.evidence} == {"name", "born"}
    assert finder.find_one({"name": "Zygmunt Xu", "born": "1901-01-01"}).key is None
    assert finder.find_one({"name": None, "born": " "}) == finder.find_one({"name": "??"})
    assert finder.find(people.head(0)).found.is_empty()


def test_a_stored_record_is_found_where_the_user_has_put_it(feeds, tmp_path):
    files, _ = feeds
    records = verifuse.merge(files).records.head(1).select("source", "record", key=pl.lit("mine"))
    verifuse.merge(files, records=records, out=tmp_path)
    assert Lookup(tmp_path).find_one(files["crm"].row(0, named=True))[:2] == ("mine", 1)


def test_a_merge_by_key_is_searched_by_key(table, tmp_path):
    files = {name: table("id|name", "aB1|Acme", "Ab1|Globex", "C2|Initech") for name in "ab"}
    keys = verifuse.merge(files, key="id", out=tmp_path).records["key"]
    found = verifuse.lookup(tmp_path, table("ID|name", "Ab1|x", "c2|y", "D3|Initech", "|Acme")).found
    assert found["key"].to_list() == [keys[1], "C2", None, None]
    with pytest.raises(VerifuseError, match="goes by 'id'"):
        verifuse.lookup(tmp_path, table("name", "Acme"))


def test_the_controls_of_the_merge_bind_the_lookup(feeds, tmp_path):
    files = {name: feeds[0][name] for name in ("crm", "web")}
    key = verifuse.merge(files, identifier="born", no_duplicates="crm", out=tmp_path).records["key"][0]
    finder = Lookup(tmp_path)
    person = files["crm"].row(0, named=True)
    assert finder.find_one({"name": "Somebody Else", "born": person["born"]}).key == key
    assert finder.find_one(person | {"born": "1901-01-01"}, "web").key is None
    assert finder.find_one(person | {"born": None}, "crm").key is None


def test_a_loaded_merge_tells_when_it_is_out_of_date_and_outlives_other_commands(held_back, table):
    out, rows, keys = held_back
    finder = Lookup(out)
    assert finder.is_current()
    verifuse.fuse(table("id|x", "1|a"), key="id", out=out)
    assert not finder.is_current()
    assert finder.find(rows).found["key"].to_list() == Lookup(out).find(rows).found["key"].to_list() == keys


def test_the_command_prints_or_writes_elsewhere(held_back, cli, tmp_path):
    _, rows, keys = held_back
    rows.write_csv(tmp_path / "new.csv")
    assert next(filter(None, keys)) in cli("lookup", "out", "hr=new.csv").stdout
    assert cli("lookup", "out", "new.csv", "-o", "found").returncode == 0
    assert pl.read_csv(tmp_path / "found" / "found.csv")["key"].to_list() == keys
    assert (tmp_path / "found" / "summary.json").exists()


def test_what_cannot_be_searched_is_refused(held_back, table, tmp_path):
    out, rows, _ = held_back
    verifuse.fuse(table("id|x", "1|a"), key="id", out=tmp_path / "fused")
    for call, message in [
        (lambda: verifuse.lookup(out, rows, out=out), "would replace the merge"),
        (lambda: verifuse.lookup(out, table("colour", "red")), "has none of the merge's columns"),
        (lambda: Lookup(out).find_one({"name": "x"}, "shop"), "no source 'shop'"),
        (lambda: Lookup(tmp_path / "fused"), "a run of fuse, and no merge"),
        (lambda: Lookup(tmp_path / "nothing"), "holds no run"),
    ]:
        with pytest.raises(VerifuseError, match=message):
            call()
