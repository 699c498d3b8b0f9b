"""One user's side of a conversation."""

import math
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any, Literal, TypedDict, Unpack

from ._api import Api, new_id, session_path
from .models import Accepted, Message, Option, Transcript, Turn

Repair = Literal[
    "why", "repeat", "wait", "skip", "status", "help", "person", "cancel", "cancel_all", "question", "greeting",
    "thanks", "goodbye",
]  # fmt: skip


class Input(TypedDict, total=False):
    """The fields of an input other than `text`. See docs/reference/api.md."""

    id: str | None
    after: int | None
    start: str
    fill: Mapping[str, Any]
    confirm: bool
    cancel: bool
    repair: Repair
    label: str
    topic: str
    facts: Mapping[str, Any]
    language: str | None


class AsyncSession:
    """Comes from a client's `session` or `create_session`."""

    def __init__(self, api: Api, id: str, after: int, workflow: str | None, language: str | None) -> None:
        self._api = api
        self._path = session_path(id, "messages")
        self._constants = {"workflow": workflow, "language": language}
        self.id = id
        self.after = after
        """The latest turn that the user has seen. A yes counts only for a question that was asked by then."""
        self.token: str | None = None
        """Opens this session alone, so a browser can hold it. Only `create_session` sets it."""
        self.greeting: Turn | None = None
        """The first turn. Only `create_session` sets it."""

    def _body(self, text: str | None, input: Input) -> dict[str, Any]:
        given = {name: value for name, value in input.items() if value is not None}
        return {"id": new_id(), "after": self.after, "text": text, **self._constants, **given}

    async def send(self, text: str | None = None, **input: Unpack[Input]) -> Turn:
        """Sends what the user wrote, or typed commands. The turn that it returns counts as seen by the user."""
        turn = await self._api.post(Turn, self._path, self._body(text, input))
        # The numbers begin again if the session was erased.
        self.after = 1 if turn.turn == 1 else max(self.after, turn.turn)
        return turn

    async def submit(self, text: str | None = None, **input: Unpack[Input]) -> str:
        """As `send`, but returns the input's id once that is on disk. Its turn goes to the events and the webhook."""
        body = self._body(text, input)
        return (await self._api.post(Accepted, self._path, body, {"Prefer": "respond-async"})).id

    async def confirm(self, question: Turn, agrees: bool = True, *, id: str | None = None) -> Turn:
        """Answers the question of that turn, and never a later one."""
        return await self.send(confirm=agrees, after=self._number_of(question), id=id)

    async def choose(self, question: Turn, *options: Option, id: str | None = None) -> Turn:
        """Picks among the options of that turn."""
        return await self.send(**question.expects.choosing(*options), after=self._number_of(question), id=id)

    def _number_of(self, turn: Turn) -> int:
        if turn.session != self.id:
            raise ValueError("that turn is another session's")
        return turn.turn

    async def events(self, *, after: int | None = None, retry_for: float = math.inf) -> AsyncGenerator[Turn, None]:
        """Gives each turn after the latest that was seen, or after `after`, once and in order. Each counts as seen.

        It waits for new turns, and connects again by itself, for up to `retry_for` seconds at a stretch.
        """
        async with aclosing(self._api.turns(self.id, self.after if after is None else after, retry_for)) as turns:
            async for turn in turns:
                self.after = max(self.after, turn.turn)
                yield turn

    async def transcript(self, *, after: int = 0, limit: int | None = None) -> Transcript:
        """One page of messages, from up to `limit` turns, and where the session stands."""
        return await self._api.get(Transcript, self._path, {"after": after, "limit": limit})

    async def messages(self, *, after: int = 0) -> AsyncGenerator[Message, None]:
        """Every message of the turns that follow `after`, oldest first."""
        cursor: int | None = after
        while cursor is not None:
            page = await self.transcript(after=cursor)
            for message in page.messages:
                yield message
            cursor = page.next
