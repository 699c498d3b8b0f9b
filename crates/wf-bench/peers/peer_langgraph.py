"""LangGraph: `interrupt` waits, and each step is synced to SQLite before the next."""

from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

import workload
from measure import Run, compacted_bytes, durable_sqlite
from workload import Json


class State(TypedDict, total=False):
    start: str
    order_id: str
    order: Json
    confirm: bool
    refund_id: str
    reply: str


def main(run: Run) -> None:
    path = run.dir / "langgraph.db"
    connection = durable_sqlite(path)
    graph = StateGraph(State)
    graph.add_node("ask", lambda state: interrupt(workload.ASK_ORDER))
    graph.add_node("look_up", lambda state: {"order": workload.lookup_order(state["order_id"])})
    graph.add_node("consent", lambda state: interrupt(workload.consent(state["order"])))
    graph.add_node("pay", lambda state: {"refund_id": workload.issue_refund(state["order"]["id"])})
    graph.add_node("done", lambda state: {"reply": workload.receipt(state["refund_id"])})
    graph.add_conditional_edges(START, lambda state: "ask" if state["start"] == "refund" else END)
    graph.add_edge("ask", "look_up")
    graph.add_conditional_edges("look_up", lambda state: "consent" if workload.is_eligible(state["order"]) else END)
    graph.add_conditional_edges("consent", lambda state: "pay" if state["confirm"] else END)
    graph.add_edge("pay", "done")
    compiled = graph.compile(checkpointer=SqliteSaver(connection))

    def turn(session: str, index: int, message: Json) -> str:
        thread = {"configurable": {"thread_id": session}}
        state = compiled.invoke(Command(resume=message) if index else message, thread, durability="sync")
        return str(state["__interrupt__"][0].value if "__interrupt__" in state else state.get("reply"))

    run.in_threads(turn)
    connection.close()
    run.report(compacted_bytes(path))


if __name__ == "__main__":
    main(Run())
