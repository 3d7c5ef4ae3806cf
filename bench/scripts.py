"""Times scripted trades with all their Greeks, beside built-in trades, JAX and ORE. The work is defined in script.cpp.

Rows on the GPU are left out if there is none, and so is a peer that is not installed. A row that fails, or whose
answers disagree, does not stop the others, and makes the exit status 1.
"""

import argparse
import importlib.util
import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ore_autocallable

ROOT = Path(__file__).resolve().parent.parent
Result = dict[str, Any]


class RowFailed(Exception):
    pass


def print_row(work: str, engine: str, result: Result, note: str = "") -> None:
    price = f"{result['price']:.6g}" + (f" ± {result['error']:.2g}" if "error" in result else "")
    cells = [f"{result['paths']:,.0f}", f"{1e3 * result['seconds']:,.1f}", f"{rate_of(result) / 1e6:.4g}", price]
    print("|", " | ".join([work, engine, *cells, note]), "|", flush=True)


def rate_of(result: Result) -> float:
    return float(result["paths"] / result["seconds"])


def check_agreement(own: Result, other: Result, tolerances: dict[str, float]) -> None:
    """A peer that is fast because it does other work would prove nothing. The tolerances are relative."""
    noise = 4 * math.hypot(own["error"], other.get("error", 0))
    for key, tolerance in tolerances.items():
        if not math.isclose(own[key], other[key], rel_tol=tolerance, abs_tol=noise if key == "price" else 0):
            raise RowFailed(f"the script has {key} {own[key]}, and its peer {other[key]}")


class Timer:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder

    def results_of(self, command: list[str], **variables: str) -> list[Result]:
        environment = os.environ | variables
        done = subprocess.run(command, stdout=subprocess.PIPE, env=environment, timeout=self.options.limit, check=True)
        results: list[Result] = json.loads(done.stdout)["benchmarks"]
        for result in results:
            if result.get("error_occurred"):
                raise RowFailed(f"{result['name']}: {result['error_message']}")
        return results

    def time(self, work: str, cache: str = "shared", device: str | None = None) -> dict[str, Result]:
        """Runs the work that matches a pattern in one fresh process, with the cache of kernels of that name."""
        flags = [f"--benchmark_filter=^scripts/{device or self.options.device}/({work})/", "--benchmark_format=json"]
        (self.folder / cache).mkdir(exist_ok=True)
        # NVRTC keeps what it compiles in the driver's cache too, which would make a new script look quick.
        results = self.results_of(
            [str(self.options.binary.resolve()), *flags],
            GRIDSTRIDE_CACHE=str(self.folder / cache),
            CUDA_CACHE_PATH=tempfile.mkdtemp(dir=self.folder),
        )
        return {result["name"].split("/")[2]: result for result in results}

    def kernels_in(self, cache: str) -> int:
        return len(list((self.folder / cache).rglob("*.cubin")))

    def has_peer(self, module: str) -> bool:
        if self.options.no_peers:
            return False
        found = importlib.util.find_spec(module) is not None
        if not found:
            print(f"left out {module}, which is not installed", file=sys.stderr)
        return found


def time_asians(timer: Timer) -> None:
    results = timer.time("asian-.*")
    for dates in 252, 52, 12:
        work, script = f"Asian, {dates} dates", results[f"asian-{dates}-script"]
        print_row(work, "Script", script)
        for name, engine in ("share", "Built in, one share"), ("market", "Built in, market"):
            built_in = results[f"asian-{dates}-{name}"]
            print_row(work, engine, built_in, f"The script has {rate_of(script) / rate_of(built_in):.0%} of its speed")
            check_agreement(script, built_in, {"price": 0.001, "spot": 0.02, "volatility": 0.03})


def time_local_volatility(timer: Timer) -> None:
    work, own = "Autocallable, local volatility", timer.time("autocallable-local")["autocallable-local"]
    print_row(work, "Script", own, f"{own['steps']:.0f} steps")
    if timer.options.device == "gpu" and timer.has_peer("jax"):
        (peer,) = timer.results_of([sys.executable, str(ROOT / "bench/peers/jax_autocallable.py")])
        peer["seconds"] = peer["paths"] / peer["items_per_second"]
        print_row(work, "JAX", peer, f"The script is {rate_of(own) / rate_of(peer):.3g} times as fast")
        tolerances = {"steps": 0, "price": 0.002, "spot": 0.03, "volatility": 0.03, "correlation": 0.1, "rate": 0.1}
        check_agreement(own, peer, tolerances)


def time_one_core(timer: Timer) -> None:
    work, results = "Autocallable, Black-Scholes, one core", timer.time("autocallable-f(32|64)", device="cpu")
    single, double = results["autocallable-f32"], results["autocallable-f64"]
    print_row(work, "Script, f32", single)
    print_row(work, "Script, f64", double)
    if not timer.has_peer("ORE"):
        return
    # ORE keeps every path of each node at once, so it is quickest on few enough paths for the caches.
    for paths in int(single["paths"]), 4000:
        runs = [ore_autocallable.run(timer.folder, paths) for _ in range(3)]
        peer = sorted(runs, key=rate_of)[1]
        ratios = [rate_of(own) / rate_of(peer) for own in (single, double)]
        print_row(work, "ORE, f64", peer, f"The script is {ratios[0]:.3g} times as fast, or {ratios[1]:.3g} in f64")
        # ORE's wide smoothing biases its risk to the rate and the correlations by about a fifth.
        check_agreement(double, peer, {"price": 0.01, "spot": 0.1, "volatility": 0.1, "dividend": 0.1})


def time_compilation(timer: Timer) -> None:
    """A script's cost is the time of a process's first call, less that of its later calls."""

    def first_call() -> Result:
        result = timer.time("autocallable-f32", cache="one-script")["autocallable-f32"]
        return result | {"seconds": result["first_seconds"], "extra": result["first_seconds"] - result["seconds"]}

    new = first_call()
    note = f"{new['extra']:.3g} s more than a later call; kernels compiled: {timer.kernels_in('one-script')}"
    print_row("Autocallable, first call", "Script, new", new, note)
    cached = sorted((first_call() for _ in range(3)), key=lambda result: result["extra"])[1]
    print_row("Autocallable, first call", "Script, cached", cached, f"{1e3 * cached['extra']:.3g} ms more")


def time_book(timer: Timer) -> None:
    result = timer.time("1000-autocallables", cache="book")["1000-autocallables"]
    note = f"Kernels compiled: {timer.kernels_in('book')}; the first call took {result['first_seconds']:.3g} s"
    print_row("1,000 autocallables", "Script", result, note)


def time_best_of(timer: Timer) -> None:
    for name, result in timer.time("best-of-.*").items():
        note = f"{result['steps']:.0f} steps; the first call took {result['first_seconds']:.3g} s"
        print_row(f"Best of 5 Heston assets, {name.split('-')[-1]} exercise dates", "Script, f64", result, note)


ROWS: dict[str, Callable[[Timer], None]] = {
    "asian": time_asians,
    "local": time_local_volatility,
    "one-core": time_one_core,
    "compile": time_compilation,
    "book": time_book,
    "best-of": time_best_of,
}


def default_rows(timer: Timer) -> list[str]:
    try:
        timer.time("asian-12-share")
    except RowFailed as failure:
        print(f"left out the rows on the GPU: {failure}", file=sys.stderr)
        return ["one-core"]
    return list(ROWS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(ROWS), help="the rows to run")
    parser.add_argument("--no-peers", action="store_true", help="leave out JAX and ORE")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu", help="cpu runs every row on one AVX2 core")
    parser.add_argument("--limit", type=float, help="stop a process of gridstride or JAX after this many seconds")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/gridstride_bench")
    options = parser.parse_args()
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        timer = Timer(options, Path(folder))
        rows = options.only or default_rows(timer)
        print("\n| Work, with all Greeks | Engine | Paths | ms | Million paths a second | Price | |")
        print("|---|---|--:|--:|--:|--:|---|", flush=True)
        for row in rows:
            try:
                ROWS[row](timer)
            except (RowFailed, subprocess.SubprocessError) as failure:
                print(f"{row} failed: {failure}", file=sys.stderr)
                failed = True
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
