"""A simulated crowd works through the app over HTTP."""

import numpy as np
import polars as pl

import verifuse
from verifuse.feedback import PAIR
from verifuse.simulation.networks import network
from verifuse.simulation.workers import SPAMMERS, Mix, hire, opinions

MIX = Mix(spammers=0.45, experts=0.2)
TARGET = 8
AT_A_TIME = 8  # answers by each worker between two looks at the dashboard


def test_a_crowd_with_45_percent_spammers_reaches_the_target(tmp_path, visit):
    random = np.random.default_rng(0)
    pairs, crowd = network(4, 60, random), hire(20, MIX, random)
    places = {pair: place for place, pair in enumerate(pairs.select(PAIR).rows())}
    said = opinions(crowd, pairs["true"].to_numpy(), MIX, random)

    def wrong():
        return (
            pl.read_csv(tmp_path / "matches.csv").join(pairs, on=PAIR).filter(pl.col("match") != pl.col("true")).height
        )

    verifuse.reconcile(pairs.drop("true"), out=tmp_path)
    at_first, sent = wrong(), 0
    with verifuse.review(tmp_path, port=0, target=TARGET, budget=5000) as app:
        owner, workers = visit(app.owner_link), [visit(app.worker_link).join(name) for name in crowd["worker"]]
        while not (state := owner.settled())["stopped"]:
            before = sent
            for worker, opinion in [*zip(workers, said, strict=True)] * AT_A_TIME:
                if card := (screen := worker.post("/next"))["card"]:
                    yes = opinion[places[tuple(card["subject"][part] for part in PAIR)]]
                    sent += worker.post("/answer", question=screen["question"], choice=int(not yes))["saved"]
            assert sent > before, "the work dried up before the target"
        assert visit(app.worker_link).join("late").post("/next")["state"] == "done"

    flagged = {worker["worker"] for worker in state["workers"] if worker.get("flag")}
    spammers = set(crowd.filter(pl.col("kind").is_in(SPAMMERS))["worker"])
    assert (state["stopped"], state["spent"]) == ("target", sent)
    claimed = state["expected_errors"]
    assert abs(wrong() - claimed) <= 3 * claimed**0.5, "a count of errors varies by the root of its mean"
    assert wrong() < at_first / 2
    assert len(flagged & spammers) > len(flagged - spammers)
