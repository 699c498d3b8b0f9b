"""The only code that differs between the sync and the async client: how to send, read and wait."""

import time
from collections.abc import AsyncGenerator
from typing import Protocol

import anyio
import httpx2


class Wire(Protocol):
    @property
    def http(self) -> httpx2.Client | httpx2.AsyncClient: ...

    async def send(self, request: httpx2.Request) -> httpx2.Response: ...

    def listen(self, request: httpx2.Request) -> AsyncGenerator[str, None]:
        """Gives the data of each server-sent event. For an error, raises `HTTPStatusError` with its body read."""

    async def sleep(self, seconds: float) -> None: ...

    async def close(self) -> None: ...


class AsyncWire:
    def __init__(self, http: httpx2.AsyncClient) -> None:
        self.http = http

    async def send(self, request: httpx2.Request) -> httpx2.Response:
        return await self.http.send(request)

    async def listen(self, request: httpx2.Request) -> AsyncGenerator[str, None]:
        response = await self.http.send(request, stream=True)
        try:
            if not response.is_success:
                await response.aread()
                response.raise_for_status()
            async for event in httpx2.EventSource(response, max_event_size=None):
                yield event.data
        finally:
            await response.aclose()

    async def sleep(self, seconds: float) -> None:
        await anyio.sleep(seconds)

    async def close(self) -> None:
        await self.http.aclose()


class BlockingWire:
    """Its coroutines block and never suspend, so they need no event loop."""

    def __init__(self, http: httpx2.Client) -> None:
        self.http = http

    async def send(self, request: httpx2.Request) -> httpx2.Response:
        return self.http.send(request)

    async def listen(self, request: httpx2.Request) -> AsyncGenerator[str, None]:
        response = self.http.send(request, stream=True)
        try:
            if not response.is_success:
                response.read()
                response.raise_for_status()
            for event in httpx2.EventSource(response, max_event_size=None):
                yield event.data
        finally:
            response.close()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251

    async def close(self) -> None:
        self.http.close()
