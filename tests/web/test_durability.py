"""An acknowledged answer is never lost."""

import json
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import polars as pl

import verifuse
from verifuse.runs import answers
from verifuse.runs.folder import holding
from verifuse.web.people import People


@contextmanager
def serving(out, *options):
    """The command's process, and the owner's and workers' links that it prints."""
    command = [Path(sys.executable).with_name("verifuse"), "review", out, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, *re.findall(r"http://\S+", "".join(process.stdout.readline() for _ in range(5)))
        finally:
            process.kill()


def test_kill_9_in_the_midst_of_answers(fused, tmp_path, visit):
    acknowledged, busy = [], threading.Event()

    def work(worker, name):
        with suppress(httpx.TransportError):
            while worker.post("/next")["state"] == "asking":
                acknowledged.append((name, worker.answer(choice=0)["subject"]["key"]))
                if len(acknowledged) >= 20:
                    busy.set()

    with serving(fused(tmp_path), "--budget", "500") as (process, owner_link, worker_link):
        workers = {name: visit(worker_link).join(name) for name in "abcdef"}
        threads = [threading.Thread(target=work, args=[worker, name]) for name, worker in workers.items()]
        for thread in threads:
            thread.start()
        assert busy.wait(60)
        process.kill()
        for thread in threads:
            thread.join()
        assert process.stderr.read() == ""  # which ends only when the background process has gone too

    stored = answers.stored(tmp_path)[0]
    assert set(acknowledged) <= set(stored.select("worker", "key").rows())
    assert stored.select("worker", "key", "column").is_unique().all()

    with serving(tmp_path) as (process, new_owner_link, _):
        assert new_owner_link.split("/")[-1] == owner_link.split("/")[-1]
        state = visit(new_owner_link).settled()
        assert (state["spent"], state["budget"]) == (stored.height, 500)
        card = visit(new_owner_link).checking().answer(value="last word")
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert pl.read_csv(tmp_path / "table.csv").filter(sku=card["subject"]["key"])["<i>colour"].item() == "last word"


def test_answers_outlive_a_new_run_with_another_source_and_row_order(fused, claims, tmp_path, visit, cli):
    out = fused(tmp_path / "out")
    more = pl.concat([claims.reverse(), claims.filter(shop="north").with_columns(shop=pl.lit("east"))])
    with verifuse.review(out, port=0) as app:
        owner = visit(app.owner_link)
        key = owner.checking().answer(value="green")["subject"]["key"]
        visit(app.worker_link).join("Ana").answer(choice=0)
        before = owner.settled()["errors_before"]
        fused(out, more)
        assert pl.read_csv(out / "table.csv").filter(sku=key)["<i>colour"].item() == "green"
        state = owner.settled(lambda state: state["errors_before"] != before)
        assert (state["spent"], state["checked"]) == (1, 1)
    assert "east" in pl.read_csv(out / "sources.csv")["source"]

    assert cli("review", "out", "--export", "kept").returncode == 0
    fused(tmp_path / "anew", more, answers=tmp_path / "kept/answers.csv", checked=tmp_path / "kept/checked.csv")
    assert (tmp_path / "anew/cells.csv").read_text() == (out / "cells.csv").read_text()


def test_a_check_that_breaks_a_rule_can_be_withdrawn_after_a_restart(tmp_path, visit):
    claims = pl.DataFrame({"shop": list("abab"), "town": list("xxyy"), "zip": "1", "city": ["Bonn", "Ulm"] * 2})
    verifuse.fuse(claims, key="town", source="shop", rule="zip -> city", out=tmp_path)
    with closing(answers.connect(tmp_path)) as store:
        People(store)
        for key, city in [("x", "Bonn"), ("y", "Ulm")]:
            for column, value in [("city", city), ("zip", "1")]:
                subject = {"key": key, "column": column}
                row = [
                    f"{key} {column}",
                    json.dumps({"kind": "cell", "subject": subject}),
                    json.dumps(subject | {"value": value}),
                ]
                store.execute("INSERT INTO turns VALUES (1, ?, ?, 1, 1, ?, 0)", row)
        store.commit()
    with verifuse.review(tmp_path, port=0) as app:
        owner = visit(app.owner_link)
        assert "zip -> city" in owner.settled()["problem"]
        assert owner.get("/files/table.csv").status_code == 409
        owner.post("/withdraw", check="qy city")
        assert owner.settled()["problem"] is None
    assert pl.read_csv(tmp_path / "table.csv")["city"].to_list() == ["Bonn", "Bonn"]


def test_a_download_waits_for_the_update_and_survives_a_moved_file(fused, tmp_path, visit):
    table = fused(tmp_path) / "table.csv"
    with verifuse.review(tmp_path, port=0) as app, ThreadPoolExecutor() as pool:
        owner = visit(app.owner_link)
        with holding(tmp_path):  # which keeps the round from ending
            owner.post("/set_value", key="p1", column="<i>colour", value="mauve")
            download = pool.submit(owner.get, "/files/table.csv")
            assert not wait([download], timeout=0.5).done
        assert "mauve" in download.result().text

        table.write_text("my own notes")
        owner.post("/set_value", key="p2", column="<i>colour", value="ochre")
        assert "Move it" in owner.settled()["problem"]
        table.rename(tmp_path / "mine.csv")
        assert owner.get("/files/table.csv").text == table.read_text()
        assert "ochre" in table.read_text()

        visit(app.worker_link).join("Ana").answer(choice=0)
        owner.post("/rule", worker="Ana", ruling="blocked")
        assert owner.get("/files/answers.csv").raise_for_status().text.count("\n") == 1


def test_an_update_that_a_kill_cut_short_is_redone_at_the_start(fused, tmp_path, visit):
    with verifuse.review(fused(tmp_path), port=0) as app:
        visit(app.owner_link).post("/set_value", key="p1", column="<i>colour", value="mauve")
    assert "mauve" in (tmp_path / "table.csv").read_text()
    with closing(answers.connect(tmp_path)) as store, store:
        store.execute("DELETE FROM corrections")  # as after a withdrawal that no round has followed
    with verifuse.review(tmp_path, port=0):
        assert "mauve" not in (tmp_path / "table.csv").read_text()
