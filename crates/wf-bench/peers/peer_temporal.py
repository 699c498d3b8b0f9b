"""Temporal's development server on SQLite: an update for each turn, and local activities for the tools."""

import asyncio
import subprocess
from datetime import timedelta
from pathlib import Path

from temporalio import activity, workflow
from temporalio.client import Client, WithStartWorkflowOperation
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.worker import PollerBehaviorSimpleMaximum, UnsandboxedWorkflowRunner, Worker

import workload
from measure import Run, compacted_bytes, free_port
from workload import Json

WITHIN = timedelta(seconds=30)


@activity.defn
async def lookup_order(order_id: str) -> Json:
    return workload.lookup_order(order_id)


@activity.defn
async def issue_refund(order_id: str) -> str:
    return workload.issue_refund(order_id)


@workflow.defn
class Refund:
    def __init__(self) -> None:
        self.at = "route"
        self.order: Json = {}

    @workflow.run
    async def run(self) -> None:
        await workflow.wait_condition(lambda: self.at == "end" and workflow.all_handlers_finished())

    @workflow.update
    async def say(self, message: Json) -> str:
        at, reply = "end", workload.NO_REFUND
        if self.at == "route" and message["start"] == "refund":
            at, reply = "ask", workload.ASK_ORDER
        elif self.at == "ask":
            self.order = await workflow.execute_local_activity(
                lookup_order, message["order_id"], start_to_close_timeout=WITHIN
            )
            if workload.is_eligible(self.order):
                at, reply = "confirm", workload.consent(self.order)
        elif self.at == "confirm" and message["confirm"]:
            paid = await workflow.execute_local_activity(issue_refund, self.order["id"], start_to_close_timeout=WITHIN)
            reply = workload.receipt(paid)
        self.at = at
        return reply


def start_server(path: Path, port: int) -> subprocess.Popen[bytes]:
    durable = ["--sqlite-pragma=journal_mode=WAL", "--sqlite-pragma=synchronous=FULL"]
    return subprocess.Popen(
        [
            "temporal",
            "server",
            "start-dev",
            "--headless",
            "--ip=127.0.0.1",
            f"--port={port}",
            f"--db-filename={path}",
            *durable,
        ],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


async def connect(port: int) -> Client:
    for _ in range(300):
        try:
            return await Client.connect(f"127.0.0.1:{port}")
        except RuntimeError:
            await asyncio.sleep(0.1)
    raise TimeoutError("Temporal did not start")


async def main(run: Run) -> None:
    path, port = run.dir / "temporal.db", free_port()
    server = start_server(path, port)

    async def turn(session: str, index: int, message: Json) -> str:
        if index:
            return str(await client.get_workflow_handle(session).execute_update(Refund.say, message))
        start = WithStartWorkflowOperation(
            Refund.run, id=session, task_queue="bench", id_conflict_policy=WorkflowIDConflictPolicy.FAIL
        )
        return str(await client.execute_update_with_start_workflow(Refund.say, message, start_workflow_operation=start))

    try:
        client = await connect(port)
        empty = sum(file.stat().st_size for file in run.dir.glob("*.db"))
        worker = Worker(
            client,
            task_queue="bench",
            workflows=[Refund],
            activities=[lookup_order, issue_refund],
            workflow_runner=UnsandboxedWorkflowRunner(),
            # The default has too few pollers for 64 sessions.
            workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(32),
            nonsticky_to_sticky_poll_ratio=0.5,
        )
        working = asyncio.create_task(worker.run())
        await run.in_tasks(turn)
        working.cancel()
    finally:
        # A clean stop would wait for the long polls.
        server.kill()
        server.wait()
    run.report(compacted_bytes(path) - empty)


if __name__ == "__main__":
    asyncio.run(main(Run()))
