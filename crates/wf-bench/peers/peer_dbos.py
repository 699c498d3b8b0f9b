"""DBOS: a workflow for each session, in a database that is made and dropped at POSTGRES_URL."""

import os
import uuid
from urllib.parse import urlsplit

import psycopg
from dbos import DBOS, SetWorkflowID

import workload
from measure import Run
from workload import Json

lookup_order = DBOS.step()(workload.lookup_order)
issue_refund = DBOS.step()(workload.issue_refund)

SIZE = """select sum(pg_total_relation_size(oid))::bigint from pg_class
          where relkind = 'r' and relnamespace = 'dbos'::regnamespace"""


@DBOS.workflow()
def refund(message: Json) -> None:
    if message["start"] != "refund":
        return
    DBOS.set_event("reply0", workload.ASK_ORDER)
    order = lookup_order(DBOS.recv(timeout_seconds=3600)["order_id"])
    if not workload.is_eligible(order):
        DBOS.set_event("reply1", workload.NO_REFUND)
        return
    DBOS.set_event("reply1", workload.consent(order))
    if DBOS.recv(timeout_seconds=3600)["confirm"]:
        DBOS.set_event("reply2", workload.receipt(issue_refund(order["id"])))


def turn(session: str, index: int, message: Json) -> str:
    if index:
        DBOS.send(session, message)
    else:
        with SetWorkflowID(session):
            DBOS.start_workflow(refund, message)
    return str(DBOS.get_event(session, f"reply{index}"))


def ask(url: str, query: str) -> int:
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query)
        return int(cursor.fetchall()[0][0]) if cursor.description else 0


def main(run: Run) -> None:
    server, name = os.environ["POSTGRES_URL"], f"dbos_{uuid.uuid4().hex}"
    url = urlsplit(server)._replace(scheme="postgresql", path=f"/{name}").geturl()
    ask(server, f"create database {name}")
    try:
        # With the default, a lone session waits for its notifications.
        tuning = {"notification_coalesce_sec": 0.001}
        DBOS(config={"name": "bench", "log_level": "ERROR", "enable_otlp": False, "system_database_url": url, **tuning})
        DBOS.launch()
        empty = ask(url, SIZE)
        run.in_threads(turn)
        DBOS.destroy()
        ask(url, "vacuum full")
        stored = ask(url, SIZE) - empty
    finally:
        ask(server, f"drop database {name} with (force)")
    run.report(stored)


if __name__ == "__main__":
    main(Run())
