"""A SQLite file that survives a power cut, and that only its owner can read."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Database:
    def __init__(self, path: str | os.PathLike[str], schema: str) -> None:
        # As an absolute path, not even ":memory:" is forgotten at a restart.
        file = Path(path).absolute()
        if not file.exists():
            file.touch(mode=0o600)
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(file, timeout=5, isolation_level=None, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        self._connection.executescript(
            "pragma synchronous = extra; pragma secure_delete = on; pragma foreign_keys = on;" + schema
        )

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._connection:
            self._connection.execute("begin immediate")
            yield self._connection
