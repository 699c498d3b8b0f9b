"""The sync client. It runs the async one's code over a wire that blocks, with no event loop and no thread."""

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Mapping
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

import httpx2

from ._api import DEFAULT_URL, UNLIMITED, Api
from ._wire import BlockingWire
from .client import Operations
from .models import Turn
from .session import AsyncSession

P = ParamSpec("P")
T = TypeVar("T")


def _finish(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return cast(T, stop.value)
    raise RuntimeError("the sync client awaited something other than its wire")


def _blocking(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> Callable[Concatenate[Any, P], T]:
    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return _finish(method(self._inner, *args, **kwargs))

    return call


def _iterating(
    method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate[Any, P], Generator[T, None, None]]:
    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Generator[T, None, None]:
        items = method(self._inner, *args, **kwargs)
        try:
            while True:
                yield _finish(items.__anext__())
        except StopAsyncIteration:
            return
        finally:
            _finish(items.aclose())

    return call


class Session:
    """Comes from a client's `session` or `create_session`. See `AsyncSession` for each member."""

    def __init__(self, inner: AsyncSession) -> None:
        self._inner = inner
        self.id: str = inner.id
        self.token: str | None = inner.token
        self.greeting: Turn | None = inner.greeting

    @property
    def after(self) -> int:
        return self._inner.after

    @after.setter
    def after(self, turn: int) -> None:
        self._inner.after = turn

    send = _blocking(AsyncSession.send)
    submit = _blocking(AsyncSession.submit)
    confirm = _blocking(AsyncSession.confirm)
    choose = _blocking(AsyncSession.choose)
    events = _iterating(AsyncSession.events)
    transcript = _blocking(AsyncSession.transcript)
    messages = _iterating(AsyncSession.messages)


class Client:
    """Threads can share one. See `AsyncClient` for each member."""

    def __init__(
        self,
        url: str = DEFAULT_URL,
        token: str | None = None,
        *,
        timeout: float = 120,
        retry_for: float = 60,
        http: httpx2.Client | None = None,
    ) -> None:
        wire = BlockingWire(http or httpx2.Client(limits=UNLIMITED))
        self._inner = Operations(Api(wire, url, token, timeout, retry_for))

    def session(self, id: str, *, after: int = 0, workflow: str | None = None, language: str | None = None) -> Session:
        return Session(self._inner.session(id, after=after, workflow=workflow, language=language))

    def create_session(
        self,
        *,
        workflow: str | None = None,
        facts: Mapping[str, Any] | None = None,
        language: str | None = None,
        key: str | None = None,
    ) -> Session:
        return Session(_finish(self._inner.create_session(workflow=workflow, facts=facts, language=language, key=key)))

    signal = _blocking(Operations.signal)
    sessions = _iterating(Operations.sessions)
    approve = _blocking(Operations.approve)
    reject = _blocking(Operations.reject)
    reply = _blocking(Operations.reply)
    hand_back = _blocking(Operations.hand_back)
    resolve = _blocking(Operations.resolve)
    close = _blocking(Operations.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
