"""Twilio's own SDK against a stand-in for its REST API."""

import base64
import itertools
import json
import time
from email.utils import formatdate
from urllib.parse import parse_qsl

import httpx2
import pytest
from support import ADMIN, Channels, Server, eventually
from twilio.request_validator import RequestValidator

ACCOUNT, TOKEN, SHOP = "AC" + "0" * 32, "auth-token", "+15005550006"
# Only ever signed, as by a proxy's name, and never called.
PUBLIC_URL = "https://shop.example/twilio"
numbers = itertools.count(1000)


class Carrier:
    def __init__(self):
        self.sent, self.mishaps = [], []

    def answer(self, request, body):
        path, _, query = request.path.partition("?")
        assert path == f"/2010-04-01/Accounts/{ACCOUNT}/Messages.json"
        assert request.headers["authorization"] == "Basic " + base64.b64encode(f"{ACCOUNT}:{TOKEN}".encode()).decode()
        form = dict(parse_qsl(body.decode() or query))
        if request.command == "GET":
            found = [it for it in reversed(self.sent) if (it["to"], it["from"]) == (form["To"], form["From"])]
            return 200, {}, json.dumps({"messages": found, "next_page_uri": None, "page": 0}).encode()
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if isinstance(mishap, int):
            return mishap, {}, json.dumps({"code": 21610, "message": f"not to {form['To']}"}).encode()
        message = {"sid": f"SM{next(numbers)}", "to": form["To"], "from": form["From"], "body": form["Body"]}
        self.sent.append(message | {"date_created": formatdate(usegmt=True).replace("GMT", "+0000")})
        return None if mishap == "no answer" else (201, {}, json.dumps(self.sent[-1]).encode())


@pytest.fixture(scope="module")
def carrier():
    return Carrier()


@pytest.fixture(scope="module")
def channels(tmp_path_factory, carrier):
    with Server(carrier.answer) as api:
        variables = {"TWILIO_ACCOUNT_SID": ACCOUNT, "TWILIO_AUTH_TOKEN": TOKEN, "TWILIO_API_URL": api.url}
        variables["TWILIO_WEBHOOK_URL"] = PUBLIC_URL
        channels = Channels(tmp_path_factory.mktemp("twilio"), ["twilio"], variables)
        with channels.worker, channels:
            yield channels


class Phone:
    def __init__(self, channels, carrier, prefix=""):
        self.channels, self.carrier = channels, carrier
        self.number, self.shop = f"{prefix}+1500555{next(numbers)}", prefix + SHOP

    @property
    def session(self):
        return self.channels.session_of(self.number)

    @property
    def inbox(self):
        return [it for it in self.carrier.sent if (it["to"], it["from"]) == (self.number, self.shop)]

    @property
    def texts(self):
        return [it["body"] for it in self.inbox]

    def post(self, text, url=PUBLIC_URL, tampered=(), **fields):
        form = {"MessageSid": f"SM{next(numbers)}", "From": self.number, "To": self.shop, "Body": text, "ToCity": ""}
        headers = {"X-Twilio-Signature": RequestValidator(TOKEN).compute_signature(url, form | fields)}
        return httpx2.post(
            f"{self.channels.url}/twilio", data=form | fields | dict(tampered), headers=headers, timeout=60
        )

    def write(self, text, **fields):
        known, answer = len(self.texts), self.post(text, **fields)
        assert answer.status_code == 200 and answer.text.endswith("<Response />")
        self.channels.settle()
        return self.texts[known:]

    def falls_silent(self, days):
        then = time.time() - days * 24 * 3600
        self.channels.sql("update conversations set heard = ?, active = ? where sender = ?", then, then, self.number)


@pytest.fixture
def sms(channels, carrier):
    return Phone(channels, carrier)


@pytest.fixture
def whatsapp(channels, carrier):
    return Phone(channels, carrier, "whatsapp:")


def test_only_signed_requests_count(channels, sms):
    assert sms.post("paint", url="https://other.example/twilio").status_code == 401
    assert sms.post("paint", tampered={"Body": "yes"}).status_code == 401
    assert httpx2.post(f"{channels.url}/twilio", content=b"\xff").status_code == 401
    assert sms.write("STOP", OptOutType="STOP") == []
    assert channels.sessions_of(sms.number) == []


def test_options_are_numbers_and_a_second_question_needs_its_code(channels, carrier, sms):
    before = channels.worker.deeds()
    assert sms.write("paint") == ["Which colour?\n\n1. red\n2. green\n3. blue"]
    assert sms.write("2") == ["Paint it green?"]
    assert "Nothing is waiting" in Phone(channels, carrier).write("yes")[0]
    assert sms.write("yes", MessageSid="SMyes") == ["Painted.\n\nVarnish it too?\n\nReply YES 3 or NO 3."]
    assert sms.write("yes", MessageSid="SMyes") == []
    assert sms.write("yes") == ["Varnish it too?\n\nReply YES 4 or NO 4."]
    assert channels.worker.deeds() == [*before, "green"]
    assert sms.write("Yes 3") == ["Varnished."]
    assert sms.number[1:] not in sms.session + channels.log


def test_a_question_needs_no_code_long_after_the_last(channels, sms):
    for text in ("paint", "1", "no"):
        sms.write(text)
    channels.sql("update shown set at = at - 3600 where session = ?", sms.session)
    sms.write("parcel")
    channels.worker.admin.signal(sms.session, "arrived", {"worth": "5"})
    eventually(lambda: sms.texts[-1] == "Pay out $5.00?")
    channels.settle()
    assert sms.write("yes") == ["Paid."]


def test_options_that_wf_does_not_list_are_numbered(sms):
    sms.write("pack")
    assert sms.write("3 1") == ["Wrapped in what?\n\n1. paper\n2. cloth"]
    assert sms.write("") == ["Wrapped in what?\n\n1. paper\n2. cloth"]
    assert sms.write("2.")[0].endswith(" in cloth.")


def test_a_quoted_whatsapp_message_is_the_one_that_is_answered(whatsapp):
    for text in ("paint", "1", "yes"):
        whatsapp.write(text)
    first, second = (it["sid"] for it in whatsapp.inbox[-2:])
    assert whatsapp.write("yes", OriginalRepliedMessageSid=first)[0].startswith("Varnish it too?")
    assert whatsapp.write("yes", OriginalRepliedMessageSid=second) == ["Varnished."]


def test_whatsapp_turns_wait_while_its_window_is_shut(channels, whatsapp):
    whatsapp.write("parcel")
    whatsapp.falls_silent(days=2)
    wakes = "select wakes from conversations where session = ?", whatsapp.session
    before = channels.sql(*wakes)
    channels.worker.admin.signal(whatsapp.session, "arrived", {"worth": "5"})
    eventually(lambda: channels.sql(*wakes) != before)
    channels.settle()
    assert whatsapp.texts == ["Send it back."]
    assert [it.split("\n")[0] for it in whatsapp.write("yes")] == ["Pay out $5.00?"] * 2


def test_long_text_fits_and_stays_text(channels, sms):
    sms.write("a person please")
    text = "</Message><Redirect>x</Redirect>&To=1" + "😀" * 1000
    channels.worker.admin.reply(sms.session, text)
    eventually(lambda: "".join(sms.texts[1:]) == text)
    assert max(len(it.encode("utf-16-le")) // 2 for it in sms.texts) <= 1600


def test_a_lost_answer_sends_no_second_text_and_an_outage_loses_none(channels, carrier, sms):
    sms.write("thanks")
    carrier.mishaps += ["no answer"]
    assert sms.write("hello")[0].startswith("Hello")
    # The same words as an earlier text are no sign that this one went out.
    carrier.mishaps += [503]
    sms.write("thanks")
    assert len(sms.texts) == 3 and sms.texts[0] == sms.texts[2]
    carrier.mishaps += [400]
    assert sms.write("thanks") == []
    assert "cannot be delivered" in channels.log and sms.number not in channels.log


def test_a_number_that_was_long_silent_begins_anew(channels, sms):
    for text in ("paint", "1"):
        sms.write(text)
    sms.falls_silent(days=31)
    assert "Nothing is waiting" in sms.write("yes")[0]
    assert len(channels.sessions_of(sms.number)) == 2


def test_an_erased_session_begins_again_and_is_forgotten(channels, sms):
    def erase():
        url = f"{channels.worker.url}/v1/sessions/{sms.session}"
        httpx2.delete(url, headers={"Authorization": f"Bearer {ADMIN}"}, timeout=60).raise_for_status()

    for text in ("paint", "1", "no"):
        sms.write(text)
    erase()
    assert sms.write("paint")[0].startswith("Which colour?")
    assert sms.write("3") == ["Paint it blue?"]
    erase()
    sms.falls_silent(days=1)
    channels.sql("update conversations set due = 0 where sender = ?", sms.number)
    eventually(lambda: not channels.sessions_of(sms.number))
    assert sms.number.encode() not in (channels.folder / "wf-channels.sqlite").read_bytes()
