"""What the channels keep on disk: whose session is whose, the messages that wait, and the turns that were shown."""

import hashlib
import json
import logging
import os
import secrets
import sqlite3
import time
from dataclasses import asdict, dataclass, replace

from .._sqlite import Database
from ..models import Expects
from .channel import Address, Channel, Incoming, Sent
from .render import Offer

log = logging.getLogger("wf_client.channels")

DAY = 24 * 3600
RECENT_TURNS = 50

_SCHEMA = """
create table if not exists conversations (
    session text primary key, channel text not null, sender text not null, thread text not null,
    address text not null,
    signature text not null,              -- a digest of the first message's
    heard real not null,                  -- when the user last wrote
    active real not null,                 -- when either side did
    delivered integer not null default 0, -- every turn up to this one is dealt with
    due real not null,                    -- when to look at it next
    wakes integer not null default 0, failures integer not null default 0
);
create index if not exists by_sender on conversations (channel, sender, thread);
create index if not exists by_due on conversations (due);
create table if not exists inbox (
    channel text not null, id text not null, session text not null references conversations on delete cascade,
    received real not null,
    message text,                         -- null once wf has it
    unique (channel, id)
);
create index if not exists by_session on inbox (session);
create table if not exists shown (
    session text not null references conversations on delete cascade, turn integer not null,
    at real not null, expects text not null, offer text not null, follows_question integer not null,
    primary key (session, turn)
);
create table if not exists outbox (
    session text not null references conversations on delete cascade, turn integer not null, part integer not null,
    id text not null, begun real not null,
    ref text, at real,                    -- null until the channel has taken it
    primary key (session, turn, part)
);
create index if not exists by_ref on outbox (ref);
create table if not exists bookmarks (name text primary key, value text not null);
"""


@dataclass(frozen=True)
class Conversation:
    session: str
    channel: str
    address: Address
    heard: float
    delivered: int
    wakes: int
    failures: int


@dataclass(frozen=True)
class Shown:
    turn: int
    at: float
    expects: Expects
    offer: Offer
    follows_question: bool
    """It asks for consent so soon after another question that a yes may be meant for that one."""


@dataclass(frozen=True)
class Attempt:
    """At sending one message of a turn."""

    id: str
    begun: float
    is_first: bool
    sent: Sent | None


def _shown(row: sqlite3.Row) -> Shown:
    expects = Expects.model_validate_json(row["expects"])
    return Shown(row["turn"], row["at"], expects, row["offer"], bool(row["follows_question"]))


class Store:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._transaction = Database(path, _SCHEMA).transaction

    def add(self, message: Incoming, channel: Channel) -> bool:
        """Queues a message in its sender's conversation, once. Returns whether it did."""
        now = time.time()
        with self._transaction() as sql:
            if sql.execute("select 1 from inbox where channel = ? and id = ?", (channel.name, message.id)).fetchone():
                return False
            if channel.max_per_day is not None and self._count_today(sql, message) >= channel.max_per_day:
                log.warning("%s: a message is not answered: it is over its sender's limit for a day", channel.name)
                return False
            session = self._session_of(sql, message, channel)
            if session is None and not message.may_begin:
                return False
            signature = hashlib.sha256(ascii(message.signature.split()).encode()).hexdigest()
            query = "select 1 from conversations where session = ? and signature = ?"
            if message.signature and not sql.execute(query, (session, signature)).fetchone():
                message = replace(message, text=f"{message.text}\n\n{message.signature}")
            if session is None:
                # wf logs a session's id, so it holds no number or address.
                session = f"{channel.name}-{secrets.token_hex(12)}"
                sql.execute(
                    """insert into conversations (session, channel, sender, thread, signature, address, heard, active, due)
                    values (?, ?, ?, ?, ?, '', 0, 0, 0)""",
                    (session, channel.name, message.sender, message.thread, signature),
                )
            sql.execute(
                """update conversations set address = coalesce(:address, address), heard = :now, active = :now,
                due = :now, wakes = wakes + 1 where session = :session""",
                {"address": message.address and json.dumps(message.address), "now": now, "session": session},
            )
            row = (channel.name, message.id, session, now, json.dumps(asdict(message)))
            sql.execute("insert into inbox values (?, ?, ?, ?, ?)", row)
            return True

    @staticmethod
    def _count_today(sql: sqlite3.Connection, message: Incoming) -> int:
        query = """select count(*) from conversations c join inbox using (session)
            where c.channel = ? and sender = ? and received > ?"""
        return int(sql.execute(query, (message.channel, message.sender, time.time() - DAY)).fetchone()[0])

    @staticmethod
    def _session_of(sql: sqlite3.Connection, message: Incoming, channel: Channel) -> str | None:
        """Both ways of finding it name the sender, so nobody ever gets into another's session."""
        for ref in message.replies_to:
            query = """select session from outbox join conversations using (session)
                where ref = ? and channel = ? and sender = ?"""
            if row := sql.execute(query, (ref, channel.name, message.sender)).fetchone():
                return str(row["session"])
        row = sql.execute(
            """select session from conversations where channel = ? and sender = ? and thread = ? and active > ?
            order by heard desc limit 1""",
            (channel.name, message.sender, message.thread, time.time() - (channel.max_silence or time.time())),
        ).fetchone()
        return str(row["session"]) if row else None

    def wake(self, session: str) -> None:
        with self._transaction() as sql:
            sql.execute("update conversations set due = ?, wakes = wakes + 1 where session = ?", (time.time(), session))

    def due(self, channels: list[str], limit: int) -> list[Conversation]:
        """The latest first, so that users do not wait behind a backlog of routine looks."""
        with self._transaction() as sql:
            rows = sql.execute(
                """select session, channel, address, heard, delivered, wakes, failures
                from conversations indexed by by_due
                where due <= ? and channel in (select value from json_each(?)) order by due desc limit ?""",
                (time.time(), json.dumps(channels), limit),
            )
            return [Conversation(**{**dict(row), "address": json.loads(row["address"])}) for row in rows]

    def rest(self, conversation: Conversation, seconds: float, failures: int) -> None:
        """Does nothing if the conversation was woken since it was read."""
        with self._transaction() as sql:
            sql.execute(
                "update conversations set due = ?, failures = ? where session = ? and wakes = ?",
                (time.time() + seconds, failures, conversation.session, conversation.wakes),
            )

    def forget(self, conversation: Conversation) -> None:
        """Does nothing if the conversation was woken since it was read."""
        with self._transaction() as sql:
            query = "delete from conversations where session = ? and wakes = ?"
            sql.execute(query, (conversation.session, conversation.wakes))

    def waiting(self, session: str) -> list[Incoming]:
        with self._transaction() as sql:
            query = "select message from inbox where session = ? and message is not null order by rowid"
            return [Incoming(**json.loads(row["message"])) for row in sql.execute(query, (session,))]

    def handed_over(self, session: str, message: Incoming, turn: int | None) -> None:
        """`turn` is the one that the message got, if wf took it."""
        with self._transaction() as sql:
            sql.execute("update inbox set message = null where channel = ? and id = ?", (message.channel, message.id))
            if turn is None:
                return
            # A number comes twice if the session was erased, or restored from a backup. The old turns are then void.
            sql.execute("update conversations set delivered = min(delivered, ?) where session = ?", (turn - 1, session))
            sql.execute("delete from shown where session = ? and turn >= ?", (session, turn))
            sql.execute("delete from outbox where session = ? and turn >= ?", (session, turn))

    def delivered(self, session: str) -> int:
        with self._transaction() as sql:
            return int(sql.execute("select delivered from conversations where session = ?", (session,)).fetchone()[0])

    def recently_shown(self, session: str) -> list[Shown]:
        with self._transaction() as sql:
            query = "select * from shown where session = ? order by turn desc limit ?"
            return [_shown(row) for row in sql.execute(query, (session, RECENT_TURNS))]

    def replied_to(self, session: str, message: Incoming) -> Shown | None:
        with self._transaction() as sql:
            for ref in message.replies_to:
                query = "select shown.* from outbox join shown using (session, turn) where session = ? and ref = ?"
                if row := sql.execute(query, (session, ref)).fetchone():
                    return _shown(row)
            return None

    def attempt(self, session: str, turn: int, part: int) -> Attempt:
        """Notes that a message is about to be sent, or gives what is known of an earlier try."""
        with self._transaction() as sql:
            key = (session, turn, part)
            row = sql.execute("select * from outbox where session = ? and turn = ? and part = ?", key).fetchone()
            if row is not None:
                return Attempt(row["id"], row["begun"], False, Sent(row["ref"], row["at"]) if row["ref"] else None)
            attempt = Attempt(secrets.token_hex(16), time.time(), True, None)
            sql.execute("insert into outbox values (?, ?, ?, ?, ?, null, null)", (*key, attempt.id, attempt.begun))
            return attempt

    def sent(self, session: str, attempt: Attempt, sent: Sent) -> None:
        with self._transaction() as sql:
            query = "update outbox set ref = ?, at = ? where session = ? and id = ?"
            sql.execute(query, (sent.ref, sent.at, session, attempt.id))

    def refs(self, session: str) -> list[str]:
        with self._transaction() as sql:
            query = "select ref from outbox where session = ? and ref is not null"
            return [row["ref"] for row in sql.execute(query, (session,))]

    def dealt_with(self, session: str, turn: int, shown: Shown | None) -> None:
        with self._transaction() as sql:
            query = "update conversations set delivered = ?, active = ? where session = ?"
            sql.execute(query, (turn, time.time(), session))
            if shown is not None:
                expects = shown.expects.model_dump_json(by_alias=True)
                row = (session, turn, shown.at, expects, shown.offer, shown.follows_question)
                sql.execute("insert into shown values (?, ?, ?, ?, ?, ?)", row)

    def bookmark(self, name: str) -> str | None:
        with self._transaction() as sql:
            row = sql.execute("select value from bookmarks where name = ?", (name,)).fetchone()
            return str(row["value"]) if row else None

    def set_bookmark(self, name: str, value: str) -> None:
        with self._transaction() as sql:
            sql.execute("insert or replace into bookmarks values (?, ?)", (name, value))
