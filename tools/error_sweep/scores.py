"""Runs a case and sets each of its figures against the truth."""

import json
import math
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from .answers import answers
from .cases import Case, short

NAMES = {"spot": "delta", "volatility": "vega", "parallel_delta": "delta", "parallel_vega": "vega"}
TOLERANCES = {"price": 0.0005, "delta": 0.007}  # These are for figures with no error, and other Greeks have 3%.


class Score(NamedTuple):
    case: Case
    figure: str
    value: float
    error: float
    truth: float
    scale: float

    @property
    def miss(self) -> float:
        return abs(self.value - self.truth)

    @property
    def relative_miss(self) -> float:
        return self.miss / max(abs(self.truth), 0.01 * self.scale)

    @property
    def covered(self) -> bool:
        return self.miss <= 1.96 * self.error

    @property
    def excess(self) -> float:
        """Gives the miss over the largest that is allowed, so a figure is far out if this is above 1."""
        if not math.isfinite(self.value + self.error + self.truth):
            return math.inf
        if self.error == 0:
            return self.relative_miss / TOLERANCES.get(self.figure, 0.03)
        return self.miss / (4.5 * self.error + 0.0005 * abs(self.truth) + 1e-7 * self.scale)


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


def job_text(case: Case) -> str:
    return "".join(f"{key} = {toml(table)}\n" for key, table in case.job.items())


def score_case(binary: str, device: str, case: Case) -> list[Score] | str:
    """Gives the case's scores, or a message if the command fails. A target error is set here, from the true price."""
    known = answers(case.job)
    if case.run == "Target error":
        case.job["simulation"]["target_error"] = short(0.01 * abs(known["price"].truth) + 1e-6 * known["price"].scale)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "job.toml"
        file.write_text(job_text(case))
        command = [binary, "price", str(file), "--json", "--device", device, "--threads", "1"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return f"Case {case.number} exits with {done.returncode}: {done.stderr.strip()}\n\n```toml\n{job_text(case)}```"
    result = json.loads(done.stdout)
    found = result["greeks"] | {"price": result["price"]}
    pairs = {
        key: [math.nan if x is None else float(x) for x in (found[key]["value"], found[key]["error"])] for key in known
    }
    return [Score(case, NAMES.get(key, key), value, error, *known[key]) for key, (value, error) in pairs.items()]


def is_undercovered(scores: list[Score]) -> bool:
    """Tests for coverage under 95% by the binomial tail, at 0.1%. A job is one trial, as its figures share paths."""
    jobs = defaultdict(list)
    for score in scores:
        if score.error > 0:
            jobs[score.case.number].append(not score.covered)
    n, misses = len(jobs), int(sum(sum(missed) / len(missed) for missed in jobs.values()))
    logs = (math.log(math.comb(n, k)) + k * math.log(0.05) + (n - k) * math.log(0.95) for k in range(misses))
    return 1 - sum(map(math.exp, logs)) < 0.001
