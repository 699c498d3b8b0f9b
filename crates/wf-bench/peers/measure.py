"""One run of one peer, as `wf-bench durable` does it: a closed loop on a fresh store, with every reply checked."""

import argparse
import asyncio
import json
import os
import socket
import sqlite3
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from workload import TURNS, Json

# The session, the turn's index and its message.
Turn = Callable[[str, int, Json], str]
AsyncTurn = Callable[[str, int, Json], Awaitable[str]]


class Run:
    """Takes its options from the command line."""

    def __init__(self) -> None:
        parser = argparse.ArgumentParser()
        parser.add_argument("--sessions", type=int, required=True)
        parser.add_argument("--seconds", type=float, required=True)
        parser.add_argument("--dir", type=Path, required=True)
        options = parser.parse_args()
        self.sessions: int = options.sessions
        self.seconds: float = options.seconds
        self.dir: Path = options.dir
        self.latencies: list[float] = []
        self.finished = 0
        self.began = self.elapsed = 0.0

    def turns(self, until: float) -> Iterator[tuple[str, int]]:
        """At least one session."""
        while True:
            session = uuid.uuid4().hex
            yield from ((session, index) for index in range(len(TURNS)))
            if time.perf_counter() >= until:
                return

    def record(self, index: int, began: float, reply: str) -> None:
        self.latencies.append(time.perf_counter() - began)
        if reply != TURNS[index][1]:
            raise ValueError(f"expected {TURNS[index][1]!r}, got {reply!r}")

    def start_timing(self) -> float:
        """Sets aside the session that has warmed the peer up. Gives the time to stop."""
        self.latencies.clear()
        self.began = time.perf_counter()
        return self.began + self.seconds

    def in_threads(self, turn: Turn) -> None:
        def client(until: float) -> None:
            for session, index in self.turns(until):
                self.record(index, time.perf_counter(), turn(session, index, TURNS[index][0]))

        client(0)
        with ThreadPoolExecutor(self.sessions) as pool:
            list(pool.map(client, [self.start_timing()] * self.sessions))
        self.elapsed = time.perf_counter() - self.began

    async def in_tasks(self, turn: AsyncTurn) -> None:
        async def client(until: float) -> None:
            for session, index in self.turns(until):
                self.record(index, time.perf_counter(), await turn(session, index, TURNS[index][0]))

        await client(0)
        await asyncio.gather(*map(client, [self.start_timing()] * self.sessions))
        self.elapsed = time.perf_counter() - self.began

    def report(self, stored: int) -> None:
        """Ends the process, which a peer's threads would keep open."""
        times = sorted(self.latencies)
        result = {
            "turns_per_s": round(len(times) / self.elapsed),
            "p50_ms": round(times[len(times) // 2] * 1e3, 2),
            "p99_ms": round(times[len(times) * 99 // 100] * 1e3, 2),
            "bytes_per_session": stored // (len(times) // len(TURNS) + 1),
        }
        print(json.dumps(result), flush=True)
        os._exit(0)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def durable_sqlite(path: Path) -> sqlite3.Connection:
    """The fastest settings under which a commit is synced."""
    connection = sqlite3.connect(path, check_same_thread=False)
    connection.executescript("pragma journal_mode = wal; pragma synchronous = full")
    return connection


def compacted_bytes(path: Path) -> int:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("vacuum; pragma wal_checkpoint(truncate)")
    return path.stat().st_size
