"""Run after run into one folder, an entity keeps its key."""

import json
import subprocess
import sys
import threading

import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError, runs

CRM = "id|name|email", "C1|Ann Varga|ann@example.org", "C2|Bo Quist|bo@example.org", "C3|Cy Marsh|cy@example.org"
SHOP = "account|name|email", "9001|Ann Varga|ann@example.org", "9002|Bo Quist|bo@example.org", "9004|Ed Pike|"


@pytest.fixture
def files(table):
    return {"crm": table(*CRM), "shop": table(*SHOP)}


def keys(result):
    return result.records["key"].to_list()


def changes(result):
    return result.key_changes.select("old", "new", "change").rows()


def test_edits_change_cells_and_no_key(files, out):
    def week(number):
        crm = files["crm"].with_columns(phone=pl.format(f"555-0{number}0{{}}", pl.int_range(3)))
        return verifuse.merge(files | {"crm": crm}, out=out)

    first, second = week(1), week(2)
    assert second.records.equals(first.records.with_columns(second.records["confidence"]))
    assert second.details["changed"]["column"].to_list() == ["phone"] * 3
    assert (out / "key_changes.csv").read_text() == "old,new,change,record\n"
    assert json.loads((out / "summary.json").read_text())["figures"]["edited_records"] == 3


def test_an_entity_outlives_the_record_that_named_it(files, out):
    first = verifuse.merge(files, out=out)
    second = verifuse.merge(files | {"crm": files["crm"][1:]}, out=out)
    assert keys(second) == keys(first)[1:]
    assert changes(second) == []


def test_on_a_merge_the_older_key_lives_on(files, out, pair):
    ed = keys(verifuse.merge(files | {"crm": files["crm"][:2]}, out=out))[-1]
    second = verifuse.merge(files, out=out)
    third = verifuse.merge(files, checked=pair(second, ("crm", 3), ("shop", 3), "yes"), out=out)
    assert keys(third)[2] == keys(third)[5] == ed
    assert changes(third) == [(keys(second)[2], ed, "merged")]


def test_on_a_split_the_larger_part_keeps_the_key(files, out, pair):
    files["web"] = files["shop"].drop("account")
    first = verifuse.merge(files, out=out)
    checked = [pair(first, ("crm", 1), (source, 1), "no") for source in ("shop", "web")]
    second = verifuse.merge(files, checked=checked, out=out)
    assert keys(second)[1:] == keys(first)[1:]
    assert changes(second) == [(keys(first)[0], keys(second)[0], "split")]


def test_a_retired_key_waits_for_its_own_entity(files, out, table):
    first = verifuse.merge(files, out=out)
    second = verifuse.merge(files | {"crm": table(*CRM[:3], "C3|Zed Olsen|zed@example.org")}, out=out)
    assert keys(second)[2] not in keys(first)
    assert changes(second) == [(keys(first)[2], None, "retired")]
    third = verifuse.merge(files, out=out)
    assert keys(third) == keys(first)
    assert third.key_history.select("run", "old").rows() == [(2, keys(first)[2]), (3, keys(second)[2])]


def test_a_shared_identifier_stays_the_key_when_a_row_lacks_it(table, out):
    one, other = table("sku|name", "A-1|Lamp", "B-2|Chair"), ("sku|name", "A-1|Lamp", "B-2|Chair", "C-3|Rug")
    assert verifuse.merge([one, table(*other)], out=out).table.columns == ["sku", "name"]
    later = verifuse.merge([one, table(*other, "D-4|Sofa", "|Vase")], out=out).table
    assert later.drop_nulls("sku")["key"].to_list() == ["A-1", "B-2", "C-3", "D-4"]


def test_a_named_key_that_ends_is_listed(files, out):
    verifuse.merge(files, key="name", out=out)
    later = verifuse.merge(files | {"shop": files["shop"][:2]}, key="name", out=out)
    assert changes(later) == [("Ed Pike", None, "retired")]


def test_own_id_is_checked(files, out):
    assert verifuse.merge(files, own_id=["shop=Account", "id"]).table.height == 4
    with pytest.raises(VerifuseError, match="No file has the id column 'nr'"):
        verifuse.merge(files, own_id="nr", out=out)
    assert not out.exists()


def test_keys_outlive_another_command_whose_table_stands_alone(files, out):
    verifuse.merge({"shop": files["shop"], "web": files["shop"]}, out=out)
    first = verifuse.merge(files | {"web": files["shop"]}, out=out)
    for _ in range(2):
        verifuse.fuse(files["crm"], key="id", out=out)
    assert not {"records.csv", "columns.csv", "key_changes.csv"} & {path.name for path in out.iterdir()}
    assert keys(verifuse.merge(files, out=out)) == keys(first)[:6]


def test_a_damaged_register_is_refused(files, out):
    verifuse.merge(files, out=out)
    (out / ".verifuse/run/evidence-register.parquet").write_text("?")
    with pytest.raises(VerifuseError, match=r"keys of the last merge .* cannot be kept"):
        verifuse.merge(files, out=out)


def test_review_sees_the_same_keys_and_adds_to_the_changes(files, out, review, pair):
    verifuse.merge(files, out=out)
    week = verifuse.merge({"crm": files["crm"].with_columns(batch=2), "shop": files["shop"][:2]}, out=out)
    assert review().records.equals(week.records)
    joined = review(pair(week, ("crm", 1), ("crm", 3), "yes"))
    assert [change for *_, change in changes(joined)] == ["retired", "merged"]
    undone = review()
    assert keys(undone) == keys(week)
    assert changes(undone)[:2] == changes(joined)


def test_runs_at_once_build_on_each_other(files, out):
    threads = [threading.Thread(target=verifuse.merge, args=[files], kwargs={"out": out}) for _ in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert runs.evidence(out, "run_number").item() == 3


KILLED = """
import itertools, os, shutil, sys, verifuse
from verifuse import runs
out, *files = sys.argv[1:]
copies = itertools.count()
def copy(event, _):
    if event in ("os.rename", "os.remove", "os.rmdir") and copies:
        shutil.copytree(out, f"{out}-{next(copies)}")
sys.addaudithook(copy)
verifuse.merge(files, out=out)
os._exit(0)
"""


def test_a_kill_at_any_step_leaves_the_register_and_the_results_in_step(files, out, write):
    """A copy of the folder before each move or removal is what a kill at that moment would leave."""
    paths = [write(f"{name}.csv", frame.write_csv()) for name, frame in files.items()]
    verifuse.merge(paths, out=out)
    write("shop.csv", files["shop"][:2].write_csv())
    subprocess.run([sys.executable, "-c", KILLED, out, *paths], check=True)
    seen = set()
    for left in out.parent.glob("out-*"):
        register = runs.evidence(left, "register").drop_nulls("row")
        table, records, retired = (pl.read_csv(left / f"{name}.csv") for name in ("table", "records", "key_changes"))
        assert set(register["key"]) == set(table["key"]) == set(records["key"])
        seen.add((runs.evidence(left, "run_number").item(), table.height, retired.height))
    assert seen == {(1, 4, 0), (2, 3, 1)}
