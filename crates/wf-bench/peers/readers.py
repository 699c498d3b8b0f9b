"""Runs `wf-bench free-text`, and beside it onnxruntime on the same passes and Rasa's NLU on the same messages."""

import argparse
import json
import os
import statistics
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy
import onnxruntime


def onnxruntime_ms(tokens_of_each_pass: list[int]) -> float:
    """The CPU time of all the passes, on one thread. It depends on how many tokens there are, and not on which."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(next(cache.glob("wf/minilm-*/model_quantized.onnx")), options)
    times = []
    for _ in range(50):
        began = time.process_time()
        for count in tokens_of_each_pass:
            ids = numpy.arange(2000, 2000 + count)[None]
            model.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})
        times.append(time.process_time() - began)
    return statistics.mean(times[5:]) * 1e3


def output(command: list[str]) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True).stdout.splitlines()[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rasa", metavar="PYTHON", help="a Python 3.10 that has rasa 3.6")
    options = parser.parse_args()
    wf_bench = Path(os.environ.get("CARGO_TARGET_DIR", "target")) / "release/wf-bench"
    for _ in range(3):
        result = json.loads(output([str(wf_bench), "free-text"]))
        messages = result.pop("messages")
        passes, cores = result["tokens_of_each_pass"], os.cpu_count() or 1
        result["onnxruntime_ms_per_turn"] = round(onnxruntime_ms(passes) / len(messages), 2)
        with ProcessPoolExecutor(cores) as pool:
            rates = [1e3 * len(messages) / ms for ms in pool.map(onnxruntime_ms, [passes] * cores)]
        result["onnxruntime_turns_per_s"] = round(sum(rates))
        print(json.dumps(result), flush=True)
    if options.rasa:
        print(output([options.rasa, str(Path(__file__).with_name("peer_rasa.py")), *messages]))


if __name__ == "__main__":
    main()
