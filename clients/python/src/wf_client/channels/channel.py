"""What a channel has to do, and what it is given."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

# Without an extra, the command still has to say which one to install.
if TYPE_CHECKING:
    from starlette.routing import Route

Address = Mapping[str, str]
"""Where a conversation's messages go, in the channel's own terms."""


@dataclass(frozen=True)
class Incoming:
    """A message or a click whose sender is known to be who they say."""

    channel: str
    id: str
    """The same when it is delivered again."""
    sender: str
    thread: str
    address: Address | None
    """`None` leaves the conversation's as it is."""
    at: float
    """When it was written, by the clock of `Sent.at`."""
    text: str = ""
    signature: str = ""
    """What stands below the text. It may take that back, unless the conversation's first message had it too."""
    button: int | None = None
    """The index of the button that was clicked, in the message that it replies to."""
    replies_to: Sequence[str] = ()
    """The `Sent.ref`s that it may answer, the likeliest first."""
    may_begin: bool = True
    """If not, it is dropped unless the sender has a conversation in the thread."""


@dataclass(frozen=True)
class Outgoing:
    id: str
    """The same for every attempt at this message, and not to be guessed."""
    text: str
    buttons: Sequence[str] = ()


@dataclass(frozen=True)
class Sent:
    ref: str
    """What a reply knows the message by."""
    at: float


class Undeliverable(Exception):
    """The message can never be delivered. After any other exception it is tried again."""


class TryLater(Exception):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"it asks for a pause of {seconds} s")
        self.seconds = seconds


Receive = Callable[[Incoming], bool]
"""Returns once the message is on disk, with whether it was taken: a repeat is not."""


class Channel(ABC):
    name: str
    max_length: int
    """Of one message, in UTF-16 code units."""
    max_buttons = 0
    max_button_length = 0
    max_per_day: int | None = None
    """How many messages of one sender are answered."""
    max_silence: float | None = None
    """After this many seconds, a thread's next message begins a new session."""
    needs_codes = False
    """Whether nothing else tells which of two close questions a yes was meant for."""

    def routes(self, receive: Receive) -> "list[Route]":
        """For a channel that posts its messages."""
        return []

    def watch(self, receive: Receive, stopping: threading.Event) -> None:
        """For a channel that has to be asked for them. Runs in a thread of its own."""

    def may_write(self, address: Address, silence: float) -> bool:
        """Whether a user who has been silent for that many seconds can be written to. If not, their turns wait."""
        return True

    @abstractmethod
    def has_seen(self, message: Incoming, sent_at: float, follows_question: bool) -> bool:
        """Whether the writer of a message that replies to nothing had read a turn that was sent then."""

    @abstractmethod
    def send(self, address: Address, message: Outgoing) -> Sent: ...

    @abstractmethod
    def find(self, address: Address, message: Outgoing, since: float, known: Sequence[str]) -> Sent | None:
        """Looks whether an attempt that got no answer went through. `known` has the refs of earlier messages."""
