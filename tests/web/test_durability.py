"""An acknowledged answer is never lost."""

import json
import re
import signal
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import polars as pl

import verifuse
from verifuse.runs import answers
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
                row = [f"{key} {column}", json.dumps({"subject": subject}), json.dumps(subject | {"value": value})]
                store.execute("INSERT INTO turns VALUES (1, ?, ?, 1, 1, ?)", row)
        store.commit()
    with verifuse.review(tmp_path, port=0) as app:
        owner = visit(app.owner_link)
        assert "zip -> city" in owner.settled()["problem"]
        owner.post("/withdraw", question="y city")
        assert owner.settled()["problem"] is None
    assert pl.read_csv(tmp_path / "table.csv")["city"].to_list() == ["Bonn", "Bonn"]
