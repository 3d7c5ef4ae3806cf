"""Counts the work of each standard problem with Nsight Compute, for the table in src/bench/bench.cpp.

Usage: python3 tools/count_work.py build/gridstride [SOLVER...]    (on a GPU, with ncu on the PATH; it takes minutes)
"""

import csv
import json
import subprocess
import sys
from collections import defaultdict

OPERATIONS = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum"
# In the order of WorkCounts, as weights of ncu's metrics. Those of instructions count warps.
COUNTS = {
    "bytes": {"dram__bytes.sum": 1},
    "fp32": {OPERATIONS.format("fadd"): 1, OPERATIONS.format("fmul"): 1, OPERATIONS.format("ffma"): 2},
    "fp64": {OPERATIONS.format("dadd"): 1, OPERATIONS.format("dmul"): 1, OPERATIONS.format("dfma"): 2},
    "special": {"smsp__inst_executed_pipe_xu.sum": 32},
    "instructions": {"smsp__inst_executed.sum": 32},
}


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def main() -> None:
    bench = [sys.argv[1], "bench", "--device", "gpu", "--repeats", "3"]
    metrics = ",".join(metric for weights in COUNTS.values() for metric in weights)
    ncu = ["ncu", "--csv", "--print-units", "base", "--cache-control", "none", "--nvtx", "--metrics", metrics]
    for speed in json.loads(output(*bench, "--json", *sys.argv[2:]))["solvers"]:
        label = speed["label"].replace(",", r"\,")
        lines = output(*ncu, "--nvtx-include", f"counted {label}/", *bench, speed["solver"]).splitlines()
        totals: dict[str, float] = defaultdict(float)
        for row in csv.DictReader(line for line in lines if line.startswith('"')):
            totals[row["Metric Name"]] += float(row["Metric Value"].replace(",", ""))
        units = 1e6 * speed["value"] * speed["seconds"]
        counts = (sum(totals[name] * weight for name, weight in count.items()) / units for count in COUNTS.values())
        print(f"{speed['label']}: {{{', '.join(f'{count:.3g}' for count in counts)}}}", flush=True)


if __name__ == "__main__":
    main()
