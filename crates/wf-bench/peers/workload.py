"""refund-3-turn's messages, replies and tools, which every peer shares."""

from typing import Any

Json = dict[str, Any]

ASK_ORDER = "What is your order id?"
NO_REFUND = "No refund."
TURNS: list[tuple[Json, str]] = [
    ({"start": "refund"}, ASK_ORDER),
    ({"order_id": "A-1001"}, "Refund $42.50 for order A-1001?"),
    ({"confirm": True}, "Refund R-A-1001 issued."),
]


def lookup_order(order_id: str) -> Json:
    return {"id": order_id, "amount": "42.50", "age_days": 3, "status": "delivered"}


def issue_refund(order_id: str) -> str:
    return f"R-{order_id}"


def is_eligible(order: Json) -> bool:
    return bool(order["status"] == "delivered" and order["age_days"] <= 30)


def consent(order: Json) -> str:
    return f"Refund ${order['amount']} for order {order['id']}?"


def receipt(refund_id: str) -> str:
    return f"Refund {refund_id} issued."
