"""A turn as a channel's messages."""

from dataclasses import dataclass
from typing import Literal

from ..models import Expects, Turn
from .channel import Channel
from .wording import Wording

Offer = Literal["nothing", "buttons", "numbers", "code"]
"""What the user is given to answer with, besides their own words."""

# More than this are not listed unless the workflow lists them: think of an enum of countries.
MAX_NUMBERED = 20


@dataclass(frozen=True)
class Rendering:
    texts: list[str]
    offer: Offer
    buttons: list[str]
    """They go under the last text."""


def asks_yes_or_no(expects: Expects) -> bool:
    # A lone choice is an offer: "Would you like to …?"
    return expects.kind == "confirm" or (expects.kind == "choice" and len(expects.options) == 1)


def render(turn: Turn, channel: Channel, wording: Wording, follows_question: bool) -> Rendering:
    say, labels = list(turn.say), [option.label for option in turn.expects.options]
    offer: Offer = "nothing"
    buttons: list[str] = []
    if asks_yes_or_no(turn.expects):
        if channel.max_buttons:
            offer, buttons = "buttons", [wording.yes, wording.no]
        elif channel.needs_codes and follows_question:
            offer = "code"
            yes, no = (f"{word.upper()} {turn.turn}" for word in (wording.yes, wording.no))
            say.append(wording.reply_with.format(yes=yes, no=no))
    elif _fit_buttons(labels, channel) and not turn.expects.takes_several:
        offer, buttons, say = "buttons", labels, turn.say_without_listing or say
    elif turn.listing is not None:
        offer = "numbers"
    elif 0 < len(labels) <= MAX_NUMBERED and not all(label in "\n".join(say) for label in labels):
        offer = "numbers"
        say.append("\n".join(f"{number}. {label}" for number, label in enumerate(labels, 1)))
    return Rendering(split("\n\n".join(say), channel.max_length), offer, buttons)


def _fit_buttons(labels: list[str], channel: Channel) -> bool:
    # A label that was cut short could lose what tells it from the others.
    fit = all(label.strip() and _length(label) <= channel.max_button_length for label in labels)
    return fit and 0 < len(labels) <= channel.max_buttons


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def split(text: str, limit: int) -> list[str]:
    """Pieces of up to `limit` UTF-16 code units, cut between paragraphs, lines or words where it can be."""
    pieces = []
    while text := text.strip():
        # Decoding drops half a surrogate pair at the end.
        piece = text[:limit].encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")
        if len(piece) < len(text):
            cuts = (piece.rfind(gap, len(piece) // 2) for gap in ("\n\n", "\n", " "))
            piece = piece[: next((cut for cut in cuts if cut > 0), len(piece))]
        pieces.append(piece.rstrip())
        text = text[len(piece) :]
    return pieces
