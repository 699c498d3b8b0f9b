"""The client of wf's HTTP API."""

from .blocking import Client, Session
from .client import AsyncClient
from .errors import (
    ApiError,
    Busy,
    Conflict,
    Forbidden,
    InvalidInput,
    InvalidWebhook,
    NoAnswer,
    NotFound,
    ServerError,
    TooLarge,
    Unauthorized,
    WfError,
)
from .models import Call, Duration, Ended, Expects, Message, Option, Request, Summary, Transcript, Turn
from .session import AsyncSession, Input
from .webhook import Delivery, Webhook

__all__ = [
    "ApiError",
    "AsyncClient",
    "AsyncSession",
    "Busy",
    "Call",
    "Client",
    "Conflict",
    "Delivery",
    "Duration",
    "Ended",
    "Expects",
    "Forbidden",
    "Input",
    "InvalidInput",
    "InvalidWebhook",
    "Message",
    "NoAnswer",
    "NotFound",
    "Option",
    "Request",
    "ServerError",
    "Session",
    "Summary",
    "TooLarge",
    "Transcript",
    "Turn",
    "Unauthorized",
    "Webhook",
    "WfError",
]
