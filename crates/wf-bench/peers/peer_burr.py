"""Apache Burr: each turn builds the application again from SQLite."""

import threading
from typing import Any

from burr.core import ApplicationBuilder, Condition, State, action, default, when
from burr.core.graph import GraphBuilder
from burr.core.persistence import SQLitePersister

import workload
from measure import Run, compacted_bytes, durable_sqlite
from workload import Json


@action(reads=[], writes=["flow"])
def route(state: State, message: Json) -> State:
    return state.update(flow=message["start"])


@action(reads=[], writes=["reply"])
def ask(state: State) -> State:
    return state.update(reply=workload.ASK_ORDER)


@action(reads=[], writes=["order"])
def look_up(state: State, message: Json) -> State:
    return state.update(order=workload.lookup_order(message["order_id"]))


@action(reads=["order"], writes=["reply"])
def confirm(state: State) -> State:
    return state.update(reply=workload.consent(state["order"]))


@action(reads=["order"], writes=["refund_id"])
def pay(state: State, message: Json) -> State:
    return state.update(refund_id=workload.issue_refund(state["order"]["id"]) if message["confirm"] else None)


@action(reads=["refund_id"], writes=["reply"])
def done(state: State) -> State:
    return state.update(reply=workload.receipt(state["refund_id"]) if state.get("refund_id") else workload.NO_REFUND)


GRAPH = (
    GraphBuilder()
    .with_actions(route, ask, look_up, confirm, pay, done)
    .with_transitions(
        ("route", "ask", when(flow="refund")),
        ("route", "done", default),
        ("ask", "look_up"),
        ("look_up", "confirm", Condition.lmda(lambda state: workload.is_eligible(state["order"]), ["order"])),
        ("look_up", "done", default),
        ("confirm", "pay"),
        ("pay", "done"),
    )
    .build()
)


class SharedPersister(SQLitePersister):
    """One connection for all threads, as LangGraph's saver has it."""

    lock = threading.Lock()

    def save(self, *args: Any, **kwargs: Any) -> Any:
        with self.lock:
            return super().save(*args, **kwargs)

    def load(self, *args: Any, **kwargs: Any) -> Any:
        with self.lock:
            return super().load(*args, **kwargs)


def main(run: Run) -> None:
    path = run.dir / "burr.db"
    connection = durable_sqlite(path)
    persister = SharedPersister(str(path), connection=connection)
    persister.initialize()

    def turn(session: str, _index: int, message: Json) -> str:
        application = (
            ApplicationBuilder()
            .with_graph(GRAPH)
            .with_identifiers(app_id=session, partition_key="bench")
            .initialize_from(persister, resume_at_next_action=True, default_state={}, default_entrypoint="route")
            .with_state_persister(persister)
            .build()
        )
        return str(application.run(halt_after=["ask", "confirm", "done"], inputs={"message": message})[2]["reply"])

    run.in_threads(turn)
    connection.close()
    run.report(compacted_bytes(path))


if __name__ == "__main__":
    main(Run())
