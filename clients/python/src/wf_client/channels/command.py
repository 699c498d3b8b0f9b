"""The command `wf-channels`. A channel's packages are imported only if it is asked for."""

import argparse
import logging
import os
import socket
import sys
from collections.abc import Callable
from email.utils import parseaddr
from pathlib import Path
from urllib.parse import urlsplit

from .._api import DEFAULT_URL
from ..blocking import Client
from ..errors import NoAnswer, NotFound, ServerError
from ..webhook import Webhook
from .channel import Channel
from .relay import Relay
from .store import Store

log = logging.getLogger("wf_client.channels")

VARIABLES = """variables:
  all     WF_WEBHOOK_SECRET, and WF_CLIENT_TOKEN if the worker has one
  slack   SLACK_BOT_TOKEN, SLACK_SIGNING_SECRET
  twilio  TWILIO_ACCOUNT_SID, TWILIO_AUTH_TOKEN, TWILIO_WEBHOOK_URL
  email   MAIL_ADDRESS, MAIL_PASSWORD, MAIL_IMAP_URL, MAIL_SMTP_URL, MAIL_AUTHSERV_ID

Start the worker with --webhook http://ADDR/wf. docs/guides/channels.md has the rest."""


def _optional(name: str) -> str | None:
    return os.environ.get(name) or None


def _required(name: str) -> str:
    value = _optional(name)
    if value is None:
        raise ValueError(f"{name} is not set; see `wf-channels --help`")
    return value


def _slack(_: Store) -> Channel:
    from .slack import Slack

    return Slack(_required("SLACK_BOT_TOKEN"), _required("SLACK_SIGNING_SECRET"), _optional("SLACK_API_URL"))


def _twilio(_: Store) -> Channel:
    from .twilio import Twilio

    account, token = _required("TWILIO_ACCOUNT_SID"), _required("TWILIO_AUTH_TOKEN")
    return Twilio(account, token, _required("TWILIO_WEBHOOK_URL"), _optional("TWILIO_API_URL"))


def _email(store: Store) -> Channel:
    from .mail import Mail, Mailbox, Server

    sender, password, authserv_id = _required("MAIL_ADDRESS"), _required("MAIL_PASSWORD"), _required("MAIL_AUTHSERV_ID")
    user = _optional("MAIL_USER") or parseaddr(sender)[1]
    incoming = Server.parse("imap", _required("MAIL_IMAP_URL"), user, password)
    smtp_user, smtp_password = _optional("MAIL_SMTP_USER") or user, _optional("MAIL_SMTP_PASSWORD") or password
    outgoing = Server.parse("smtp", _required("MAIL_SMTP_URL"), smtp_user, smtp_password)
    mailbox = Mailbox(incoming, _optional("MAIL_FOLDER") or "INBOX", store, float(_optional("MAIL_POLL_SECONDS") or 5))
    return Mail(sender, mailbox, outgoing, None if authserv_id == "none" else authserv_id)


CHANNELS: dict[str, Callable[[Store], Channel]] = {"slack": _slack, "twilio": _twilio, "email": _email}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Puts a wf worker on Slack, SMS, WhatsApp and email.",
        epilog=VARIABLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("channels", nargs="+", choices=CHANNELS)
    parser.add_argument("--wf", metavar="URL", default=DEFAULT_URL, help="the worker (default: %(default)s)")
    parser.add_argument("--listen", metavar="ADDR", default="127.0.0.1:7701", help="default: %(default)s")
    parser.add_argument("--state", metavar="FILE", type=Path, default="wf-channels.sqlite", help="default: %(default)s")
    parser.add_argument("--workflow", metavar="NAME", help="needed if the worker runs several")
    parser.add_argument("--language", metavar="TAG", help="the sessions' language, such as es")
    return parser.parse_args()


def _check_worker(url: str, token: str | None) -> None:
    """A wrong token stops the start. A worker that is down does not, since messages wait for it on disk."""
    with Client(url, token, retry_for=0, timeout=5) as client:
        try:
            client.session("wf-channels").transcript(limit=1)
        except NotFound as error:
            if error.session is None:
                raise ValueError(f"{url} is not a wf worker") from None
        except (NoAnswer, ServerError) as error:
            log.warning("%s", error)


def _listen(address: str) -> socket.socket:
    parts = urlsplit(f"//{address}")
    if parts.hostname is None or parts.port is None:
        raise ValueError("--listen takes HOST:PORT")
    family = socket.AF_INET6 if ":" in parts.hostname else socket.AF_INET
    return socket.create_server((parts.hostname, parts.port), family=family)


def _run(arguments: argparse.Namespace) -> None:
    import filelock
    import uvicorn

    from .service import Service

    webhook, token = Webhook(_required("WF_WEBHOOK_SECRET")), _optional("WF_CLIENT_TOKEN")
    lock = filelock.FileLock(f"{arguments.state}.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"another wf-channels is using {arguments.state}") from None
    store = Store(arguments.state)
    channels = [CHANNELS[name](store) for name in dict.fromkeys(arguments.channels)]
    _check_worker(arguments.wf, token)
    # The service tries again by itself, and from disk.
    relay = Relay(Client(arguments.wf, token, retry_for=0), store, arguments.workflow, arguments.language)
    app = Service(relay, channels, webhook).app()
    listener = _listen(arguments.listen)
    log.info("listening on http://%s:%d", arguments.listen.rpartition(":")[0], listener.getsockname()[1])
    uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=10)).run([listener])


def main() -> None:
    arguments = _arguments()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    try:
        _run(arguments)
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}; install wf-client[{','.join(arguments.channels)}]")
    except KeyboardInterrupt:
        pass
    # Each SDK has errors of its own for a wrong password or a server that is down.
    except Exception as error:  # noqa: BLE001
        sys.exit(f"error: {error}" if isinstance(error, ValueError) else f"error: {type(error).__name__}: {error}")
