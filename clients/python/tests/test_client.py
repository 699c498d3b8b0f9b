import asyncio
import inspect
import json
import os
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from pathlib import Path

import httpx2
import pytest
from support import (
    ADMIN,
    BACKEND,
    CLIENT,
    DEE,
    REPOSITORY,
    TESTS,
    WEBHOOK_SECRET,
    Server,
    Worker,
    eventually,
    examples,
)  # fmt: skip

import wf_client
from wf_client import AsyncClient, AsyncSession, Client, Session, Webhook


@dataclass
class Parcel:
    worth: Decimal


@pytest.fixture(scope="module")
def hooks():
    return []


@pytest.fixture(scope="module")
def worker(tmp_path_factory, hooks):
    def take(request, body):
        hooks.append((body, dict(request.headers)))
        return 200, {}, b""

    folder = tmp_path_factory.mktemp("client")
    with (
        Server(take) as server,
        Worker(folder, TESTS / "desk.ron", "--webhook", server.url, "--session-rate", "1") as it,
    ):
        yield it


@pytest.fixture
def wf(worker):
    with Client(worker.url, BACKEND) as client:
        yield client


def forward(worker, request, body):
    answer = httpx2.request(request.command, worker.url + request.path, content=body, headers=dict(request.headers))
    return answer.status_code, {}, answer.content


def test_a_conversation_with_options_and_two_questions(wf, worker):
    session, before = wf.create_session(), worker.deeds()
    assert session.greeting.say[0].startswith("Hello")
    colours = session.send("paint the fence")
    assert colours.say_without_listing == ["Which colour?"]
    question = session.choose(colours, colours.expects.options[1])
    assert question.say == ["Paint it green?"]
    assert session.confirm(question).say == ["Painted.", "Varnish it too?"]
    # A double click.
    assert session.confirm(question).expects.kind == "confirm"
    assert worker.deeds() == [*before, "green"]
    assert session.send("yes").ended[0].outcome == "done"
    assert worker.deeds() == [*before, "green", "varnish"]


def test_several_options(wf):
    session = wf.create_session()
    things = session.send(start="pack")
    wrap = session.choose(things, *things.expects.options[::2])
    with pytest.raises(ValueError, match="only one"):
        session.choose(wrap, *wrap.expects.options)
    with pytest.raises(ValueError, match="another session"):
        wf.create_session().choose(wrap, wrap.expects.options[0])
    assert session.choose(wrap, wrap.expects.options[1]).say == ["Packed lamp, rope in cloth."]


def test_a_yes_does_not_confirm_a_question_that_the_user_was_not_shown(wf):
    session = wf.create_session()
    session.send("parcel")
    assert wf.signal(session.id, "arrived", Parcel(Decimal("30.10"))).say == ["Pay out $30.10?"]
    list(session.messages())
    assert session.send("yes").say == ["Pay out $30.10?"]
    assert wf.session(session.id).send("yes").say == ["Pay out $30.10?"]
    paid = wf.session(session.id, after=session.after).send("yes")
    assert paid.ended[0].result_as(Parcel) == Parcel(Decimal("30.10"))


@pytest.mark.parametrize("aside", ["one moment", "bye"])
def test_any_reply_repeats_a_question_that_the_user_has_not_seen(wf, aside):
    session = wf.create_session()
    session.send("parcel")
    wf.signal(session.id, "arrived", {"worth": 1})
    assert session.send(aside).say[-1] == "Pay out $1.00?"
    assert session.send("yes").say == ["Paid."]
    resumed = wf.session(wf.create_session().id)
    resumed.send(start="paint", fill={"colour": "red"})
    assert resumed.send("yes").say[0] == "Painted."


@pytest.mark.parametrize("worth", ["12345678901234567890.12", "1E+3"])
def test_an_operator_approves_an_exact_amount(wf, worker, worth):
    @dataclass
    class Payment:
        amount: Decimal

    session, dee = wf.create_session(), Client(worker.url, DEE)
    session.send("parcel")
    session.confirm(wf.signal(session.id, "arrived", {"worth": Decimal(worth)}))
    (request,) = next(it for it in dee.sessions(status="approval") if it.session == session.id).requests
    assert request.args_as(Payment).amount == Decimal(worth)
    approved = dee.approve(session.id, request.id, by="Dee", id="a1")
    assert approved.say == ["Paid."] and approved.calls[0].outcome == "ok"
    assert dee.approve(session.id, request.id, by="Dee", id="a1") == approved
    with pytest.raises(wf_client.Conflict, match="stale_request"):
        dee.reject(session.id, request.id)


def test_a_rejection_and_a_handoff(wf, worker):
    session, dee = wf.create_session(), Client(worker.url, DEE)
    session.send("parcel")
    waiting = session.confirm(wf.signal(session.id, "arrived", {"worth": "501"}))
    assert "not approved" in dee.reject(session.id, waiting.expects.request).say[0]
    assert session.send(repair="person").expects.kind == "person"
    assert dee.reply(session.id, "Dee here.").from_person
    assert dee.hand_back(session.id).expects.kind == "request"
    assert [it.text for it in session.messages() if it.sender == "person"] == ["Dee here."]


def test_a_lost_answer_is_asked_for_again_with_the_same_id(worker):
    seen = []

    def lose_every_other(request, body):
        seen.append((request.headers["idempotency-key"], body))
        answer = forward(worker, request, body)
        return None if len(seen) % 2 else answer

    with Server(lose_every_other) as proxy, Client(proxy.url, CLIENT) as wf:
        session = wf.create_session()
        assert session.send("paint").turn == 2
    assert len(seen) == 4 and seen[0] == seen[1] and seen[2] == seen[3]


def test_retry_after_is_obeyed(wf, worker, monkeypatch):
    created = wf.create_session()
    impatient = Client(worker.url, created.token, retry_for=0.5).session(created.id)
    with pytest.raises(wf_client.Busy) as busy:
        for _ in range(1000):
            impatient.transcript()
    assert (busy.value.code, busy.value.retry_after) == ("rate_limited", 1)

    answers, pauses = [(429, {"Retry-After": "7"}, b"{}"), (502, {}, b"<html>")], []
    monkeypatch.setattr("time.sleep", pauses.append)
    with Server(lambda *sent: answers.pop(0) if answers else forward(worker, *sent)) as proxy:
        assert Client(proxy.url, CLIENT).session(created.id).send("paint").turn == 2
    assert 7 < pauses[0] < 8 and pauses[1] < 1


def test_errors_are_typed(wf, worker):
    session = wf.create_session()
    session.send("hello", id="m1")
    for kind, code, act in [
        (wf_client.InvalidInput, "unknown_flow", lambda: session.send(start="fly")),
        (wf_client.Conflict, "id_conflict", lambda: session.send("other", id="m1")),
        (wf_client.TooLarge, "too_large", lambda: session.send("x" * 70_000)),
        (wf_client.NotFound, "not_found", lambda: next(wf.session("nobody").events())),
        (wf_client.Unauthorized, "unauthorized", lambda: Client(worker.url, "wrong").create_session()),
        (wf_client.Forbidden, "forbidden", lambda: Client(worker.url, CLIENT).signal(session.id, "arrived")),
    ]:
        with pytest.raises(kind) as raised:
            act()
        assert raised.value.code == code

    with Server(lambda *_: None) as mute, pytest.raises(wf_client.NoAnswer) as raised:
        Client(mute.url, retry_for=0.2).session("s").send("hello", id="m2")
    assert raised.value.id == "m2"
    with Server(lambda *_: (200, {}, b"<html>")) as other, pytest.raises(wf_client.NoAnswer, match="URL"):
        Client(other.url).session("s").send("hello")


@pytest.mark.parametrize("id", ["a/b", "../../healthz", "x?after=1#y", "50% é 😀", "%2e%2e"])
def test_a_session_id_is_text(wf, id):
    assert wf.session(id).send("parcel").session == id
    assert wf.signal(id, "arrived", {"worth": 1}, id="é").session == id
    assert next(wf.session(id).events()).session == wf.session(id).transcript().session == id


def test_ids_that_no_path_can_hold_are_refused(wf):
    for id in ("", ".", ".."):
        with pytest.raises(ValueError, match="session's id"):
            wf.session(id)


def test_pages_are_followed(wf, worker):
    session = wf.session("long")
    for number in range(105):
        session.send(repair="thanks", id=str(number))
    assert [it.id for it in session.messages() if it.sender == "user"] == [str(it) for it in range(105)]
    for number in range(55):
        wf.session(f"many-{number}").send(repair="thanks")
    assert sum(it.session.startswith("many-") for it in worker.admin.sessions()) == 55


def test_events_go_on_across_a_crash(wf, worker):
    session = wf.create_session()
    events = wf.session(session.id).events()
    session.send("note")
    assert [it.turn for it in islice(events, 2)] == [1, 2]
    worker.kill()
    worker.start()
    # Python's `splitlines` would break an event at these.
    note = "one\u2028two\x85three"
    session.send(fill={"note": note})
    session.submit("nap")
    assert [(it.turn, it.say) for it in islice(events, 3)] == [
        (3, [f"Noted: {note}"]),
        (4, ["Sleep well."]),
        (5, ["Wake up."]),
    ]
    events.close()


def test_the_async_client(worker):
    async def converse():
        async with AsyncClient(worker.url, ADMIN) as wf:
            session = await wf.create_session()
            await session.send(start="paint", fill={"colour": "red"})
            clicks = await asyncio.gather(session.send("yes"), session.send("yes"))
            assert [it.say[-1] for it in clicks] == ["Varnish it too?"] * 2
            await session.submit(confirm=False)
            async for turn in session.events():
                assert turn.turn == 5 and turn.ended
                break
            with pytest.raises(wf_client.NotFound):
                await anext(wf.session("nobody").events())
            return [it.text async for it in session.messages()]

    said = asyncio.run(converse())
    assert "Painted." in said and "Varnished." not in said


def test_both_clients_have_the_same_members(worker):
    def members(it):
        return {name: inspect.signature(value).parameters if callable(value) else None
                for name, value in inspect.getmembers(it) if name[0] != "_"}  # fmt: skip

    blocking, other = Client(worker.url), AsyncClient(worker.url)
    assert members(blocking) == members(other)
    assert isinstance(blocking.session("s"), Session) and isinstance(other.session("s"), AsyncSession)
    assert members(blocking.session("s")) == members(other.session("s"))


def test_a_language_is_sent_only_if_it_is_set():
    sent = []
    with Server(lambda _, body: sent.append(json.loads(body))) as server:
        wf = Client(server.url, retry_for=0)
        for act in (wf.create_session, lambda **it: wf.session("s", **it).send("hola")):
            for settings in ({}, {"language": "es"}):
                with pytest.raises(wf_client.NoAnswer):
                    act(**settings)
    assert [it.get("language", "absent") for it in sent] == ["absent", "es"] * 2


def test_a_webhook_is_verified(wf, hooks):
    session = wf.create_session()
    session.submit("parcel")
    body, headers = eventually(lambda: [it for it in hooks if session.id.encode() in it[0]])[0]
    webhook = Webhook(WEBHOOK_SECRET)
    delivery = webhook.verify(body, {name.title(): value for name, value in headers.items()})
    assert (delivery.id, delivery.turn.say) == (headers["webhook-id"], ["Send it back."])

    changes = [{"webhook-signature": it} for it in ("", "v1", "v1,!", "v1,é", "a,b,c")]
    changes += [{"webhook-id": "other"}, {"webhook-timestamp": "soon"}, {"webhook-timestamp": "9" * 30}]
    for forged in [(body + b" ", headers), (b"\xff", headers), (body, {}), *((body, headers | it) for it in changes)]:
        with pytest.raises(wf_client.InvalidWebhook):
            webhook.verify(*forged)
    with pytest.raises(ValueError, match="shorter"):
        Webhook("")


def test_the_first_example_of_the_manual(tmp_path):
    with Worker(tmp_path, REPOSITORY / "workflows/refund.ron") as worker:
        example = examples("python.md", "python")[0].replace("http://127.0.0.1:7700", worker.url)
        variables = os.environ | {"WF_CLIENT_TOKEN": CLIENT}
        ran = subprocess.run([sys.executable, "-c", example], env=variables, capture_output=True, text=True, check=True)
    assert "Your reference is R100001" in ran.stdout


def test_the_packages_are_whole():
    assert "site-packages" in wf_client.__file__
    version = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    built, name = Path(os.environ["WF_CLIENT_DIST"]), f"wf_client-{version}"
    with zipfile.ZipFile(built / f"{name}-py3-none-any.whl") as wheel, tarfile.open(built / f"{name}.tar.gz") as sdist:
        assert "wf_client/py.typed" in wheel.namelist()
        for licence in ("LICENSE-MIT", "LICENSE-APACHE"):
            text = (REPOSITORY / licence).read_bytes()
            assert wheel.read(f"{name}.dist-info/licenses/{licence}") == text
            assert sdist.extractfile(f"{name}/{licence}").read() == text
