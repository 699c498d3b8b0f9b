"""Connections to the mail servers. A password crosses no network without TLS."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Literal, Self
from urllib.parse import urlsplit

from imapclient import IMAPClient

TIMEOUT_SECONDS = 60
_PORTS = {"imaps": 993, "imap": 143, "imap+plain": 143, "smtps": 465, "smtp": 587, "smtp+plain": 25}


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    security: Literal["tls", "starttls", "none"]
    user: str
    password: str = field(repr=False)

    @classmethod
    def parse(cls, protocol: Literal["imap", "smtp"], url: str, user: str, password: str) -> Self:
        parts = urlsplit(url)
        if parts.scheme not in _PORTS or not parts.scheme.startswith(protocol) or not parts.hostname or parts.username:
            raise ValueError(f"the {protocol.upper()} server's URL must be {protocol}s://HOST or {protocol}://HOST")
        port = parts.port or _PORTS[parts.scheme]
        if not parts.scheme.endswith("+plain"):
            return cls(parts.hostname, port, "starttls" if parts.scheme == protocol else "tls", user, password)
        if parts.hostname not in ("localhost", "127.0.0.1", "::1"):
            raise ValueError(f"{parts.scheme}:// is only for a server on this machine")
        return cls(parts.hostname, port, "none", user, password)


@contextmanager
def imap(server: Server) -> Iterator[IMAPClient]:
    context = ssl.create_default_context()
    with IMAPClient(
        server.host, server.port, ssl=server.security == "tls", ssl_context=context, timeout=TIMEOUT_SECONDS
    ) as client:
        if server.security == "starttls":
            client.starttls(context)
        client.login(server.user, server.password)
        yield client


@contextmanager
def smtp(server: Server) -> Iterator[smtplib.SMTP]:
    context = ssl.create_default_context()
    client: smtplib.SMTP
    if server.security == "tls":
        client = smtplib.SMTP_SSL(server.host, server.port, timeout=TIMEOUT_SECONDS, context=context)
    else:
        client = smtplib.SMTP(server.host, server.port, timeout=TIMEOUT_SECONDS)
    # With no QUIT, since an error there would make a mail that was taken look as if it had failed.
    with closing(client):
        if server.security == "starttls":
            client.starttls(context=context)
        client.ehlo()
        if client.has_extn("auth"):
            client.login(server.user, server.password)
        yield client
