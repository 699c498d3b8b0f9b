"""Restate: a virtual object for each session. The service and the HTTP clients share this process."""

import asyncio
import os
import subprocess
from pathlib import Path

import aiohttp
import hypercorn.asyncio
import restate

import workload
from measure import Run, free_port
from workload import Json

refund = restate.VirtualObject("Refund")


async def lookup_order(order_id: str) -> Json:
    return workload.lookup_order(order_id)


async def issue_refund(order_id: str) -> str:
    return workload.issue_refund(order_id)


@refund.handler()
async def say(context: restate.ObjectContext, message: Json) -> str:
    state = await context.get("state") or {"at": "route"}
    at, reply = "end", workload.NO_REFUND
    if state["at"] == "route" and message["start"] == "refund":
        at, reply = "ask", workload.ASK_ORDER
    elif state["at"] == "ask":
        state["order"] = await context.run_typed("look_up", lookup_order, order_id=message["order_id"])
        if workload.is_eligible(state["order"]):
            at, reply = "confirm", workload.consent(state["order"])
    elif state["at"] == "confirm" and message["confirm"]:
        reply = workload.receipt(await context.run_typed("pay", issue_refund, order_id=state["order"]["id"]))
    context.set("state", {**state, "at": at})
    return reply


async def until_ok(http: aiohttp.ClientSession, method: str, url: str, body: Json | None = None) -> None:
    for _ in range(600):
        try:
            async with http.request(method, url, json=body) as response:
                if response.ok:
                    return
        except aiohttp.ClientConnectionError:
            pass
        await asyncio.sleep(0.05)
    raise TimeoutError(url)


def start_server(folder: Path, admin: str, ingress: str) -> subprocess.Popen[bytes]:
    node = f"127.0.0.1:{free_port()}"
    options = ["--listen-mode=tcp", "--bind-ip=127.0.0.1", "--advertised-host=127.0.0.1", "--log-filter=error"]
    return subprocess.Popen(
        [
            "restate-server",
            f"--base-dir={folder}",
            f"--bind-address={node}",
            f"--advertised-address=http://{node}/",
            *options,
        ],
        env={**os.environ, "RESTATE_ADMIN__BIND_ADDRESS": admin, "RESTATE_INGRESS__BIND_ADDRESS": ingress},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


async def main(run: Run) -> None:
    admin, ingress, service = (f"127.0.0.1:{free_port()}" for _ in range(3))
    server, config, http = start_server(run.dir, admin, ingress), hypercorn.Config(), aiohttp.ClientSession()
    config.bind, config.loglevel = [service], "ERROR"
    config.h2_max_concurrent_streams = config.keep_alive_max_requests = 2**31 - 1
    serving = asyncio.create_task(
        hypercorn.asyncio.serve(restate.app([refund]), config, shutdown_trigger=asyncio.Event().wait)
    )

    async def turn(session: str, _index: int, message: Json) -> str:
        async with http.post(f"http://{ingress}/Refund/{session}/say", json=message) as response:
            return str(await response.json())

    try:
        await until_ok(http, "POST", f"http://{admin}/deployments", {"uri": f"http://{service}"})
        await until_ok(http, "GET", f"http://{ingress}/restate/health")
        await run.in_tasks(turn)
    finally:
        # A clean stop flushes RocksDB, which is as near to compacting as the server lets one come.
        server.terminate()
        await asyncio.to_thread(server.wait)
        serving.cancel()
    run.report(sum(file.stat().st_size for file in run.dir.rglob("*") if file.is_file()))


if __name__ == "__main__":
    asyncio.run(main(Run()))
