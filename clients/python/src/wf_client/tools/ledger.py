"""The record of which writes were begun, and how they ended."""

import os
from dataclasses import dataclass
from typing import Protocol

from .._sqlite import Database


@dataclass(frozen=True)
class Entry:
    call: str
    """A digest of the tool's name and arguments."""
    status: int | None
    """The answer's HTTP status. `None` while the function runs, and for ever if its process died."""
    body: bytes


class Ledger(Protocol):
    """Each change is durable when it returns. All processes that serve the same tools need the same ledger."""

    def begin(self, key: str, call: str) -> Entry | None:
        """In one atomic step: returns the key's entry if it has one, and otherwise adds one with no status."""

    def finish(self, key: str, status: int, body: bytes) -> None:
        """Stores the answer."""

    def release(self, key: str) -> None:
        """Deletes the entry, since nothing was done."""


class SqliteLedger:
    """For any number of processes on one machine."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._database = Database(
            path,
            """create table if not exists writes (
                key text primary key, call text not null, begun text not null default (datetime('now')),
                status integer, body blob not null default x''
            )""",
        )

    def begin(self, key: str, call: str) -> Entry | None:
        with self._database.transaction() as sql:
            row = sql.execute("select call, status, body from writes where key = ?", (key,)).fetchone()
            if row is not None:
                return Entry(*row)
            sql.execute("insert into writes (key, call) values (?, ?)", (key, call))
            return None

    def finish(self, key: str, status: int, body: bytes) -> None:
        with self._database.transaction() as sql:
            sql.execute("update writes set status = ?, body = ? where key = ?", (status, body, key))

    def release(self, key: str) -> None:
        with self._database.transaction() as sql:
            sql.execute("delete from writes where key = ?", (key,))
