"""Tools that go wrong in each way, as `how` says."""

import os
import time
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import Mount

from wf_client.tools import Failed, IdempotencyKey, Refused, Tools

tools = Tools(token=os.environ["BANK_TOKEN"], ledger="ledger.sqlite", wait=0.3)
app = Starlette(routes=[Mount("/bank", tools)])


@dataclass
class Receipt:
    amount: Decimal
    key: str


@tools.write
def transfer(amount: Decimal, how: str, key: IdempotencyKey) -> Receipt:
    with open("runs", "a") as runs:
        print(key, file=runs)
    is_first = Path("runs").read_text().count(key) == 1
    if how == "refuse":
        raise Refused("no funds")
    if how == "fail" or (how == "fail at first" and is_first):
        raise Failed("the bank is closed")
    if how == "raise":
        raise RuntimeError("password hunter2")
    if how == "die":
        os._exit(1)
    while how == "hang" and not Path(f"go-{key}").exists():
        time.sleep(0.01)
    return Receipt(amount, key)


@tools.read
async def later(day: date, by: timedelta, rate: Decimal) -> str | None:
    return f"{day + by} at {rate}"
