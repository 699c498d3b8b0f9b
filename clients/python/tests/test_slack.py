"""Slack's own SDK against a stand-in for its Web API."""

import itertools
import json
import subprocess
import time
from urllib.parse import parse_qsl, urlencode

import httpx2
import pytest
from slack_sdk.signature import SignatureVerifier
from support import Channels, Server, eventually

SECRET, BOT = "signing-secret", "UBOT"
numbers = itertools.count(1)


class Workspace:
    """Its clock moves only as messages are written, or when a test lets time pass."""

    def __init__(self):
        self.now, self.posts, self.updates, self.mishaps = time.time(), [], [], []

    def ts(self):
        self.now += 0.01
        return f"{self.now:.6f}"

    def answer(self, request, body):
        is_json = "json" in request.headers.get("content-type", "")
        sent = json.loads(body) if is_json else dict(parse_qsl(body.decode() or request.path.partition("?")[2]))
        method, answer = request.path[1:].partition("?")[0], {"ok": True}
        if request.headers["authorization"] != "Bearer xoxb-test":
            answer = {"ok": False, "error": "invalid_auth"}
        elif method == "auth.test":
            answer["user_id"] = BOT
        elif method == "chat.postMessage":
            mishap = self.mishaps.pop(0) if self.mishaps else None
            if isinstance(mishap, tuple):
                return mishap
            answer["ts"] = self.ts()
            self.posts.append(sent | {"ts": answer["ts"]})
            if mishap is not None:
                return mishap()
        elif method == "chat.update":
            self.updates.append(sent)
        else:
            assert method == ("conversations.replies" if "ts" in sent else "conversations.history")
            place = (sent["channel"], sent.get("ts"))
            answer["messages"] = [it for it in self.posts if (it["channel"], it.get("thread_ts")) == place]
        return 200, {}, json.dumps(answer).encode()


@pytest.fixture(scope="module")
def workspace():
    return Workspace()


@pytest.fixture(scope="module")
def channels(tmp_path_factory, workspace):
    with Server(workspace.answer) as api:
        variables = {"SLACK_BOT_TOKEN": "xoxb-test", "SLACK_SIGNING_SECRET": SECRET, "SLACK_API_URL": f"{api.url}/"}
        channels = Channels(tmp_path_factory.mktemp("slack"), ["slack"], variables)
        with channels.worker, channels:
            yield channels


def post(channels, body, kind="application/json", secret=SECRET, age=0):
    stamp = str(int(time.time() - age))
    signature = SignatureVerifier(secret).generate_signature(timestamp=stamp, body=body)
    headers = {"Content-Type": kind, "X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": signature}
    return httpx2.post(f"{channels.url}/slack", content=body, headers=headers, timeout=60)


def text_of(message):
    return message["blocks"][0]["elements"][0]["elements"][-1]["text"]


def buttons_of(message):
    return [it["text"]["text"] for block in message["blocks"][1:] for it in block["elements"]]


class Person:
    def __init__(self, channels, workspace, channel=None):
        self.channels, self.workspace, self.id = channels, workspace, f"U{next(numbers)}"
        self.channel = channel or f"D{self.id}"

    @property
    def session(self):
        return self.channels.session_of(self.id)

    @property
    def posts(self):
        return [it for it in self.workspace.posts if it["channel"] == self.channel]

    @property
    def texts(self):
        return [text_of(it) for it in self.posts]

    def event(self, text, **fields):
        event = {"type": "message", "user": self.id, "channel": self.channel, "text": text, "ts": self.workspace.ts()}
        return json.dumps({"type": "event_callback", "event": event | fields})

    def _replies(self, body, *kind):
        known = len(self.posts)
        assert post(self.channels, body, *kind).status_code == 200
        self.channels.settle()
        return self.posts[known:]

    def write(self, text, **fields):
        return self._replies(self.event(text, **fields))

    def click(self, message, label):
        button = message["blocks"][1]["elements"][buttons_of(message).index(label)]
        action = button | {"action_ts": self.workspace.ts()}
        payload = {"type": "block_actions", "user": {"id": self.id}, "channel": {"id": self.channel}}
        body = urlencode({"payload": json.dumps(payload | {"message": message, "actions": [action]})})
        return self._replies(body, "application/x-www-form-urlencoded")


@pytest.fixture
def ana(channels, workspace):
    return Person(channels, workspace)


def test_only_signed_and_recent_requests_count(channels, ana):
    challenge = json.dumps({"type": "url_verification", "challenge": "abc"})
    assert post(channels, challenge).text == "abc"
    assert post(channels, ana.event("paint"), secret="other").status_code == 401
    assert post(channels, ana.event("paint"), age=600).status_code == 401
    for headers in ({}, {"X-Slack-Request-Timestamp": "soon", "X-Slack-Signature": "v0=0"}):
        for path in ("slack", "wf"):
            assert httpx2.post(f"{channels.url}/{path}", content=b"\xff", headers=headers).status_code == 401
    assert channels.sessions_of(ana.id) == []


def test_options_are_buttons_and_a_double_click_confirms_once(channels, workspace, ana):
    before = channels.worker.deeds()
    (colours,) = ana.write("paint the fence")
    assert (text_of(colours), buttons_of(colours)) == ("Which colour?", ["red", "green", "blue"])
    (question,) = ana.click(colours, "blue")
    assert (text_of(question), buttons_of(question)) == ("Paint it blue?", ["Yes", "No"])
    (second,) = ana.click(question, "Yes")
    assert ana.click(question, "Yes") == []
    ana.click(second, "No")
    assert channels.worker.deeds() == [*before, "blue"]
    (update,) = eventually(lambda: [it for it in workspace.updates if it["ts"] == question["ts"]])
    assert [it["type"] for it in update["blocks"]] == ["rich_text", "context"]


def test_an_answer_to_an_older_question_does_not_answer_a_newer_one(workspace, ana):
    (colours,) = ana.write("paint")
    (question,) = ana.write("red")
    written_early = workspace.ts()
    ana.write("yes")
    stale = ana.write("yes") + ana.click(question, "Yes") + ana.click(colours, "green")
    workspace.now += 60
    stale += ana.write("yes", ts=written_early)
    stale += ana.write("yes", thread_ts=question["ts"], parent_user_id=BOT)
    assert [text_of(it) for it in stale] == ["Varnish it too?"] * 5
    assert text_of(ana.write("yes")[0]) == "Varnished."


def test_a_thread_is_one_persons_session(channels, workspace):
    ana, ben = Person(channels, workspace, "C1"), Person(channels, workspace, "C1")
    assert ana.write("paint") == []
    root = workspace.ts()
    (colours,) = ana.write(f"<@{BOT}> paint", ts=root)
    assert ana.write(f"<@{BOT}> paint", ts=root, type="app_mention") == []
    assert colours["thread_ts"] == root
    (question,) = ana.write("red", thread_ts=root)

    assert ben.write("yes", thread_ts=root) == ben.click(question, "Yes") == []
    (own,) = ben.write(f"<@{BOT}> yes", thread_ts=root)
    assert "Nothing is waiting" in text_of(own) and ben.session != ana.session
    assert ana.write(f"<@{ben.id}> yes", thread_ts=root) == []
    assert ana.write("yes", thread_ts=root, bot_id="B1") == ana.write("yes", thread_ts=root, subtype="me_message") == []
    assert text_of(ana.click(question, "Yes")[0]).startswith("Painted.")

    ana.write(f"<@{BOT}> paint")
    assert len(channels.sessions_of(ana.id)) == 2


def test_several_options_are_numbered(ana):
    (things,) = ana.write("pack")
    assert (text_of(things), buttons_of(things)) == ("What goes in?\n\n1. lamp\n2. tent\n3. rope", [])
    (wrap,) = ana.write("1, 3")
    assert text_of(ana.click(wrap, "cloth")[0]) == "Packed lamp, rope in cloth."


def test_text_stays_text(ana):
    ana.write("note")
    (noted,) = ana.write("&lt;!channel&gt; *a* &amp;lt; <mailto:a@b.co|a@b.co> <https://x.example>")
    assert text_of(noted) == "Noted: <!channel> *a* &lt; a@b.co https://x.example"
    assert noted["blocks"][0]["elements"][0]["elements"][-1]["type"] == "text"
    assert "<" not in noted["text"] and not noted["mrkdwn"] and not noted["unfurl_links"]


def test_a_long_text_is_split_and_one_over_wfs_limit_is_refused(channels, ana):
    ana.write("a person please")
    words = [f"word{it}" for it in range(1000)]
    channels.worker.admin.reply(ana.session, " ".join(words))
    eventually(lambda: ana.texts[-1].endswith(words[-1]))
    assert " ".join(ana.texts[1:]).split() == words and max(map(len, ana.texts)) <= 3000
    assert "too long" in text_of(ana.write("x" * 70_000)[0])


def test_unprompted_turns_come_once_also_across_restarts(channels, workspace, ana):
    admin = channels.worker.admin
    first = ana.event("parcel")
    post(channels, first)
    channels.settle()
    # Slack takes the message, and the channel dies before it hears so.
    workspace.mishaps.append(channels.kill)
    admin.signal(ana.session, "arrived", {"worth": "600"})
    channels.process.wait(60)
    channels.start()
    post(channels, first)
    channels.settle()
    ana.click(ana.posts[-1], "Yes")

    channels.kill()
    admin.approve(ana.session, admin.session(ana.session).transcript().expects.request)
    channels.start()
    eventually(lambda: "Paid." in ana.texts)
    ana.write("nap")
    eventually(lambda: "Wake up." in ana.texts)
    assert ana.texts == [
        "Send it back.", "Pay out $600.00?", "A supervisor has to look.", "Paid.", "Sleep well.", "Wake up.",
    ]  # fmt: skip


def test_messages_wait_for_a_worker_that_is_down_and_for_slack(channels, workspace, ana):
    channels.worker.kill()
    for text in ("paint", "green"):
        assert post(channels, ana.event(text)).status_code == 200
    workspace.mishaps += [(429, {"Retry-After": "0"}, b'{"ok": false, "error": "ratelimited"}')]
    channels.worker.start()
    channels.settle()
    assert ana.texts == ["Which colour?", "Paint it green?"]


def test_a_question_that_was_not_delivered_cannot_be_confirmed(workspace, ana):
    ana.write("paint")
    workspace.mishaps += [(200, {}, b'{"ok": false, "error": "is_archived"}')]
    assert ana.write("red") == []
    assert text_of(ana.write("yes")[0]) == "Paint it red?"


def test_a_wrong_setting_stops_the_start(channels, tmp_path):
    for folder, changed, cause in [
        (tmp_path, {"SLACK_SIGNING_SECRET": ""}, "SLACK_SIGNING_SECRET is not set"),
        (tmp_path, {"SLACK_BOT_TOKEN": "xoxb-wrong"}, "invalid_auth"),
        (tmp_path, {"WF_CLIENT_TOKEN": "wrong"}, "unauthorized"),
        (channels.folder, {}, "another wf-channels"),
    ]:
        variables = channels.variables | changed
        ran = subprocess.run(channels.command, cwd=folder, env=variables, capture_output=True, timeout=60, check=False)
        assert ran.returncode == 1 and cause in ran.stderr.decode() and b"Traceback" not in ran.stderr
