"""Which mail gets an answer: only what a person wrote, from an address that is theirs."""

import re
from email.message import EmailMessage

import authres

_ADDRESS = re.compile(r"[\w.!#$%&'*+/=^`{|}~-]{1,64}@[A-Za-z0-9.-]{1,253}", re.ASCII)
_MACHINES = re.compile(r"(mailer-daemon|postmaster|(do[._-]?not|no)[._-]?reply|bounces?)([+._-].*)?@")
_MACHINE_HEADERS = ("List-Id", "List-Unsubscribe", "X-Autoreply", "X-Autorespond", "X-Failed-Recipients")


class NotAnswered(Exception):
    """Says why."""


def is_address(text: str) -> bool:
    return _ADDRESS.fullmatch(text) is not None


def sender_of(mail: EmailMessage) -> str:
    addresses = [address.addr_spec for header in mail.get_all("From", []) for address in header.addresses]
    if len(addresses) != 1 or not is_address(addresses[0]):
        raise NotAnswered("it does not have exactly one plain address in From")
    return str(addresses[0])


def check_is_from_person(mail: EmailMessage, sender: str, own_address: str) -> None:
    """See RFC 3834. To answer a machine could start a loop."""

    def header(name: str, default: str = "") -> str:
        return str(mail.get(name, default)).split(";")[0].strip().lower()

    if (
        header("Auto-Submitted", "no") != "no"
        or header("Precedence") in ("bulk", "list", "junk", "auto_reply")
        or header("Return-Path") == "<>"
        or re.search("all|autoreply", header("X-Auto-Response-Suppress"))
        or any(name in mail for name in _MACHINE_HEADERS)
        or mail.get_content_type() == "multipart/report"
        or _MACHINES.match(sender.lower())
        or sender.lower() == own_address.lower()
    ):
        raise NotAnswered("it is an automatic reply, a bounce or a list's")


def check_is_authentic(mail: EmailMessage, sender: str, authserv_id: str) -> None:
    """Goes by the topmost Authentication-Results (RFC 8601), since the sender can write any below it."""
    topmost = next((value for name, value in mail.raw_items() if name.lower() == "authentication-results"), "")
    try:
        verdict = authres.AuthenticationResultsHeader.parse_value(" ".join(topmost.split()))
    except authres.AuthResError:
        raise NotAnswered("it has no Authentication-Results that can be read") from None
    if verdict.authserv_id.lower() != authserv_id.lower():
        raise NotAnswered(f"its topmost Authentication-Results is not by {authserv_id}")
    vouching = {("dmarc", "from"), ("dkim", "d"), ("dkim", "i"), ("spf", "mailfrom")}
    domains = {
        _domain(it.value)
        for result in verdict.results
        if result.result == "pass"
        for it in result.properties
        if (result.method, it.name) in vouching
    }
    if _domain(sender) not in domains:
        raise NotAnswered("neither DMARC, DKIM nor SPF vouches for its sender's domain")


def _domain(address: str) -> str:
    return address.rpartition("@")[2].lower()
