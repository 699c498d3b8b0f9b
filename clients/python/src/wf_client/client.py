"""A worker, as a backend or an operator sees it."""

from collections.abc import AsyncGenerator, Mapping
from typing import Any, Self, TypedDict, Unpack

import httpx2

from ._api import DEFAULT_URL, UNLIMITED, Api, new_id, session_path
from ._wire import AsyncWire
from .models import Created, SessionList, Status, Summary, Turn
from .session import AsyncSession


class Act(TypedDict, total=False):
    """What every act of an operator takes. `by` and `note` go into the journal."""

    id: str | None
    by: str | None
    note: str | None


class Operations:
    """What both clients do."""

    def __init__(self, api: Api) -> None:
        self._api = api

    def session(
        self, id: str, *, after: int = 0, workflow: str | None = None, language: str | None = None
    ) -> AsyncSession:
        """The session with this id, which its first input creates. `after` is the latest turn that its user saw."""
        return AsyncSession(self._api, id, after, workflow, language)

    async def create_session(
        self,
        *,
        workflow: str | None = None,
        facts: Mapping[str, Any] | None = None,
        language: str | None = None,
        key: str | None = None,
    ) -> AsyncSession:
        """A new session, with a `token` and a `greeting`. The same `key` gives the same one, so keep it secret."""
        body = {"workflow": workflow, "facts": facts, "language": language}
        created = await self._api.post(Created, "/v1/sessions", body, {"Idempotency-Key": key or new_id()})
        session = AsyncSession(self._api, created.session, created.turn.turn, None, None)
        session.token, session.greeting = created.token, created.turn
        return session

    async def _post(self, session: str, route: str, fields: Mapping[str, Any]) -> Turn:
        body = {**fields, "id": fields.get("id") or new_id()}
        return await self._api.post(Turn, session_path(session, route), body)

    async def signal(self, session: str, name: str, payload: object = None, *, id: str | None = None) -> Turn:
        """Needs a backend's token. If the signal passes on an event, give that event's `id`."""
        return await self._post(session, "messages", {"signal": name, "payload": payload, "id": id})

    async def sessions(
        self,
        *,
        status: Status | None = None,
        workflow: str | None = None,
        flow: str | None = None,
        search: str | None = None,
    ) -> AsyncGenerator[Summary, None]:
        """The sessions that match, the most recently active first. This and the acts below need an operator's token."""
        query: dict[str, Any] = {"status": status, "workflow": workflow, "flow": flow, "search": search}
        while True:
            page = await self._api.get(SessionList, "/v1/sessions", query)
            for summary in page.sessions:
                yield summary
            if page.next is None:
                return
            query["before"] = page.next

    async def approve(self, session: str, request: str, **act: Unpack[Act]) -> Turn:
        """Approves the pending request with this id."""
        return await self._post(session, "approval", {"request": request, "approve": True, **act})

    async def reject(self, session: str, request: str, **act: Unpack[Act]) -> Turn:
        """Turns down the pending request with this id."""
        return await self._post(session, "approval", {"request": request, "approve": False, **act})

    async def reply(self, session: str, text: str, **act: Unpack[Act]) -> Turn:
        """Speaks in a session that is with a person."""
        return await self._post(session, "reply", {"text": text, **act})

    async def hand_back(self, session: str, *, reset_counters: bool = False, **act: Unpack[Act]) -> Turn:
        """Lets the workflow answer again."""
        return await self._post(session, "hand-back", {"reset_counters": reset_counters, **act})

    async def resolve(
        self, session: str, request: str, *, happened: bool, result: object = None, **act: Unpack[Act]
    ) -> Turn:
        """Settles a write whose outcome is unknown. Needs the admin's token."""
        fields = {"request": request, "happened": happened, "result": result, **act}
        return await self._post(session, "resolution", fields)

    async def close(self) -> None:
        await self._api.wire.close()


class AsyncClient(Operations):
    def __init__(
        self,
        url: str = DEFAULT_URL,
        token: str | None = None,
        *,
        timeout: float = 120,
        retry_for: float = 60,
        http: httpx2.AsyncClient | None = None,
    ) -> None:
        """`timeout` is for one attempt, and `retry_for` for those after a failure. `http` is closed with this."""
        super().__init__(Api(AsyncWire(http or httpx2.AsyncClient(limits=UNLIMITED)), url, token, timeout, retry_for))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
