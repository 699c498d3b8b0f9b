"""An MCP server on the official SDK. With `json` or `sse` it serves HTTP on loopback, and prints its port."""

import os
import socket
import subprocess
import sys
import time
from typing import Literal

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("shop", log_level="ERROR")


class Order(BaseModel):
    id: str
    total: float
    status: Literal["open", "shipped"]
    note: str | None = None


@server.tool()
def find_order(id: str) -> Order:
    if id == "absent":
        raise ToolError("no such order")
    return Order(id=id, total=49.9, status="open")


@server.tool()
def add(amounts: list[float], times: int = 1) -> float:
    return sum(amounts) * times


@server.tool()
def pay(amount: float, request_id: str) -> str:
    if amount > 100:
        raise ToolError("too much")
    return f"{amount} under {request_id}"


@server.tool()
def split(text: str):
    return text.split()


@server.tool()
def variable(name: str) -> str | None:
    return os.environ.get(name)


@server.tool()
def trace(context: Context) -> str:
    meta = context.request_context.meta or {}
    return f"{meta.get('traceparent')} {meta.get('tracestate')}"


@server.tool()
def misbehave(how: str) -> str:
    if how == "bulk":
        return "x" * (20 << 20)
    child = subprocess.Popen(["sleep", "600"], pass_fds=[WIRE])
    with open("pids", "a") as pids:
        pids.write(f"{os.getpid()}\n{child.pid}\n")
    if how == "die":
        print("out of luck", file=sys.stderr, flush=True)
        os._exit(1)
    while how == "flood":
        os.write(WIRE, b"x" * 65536)
    time.sleep(600)
    return "late"


# The SDK keeps stray output from the client, so a flood needs a copy of the pipe.
WIRE = os.dup(1)

if len(sys.argv) == 1:
    server.run()
else:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = server.streamable_http_app(json_response=sys.argv[1] == "json")
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
