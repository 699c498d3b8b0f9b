"""The ASGI app. Each status is chosen for the outcome that wf gives it: see "HTTP" in docs/reference/tools.md."""

import base64
import hashlib
import hmac
import json
import logging
import os
import time
from collections.abc import Callable
from typing import TypeVar

import anyio
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from .. import _json
from .._http import read_body
from .function import Failed, Function, Refused
from .ledger import Ledger, SqliteLedger

log = logging.getLogger("wf_client.tools")
F = TypeVar("F", bound=Callable[..., object])

REFUSED = 422
# The only status that wf takes for "nothing was done" and not for a refusal.
NO_EFFECT = 429
MAY_STILL_LAND = 409
UNKNOWN = 500
# Above wf's own limit of 8 MiB on a call's arguments.
MAX_BODY_BYTES = 16 << 20


def _answer(status: int, body: bytes) -> Response:
    return Response(body, status, media_type="application/json")


def _error(status: int, message: str) -> Response:
    return _answer(status, json.dumps({"error": message}).encode())


class Tools:
    """An ASGI app that serves each of its functions at `POST /NAME`."""

    def __init__(self, *, token: str, ledger: Ledger | str | os.PathLike[str] | None = None, wait: float = 5) -> None:
        """Writes need a `ledger`, or the path of a SQLite file for one. A repeat waits `wait` seconds for the first."""
        if len(token) < 16:
            raise ValueError("the tools' token is shorter than 16 characters; make one with `openssl rand -hex 16`")
        # The second is what wf makes of `--tools-at http://wf:TOKEN@HOST`.
        self._credentials = [f"Bearer {token}".encode(), b"Basic " + base64.b64encode(f"wf:{token}".encode())]
        self._ledger = SqliteLedger(ledger) if isinstance(ledger, str | os.PathLike) else ledger
        self._wait = wait
        self._functions: dict[str, Function] = {}
        self._router = Router([Route("/{name:path}", self._serve, methods=["GET", "POST", "PUT", "PATCH", "DELETE"])])

    def read(self, function: F) -> F:
        """Serves a function that changes nothing, and so can be called any number of times."""
        self._add(Function(function, is_write=False))
        return function

    def write(self, function: F) -> F:
        """Serves a function that has an effect. It runs at most once for each key, unless it raises `Failed`."""
        if self._ledger is None:
            raise ValueError('a write needs a ledger for its keys, as in Tools(ledger="tools.sqlite", …)')
        self._add(Function(function, is_write=True))
        return function

    def _add(self, function: Function) -> None:
        if function.name in self._functions:
            raise ValueError(f"there is a tool `{function.name}` already")
        self._functions[function.name] = function

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._router(scope, receive, send)

    async def _serve(self, request: Request) -> Response:
        sent = request.headers.get("authorization", "").encode("latin-1")
        if not any(hmac.compare_digest(sent, credential) for credential in self._credentials):
            return Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})
        if request.method != "POST":
            return _error(NO_EFFECT, "these tools take a POST")
        try:
            given = _json.loads(await read_body(request, MAX_BODY_BYTES) or b"{}")
        except (HTTPException, ValueError, RecursionError):
            return _error(NO_EFFECT, f"the body is not JSON of up to {MAX_BODY_BYTES} bytes")
        name, key = request.path_params["name"], request.headers.get("idempotency-key") or None
        if key is None or self._ledger is None:
            return await self._run(name, given, key)
        # A write that has begun is seen through, also if wf stops waiting for it.
        with anyio.CancelScope(shield=True):
            response = await self._run_once(self._ledger, name, given, key)
        return response

    async def _run_once(self, ledger: Ledger, name: str, given: object, key: str) -> Response:
        """The ledger is asked first, so that a stored answer outlasts a change of the function."""
        call = hashlib.sha256(json.dumps([name, given], sort_keys=True, default=str).encode()).hexdigest()
        deadline = time.monotonic() + self._wait
        while (entry := await run_in_threadpool(ledger.begin, key, call)) is not None:
            if entry.call != call:
                return _error(MAY_STILL_LAND, "this key was used for another call")
            if entry.status is not None:
                return _answer(entry.status, entry.body)
            if time.monotonic() > deadline:
                return _error(MAY_STILL_LAND, "the first call with this key is still running, or its process died")
            await anyio.sleep(0.1)

        response = await self._run(name, given, key)
        try:
            if response.status_code == NO_EFFECT:
                await run_in_threadpool(ledger.release, key)
            else:
                await run_in_threadpool(ledger.finish, key, response.status_code, bytes(response.body))
        except Exception:
            # The answer is still true. A repeat finds the key begun, and does not run.
            log.exception("the ledger did not take the end of `%s` with the key %s", name, key)
        return response

    async def _run(self, name: str, given: object, key: str | None) -> Response:
        try:
            function = self._functions.get(name)
            if function is None:
                raise Failed(f"there is no tool `{name}`")
            return _answer(200, await function.call(function.arguments(given, key)))
        except Refused as refusal:
            return _error(REFUSED, str(refusal))
        except Failed as failure:
            log.warning("%r failed: %r", name, str(failure))
            return _error(NO_EFFECT, str(failure))
        except Exception as error:
            # Its text may hold secrets, and wf would journal it.
            log.exception("`%s` raised an exception, with the key %s", name, key)
            return _error(UNKNOWN, f"`{name}` raised {type(error).__name__}; see the tools' log")
