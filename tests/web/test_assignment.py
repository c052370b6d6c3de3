"""The rules for handing out questions, on a real store and with inference held still."""

from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest

from verifuse import VerifuseError
from verifuse.runs import answers
from verifuse.web import export
from verifuse.web.assignment import LEASE, UNCLEAR, Assignment
from verifuse.web.checks import Checks, OwnerCorrection
from verifuse.web.people import People
from verifuse.web.snapshot import WorkerVerdict


class Office:
    def __init__(self, store):
        cards = {task: {"kind": "task", "subject": {"task": task}, "choices": ["cat", "dog"]} for task in "abc"}
        self.snapshot = SimpleNamespace(cards=cards, taken=0, workers={}, expected_errors=5.0)
        self.ticks, self.later = count(1), 0
        self.people = People(store)
        inference = SimpleNamespace(snapshot=self.snapshot, behind=False, wake=lambda: None)
        self.assignment = Assignment(store, inference, self.now)
        self.checks = Checks(store, inference)
        self.owner = self.people.person(self.people.owner_token)

    def now(self):
        return next(self.ticks) / 1000 + self.later

    def hire(self, name, session=None):
        worker = self.people.worker_name(name, session, ["From a file"])
        return self.people.person(self.people.join(self.people.invitations()[-1], name, worker, session))

    def rule(self, worker, ruling):
        self.people.rule(worker.worker, ruling)
        return self.people.person(worker.token)

    def work(self, person, value="cat"):
        question = self.assignment.turn(person).question
        saved, _ = self.assignment.answer(person, question, value)
        assert saved
        return question


@pytest.fixture
def office(tmp_path):
    with closing(answers.connect(tmp_path)) as store:
        yield Office(store)


def test_simultaneous_workers_get_different_questions_best_first(office):
    assert [office.assignment.turn(office.hire(name)).question for name in "wxyz"] == ["a", "b", "c", "a"]


def test_reloading_keeps_the_question(office):
    ana = office.hire("Ana")
    assert office.assignment.turn(ana) == office.assignment.turn(ana)


def test_an_abandoned_question_is_taken_back_and_a_late_answer_still_counts(office):
    ana, bo = office.hire("Ana"), office.hire("Bo")
    office.assignment.turn(ana)
    office.later = LEASE + 1
    assert office.assignment.turn(bo).question == "a"
    assert office.assignment.answer(ana, "a", "cat")[0]


def test_nobody_gets_a_question_twice_even_after_not_sure(office):
    ana = office.hire("Ana")
    assert [office.work(ana, value) for value in ("cat", None, "dog")] == ["a", "b", "c"]
    assert office.assignment.turn(ana).state == "done"
    assert office.assignment.tally(ana) == (2, 1)


def test_a_second_worker_gets_an_answered_question_without_its_answer(office):
    office.snapshot.cards = {"a": office.snapshot.cards["a"]}
    office.work(office.hire("Ana"))
    assert office.assignment.turn(office.hire("Bo")).card == office.snapshot.cards["a"]


def test_what_the_owner_checked_is_closed_at_once(office):
    office.work(office.owner)
    ana = office.hire("Ana")
    assert {office.work(ana), office.work(ana)} == {"b", "c"}
    assert office.assignment.turn(ana).state == "done"


def test_a_question_that_nobody_can_answer_stops_coming_first(office):
    workers = [office.hire(str(number)) for number in range(UNCLEAR + 1)]
    assert [office.work(worker, None) for worker in workers[:-1]] == ["a"] * UNCLEAR
    office.later = LEASE + 1
    assert office.assignment.turn(workers[-1]).question == "b"


def test_an_answer_sent_again_replaces_the_first_and_an_unasked_one_is_never_stored(office, tmp_path):
    ana = office.hire("Ana")
    office.work(ana)
    assert office.assignment.answer(ana, "a", "dog")[0]
    assert not office.assignment.answer(ana, "c", "dog")[0]
    assert answers.stored(tmp_path)[0]["worker", "task", "label"].rows() == [("Ana", "a", "dog")]
    assert office.assignment.spent() == 1


def test_undo_works_after_the_last_question_and_goes_further_back(office, tmp_path):
    ana = office.hire("Ana")
    for _ in "abc":
        office.work(ana)
    assert [office.assignment.undo(ana, question).question for question in "ccab"] == ["c", "c", "c", "b"]
    office.work(ana, "dog")
    assert answers.stored(tmp_path)[0]["worker", "task", "label"].rows() == [("Ana", "a", "cat"), ("Ana", "b", "dog")]
    assert office.assignment.spent() == 2


def test_an_undone_answer_can_be_given_again_after_the_budget_was_lowered(office):
    ana = office.hire("Ana")
    office.work(ana)
    office.work(ana)
    office.assignment.limit(None, 1)
    assert office.assignment.undo(ana, "b").question == "b"
    office.later = LEASE + 1
    assert office.work(ana, "dog") == "b"
    assert (office.assignment.spent(), office.assignment.turn(ana).state) == (2, "done")


def test_every_check_can_be_found_and_withdrawn_once(office, tmp_path):
    def labelled(task, label):
        return OwnerCorrection(f"Task {task}", label, [{"task": task, "label": label}])

    oldest, *_ = [office.checks.add(labelled(f"t{number}", "cat")) for number in range(250)]
    newer = office.checks.add(labelled("t0", "dog"))
    assert office.checks.add(labelled("t0", "dog")) == newer
    assert [check.id for check in office.checks.listed("task T0")] == [newer, oldest]
    assert answers.stored(tmp_path)[1].filter(task="t0")["label"].to_list() == ["dog"]
    for _ in range(2):
        office.checks.withdraw(newer)
    assert answers.stored(tmp_path)[1].filter(task="t0")["label"].to_list() == ["cat"]
    office.checks.withdraw(oldest)
    assert office.checks.count() == 249


def test_a_skipped_question_is_listed_and_can_be_asked_again(office):
    office.work(office.owner, None)
    office.work(office.owner)
    office.work(office.owner)
    [skipped] = office.checks.listed(skipped=True)
    office.checks.withdraw(skipped.id)
    assert office.assignment.turn(office.owner).question == "a"


def test_the_budget_is_never_exceeded_and_does_not_bind_the_owner(office):
    office.assignment.limit(None, 2)
    ana, bo, cy = map(office.hire, ["Ana", "Bo", "Cy"])
    assert [office.assignment.turn(worker).state for worker in (ana, bo, cy)] == ["asking", "asking", "waiting"]
    office.later = LEASE + 1
    office.work(cy)
    office.work(cy)
    assert not office.assignment.answer(ana, "a", "cat")[0]
    assert (office.assignment.spent(), office.assignment.stopped(), office.assignment.turn(bo).state) == (
        2,
        "budget",
        "done",
    )
    assert office.assignment.turn(office.owner).state == "asking"


def test_work_stops_at_the_target_and_resumes_above_it(office):
    office.assignment.limit(5, None)
    ana = office.hire("Ana")
    assert office.assignment.turn(ana).state == "done"
    office.snapshot.expected_errors = 5.1
    assert office.assignment.turn(ana).state == "asking"


def test_the_owner_overrules_the_model_both_ways(office, tmp_path):
    ana = office.hire("Ana")
    office.snapshot.workers = {"Ana": WorkerVerdict("spammer")}
    assert office.assignment.turn(ana).state == "done"
    office.work(office.rule(ana, "allowed"))
    assert office.assignment.turn(office.rule(ana, "blocked")).state == "done"
    assert answers.stored(tmp_path)[0].is_empty()
    office.rule(ana, None)
    assert answers.stored(tmp_path)[0].height == 1


def test_a_name_never_opens_another_workers_account(office):
    workers = [office.hire(name) for name in ("Ana", "ana", "From a file")]
    assert [worker.worker for worker in workers] == ["Ana", "ana (2)", "From a file (2)"]


def test_a_participant_is_one_worker_in_every_study(office):
    first = office.hire("pid", "s1")
    office.work(first)
    office.people.invite("Second study")
    second = office.hire("pid", "s2")
    assert second.worker == "pid"
    assert office.assignment.turn(second).question != "a"


def test_export_keeps_text_as_text_and_overwrites_nothing(office, tmp_path):
    office.work(office.hire("=Ana()"))
    office.work(office.owner, "dog")
    export.write(tmp_path, tmp_path / "kept")
    assert (tmp_path / "kept/answers.csv").read_text() == "worker,task,label\n'=Ana(),a,cat\n"
    assert (tmp_path / "kept/checked.csv").read_text() == "task,label\nc,dog\n"
    with pytest.raises(VerifuseError, match="never overwritten"):
        export.write(tmp_path, tmp_path / "kept")
