"""A mail as a message, and a turn as a mail."""

import hashlib
import logging
import re
import smtplib
import threading
import time
from collections.abc import Sequence
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import formatdate, parseaddr

from ..channel import Address, Channel, Incoming, Outgoing, Receive, Sent, Undeliverable
from .mailbox import Mailbox
from .screening import NotAnswered, check_is_authentic, check_is_from_person, is_address, sender_of
from .servers import Server, smtp
from .text import own_words, without_sign_off

log = logging.getLogger("wf_client.channels")

MAX_REFERENCES = 20
MAX_SUBJECT_LENGTH = 200
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")
# Folding a long message id would encode it, and break the thread.
_OUTGOING = policy.SMTP.clone(refold_source="none")


def _ids(mail: EmailMessage, header: str) -> list[str]:
    return [id for name, value in mail.raw_items() if name.lower() == header for id in _MESSAGE_ID.findall(value)]


def _reply_subject(subject: str) -> str:
    # `email` would decode an encoded word that is left in the text, line breaks and all.
    text = "".join(it if it.isprintable() else " " for it in subject[:MAX_SUBJECT_LENGTH]).replace("=?", "= ?").strip()
    return text if text.lower().startswith("re:") else f"Re: {text}".strip()


class Mail(Channel):
    name = "email"
    max_length = 1_000_000
    # Ends a loop with an auto-responder that does not mark its mail.
    max_per_day = 50

    def __init__(self, sender: str, mailbox: Mailbox, outgoing: Server, authserv_id: str | None) -> None:
        """`sender` is our own From. Without an `authserv_id`, a mail's From is believed."""
        self._from = sender
        self._address = parseaddr(sender)[1]
        if not is_address(self._address):
            raise ValueError(f"{sender!r} is not a mail address")
        self._mailbox = mailbox
        self._outgoing = outgoing
        self._authserv_id = authserv_id
        # So that a wrong password stops the start.
        with smtp(outgoing):
            pass

    def watch(self, receive: Receive, stopping: threading.Event) -> None:
        def take(raw: bytes) -> bool:
            try:
                message = self._message_of(raw)
            except NotAnswered as reason:
                log.info("a mail is not answered: %s", reason)
                return False
            # `email` raises many kinds for malformed mail, and one such mail must not hold up the rest.
            except Exception as error:  # noqa: BLE001
                log.warning("a mail is not answered: it cannot be read (%s)", type(error).__name__)
                return False
            return receive(message)

        self._mailbox.watch(take, stopping)

    def _message_of(self, raw: bytes) -> Incoming:
        mail = message_from_bytes(raw, policy=policy.default)
        sender = sender_of(mail)
        check_is_from_person(mail, sender, self._address)
        if self._authserv_id is not None:
            check_is_authentic(mail, sender, self._authserv_id)

        own_ids = _ids(mail, "message-id")[:1]
        parent = _ids(mail, "in-reply-to")[:1]
        earlier = [id for id in _ids(mail, "references") if id not in parent] + parent
        id = own_ids[0] if own_ids else hashlib.sha256(raw).hexdigest()
        subject = str(mail.get("Subject", ""))
        text, signature = without_sign_off(own_words(mail), mail["From"].addresses[0].display_name)
        chain = earlier + own_ids
        return Incoming(
            self.name,
            # With the sender, or anybody could use up the id of another's mail.
            id=f"{sender.lower()} {id}",
            sender=sender.lower(),
            thread=earlier[0] if earlier else id,
            # Never to Reply-To or Cc: our Message-IDs are what lets a mail consent, so only the sender may get them.
            address={
                "to": sender,
                "subject": _reply_subject(subject),
                "references": " ".join(chain[:1] + chain[1:][-MAX_REFERENCES:]),
            },
            at=time.time(),
            text=text if earlier else f"{subject}\n\n{text}",
            signature=signature,
            replies_to=earlier[::-1][:MAX_REFERENCES],
        )

    def has_seen(self, message: Incoming, sent_at: float, follows_question: bool) -> bool:
        return False

    def send(self, address: Address, message: Outgoing) -> Sent:
        ref = f"<{message.id}@{self._address.rpartition('@')[2]}>"
        mail = EmailMessage(_OUTGOING)
        mail["From"] = self._from
        mail.set_raw("To", address["to"])
        mail["Subject"] = address["subject"]
        mail["Date"] = formatdate(usegmt=True)
        mail.set_raw("Message-ID", ref)
        if references := address["references"].split():
            mail.set_raw("In-Reply-To", references[-1])
            mail.set_raw("References", "\n ".join(references))
        mail["Auto-Submitted"] = "auto-replied"
        mail["X-Auto-Response-Suppress"] = "All"
        mail.set_content(message.text, cte="quoted-printable")
        try:
            with smtp(self._outgoing) as client:
                client.sendmail(self._address, [address["to"]], mail.as_bytes())
        except smtplib.SMTPRecipientsRefused as error:
            raise _refusal(error.recipients[address["to"]][0]) from None
        except smtplib.SMTPDataError as error:
            raise _refusal(error.smtp_code) from None
        return Sent(ref, time.time())

    def find(self, address: Address, message: Outgoing, since: float, known: Sequence[str]) -> Sent | None:
        """SMTP cannot be asked. The mail goes again with the same Message-ID, by which most mailboxes drop a repeat."""
        return None


def _refusal(code: int) -> Exception:
    # The server's own text has the user's address. 530 asks us to sign in.
    cause = f"the SMTP server answered {code}"
    return Undeliverable(cause) if code >= 500 and code != 530 else ConnectionError(cause)
