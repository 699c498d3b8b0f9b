"""Uses the client that openapi-python-client has made, on the worker at the URL that it is given."""

import io
import sys

from generated import AuthenticatedClient
from generated.api.default import create_session, export, get_metrics, get_session, import_, send_message
from generated.models import Code, Input, InputFillType0, Kind
from generated.types import UNSET, File

client = AuthenticatedClient(sys.argv[1], token="admin-token")
session = create_session.sync(client=client).session
fill = InputFillType0.from_dict({"order_id": "W1000005", "email": "ben@example.com", "reason": "damaged"})
turn = send_message.sync(session, client=client, body=Input(start="refund", fill=fill))
assert (turn.turn, turn.expects.kind, turn.listing, turn.ended) == (2, Kind.CONFIRM, UNSET, []), turn
assert send_message.sync(session, client=client, body=Input(start="nothing")).error.code == Code.UNKNOWN_FLOW
assert get_session.sync("read", client=client).turns[2].calls[-1].tool == "issue_refund"
assert "wf_http_requests" in get_metrics.sync(client=client)
exported = export.sync(client=client).payload.read()
assert b'"read"' in exported
assert import_.sync_detailed(client=client, body=File(io.BytesIO(exported))).status_code == 200
