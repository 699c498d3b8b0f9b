"""Requests to a worker, with their retries and errors."""

import logging
import random
import time
import uuid
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import BaseModel

from . import _json
from ._wire import Wire
from .errors import ApiError, NoAnswer, WfError, class_of
from .models import Turn

log = logging.getLogger("wf_client")
Model = TypeVar("Model", bound=BaseModel)

DEFAULT_URL = "http://127.0.0.1:7700"
# Each event stream holds a connection, and a message must not wait behind them.
UNLIMITED = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
# wf writes to an idle stream every 15 s.
_SILENT_STREAM_SECONDS = 45.0
_CONNECT_SECONDS = 5.0


def new_id() -> str:
    return uuid.uuid4().hex


def session_path(session: str, route: str) -> str:
    if session in ("", ".", ".."):
        raise ValueError(f"{session!r} cannot be a session's id")
    return f"/v1/sessions/{quote(session, safe='')}/{route}"


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _error_of(response: httpx2.Response) -> WfError:
    header = response.headers.get("retry-after", "")
    retry_after = float(header) if header.isdecimal() else None
    status = response.status_code
    try:
        body = _json.loads(response.content)
        code, message, session = body["error"]["code"], body["error"]["message"], body.get("session")
    except (ValueError, LookupError, TypeError):
        code, message, session = "not_wf", f"HTTP {status} from something other than wf, such as a proxy", None
    return class_of(status)(status, code, message, session, retry_after)


def _no_answer(cause: Exception) -> WfError:
    error = NoAnswer(f"no answer from wf: {type(cause).__name__}: {cause}")
    error.__cause__ = cause
    return error


def _parse(model: type[Model], text: str | bytes) -> Model:
    try:
        return model.model_validate(_json.loads(text))
    except ValueError as error:
        raise NoAnswer(f"the answer is not wf's {model.__name__}; is the URL right?") from error


class _Retries:
    def __init__(self, wire: Wire, seconds: float) -> None:
        self._wire = wire
        self._seconds = seconds
        self.reset()

    def reset(self) -> None:
        self._deadline: float | None = None
        self._pause = 0.1

    async def wait_or_raise(self, error: WfError) -> None:
        if isinstance(error, ApiError) and error.status not in (408, 429, 502, 503, 504):
            raise error
        if self._deadline is None:
            self._deadline = time.monotonic() + self._seconds
        told = error.retry_after if isinstance(error, ApiError) else None
        # The random part keeps many clients from coming back together.
        pause = (told or 0) + self._pause * random.uniform(0.5, 1)
        if time.monotonic() + pause > self._deadline:
            raise error
        log.info("%s; trying again in %.1f s", error, pause)
        self._pause = min(self._pause * 2, 5)
        await self._wire.sleep(pause)


class Api:
    def __init__(self, wire: Wire, url: str, token: str | None, timeout: float, retry_for: float) -> None:
        if httpx2.URL(url).scheme not in ("http", "https"):
            raise ValueError("wf's URL must start with http:// or https://")
        # The HTTP library's own complaint would quote the token.
        if token is not None and not (token.isascii() and token.isprintable() and token.strip() == token != ""):
            raise ValueError("the token is empty, or has a character that a header cannot hold")
        self.wire = wire
        self._url = url.rstrip("/")
        self._headers = {"User-Agent": "wf-client-python"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._timeout = timeout
        self._retry_for = retry_for

    def _request(
        self,
        path: str,
        timeout: float,
        query: Mapping[str, Any] | None = None,
        body: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx2.Request:
        return self.wire.http.build_request(
            "GET" if body is None else "POST",
            self._url + path,
            params=_given(query or {}),
            content=None if body is None else _json.dumps(_given(body)),
            headers={**self._headers, "Content-Type": "application/json", **(headers or {})},
            timeout=httpx2.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
        )

    async def _exchange(self, model: type[Model], request: httpx2.Request) -> Model:
        retries = _Retries(self.wire, self._retry_for)
        while True:
            try:
                response = await self.wire.send(request)
            except httpx2.RequestError as cause:
                await retries.wait_or_raise(_no_answer(cause))
                continue
            if response.is_success:
                return _parse(model, response.content)
            await retries.wait_or_raise(_error_of(response))

    async def get(self, model: type[Model], path: str, query: Mapping[str, Any]) -> Model:
        return await self._exchange(model, self._request(path, self._timeout, query))

    async def post(
        self, model: type[Model], path: str, body: Mapping[str, Any], headers: Mapping[str, str] | None = None
    ) -> Model:
        """Every attempt is the same, so the body has an `id`, or the headers an `Idempotency-Key`."""
        try:
            return await self._exchange(model, self._request(path, self._timeout, body=body, headers=headers))
        except WfError as error:
            error.id = body.get("id") or (headers or {}).get("Idempotency-Key")
            raise

    async def turns(self, session: str, after: int, retry_for: float) -> AsyncGenerator[Turn, None]:
        retries = _Retries(self.wire, retry_for)
        while True:
            request = self._request(session_path(session, "events"), _SILENT_STREAM_SECONDS, {"after": after})
            try:
                async with aclosing(self.wire.listen(request)) as events:
                    async for data in events:
                        retries.reset()
                        if data:
                            turn = _parse(Turn, data)
                            after = turn.turn
                            yield turn
                error: WfError = NoAnswer("wf ended the stream of events")
            except httpx2.HTTPStatusError as refusal:
                error = _error_of(refusal.response)
            except httpx2.SSEError as cause:
                raise _no_answer(cause) from cause
            except httpx2.RequestError as cause:
                error = _no_answer(cause)
            await retries.wait_or_raise(error)
