"""Runs channels: their routes, wf's webhook, and the threads that work off what is due."""

import logging
import threading
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from .._http import read_body
from ..errors import InvalidWebhook
from ..webhook import Webhook
from .channel import Channel, Incoming, TryLater
from .relay import Relay
from .store import DAY, Conversation

log = logging.getLogger("wf_client.channels")

CONVERSATIONS_AT_ONCE = 32
MAX_PAUSE_SECONDS = 300
MAX_TURN_BYTES = 32 << 20


class Service:
    def __init__(self, relay: Relay, channels: Sequence[Channel], webhook: Webhook) -> None:
        self._relay = relay
        self._store = relay.store
        self._channels = {channel.name: channel for channel in channels}
        self._webhook = webhook
        self._busy: set[str] = set()
        self._changed = threading.Event()
        self._stopping = threading.Event()

    def app(self) -> Starlette:
        routes = [Route("/wf", self._take_webhook, methods=["POST"]), Route("/healthz", PlainTextResponse("ok"))]
        for channel in self._channels.values():
            routes += channel.routes(self._receive)
        return Starlette(routes=routes, lifespan=self._running)

    @asynccontextmanager
    async def _running(self, _: Starlette) -> AsyncIterator[None]:
        threads = [threading.Thread(target=self._dispatch)]
        threads += [
            threading.Thread(target=it.watch, args=(self._receive, self._stopping)) for it in self._channels.values()
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self._changed.set()
            for thread in threads:
                await run_in_threadpool(thread.join)

    def _receive(self, message: Incoming) -> bool:
        is_taken = self._store.add(message, self._channels[message.channel])
        self._changed.set()
        return is_taken

    async def _take_webhook(self, request: Request) -> Response:
        try:
            delivery = self._webhook.verify(await read_body(request, MAX_TURN_BYTES), request.headers)
        except InvalidWebhook as error:
            log.warning("a request to /wf was refused: %s", error)
            return Response(status_code=401)
        await run_in_threadpool(self._store.wake, delivery.turn.session)
        self._changed.set()
        return Response(status_code=204)

    def _dispatch(self) -> None:
        with ThreadPoolExecutor(CONVERSATIONS_AT_ONCE) as pool:
            while not self._stopping.is_set():
                self._changed.clear()
                # Copied first, or a conversation whose work ends meanwhile would be taken up as it was before.
                busy = self._busy.copy()
                try:
                    due = self._store.due(list(self._channels), CONVERSATIONS_AT_ONCE)
                except Exception:
                    log.exception("the state cannot be read")
                    due = []
                for conversation in due:
                    if conversation.session not in busy and len(self._busy) < CONVERSATIONS_AT_ONCE:
                        self._busy.add(conversation.session)
                        pool.submit(self._work, conversation)
                self._changed.wait(0.5)

    def _work(self, conversation: Conversation) -> None:
        try:
            self._store.rest(conversation, *self._try(conversation))
        except Exception:
            log.exception("the state cannot be written")
            self._stopping.wait(5)
        finally:
            self._busy.discard(conversation.session)
            self._changed.set()

    def _try(self, conversation: Conversation) -> tuple[float, int]:
        """Gives the seconds until the next look, and the failures in a row."""
        try:
            self._relay.catch_up(conversation, self._channels[conversation.channel])
        except Exception as error:  # noqa: BLE001
            pause = error.seconds if isinstance(error, TryLater) else min(2**conversation.failures, MAX_PAUSE_SECONDS)
            log.warning("%s: %s: %s; next try in %g s", conversation.session, type(error).__name__, error, pause)
            return pause, conversation.failures + 1
        # The daily look finds erased sessions, and turns whose webhook was given up.
        return DAY, 0
