"""Rasa Open Source's default NLU pipeline on the messages in the arguments: parsing alone, with no dialogue or store."""

import asyncio
import json
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ["RASA_TELEMETRY_ENABLED"] = "false"

from rasa.core.agent import Agent
from rasa.model_training import train_nlu

SECONDS = 6
# Its time depends on the pipeline, and hardly on what it has learned.
INTENTS = {
    "refund": ["I want a refund", "give me my money back", "it arrived broken", "I would like to return this"],
    "order_status": ["where is my order", "when will it be delivered", "has it shipped", "track my parcel"],
    "cancel_order": ["cancel my order", "I ordered by mistake", "stop the shipment", "I don't want it sent"],
}


async def measure(agent: Agent, messages: list[str]) -> dict[str, str | float]:
    for message in messages:
        await agent.parse_message(message)
    began, cpu, count = time.perf_counter(), time.process_time(), 0
    while time.perf_counter() - began < SECONDS:
        await agent.parse_message(messages[count % len(messages)])
        count += 1
    cpu_ms = round((time.process_time() - cpu) / count * 1e3, 2)
    return {"name": "rasa", "messages_per_s": round(count / SECONDS), "cpu_ms_per_message": cpu_ms}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        lines = ['version: "3.1"', "nlu:"]
        for name, texts in INTENTS.items():
            lines += [f"- intent: {name}", "  examples: |", *(f"    - {it}" for it in texts)]
        Path("nlu.yml").write_text("\n".join(lines))
        Path("config.yml").write_text("recipe: default.v1\nassistant_id: bench\nlanguage: en\npipeline:\n")
        agent = Agent.load(train_nlu("config.yml", "nlu.yml", "models"))
        print(json.dumps(asyncio.run(measure(agent, sys.argv[1:]))))


if __name__ == "__main__":
    main()
