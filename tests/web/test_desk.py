"""The rules for handing out questions, on a real store and with inference held still."""

import sqlite3
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest

from verifuse import VerifuseError
from verifuse.runs import answers
from verifuse.web import export
from verifuse.web.desk import LEASE, UNCLEAR, Desk
from verifuse.web.people import People


class Office:
    def __init__(self, store):
        cards = {task: {"kind": "task", "subject": {"task": task}, "choices": ["cat", "dog"]} for task in "abc"}
        self.snapshot = SimpleNamespace(cards=cards, taken=0, workers={}, expected_errors=5.0)
        self.ticks, self.later = count(1), 0
        self.people = People(store)
        self.desk = Desk(store, SimpleNamespace(snapshot=self.snapshot, behind=False, wake=lambda: None), self.now)
        self.owner = self.people.person(self.people.owner_token)

    def now(self):
        return next(self.ticks) / 1000 + self.later

    def hire(self, name, session=None):
        return self.people.person(self.people.join(self.people.invitations()[-1], name, session, ["From a file"]))

    def rule(self, worker, ruling):
        self.people.rule(worker.worker, ruling)
        return self.people.person(worker.token)

    def work(self, person, value="cat"):
        question = self.desk.turn(person).question
        saved, _ = self.desk.answer(person, question, value)
        assert saved
        return question


@pytest.fixture
def office(tmp_path):
    with closing(answers.connect(tmp_path)) as store:
        yield Office(store)


def test_simultaneous_workers_get_different_questions_best_first(office):
    assert [office.desk.turn(office.hire(name)).question for name in "wxyz"] == ["a", "b", "c", "a"]


def test_reloading_keeps_the_question(office):
    ana = office.hire("Ana")
    assert office.desk.turn(ana) == office.desk.turn(ana)


def test_an_abandoned_question_is_taken_back_and_a_late_answer_still_counts(office):
    ana, bo = office.hire("Ana"), office.hire("Bo")
    office.desk.turn(ana)
    office.later = LEASE + 1
    assert office.desk.turn(bo).question == "a"
    assert office.desk.answer(ana, "a", "cat")[0]


def test_nobody_gets_a_question_twice_even_after_not_sure(office):
    ana = office.hire("Ana")
    assert [office.work(ana, value) for value in ("cat", None, "dog")] == ["a", "b", "c"]
    assert office.desk.turn(ana).state == "done"
    assert office.desk.tally(ana) == (2, 1)


def test_a_second_worker_gets_an_answered_question_without_its_answer(office):
    office.snapshot.cards = {"a": office.snapshot.cards["a"]}
    office.work(office.hire("Ana"))
    assert office.desk.turn(office.hire("Bo")).card == office.snapshot.cards["a"]


def test_what_the_owner_checked_is_closed_at_once(office):
    office.work(office.owner)
    ana = office.hire("Ana")
    assert {office.work(ana), office.work(ana)} == {"b", "c"}
    assert office.desk.turn(ana).state == "done"


def test_a_question_that_nobody_can_answer_stops_coming_first(office):
    workers = [office.hire(str(number)) for number in range(UNCLEAR + 1)]
    assert [office.work(worker, None) for worker in workers[:-1]] == ["a"] * UNCLEAR
    office.later = LEASE + 1
    assert office.desk.turn(workers[-1]).question == "b"


def test_an_answer_sent_twice_is_stored_once_and_an_unasked_one_never(office, tmp_path):
    ana = office.hire("Ana")
    office.work(ana)
    assert office.desk.answer(ana, "a", "dog")[0]
    assert not office.desk.answer(ana, "c", "dog")[0]
    assert answers.stored(tmp_path)[0]["worker", "task", "label"].rows() == [("Ana", "a", "cat")]


def test_undo_works_after_the_last_question_and_goes_further_back(office, tmp_path):
    ana = office.hire("Ana")
    for _ in "abc":
        office.work(ana)
    assert [office.desk.undo(ana).question for _ in range(2)] == ["c", "b"]
    office.work(ana, "dog")
    assert answers.stored(tmp_path)[0]["worker", "task", "label"].rows() == [("Ana", "a", "cat"), ("Ana", "b", "dog")]
    assert office.desk.spent() == 2
    office.desk.withdraw(ana, "a")
    assert office.desk.tally(ana) == (1, 0)


def test_the_budget_is_never_exceeded_and_does_not_bind_the_owner(office):
    office.desk.limit(None, 2)
    ana, bo, cy = map(office.hire, ["Ana", "Bo", "Cy"])
    assert [office.desk.turn(worker).state for worker in (ana, bo, cy)] == ["asking", "asking", "waiting"]
    office.later = LEASE + 1
    office.work(cy)
    office.work(cy)
    assert not office.desk.answer(ana, "a", "cat")[0]
    assert (office.desk.spent(), office.desk.stopped(), office.desk.turn(bo).state) == (2, "budget", "done")
    assert office.desk.turn(office.owner).state == "asking"


def test_work_stops_at_the_target_and_resumes_above_it(office):
    office.desk.limit(5, None)
    ana = office.hire("Ana")
    assert office.desk.turn(ana).state == "done"
    office.snapshot.expected_errors = 5.1
    assert office.desk.turn(ana).state == "asking"


def test_the_owner_overrules_the_model_both_ways(office, tmp_path):
    ana = office.hire("Ana")
    office.snapshot.workers = {"Ana": {"flag": "spammer"}}
    assert office.desk.turn(ana).state == "done"
    office.work(office.rule(ana, "allowed"))
    assert office.desk.turn(office.rule(ana, "blocked")).state == "done"
    assert answers.stored(tmp_path)[0].is_empty()
    office.rule(ana, None)
    assert answers.stored(tmp_path)[0].height == 1


def test_a_name_never_opens_another_workers_account(office):
    workers = [office.hire(name) for name in ("Ana", "ana", "From a file")]
    assert [worker.worker for worker in workers] == ["Ana", "ana (2)", "From a file (2)"]
    assert office.hire("pid", "s1") == office.hire("pid", "s1") != office.hire("pid", "s2")


def test_export_keeps_text_as_text_and_overwrites_nothing(office, tmp_path):
    office.work(office.hire("=Ana()"))
    office.work(office.owner, "dog")
    export.write(tmp_path, tmp_path / "kept")
    assert (tmp_path / "kept/answers.csv").read_text() == "worker,task,label\n'=Ana(),a,cat\n"
    assert (tmp_path / "kept/checked.csv").read_text() == "task,label\nc,dog\n"
    with pytest.raises(VerifuseError, match="never overwritten"):
        export.write(tmp_path, tmp_path / "kept")


def test_reading_makes_no_store(tmp_path):
    assert [frame.height for frame in answers.stored(tmp_path)] == [0, 0]
    assert not list(tmp_path.iterdir())


def test_a_newer_or_damaged_store_is_refused_and_left_alone(tmp_path):
    path = tmp_path / answers.FILE
    with closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(VerifuseError, match="format 99"):
        answers.stored(tmp_path)
    path.write_text("not a database, " * 20)
    with pytest.raises(VerifuseError, match="cannot open the stored answers"):
        answers.stored(tmp_path)
    assert path.read_text().startswith("not a database")
