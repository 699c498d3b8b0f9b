import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from decimal import Decimal

import httpx2
import pytest
from support import SCRIPTS, TESTS, Program, Worker, eventually, examples, free_port

from wf_client import Conflict
from wf_client.tools import Tools

TOKEN = "token-of-the-tools-in-tests"


class Uvicorn(Program):
    def __init__(self, folder, app, **variables):
        port = str(free_port())
        self.url = f"http://127.0.0.1:{port}"
        super().__init__(folder, [SCRIPTS / "uvicorn", app, "--port", port], variables, "Uvicorn running")


class Bank(Uvicorn):
    def __init__(self, folder):
        super().__init__(folder, "bank:app", PYTHONPATH=str(TESTS), PYTHONDONTWRITEBYTECODE="1", BANK_TOKEN=TOKEN)
        (folder / "runs").touch()

    def runs(self, key):
        return (self.folder / "runs").read_text().count(key)

    def post(self, key, tool="transfer", token=TOKEN, **arguments):
        headers = {"Authorization": f"Bearer {token}"} | ({"Idempotency-Key": key} if key else {})
        return httpx2.post(f"{self.url}/bank/{tool}", json=arguments, headers=headers, timeout=60)


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    with Bank(tmp_path_factory.mktemp("tools")) as it:
        yield it


@pytest.fixture(scope="module")
def wf(bank):
    with Worker(bank.folder, TESTS / "bank.ron", BANK_URL=f"{bank.url}/bank", BANK_TOKEN=TOKEN) as worker:
        yield worker.admin


@pytest.fixture
def key():
    return uuid.uuid4().hex


def transfer(wf, how):
    return wf.create_session().send(start="transfer", facts={"amount": Decimal("0.10"), "how": how})


@pytest.mark.parametrize(
    ("how", "outcome", "runs"),
    [
        ("well", "ok", 1),
        ("refuse", "refused", 1),
        ("fail", "failed", 3),
        ("fail at first", "ok", 2),
        ("raise", "unknown", 1),
    ],
)
def test_each_ending_has_its_outcome_in_wf(wf, bank, how, outcome, runs):
    (call,) = transfer(wf, how).calls
    assert (call.outcome, bank.runs(call.key)) == (outcome, runs)
    assert call.result == ({"amount": "0.10", "key": call.key} if outcome == "ok" else None)
    assert "hunter2" not in (call.error or "")


def test_arguments_have_their_types(wf):
    facts = {"day": date(2026, 2, 27), "by": timedelta(days=2, hours=3), "rate": Decimal("0.1234567890123456789012")}
    (call,) = wf.create_session().send(start="later", facts=facts).calls
    assert call.result == "2026-03-01 at 0.1234567890123456789012"


def test_a_crash_in_a_write_is_unknown_and_never_runs_again(wf, bank):
    turn = transfer(wf, "die")
    (request,) = turn.requests
    assert turn.expects.kind == "operator"
    bank.kill()
    bank.start()
    assert bank.post(request.key, amount="0.10", how="die").status_code == 409
    assert bank.runs(request.key) == 1
    resolved = wf.resolve(turn.session, request.id, happened=True, result={"amount": Decimal("0.1"), "key": "k"})
    assert resolved.ended[0].outcome == "done"
    with pytest.raises(Conflict):
        wf.resolve(turn.session, request.id, happened=False)


def test_a_repeat_gets_the_stored_answer_after_a_restart(bank, key):
    calls = [(f"{key}-{how}", how) for how in ("well", "refuse", "raise")]
    first = [bank.post(key, amount="1", how=how) for key, how in calls]
    bank.kill()
    bank.start()
    again = [bank.post(key, how=how, amount="1") for key, how in calls]
    assert [(it.status_code, it.content) for it in again] == [(it.status_code, it.content) for it in first]
    assert bank.post(calls[0][0], amount="2", how="well").status_code == 409
    assert bank.runs(key) == 3


def test_repeats_at_once_in_two_processes_run_once(bank, key):
    with Bank(bank.folder) as other, ThreadPoolExecutor(6) as pool:
        posts = [pool.submit(it.post, key, amount="1", how="hang") for it in (bank, other) * 3]
        eventually(lambda: sum(it.done() for it in posts) == 5)
        (bank.folder / f"go-{key}").touch()
        assert sorted(it.result().status_code for it in posts) == [200] + [409] * 5
        assert other.post(key, amount="1", how="hang").json() == {"amount": "1", "key": key}
    assert bank.runs(key) == 1


def test_a_write_outlasts_its_caller(bank, key):
    headers = {"Authorization": f"Bearer {TOKEN}", "Idempotency-Key": key}
    with httpx2.Client(timeout=httpx2.Timeout(60, read=0.1)) as http, pytest.raises(httpx2.ReadTimeout):
        http.post(f"{bank.url}/bank/transfer", json={"amount": "1", "how": "hang"}, headers=headers)
    eventually(lambda: bank.runs(key))
    (bank.folder / f"go-{key}").touch()
    eventually(lambda: bank.post(key, amount="1", how="hang").status_code == 200)
    assert bank.runs(key) == 1


def test_a_call_that_does_not_fit_is_a_failure_and_no_refusal(bank, key):
    assert bank.post(key, token="wrong", amount="1", how="well").status_code == 401
    for answer, cause in [
        (bank.post(key, amount="plenty", how="well"), "`amount` of `transfer`"),
        (bank.post(key, amount="1"), "missing"),
        (bank.post(key, amount="1", how="well", to="me"), "no argument `to`"),
        (bank.post(None, amount="1", how="well"), "without an Idempotency-Key"),
        (bank.post(key, tool="later"), "is a read"),
        (bank.post(key, tool="rob"), "no tool `rob`"),
    ]:
        assert answer.status_code == 429 and cause in answer.json()["error"]
    assert bank.runs(key) == 0


def test_unsafe_settings_are_refused():
    with pytest.raises(ValueError, match="token"):
        Tools(token="")
    with pytest.raises(ValueError, match="ledger"):
        Tools(token=TOKEN).write(lambda: None)
    with pytest.raises(TypeError, match="with a type"):
        Tools(token=TOKEN).read(lambda amount: None)


@pytest.mark.parametrize("is_moved", [False, True])
def test_the_example_of_the_manual(tmp_path, is_moved):
    (tmp_path / "shop.py").write_text(next(it for it in examples("python.md", "python") if "Tools(" in it))
    (tmp_path / "shop.ron").write_text(examples("python.md", "ron")[0])
    with Uvicorn(tmp_path, "shop:tools", TOOLS_TOKEN=TOKEN) as shop:
        options = ["--tools-at", shop.url.replace("//", f"//wf:{TOKEN}@")] if is_moved else []
        with Worker(tmp_path, "shop.ron", *options, TOOLS_URL=shop.url, TOOLS_TOKEN=TOKEN) as worker:
            session = worker.admin.create_session()
            question = session.send(start="top_up", fill={"amount": Decimal("20.50")})
            assert session.confirm(question).say == ["Your balance is $20.50."]
