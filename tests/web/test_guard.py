import json

import pytest

import verifuse
from verifuse.web import guard

OWNER_CALLS = ["/limits", "/invite", "/revoke", "/rule", "/withdraw", "/audit", "/show_columns", "/retry", "/decide"]
OWNER_CALLS += ["/set_value", "/take_out", "/join_rows", "/join_columns", "/part_column", "/rename_column"]
OWNER_PAGES = ["", "/state", "/pulse", "/table", "/row?key=p1", "/checks", "/files/table.csv", "/files/answers.csv"]


@pytest.fixture(scope="module")
def app(fused, tmp_path_factory):
    with verifuse.review(fused(tmp_path_factory.mktemp("out")), port=0) as app:
        yield app


@pytest.fixture
def worker(app, visit):
    return visit(app.worker_link).join("Ana", sure=True)


def test_it_listens_on_loopback_and_nothing_opens_without_a_token(app, visit):
    address = app.owner_link.partition("/owner/")[0]
    assert address.startswith("http://127.0.0.1:")
    for path in ["/", "/owner/wrong", "/owner/wrong/state", "/join/wrong", "/work/wrong"]:
        assert visit(address).get(path).status_code == 404
    assert visit(address).send("/work/wrong/next").status_code == 404


def test_neither_a_worker_nor_an_invitation_reaches_the_dashboard(app, visit, worker):
    for link in (worker.link.replace("/work/", "/owner/"), app.worker_link.replace("/join/", "/owner/")):
        assert {visit(link).get(page).status_code for page in OWNER_PAGES} == {404}
        assert {visit(link).send(call).status_code for call in OWNER_CALLS} == {404}


def test_a_worker_sees_no_guess_no_source_and_no_other_worker(app, visit, worker):
    typed_for = visit(app.worker_link).join("Somebody else").answer(value="what they typed")["subject"]
    visit(app.owner_link).settled()
    seen = []
    while (screen := worker.post("/next"))["card"]:
        assert set(screen) == {"state", "question", "card", "answers", "unsure", "code", "html", "changing"}
        assert set(screen["card"]) == {"kind", "subject", "choices", "open", "facts"}
        assert screen["card"]["choices"][:-1] == sorted(screen["card"]["choices"][:-1])
        assert not any(word in json.dumps(screen) for word in ("north", "Somebody", "they typed", "Expected"))
        seen.append(worker.answer()["subject"])
    assert typed_for in seen


def test_only_the_results_can_be_downloaded(app, visit):
    owner = visit(app.owner_link)
    assert owner.get("/files/table.csv").text.startswith("sku,")
    assert owner.get("/files/answers.sqlite").status_code == 404


@pytest.mark.parametrize(
    "headers", [{"Origin": "https://example.org"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_calls_from_other_sites_are_refused(worker, headers):
    assert worker.send("/next", headers=headers).status_code == 403


def test_a_link_may_be_followed_from_another_site_but_not_framed(worker):
    page = worker.get(headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert page.status_code == 200
    assert page.headers["Content-Security-Policy"] == "frame-ancestors 'none'"


@pytest.mark.parametrize("given", [{"choice": 99}, {"choice": -1}, {"choice": "1"}, {"value": 5}, {"value": "a\0"}])
def test_a_malformed_answer_is_refused_and_the_question_stays(worker, given):
    screen = worker.post("/next")
    assert worker.send("/answer", question=screen["question"], **given).status_code == 400
    assert worker.post("/next") == screen


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b'{"name": " "}', b'{"name": "\\ud800"}'])
def test_a_malformed_request_is_refused(app, worker, body):
    assert worker.client.post(app.worker_link, content=body).status_code == 400


def test_size_and_rate_are_limited_for_one_worker_alone(app, visit, worker, monkeypatch):
    assert worker.send("/answer", value="x" * guard.MAX_BYTES).status_code == 413
    other = visit(app.worker_link).join("Bo")
    monkeypatch.setattr(guard, "BURST", 3)
    monkeypatch.setattr(guard, "RATE", 0)
    assert [worker.send("/next").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert other.send("/next").status_code == 200


def test_revoking_shuts_the_link_and_its_workers_and_keeps_their_answers(app, visit, worker):
    owner = visit(app.owner_link)
    owner.post("/invite", name="Interns")
    invitation = owner.settled()["invitations"][-1]
    intern = visit(invitation["link"]).join("Intern")
    intern.answer(choice=0)
    owner.post("/revoke", invitation=invitation["token"])
    assert intern.post("/next")["state"] == "done"
    assert intern.send("/undo", question="any").status_code == 403
    assert visit(invitation["link"]).send(name="Late").status_code == 403
    assert worker.post("/next")["state"] == "asking"
    assert "Intern," in owner.get("/files/answers.csv").text


def test_a_busy_port_and_a_folder_without_a_run_get_a_message(app, fused, tmp_path):
    with pytest.raises(verifuse.VerifuseError, match="holds no run"):
        verifuse.review(tmp_path)
    with pytest.raises(verifuse.VerifuseError, match="--port"):
        verifuse.review(fused(tmp_path), port=int(app.owner_link.split("/")[2].partition(":")[2]))
