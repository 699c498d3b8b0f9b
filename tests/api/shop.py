"""A shop on FastAPI, on loopback. It prints its port. Tokens are checked at the OAuth2 server that ISSUER names.

With a folder of certificates as its argument, it serves TLS and asks for a client certificate.
"""

import json
import os
import socket
import ssl
import sys
import urllib.parse
import urllib.request
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated, Literal

import uvicorn
from fastapi import Depends, FastAPI, Form, HTTPException, Request
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.openapi.models import OAuthFlowClientCredentials, OAuthFlows
from fastapi.responses import PlainTextResponse
from fastapi.security import OAuth2
from pydantic import BaseModel
from standardwebhooks import Webhook

ISSUER = os.environ.get("ISSUER", "")
scheme = OAuth2(flows=OAuthFlows(clientCredentials=OAuthFlowClientCredentials(tokenUrl=f"{ISSUER}/token")))
app = FastAPI(title="Shop", generate_unique_id_function=lambda route: route.name)
app.add_middleware(GZipMiddleware, minimum_size=1)
tokens: list[str] = []
revoked: set[str] = set()
hooks: list[str] = []


def signed_in(header: Annotated[str, Depends(scheme)]) -> None:
    token = header.removeprefix("Bearer ")
    form = urllib.parse.urlencode({"token": token, "client_id": "shop", "client_secret": "shop-secret"}).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    if token in revoked or not json.load(opener.open(f"{ISSUER}/token/introspection", form))["active"]:
        raise HTTPException(401, f"{token} is not valid")
    if token not in tokens:
        tokens.append(token)


class Line(BaseModel):
    sku: str
    quantity: int = 1
    price: float


class Order(BaseModel):
    id: int
    status: Literal["open", "shipped"]
    total: Decimal
    placed_at: datetime
    delivered_on: date | None = None
    lines: list[Line]


class Refund(BaseModel):
    amount_cents: int
    notify: bool = True


@app.get("/orders/{order_id}", dependencies=[Depends(signed_in)])
def get_order(order_id: int) -> Order:
    if order_id != 7:
        raise HTTPException(404)
    placed_at = datetime(2026, 3, 1, 9, 30, tzinfo=UTC)
    return Order(id=7, status="open", total=Decimal("49.90"), placed_at=placed_at, lines=[Line(sku="ü", price=49.9)])


@app.post("/orders/{order_id}/refunds", dependencies=[Depends(signed_in)])
def refund(order_id: int, refund: Refund) -> Refund:
    return refund


@app.post("/notes", dependencies=[Depends(signed_in)], response_class=PlainTextResponse)
def add_note(text: Annotated[str, Form()], tags: Annotated[list[str], Form()]) -> str:
    return "OK" if (text, tags) == ("a&b=ü", ["x", "y"]) else "Error: garbled"


@app.post("/revoke")
def revoke_tokens() -> int:
    """Gives how many tokens it has seen."""
    revoked.update(tokens)
    return len(tokens)


@app.post("/hook")
async def hook(request: Request) -> None:
    turn = Webhook(os.environ["WF_WEBHOOK_SECRET"]).verify(await request.body(), dict(request.headers))
    hooks.append(turn["session"])


@app.get("/hooks")
def verified_hooks() -> list[str]:
    return hooks


listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
config = uvicorn.Config(app, log_level="error")
if len(sys.argv) > 1:
    config.ssl_certfile, config.ssl_keyfile = f"{sys.argv[1]}/server.crt", f"{sys.argv[1]}/server.key"
    config.ssl_ca_certs, config.ssl_cert_reqs = f"{sys.argv[1]}/root.crt", ssl.CERT_REQUIRED
uvicorn.Server(config).run([listener])
