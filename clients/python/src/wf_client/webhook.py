"""Checks the requests of `wf run --webhook`."""

from collections.abc import Mapping
from dataclasses import dataclass

import standardwebhooks

from . import _json
from .errors import InvalidWebhook
from .models import Turn


@dataclass(frozen=True)
class Delivery:
    id: str
    """The same for every attempt at one turn. Drop repeats by it."""
    turn: Turn


class Webhook:
    def __init__(self, secret: str) -> None:
        """`secret` is the worker's `WF_WEBHOOK_SECRET`."""
        if len(secret.removeprefix("whsec_").rstrip("=")) * 3 // 4 < 16:
            raise ValueError("the webhook's secret is shorter than 16 bytes; make one with `openssl rand -base64 32`")
        self._verifier = standardwebhooks.Webhook(secret)

    def verify(self, body: bytes, headers: Mapping[str, str]) -> Delivery:
        """Takes the body as it came, unparsed. Raises `InvalidWebhook` unless wf signed it in the last five minutes."""
        lowered = {name.lower(): value for name, value in headers.items()}
        try:
            self._verifier.verify(body, lowered, json_parse=False)
            return Delivery(lowered["webhook-id"], Turn.model_validate(_json.loads(body)))
        except (standardwebhooks.WebhookVerificationError, ValueError) as error:
            raise InvalidWebhook(str(error)) from error
