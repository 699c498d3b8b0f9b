"""Asks for a refund with the official SDK's client, and prints what it saw.

Usage: client.py MODE URL TOKEN, or client.py MODE COMMAND...
"""

import json
import sys

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult

mode, target, *rest = sys.argv[1:]


async def refund(server, answer):
    asked = []

    async def elicit(_context, form):
        asked.append(form.message)
        return answer

    async with Client(server, mode=mode, elicitation_callback=elicit if answer else None) as client:
        tools = (await client.list_tools()).tools
        begun = await client.call_tool("refund", {"order_id": "W1000001", "reason": "damaged"})
        arguments = {"wf_session": begun.structured_content["wf_session"], "values": {"email": "ana@example.com"}}
        result = (await client.call_tool("wf-continue", arguments)).structured_content
        outcome = result["ended"][0]["outcome"] if "ended" in result else None
        seen = {"version": client.protocol_version, "tools": len(tools), "asked": asked}
        print(json.dumps({**seen, "status": result["status"], "outcome": outcome}))


async def main():
    for answer in [None, ElicitResult(action="decline"), ElicitResult(action="accept", content={"confirm": True})]:
        if target.startswith("http://"):
            async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {rest[0]}"}, timeout=60) as http:
                await refund(streamable_http_client(target, http_client=http), answer)
        else:
            await refund(StdioServerParameters(command=target, args=rest), answer)


anyio.run(main)
