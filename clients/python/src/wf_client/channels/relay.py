"""Brings one conversation up to date: its messages go to wf, and wf's turns to the user.

Turns are always read from wf's journal, from the last that was dealt with. A reply and a webhook are only reasons to
look. So each turn is shown once and in order, however often and in whatever order word of it comes.
"""

import hashlib
import logging
import secrets
import time
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise

from ..blocking import Client, Session
from ..errors import Conflict, InvalidInput, NotFound, TooLarge
from ..models import Turn
from .answer import input_of
from .channel import Channel, Incoming, Outgoing, Sent, Undeliverable
from .render import asks_yes_or_no, render
from .store import DAY, Conversation, Shown, Store
from .wording import wording_for

log = logging.getLogger("wf_client.channels")

# For how long after a question was replaced an answer to it may still be on its way.
IN_TRANSIT_SECONDS = 600


def _follows_question(shown: list[Shown]) -> bool:
    """Whether a yes-or-no question is open or was of late. `shown` has the latest turn first."""
    if shown and asks_yes_or_no(shown[0].expects):
        return True
    recently = time.time() - IN_TRANSIT_SECONDS
    return any(asks_yes_or_no(earlier.expects) and later.at > recently for later, earlier in pairwise(shown))


@dataclass(frozen=True)
class Relay:
    client: Client
    store: Store
    workflow: str | None
    language: str | None

    def catch_up(self, conversation: Conversation, channel: Channel) -> None:
        session = self.client.session(conversation.session, workflow=self.workflow, language=self.language)
        # Nothing is shown until these are settled, so a message that is sent again is read as it was the first time.
        for message in self.store.waiting(session.id):
            self._hand_over(conversation, channel, session, message)

        delivered = self.store.delivered(session.id)
        try:
            latest = session.transcript(after=delivered, limit=1).turn
        except NotFound as error:
            # A wrong URL gives the same status, but names no session.
            if error.session != session.id:
                raise
            # Until then its messages' ids are still needed, to drop repeats.
            if time.time() - conversation.heard >= DAY:
                self.store.forget(conversation)
                log.info("%s: forgotten, since wf does not have it", session.id)
            return
        if latest <= delivered or not channel.may_write(conversation.address, time.time() - conversation.heard):
            return
        with closing(session.events(after=delivered, retry_for=0)) as turns:
            for turn in turns:
                self._show(conversation, channel, turn)
                if turn.turn >= latest:
                    return

    def _hand_over(self, conversation: Conversation, channel: Channel, session: Session, message: Incoming) -> None:
        shown, replied_to = self.store.recently_shown(session.id), self.store.replied_to(session.id, message)
        input = input_of(message, channel, shown, replied_to)
        try:
            turn = session.send(id=hashlib.sha256(message.id.encode()).hexdigest()[:32], **input)
        except (InvalidInput, TooLarge, Conflict) as error:
            # These are faults of the deployment, and the message waits for their repair.
            if error.code in ("unknown_workflow", "invalid_input"):
                raise
            log.warning("%s: wf did not take a message: %s", session.id, error.code)
            self.store.handed_over(session.id, message, None)
            channel.send(conversation.address, Outgoing(secrets.token_hex(16), wording_for(self.language).not_taken))
        else:
            self.store.handed_over(session.id, message, turn.turn)

    def _show(self, conversation: Conversation, channel: Channel, turn: Turn) -> None:
        if not "".join(turn.say).strip():
            self.store.dealt_with(turn.session, turn.turn, None)
            return
        follows_question = turn.expects.kind == "confirm" and _follows_question(self.store.recently_shown(turn.session))
        rendering = render(turn, channel, wording_for(self.language), follows_question)
        try:
            for part, text in enumerate(rendering.texts):
                buttons = rendering.buttons if part == len(rendering.texts) - 1 else []
                sent = self._send_once(conversation, channel, turn.turn, part, text, buttons)
        except Undeliverable as error:
            self.store.dealt_with(turn.session, turn.turn, None)
            log.error("%s: turn %d cannot be delivered: %s", turn.session, turn.turn, error)
            return
        shown = Shown(turn.turn, sent.at, turn.expects, rendering.offer, follows_question)
        self.store.dealt_with(turn.session, turn.turn, shown)
        log.info("%s: delivered turn %d", turn.session, turn.turn)

    def _send_once(
        self, conversation: Conversation, channel: Channel, turn: int, part: int, text: str, buttons: list[str]
    ) -> Sent:
        attempt = self.store.attempt(conversation.session, turn, part)
        if attempt.sent is not None:
            return attempt.sent
        message, sent = Outgoing(attempt.id, text, buttons), None
        if not attempt.is_first:
            sent = channel.find(conversation.address, message, attempt.begun, self.store.refs(conversation.session))
        sent = sent or channel.send(conversation.address, message)
        self.store.sent(conversation.session, attempt, sent)
        return sent
