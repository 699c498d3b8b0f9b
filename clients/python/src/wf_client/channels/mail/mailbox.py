"""Reads the mail that comes into a folder, each once, across restarts too."""

import json
import logging
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta

from imapclient import SEEN, IMAPClient

from ..store import Store
from .servers import Server, imap

log = logging.getLogger("wf_client.channels")

MAX_MAIL_BYTES = 32 << 20


@dataclass(frozen=True)
class _Place:
    validity: int
    """The folder's UIDVALIDITY. When that changes, its mail has new UIDs."""
    uid: int
    """The last that is dealt with."""
    arrived: float
    """No mail that is still to be read arrived before this."""


class Mailbox:
    def __init__(self, server: Server, folder: str, store: Store, poll_seconds: float) -> None:
        self._server = server
        self._folder = folder
        self._store = store
        self._poll_seconds = poll_seconds
        self._bookmark = f"imap:{server.user}:{folder}"
        with imap(server) as client:
            selected = client.select_folder(folder)
        if store.bookmark(self._bookmark) is None:
            # What was there before the first start is not answered.
            self._mark(_Place(selected[b"UIDVALIDITY"], selected[b"UIDNEXT"] - 1, datetime.now(UTC).timestamp() // 1))

    def _mark(self, place: _Place) -> _Place:
        self._store.set_bookmark(self._bookmark, json.dumps(asdict(place)))
        return place

    def watch(self, take: Callable[[bytes], bool], stopping: threading.Event) -> None:
        """A mail that is taken is marked as read. The others stay unread, for a person."""
        while not stopping.is_set():
            try:
                with imap(self._server) as client:
                    place = self._open(client)
                    while not stopping.is_set():
                        place = self._read_new(client, place, take)
                        stopping.wait(self._poll_seconds)
            except Exception as error:  # noqa: BLE001
                log.warning("the mailbox cannot be read: %s: %s", type(error).__name__, error)
                stopping.wait(self._poll_seconds * 6)

    def _open(self, client: IMAPClient) -> _Place:
        selected = client.select_folder(self._folder)
        place = _Place(**json.loads(self._store.bookmark(self._bookmark) or "{}"))
        if place.validity == selected[b"UIDVALIDITY"]:
            return place
        # SINCE goes by days, in the server's zone. Mail that is read twice is known by its id.
        uids = client.search(["SINCE", datetime.fromtimestamp(place.arrived, UTC).date() - timedelta(days=1)])
        times = client.fetch(uids, ["INTERNALDATE"])
        later = [uid for uid, it in times.items() if it[b"INTERNALDATE"].timestamp() >= place.arrived]
        return self._mark(_Place(selected[b"UIDVALIDITY"], min(later, default=selected[b"UIDNEXT"]) - 1, place.arrived))

    def _read_new(self, client: IMAPClient, place: _Place, take: Callable[[bytes], bool]) -> _Place:
        client.noop()
        # `N:*` also matches the last mail when its UID is below N.
        for uid in sorted(it for it in client.search(["UID", f"{place.uid + 1}:*"]) if it > place.uid):
            about = client.fetch([uid], ["RFC822.SIZE", "INTERNALDATE"]).get(uid)
            if about is None:
                continue
            if about[b"RFC822.SIZE"] > MAX_MAIL_BYTES:
                log.warning("a mail is not answered: it is over %d MiB", MAX_MAIL_BYTES >> 20)
            elif (whole := client.fetch([uid], ["BODY.PEEK[]"]).get(uid)) and take(whole[b"BODY[]"]):
                client.add_flags([uid], [SEEN])
            arrived = max(place.arrived, about[b"INTERNALDATE"].timestamp())
            place = self._mark(replace(place, uid=uid, arrived=arrived))
        return place
