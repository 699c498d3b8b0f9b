"""SMS and WhatsApp, by Twilio's Programmable Messaging."""

import logging
import time
from collections.abc import Sequence
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from twilio.base.exceptions import TwilioRestException
from twilio.http.http_client import TwilioHttpClient
from twilio.request_validator import RequestValidator
from twilio.rest import Client
from twilio.twiml.messaging_response import MessagingResponse

from .._http import read_body
from .channel import Address, Channel, Incoming, Outgoing, Receive, Sent, Undeliverable
from .store import DAY

log = logging.getLogger("wf_client.channels")

MAX_BODY_BYTES = 1 << 20
CLOCK_SKEW_SECONDS = 60
# WhatsApp takes free text for 24 hours after the user's last message. Twilio may queue ours for a while.
WHATSAPP_WINDOW_SECONDS = DAY - 600


class Twilio(Channel):
    name = "twilio"
    max_length = 1600
    # A number that is given up goes to somebody else after 45 days or so.
    max_silence = 30 * DAY
    needs_codes = True
    # Each reply costs money, and the sender may be another bot.
    max_per_day = 200

    def __init__(self, account_sid: str, auth_token: str, webhook_url: str, api_url: str | None = None) -> None:
        """`webhook_url` is this channel's as Twilio knows it, since the signature covers that."""
        self._twilio = Client(account_sid, auth_token, http_client=TwilioHttpClient(timeout=30))
        if api_url is not None:
            self._twilio.api.base_url = api_url
        self._validator = RequestValidator(auth_token)
        self._webhook_url = webhook_url

    def routes(self, receive: Receive) -> list[Route]:
        async def endpoint(request: Request) -> Response:
            body = (await read_body(request, MAX_BODY_BYTES)).decode(errors="replace")
            form = dict(parse_qsl(body, keep_blank_values=True))
            signature = request.headers.get("x-twilio-signature", "")
            if not self._validator.validate(self._webhook_url, form, signature):
                log.warning("a request to /twilio was refused: it is not signed for TWILIO_WEBHOOK_URL")
                return Response(status_code=401)
            # Twilio answers STOP and HELP itself. A report on one of our own messages has no `Body`.
            if "Body" in form and form.get("OptOutType") not in ("STOP", "HELP"):
                await run_in_threadpool(receive, self._message_of(form))
            # Every reply goes through the REST API, so no text is ever put into TwiML.
            return Response(str(MessagingResponse()), media_type="text/xml")

        return [Route("/twilio", endpoint, methods=["POST"])]

    def _message_of(self, form: dict[str, str]) -> Incoming:
        quoted = form.get("OriginalRepliedMessageSid")
        return Incoming(
            self.name,
            id=form["MessageSid"],
            sender=form["From"],
            thread=form["To"],
            address={"to": form["From"], "from": form["To"]},
            at=time.time(),
            text=form["Body"],
            replies_to=[quoted] if quoted else [],
        )

    def may_write(self, address: Address, silence: float) -> bool:
        return not address["to"].startswith("whatsapp:") or silence < WHATSAPP_WINDOW_SECONDS

    def has_seen(self, message: Incoming, sent_at: float, follows_question: bool) -> bool:
        # Either text may be minutes on its way, so a question that follows another is answered by its code.
        return message.at > sent_at and not follows_question

    def send(self, address: Address, message: Outgoing) -> Sent:
        try:
            created = self._twilio.messages.create(to=address["to"], from_=address["from"], body=message.text)
        except TwilioRestException as error:
            # Twilio's own text has the user's number.
            cause = f"Twilio answered HTTP {error.status}, with its code {error.code}"
            raise (Undeliverable(cause) if error.status == 400 else ConnectionError(cause)) from None
        return Sent(created.sid, time.time())

    def find(self, address: Address, message: Outgoing, since: float, known: Sequence[str]) -> Sent | None:
        for sent in self._twilio.messages.list(to=address["to"], from_=address["from"], limit=20):
            is_new = sent.sid not in known and sent.date_created.timestamp() > since - CLOCK_SKEW_SECONDS
            if is_new and sent.body == message.text:
                return Sent(sent.sid, time.time())
        return None
