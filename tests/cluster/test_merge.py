import random

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import verifuse
from verifuse.cluster import pieces
from verifuse.linkage.neighbours import ScoredPairs
from verifuse.pipeline.distributed import linking, sampling
from verifuse.pipeline.distributed.components import partition_of_records

HEADERS = {"billing": ["Customer", "Town", "Born", "Code"], "crm": ["name", "city", "birth date", "code"]}


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    """So that files are read in parts, there are several partitions and batches, and the samples are samples."""
    monkeypatch.setattr(pieces, "PARTITION_CELLS", 3000)
    monkeypatch.setattr(linking, "PAIRS_IN_A_BATCH", 8000)
    monkeypatch.setattr(sampling, "SAMPLED_RECORDS", 600)
    monkeypatch.setattr(sampling, "FEWEST_OF_A_SOURCE", 100)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Two lists of 700 of the same 1,000 invented people, with slips. Each repeats a row."""
    rng = random.Random(0)

    def word():
        return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3)).title()

    def slipped(text):
        place = rng.randrange(1, len(text))
        return text[:place] + text[place + 1 :] if rng.random() < 0.1 else text

    towns = [word() for _ in range(40)]
    days = [f"{rng.randint(1940, 2005)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}" for _ in range(1000)]
    people = [(f"{word()} {word()}", rng.choice(towns), day, f"K{rng.getrandbits(32):X}") for day in days]
    folder = tmp_path_factory.mktemp("people")
    for source, headers in HEADERS.items():
        rows = [(slipped(name), slipped(town), *rest) for name, town, *rest in rng.sample(people, 700)]
        pl.DataFrame([*rows, rows[0]], headers, orient="row").write_csv(folder / f"{source}.csv")
    return sorted(folder.iterdir())


def agreement(one, other):
    """The pairwise F1 between two results' groups."""
    both = one.records.join(other.records, on=["source", "row", "record", "file_row"])
    assert both.height == one.records.height == other.records.height

    def pairs(*keys):
        return both.group_by(keys).len().select((pl.col("len") * (pl.col("len") - 1)).sum()).item()

    return 2 * pairs("key", "key_right") / (pairs("key") + pairs("key_right"))


def key_of(result, record):
    return result.records.filter(record=record)["key"][0]


def test_links_cells_and_figures_are_those_of_one_machine(client, files, tmp_path):
    alone = verifuse.merge(files)
    spread = verifuse.merge(files, scheduler=client, out=tmp_path, ask=5, formats="parquet")

    assert agreement(alone, spread) >= 0.99
    assert alone.table.height == pytest.approx(900, abs=30)
    assert_frame_equal(spread.columns.select("column", "merged"), alone.columns.select("column", "merged"))
    shared = spread.table.join(alone.table, on=[name for name in alone.table.columns if name != "key"])
    assert shared.height >= 0.9 * alone.table.height
    assert spread.figures["identical_rows"] == 2
    assert spread.figures["linked_records"] == pytest.approx(alone.figures["linked_records"], rel=0.01)
    assert spread.questions.height == 5
    assert pl.read_parquet(tmp_path / "records.parquet").height == 1402
    assert verifuse.explain(tmp_path, spread.table["key"][-1], "city").height


def test_a_worker_that_is_killed_midway_changes_no_link(client, files, tmp_path, kill_at):
    killed = kill_at("Scoring")
    spread = verifuse.merge(files, scheduler=client, out=tmp_path)
    assert killed
    assert agreement(verifuse.merge(files), spread) >= 0.99


def test_checks_reach_their_partitions(client, files, tmp_path):
    groups = verifuse.merge(files).records.unique("record").sort("record").group_by("key", maintain_order=True)
    groups = groups.agg("source", "record")
    joined = groups.filter(pl.col("record").list.len() == 2).row(0, named=True)
    lone = groups.filter(pl.col("record").list.len() == 1).explode("source", "record")
    one, other = (lone.filter(source=source).row(-1, named=True) for source in HEADERS)
    pairs = [
        (joined["source"][0], joined["record"][0], joined["source"][1], joined["record"][1], "no"),
        (one["source"], one["record"], other["source"], other["record"], "yes"),
    ]
    checked = [
        pl.DataFrame(pairs, ["left_source", "left", "right_source", "right", "label"], orient="row"),
        pl.DataFrame({"key": [other["record"]], "column": "Town", "value": "Oslo"}),
    ]
    spread = verifuse.merge(files, checked=checked, scheduler=client, out=tmp_path)

    assert key_of(spread, joined["record"][0]) != key_of(spread, joined["record"][1])
    assert key_of(spread, one["record"]) == key_of(spread, other["record"])
    assert "Oslo" in spread.table.filter(key=key_of(spread, one["record"])).row(0)
    assert spread.lapsed is None


def test_a_key_in_every_file_groups_the_rows(client, files, tmp_path):
    spread = verifuse.merge(files, key="code", scheduler=client, out=tmp_path)
    alone = verifuse.merge(files, key="code")
    assert agreement(alone, spread) == 1
    assert spread.table.height == alone.table.height


def test_the_command_frees_one_large_file_of_duplicates(client, files, cli, tmp_path):
    pl.concat(pl.read_csv(file, new_columns=HEADERS["crm"]) for file in files).write_csv(tmp_path / "all.csv")
    assert cli("merge", "all.csv", "--scheduler", client.scheduler.address, "-o", "out").returncode == 0
    alone = verifuse.merge(tmp_path / "all.csv")
    assert pl.read_csv(tmp_path / "out" / "table.csv").height == pytest.approx(alone.table.height, abs=3)


def test_handed_back_records_are_refused_with_the_other_way(client, files, tmp_path):
    with pytest.raises(verifuse.VerifuseError, match="--checked"):
        verifuse.merge(files, records=verifuse.merge(files).records, scheduler=client, out=tmp_path)


def test_unlikely_pairs_are_cut_only_where_they_chain_too_many_records():
    left = np.arange(99)
    chain = ScoredPairs(left, left + 1, np.where(left % 2, -6, 5))
    partition = partition_of_records([chain], 100, 4)
    assert (partition[0::2] == partition[1::2]).all()
    assert np.bincount(partition).max() <= 26
    assert len(set(partition_of_records([chain.take(left < 9)], 100, 4)[:10])) == 1
