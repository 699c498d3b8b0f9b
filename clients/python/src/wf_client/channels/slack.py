"""Slack, by its Events API."""

import html
import json
import logging
import re
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import parse_qs

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.signature import SignatureVerifier
from slack_sdk.web import SlackResponse
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from .._http import read_body
from .channel import Address, Channel, Incoming, Outgoing, Receive, Sent, TryLater, Undeliverable

log = logging.getLogger("wf_client.channels")

MAX_BODY_BYTES = 1 << 20
# A yes that comes sooner than this after a second question was meant for the first.
READING_SECONDS = 3
CLOCK_SKEW_SECONDS = 300
_FINAL_ERRORS = {
    "channel_not_found", "is_archived", "not_in_channel", "thread_not_found", "cannot_reply_to_message",
    "restricted_action", "restricted_action_thread_locked", "restricted_action_read_only_channel", "invalid_blocks",
    "msg_too_long", "msg_blocks_too_long", "user_disabled",
}  # fmt: skip
_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


def _as_typed(text: str) -> str:
    """Slack turns `a@b.co` into `<mailto:a@b.co|a@b.co>`, and escapes three characters."""
    text = _MARKUP.sub(lambda markup: markup[2] or markup[1].removeprefix("mailto:"), text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _plain(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": text, "emoji": False}


def _call(method: Callable[..., SlackResponse], **arguments: Any) -> SlackResponse:
    try:
        return method(**arguments)
    except SlackApiError as error:
        answer = error.response
        if isinstance(answer, SlackResponse) and answer.status_code == 429:
            headers = {name.lower(): value for name, value in answer.headers.items()}
            raise TryLater(float(headers.get("retry-after", 1))) from error
        if isinstance(answer, SlackResponse) and answer.get("error") in _FINAL_ERRORS:
            raise Undeliverable(answer["error"]) from error
        raise


class Slack(Channel):
    name = "slack"
    max_length = 3000
    max_buttons = 10
    max_button_length = 75

    def __init__(self, bot_token: str, signing_secret: str, api_url: str | None = None) -> None:
        # The SDK's own retry after a lost connection could post a message twice.
        self._slack = WebClient(bot_token, base_url=api_url or WebClient.BASE_URL, retry_handlers=[])
        self._verifier = SignatureVerifier(signing_secret)
        self._bot = str(self._slack.auth_test()["user_id"])

    def routes(self, receive: Receive) -> list[Route]:
        async def endpoint(request: Request) -> Response:
            body = await read_body(request, MAX_BODY_BYTES)
            if not self._verifier.is_valid_request(body, request.headers):
                log.warning("a request to /slack was refused: its signature is wrong or old")
                return Response(status_code=401)
            if request.headers.get("content-type", "").startswith("application/json"):
                return await run_in_threadpool(self._take_event, json.loads(body), receive)
            payload = parse_qs(body.decode()).get("payload", ["{}"])[0]
            return await run_in_threadpool(self._take_click, json.loads(payload), receive)

        return [Route("/slack", endpoint, methods=["POST"])]

    def _take_event(self, payload: dict[str, Any], receive: Receive) -> Response:
        if payload.get("type") == "url_verification":
            return PlainTextResponse(payload["challenge"])
        if message := self._message_of(payload.get("event", {})):
            receive(message)
        return Response()

    def _message_of(self, event: dict[str, Any]) -> Incoming | None:
        if event.get("type") not in ("message", "app_mention") or "user" not in event:
            return None
        # Edits, joins and the like have other subtypes.
        if event.get("subtype") not in (None, "thread_broadcast", "file_share") or "edited" in event:
            return None
        if event.get("bot_id") or event["user"] == self._bot:
            return None
        text, mentions = re.subn(rf"<@{re.escape(self._bot)}(?:\|[^<>]*)?>[:,]?", "", event.get("text", ""))
        channel, root = event["channel"], event.get("thread_ts")
        is_direct = event.get("channel_type") == "im" or channel.startswith("D")
        if not is_direct and not mentions and "<@" in text:
            # It is for a colleague.
            return None

        address, replies_to = {"channel": channel}, []
        if not is_direct:
            address |= {"thread": root or event["ts"], "mention": event["user"]}
        elif root and event.get("parent_user_id") == self._bot:
            replies_to = [f"{channel}:{root}"]
        elif root:
            address["thread"] = root
        return Incoming(
            self.name,
            # A mention comes as two events.
            id=f"{channel}:{event['ts']}",
            sender=event["user"],
            thread=f"{channel}:{address.get('thread', '')}",
            address=address,
            at=float(event["ts"]),
            text=_as_typed(text),
            replies_to=replies_to,
            may_begin=is_direct or mentions > 0,
        )

    def _take_click(self, payload: dict[str, Any], receive: Receive) -> Response:
        if payload.get("type") != "block_actions" or "message" not in payload:
            return Response()
        action, asked, channel = payload["actions"][0], payload["message"], payload["channel"]["id"]
        if not action.get("value", "").isdecimal():
            return Response()
        ref = f"{channel}:{asked['ts']}"
        # Only the first click on a message counts.
        click = Incoming(
            self.name,
            id=f"click:{ref}",
            sender=payload["user"]["id"],
            thread="",
            address=None,
            at=float(action["action_ts"]),
            button=int(action["value"]),
            replies_to=[ref],
            may_begin=False,
        )
        if not receive(click):
            return Response()
        return Response(background=BackgroundTask(self._show_choice, channel, asked, action["text"]["text"]))

    def _show_choice(self, channel: str, asked: dict[str, Any], label: str) -> None:
        blocks = [block for block in asked["blocks"] if block["type"] != "actions"]
        blocks.append({"type": "context", "elements": [_plain(f"✓ {label}")]})
        try:
            self._slack.chat_update(channel=channel, ts=asked["ts"], text=asked["text"], blocks=blocks, parse="none")
        except (SlackApiError, OSError) as error:
            log.warning("the buttons of a message that was answered could not be removed: %s", error)

    def has_seen(self, message: Incoming, sent_at: float, follows_question: bool) -> bool:
        return message.at > sent_at + (READING_SECONDS if follows_question else 0)

    def send(self, address: Address, message: Outgoing) -> Sent:
        # Slack finds no formatting, link or mention in a `text` element.
        elements = [{"type": "text", "text": message.text}]
        if "mention" in address:
            elements = [{"type": "user", "user_id": address["mention"]}, {"type": "text", "text": " "}, *elements]
        section = {"type": "rich_text_section", "elements": elements}
        blocks: list[dict[str, Any]] = [{"type": "rich_text", "block_id": message.id, "elements": [section]}]
        if message.buttons:
            buttons = [
                {"type": "button", "action_id": f"wf-{index}", "value": str(index), "text": _plain(label)}
                for index, label in enumerate(message.buttons)
            ]
            blocks.append({"type": "actions", "elements": buttons})
        answer = _call(
            self._slack.chat_postMessage,
            channel=address["channel"],
            thread_ts=address.get("thread"),
            blocks=blocks,
            # For notifications.
            text=html.escape(message.text, quote=False),
            mrkdwn=False,
            parse="none",
            unfurl_links=False,
            unfurl_media=False,
        )
        return Sent(f"{address['channel']}:{answer['ts']}", float(answer["ts"]))

    def find(self, address: Address, message: Outgoing, since: float, known: Sequence[str]) -> Sent | None:
        query = {"channel": address["channel"], "oldest": f"{since - CLOCK_SKEW_SECONDS:.6f}", "limit": 200}
        if "thread" in address:
            pages = _call(self._slack.conversations_replies, ts=address["thread"], **query)
        else:
            pages = _call(self._slack.conversations_history, **query)
        for page in pages:
            for posted in page["messages"]:
                if any(block.get("block_id") == message.id for block in posted.get("blocks", [])):
                    return Sent(f"{address['channel']}:{posted['ts']}", float(posted["ts"]))
        return None
