"""Runs refund-3-turn on wf and on each peer in turn, and prints the medians as lines of JSON."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# No peer reports home.
QUIET = {
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "BURR_TELEMETRY_ENABLED": "false",
    "RESTATE_DISABLE_TELEMETRY": "true",
}


def contenders(target: Path) -> dict[str, list[str]]:
    wf = [str(target / "release/wf-bench"), "durable"]
    shared = [*wf, "--store", os.environ["POSTGRES_URL"], "--workers"]
    peers = ("burr", "langgraph", "dbos", "restate", "temporal")
    return {
        "wf": wf,
        "wf-http": [*wf, "--http"],
        **{f"wf-postgres-{workers}": [*shared, str(workers)] for workers in (1, 2, 3)},
        **{peer: [sys.executable, str(Path(__file__).with_name(f"peer_{peer}.py"))] for peer in peers},
    }


def measure(command: list[str], sessions: int, seconds: int, target: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=target) as folder:
        options = [f"--sessions={sessions}", f"--seconds={seconds}", f"--dir={folder}"]
        run = subprocess.run([*command, *options], env=os.environ | QUIET, stdout=subprocess.PIPE, check=False)
    if run.returncode:
        sys.exit(f"{command[1]} failed")
    return {
        name: value for name, value in json.loads(run.stdout.splitlines()[-1]).items() if isinstance(value, int | float)
    }


def main() -> None:
    target = Path(os.environ.get("CARGO_TARGET_DIR", "target")).resolve()
    commands = contenders(target)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=commands, default=list(commands))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=6)
    options = parser.parse_args()
    runs: dict[tuple[str, int], list[dict[str, float]]] = {}
    # Round by round, so that a slow minute of the machine hits all alike.
    for _ in range(options.rounds):
        for name in options.only:
            for sessions in (64, 1):
                runs.setdefault((name, sessions), []).append(measure(commands[name], sessions, options.seconds, target))
                print(name, sessions, runs[name, sessions][-1]["turns_per_s"], file=sys.stderr)
    for (name, sessions), results in runs.items():
        medians = {key: statistics.median(result[key] for result in results) for key in results[0]}
        rates = [result["turns_per_s"] for result in results]
        print(json.dumps({"name": name, "sessions": sessions, **medians, "range": [min(rates), max(rates)]}))


if __name__ == "__main__":
    main()
