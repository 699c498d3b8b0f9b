"""The cases of rendering and reading options that desk.ron does not have."""

from types import SimpleNamespace

import pytest

from wf_client import Turn
from wf_client.channels.answer import input_of
from wf_client.channels.channel import Incoming
from wf_client.channels.render import render
from wf_client.channels.slack import Slack
from wf_client.channels.store import Shown
from wf_client.channels.twilio import Twilio
from wf_client.channels.wording import wording_for

ALL_SEEN = SimpleNamespace(has_seen=lambda *_: True)


def turn(kind, labels=(), say="Which?", **expects):
    options = [{"value": label, "label": label} for label in labels]
    return Turn(session="s", turn=7, say=[say], expects={"kind": kind, "options": options, **expects})


def answer(asked, offer, **message):
    shown = [Shown(asked.turn, 0, asked.expects, offer, follows_question=False)]
    return input_of(Incoming("test", "id", "ana", "", None, 1, **message), ALL_SEEN, shown, None)


@pytest.mark.parametrize("labels", [[f"room {it}" for it in range(11)], ["a" * 76, "b"]])
def test_options_that_do_not_fit_buttons_are_numbered(labels):
    rendering = render(turn("slot", labels, slot="room"), Slack, wording_for(None), follows_question=False)
    assert rendering.buttons == [] and rendering.texts[0].endswith(f"{len(labels)}. {labels[-1]}")


def test_options_that_the_question_names_are_not_listed_again():
    asked = turn("choice", ["pay", "leave"], say="Would you like to pay or leave?")
    assert render(asked, Twilio, wording_for(None), follows_question=False).texts == asked.say
    assert answer(asked, "buttons", button=1) == {"start": "leave", "after": 7}


def test_an_offer_takes_a_yes_or_a_no():
    asked = turn("choice", ["pay"], say="Would you like to pay once more?")
    assert render(asked, Slack, wording_for("de-AT"), follows_question=False).buttons == ["Ja", "Nein"]
    assert answer(asked, "buttons", button=1) == {"confirm": False, "after": 7}


def test_a_code_is_in_the_sessions_language():
    asked = turn("confirm")
    assert render(asked, Twilio, wording_for("es"), follows_question=True).texts[0].endswith("SÍ 7 o NO 7.")
    for text in ("SÍ 7", "si7."):
        assert answer(asked, "code", text=text) == {"confirm": True, "after": 7}
    for text in ("sí 6", "sí 7 pero mañana"):
        assert answer(asked, "code", text=text)["text"] == text


@pytest.mark.parametrize("text", ["2", "0", "9", "1 3"])
def test_a_number_that_is_not_plainly_a_position_is_left_to_wf(text):
    assert answer(turn("slot", ["2", "4", "6"], slot="size"), "numbers", text=text) == {"text": text, "after": 7}
