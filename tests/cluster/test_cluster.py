import logging
import socket
from datetime import date

import polars as pl
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import verifuse
from verifuse.cluster import pieces, remote
from verifuse.simulation.sources import RULES, generate

OPTIONS = {"key": "model", "source": "source"}


@pytest.fixture(scope="module")
def world():
    return generate(600, 12, error=0.2, copiers=3, seed=1)


@pytest.fixture
def parts(world, tmp_path, monkeypatch):
    """The claims in no order, as Parquet and CSV files, and small enough partitions that there are several."""
    monkeypatch.setattr(pieces, "PARTITION_CELLS", 9000)
    (folder := tmp_path / "claims").mkdir()
    first, second, third = world.claims.sample(fraction=1, shuffle=True, seed=0).iter_slices(
        world.claims.height // 3 + 1
    )
    first.write_parquet(folder / "a.parquet")
    second.select(reversed(second.columns)).write_csv(folder / "b.csv")
    third.write_parquet(folder / "c.parquet")
    (folder / "_SUCCESS").touch()
    return folder


def test_rules_checks_copying_and_questions_give_the_result_of_one_machine(client, world, parts, tmp_path):
    checked = world.truth.head(20).select(key="model", column=pl.lit("cpu"), value="cpu")
    options = {**OPTIONS, "rule": RULES, "checked": checked, "ask": 5}
    alone = verifuse.fuse(parts, **options, out=tmp_path / "alone")
    spread = verifuse.fuse(parts, **options, scheduler=client, out=tmp_path / "spread", formats="parquet")

    for name in ("table.csv", "sources.csv", "questions.csv"):
        assert (tmp_path / "spread" / name).read_text() == (tmp_path / "alone" / name).read_text()
    assert alone.sources["group"].count() >= 2
    assert_frame_equal(spread.cells, alone.cells, abs_tol=2e-4)
    assert_frame_equal(pl.read_parquet(tmp_path / "spread" / "table.parquet"), alone.table)
    assert spread.summary[:3] == alone.summary[:3]
    last = alone.table["model"][-1]
    assert_frame_equal(verifuse.explain(tmp_path / "spread", last), alone.explain(last), abs_tol=2e-3)


def test_the_command_takes_a_folder_for_each_source(client, world, cli, tmp_path):
    shops = world.claims["source"].unique().sort().head(3)
    for shop in shops:
        (tmp_path / shop).mkdir()
        world.claims.filter(source=shop).drop("source").write_csv(tmp_path / shop / "part-0.csv")
    for out, scheduler in (("alone", []), ("spread", ["--scheduler", client.scheduler.address])):
        assert cli("fuse", *shops, "--key", "model", *scheduler, "-o", out).returncode == 0
    for name in ("table.csv", "sources.csv"):
        assert (tmp_path / "spread" / name).read_text() == (tmp_path / "alone" / name).read_text()


def test_labels_equal_those_of_one_machine(client, world, tmp_path):
    answers = world.claims.select(task="model", worker="source", label="cores")
    (folder := tmp_path / "answers").mkdir()
    for number, part in enumerate(answers.sample(fraction=1, shuffle=True, seed=0).iter_slices(1500)):
        part.write_parquet(folder / f"{number}.parquet")
    alone = verifuse.aggregate(folder, ask=5)
    spread = verifuse.aggregate(folder, ask=5, scheduler=client, out=tmp_path / "out")
    for name in ("labels", "workers", "questions"):
        assert_frame_equal(getattr(spread, name), getattr(alone, name), abs_tol=2e-4)


def test_a_fault_on_a_worker_is_the_usual_message_and_leaves_nothing(client, parts, tmp_path):
    (parts / "d.csv").write_text("source,cpu\nshop,x\n")
    with pytest.raises(verifuse.VerifuseError, match=r"d\.csv.*'model'"):
        verifuse.fuse(parts, **OPTIONS, scheduler=client, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_worker_that_is_killed_midway_changes_nothing(client, parts, tmp_path, kill_at):
    killed = kill_at("round 2")
    spread = verifuse.fuse(parts, **OPTIONS, scheduler=client, out=tmp_path / "out")
    assert killed
    assert_frame_equal(spread.table, verifuse.fuse(parts, **OPTIONS).table)


def test_an_unreachable_scheduler_is_named(parts, tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "PATIENCE", 0.5)
    with socket.socket() as deaf:  # bound but not listening, so that nothing else can be there
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(verifuse.VerifuseError, match=f"No Dask scheduler answers at {address}"):
            verifuse.fuse(parts, **OPTIONS, scheduler=address, out=tmp_path / "out")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_one_large_file_is_read_in_parts(client, world, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(pieces, "PARTITION_CELLS", 4000)
    path = tmp_path / f"claims.{suffix}"
    getattr(world.claims.with_columns(note=pl.lit("two\nlines " * 8)), f"write_{suffix}")(path)
    assert len(pieces.read_pieces(client, path).heads) > 2
    spread = verifuse.fuse(path, **OPTIONS, scheduler=client, out=tmp_path / "out")
    alone = verifuse.fuse(path, **OPTIONS)
    assert_frame_equal(spread.table, alone.table, check_dtypes=False)
    last = world.claims["model"][-1]
    assert spread.explain(last)["row"].to_list() == alone.explain(last)["row"].to_list()


def test_an_adaptive_cluster_without_workers_is_given_work(world, parts, tmp_path):
    quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(host="127.0.0.1", n_workers=0, threads_per_worker=1, **quiet) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        result = verifuse.fuse(parts, **OPTIONS, scheduler=cluster.scheduler_address, out=tmp_path / "out")
    assert result.table.height == world.truth.height


def test_a_scheduler_that_never_gets_a_worker_is_named(parts, tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "START_UP", 0.1)
    monkeypatch.setattr(remote, "PATIENCE", 1)
    quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(host="127.0.0.1", n_workers=0, **quiet) as cluster,
        Client(cluster, set_as_default=False) as idle,
        pytest.raises(verifuse.VerifuseError, match="has no workers"),
    ):
        verifuse.fuse(parts, **OPTIONS, scheduler=idle, out=tmp_path / "out")


@pytest.mark.parametrize(("scheduler", "formats"), [("local", "xlsx"), (None, "pdf")])
@pytest.mark.parametrize(("command", "options"), [(verifuse.fuse, OPTIONS), (verifuse.aggregate, {})])
def test_a_format_is_refused_before_anything_is_read(command, options, scheduler, formats, tmp_path):
    with pytest.raises(verifuse.VerifuseError, match="format"):
        command(tmp_path / "absent.csv", **options, scheduler=scheduler, formats=formats, out=tmp_path / "out")


def test_forms_and_types_are_those_of_one_machine(client, tmp_path, monkeypatch):
    """Only the last keys show that one source writes the day first, and that the amounts have decimals."""
    monkeypatch.setattr(pieces, "PARTITION_CELLS", 600)
    keys = [str(n) for n in range(400)]
    dates = {"eu": ["03/04/2024"] * 199 + ["25/12/2024"], "iso": ["2024-05-13"] * 200}
    for start, (source, day) in enumerate(dates.items()):
        amounts = ["7"] * 199 + ["2.5"]
        pl.DataFrame({"id": keys[start::2], "day": day, "amount": amounts}).write_csv(tmp_path / f"{source}.csv")
    files = sorted(tmp_path.glob("*.csv"))
    alone = verifuse.fuse(files, key="id", typed=True, out=tmp_path / "alone")
    spread = verifuse.fuse(files, key="id", typed=True, scheduler=client, out=tmp_path / "spread", formats="parquet")
    assert alone.table.row(0) == ("0", date(2024, 4, 3), 7.0)
    assert_frame_equal(spread.table, alone.table)
    assert_frame_equal(pl.read_parquet(tmp_path / "spread/table.parquet"), alone.table)
    assert (tmp_path / "spread/table.csv").read_text() == (tmp_path / "alone/table.csv").read_text()
    assert len(spread.to_pandas()) == len(keys)


@pytest.mark.parametrize("command", [verifuse.fuse, verifuse.merge])
def test_a_keys_dates_are_one_in_any_spelling(client, command, tmp_path):
    (tmp_path / "a.csv").write_text("day,sky\n2024-01-25,rain\n2024-02-03,fog\n")
    (tmp_path / "b.csv").write_text("day,sky\n25/01/2024,rain\n03/02/2024,fog\n")
    result = command([tmp_path / "a.csv", tmp_path / "b.csv"], key="day", scheduler=client, out=tmp_path / "out")
    assert sorted(result.table.rows()) == [("2024-01-25", "rain"), ("2024-02-03", "fog")]
