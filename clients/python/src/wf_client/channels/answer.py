"""A user's message as an input, in the light of what they had been shown."""

import re
from typing import Any

from .channel import Channel, Incoming
from .render import asks_yes_or_no
from .store import Shown
from .wording import AGREES

_CODED = re.compile(r"(\w+?) ?([0-9]{1,9})[.!]?")
_NUMBERS = re.compile(r"[0-9]{1,3}(?:[ ,]+[0-9]{1,3})*\.?")
_ASK_AGAIN = {"repair": "repeat"}


def input_of(message: Incoming, channel: Channel, shown: list[Shown], replied_to: Shown | None) -> dict[str, Any]:
    """`shown` has the conversation's recent turns, the latest first."""
    # JSON and mail can hold half a surrogate pair, which UTF-8 cannot.
    text = message.text.encode(errors="replace").decode().strip()
    if coded := _CODED.fullmatch(text.lower()):
        question = next((it for it in shown if it.offer == "code" and it.turn == int(coded[2])), None)
        if question is not None and coded[1] in AGREES:
            return {"confirm": AGREES[coded[1]], "after": question.turn}

    seen = replied_to or next((it for it in shown if channel.has_seen(message, it.at, it.follows_question)), None)
    after = {"after": seen.turn if seen else 0}
    if seen is not None and (picks := _picks(message, seen)):
        if seen.expects.kind == "confirm":
            return {"confirm": picks == [0]} | after
        # wf holds only a yes or no to `after`. An old list's option would be taken for the present question's.
        if seen.expects != shown[0].expects:
            return _ASK_AGAIN | after
        if asks_yes_or_no(seen.expects):
            return {"confirm": picks == [0]} | after
        return seen.expects.choosing(*(seen.expects.options[pick] for pick in picks)) | after
    # A message with only a picture, say, has no text.
    return ({"text": text} if text else _ASK_AGAIN) | after


def _picks(message: Incoming, seen: Shown) -> list[int]:
    """The indexes of the buttons or numbered options that the message picks."""
    options = seen.expects.options
    if message.button is not None:
        count = 2 if asks_yes_or_no(seen.expects) else len(options)
        return [message.button] if seen.offer == "buttons" and 0 <= message.button < count else []
    if seen.offer != "numbers" or not _NUMBERS.fullmatch(message.text.strip()):
        return []
    numbers = list(dict.fromkeys(int(digits) for digits in re.findall("[0-9]+", message.text)))
    if not all(1 <= number <= len(options) for number in numbers):
        return []
    if len(numbers) > 1 and not seen.expects.takes_several:
        return []
    # Among the sizes 2, 4 and 6, "2" has two readings. wf's reader deals with those.
    if any(option.label == str(number) for number in numbers for option in options):
        return []
    return [number - 1 for number in numbers]
