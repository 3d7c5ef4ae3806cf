"""Runs the benchmarks and their peers, and prints the tables of docs/reference/speed.md."""

import argparse
import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
# Names are work/engine/precision/greeks, or for a race on arrays, arrays/device/work.
GPU = (
    "^(giles|3-factor)/(gpu|tape-kernel|jax)/|/gpu/f32/|^heston-asian/(gpu|jax)/|^local-barrier/jax/"
    "|/curand/|^arrays/gpu/"
)
CPU = (
    "^giles/(avx2|scalar-loop|quantlib)/|^giles/(avx512|avx2-2-cores|all-cores)/f32"
    "|^(3-factor|1000*-trades|dated-with.*)/avx2/f32|/(avx2|quantlib)/.*quotes"
    "|^(bs-[a-z]*|heston-asian|heston-european)/(avx2/f32/(none|all)|(avx2|quantlib)/f64/none)|^pi/avx2"
    "|^local-barrier/(avx2/f32/(none|all)|(avx2|quantlib.*)/f64/none)|^arrays/cpu/"
)
RATE = "items_per_second"
Result = dict[str, Any]


def run(command: list[str]) -> list[Result]:
    """Returns no results from a peer that cannot run here, such as JAX without a GPU."""
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0 or not done.stdout:
        print(f"left out {Path(command[1]).name}: {done.stderr.strip().splitlines()[-1]}", file=sys.stderr)
        return []
    return [result for result in json.loads(done.stdout)["benchmarks"] if not result.get("error_occurred")]


def medians(results: list[Result]) -> dict[tuple[str, ...], Result]:
    repeats = defaultdict(list)
    for result in results:
        if result.get("run_type") != "aggregate":
            repeats[tuple(result["name"].split("/")[:4])].append(result)
    return {name: sorted(runs, key=lambda r: r[RATE])[len(runs) // 2] for name, runs in repeats.items()}


def check_agreement(results: dict[tuple[str, ...], Result]) -> None:
    """A peer that is fast because it does other work would prove nothing."""
    first: dict[tuple[str, str], float] = {}
    for name, result in results.items():
        for key in ("price", "delta_sum", "vega_sum"):
            if result.get(key) and re.match("giles$|3-factor|bermudan-19|bs-|heston-|local-|pi", name[0]):
                expected = first.setdefault((name[0], key), result[key])
                if not abs(result[key] / expected - 1) < 0.05:
                    sys.exit(f"{'/'.join(name)} has {key} {result[key]}, and others {expected}")


def print_tables(results: dict[tuple[str, ...], Result]) -> None:
    print("| Work | Engine | Precision | Price | + deltas | + vegas |\n|---|---|---|--:|--:|--:|")
    rows = dict.fromkeys(name[:3] for name in results if name[3] != "quotes")
    works = list(dict.fromkeys(row[0] for row in rows))
    for row in sorted(rows, key=lambda row: (works.index(row[0]), row[2])):
        cells = [results.get((*row, greeks)) for greeks in ("none", "delta", "all")]
        print("|", " | ".join([*row, *(f"{float(f'{c[RATE] / 1e6:.3g}'):g}" if c else "" for c in cells)]), "|")
    print("\n| Work | Engine | Seconds | Of which calibration | Price |\n|---|---|--:|--:|--:|")
    for (work, engine, _, greeks), result in results.items():
        if greeks == "quotes":
            parts = f"{result['calibration_seconds']:.2g}" if "calibration_seconds" in result else ""
            print(f"| {work} | {engine} | {1 / result[RATE]:.3g} | {parts} | {result['price']:.4g} |")


def print_races(results: list[Result]) -> None:
    print("\n| Device | Work | gridstride, ms | Peer | ms | Speed over the peer's |\n|---|---|--:|---|--:|--:|")
    races = defaultdict(list)
    for result in results:
        races[tuple(result["name"].split("/")[1:3])].append(result)
    for (device, work), (first, *others) in races.items():
        for other in others:
            if not abs(other["answer"] / first["answer"] - 1) < 1e-4:
                sys.exit(f"{work} has the answer {first['answer']}, and its peer {other['answer']}")
        times = {key[9:]: 1e3 * r[key] for r in (first, *others) for key in r if key.startswith("seconds: ")}
        own = times.pop("gridstride")
        note = f", {first['cycles']:.0f} iterations" if "Poisson with" in work else ""
        if rays := {key[6:]: first[key] for key in first if key.startswith("rays: ")}:
            note = ": " + " against ".join(f"{rays[k] / t / 1e3:.4g}" for k, t in ({"gridstride": own} | times).items())
            note += " Mrays/s"
        peers = [f"{peer} | {taken:.3g} | {taken / own:.2f}" for peer, taken in times.items()]
        for peer in peers or [" | | "]:
            print(f"| {device} | {work}{note} | {own:.3g} | {peer} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=f"{GPU}|{CPU}", help="gpu, cpu, or a regular expression over names")
    parser.add_argument("--repeats", type=int, default=3, help="the median of this many runs is shown")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/gridstride_bench")
    options = parser.parse_args()
    pattern = {"gpu": GPU, "cpu": CPU}.get(options.only, options.only)
    flags = [f"--benchmark_filter={pattern}", f"--benchmark_repetitions={options.repeats}", "--benchmark_format=json"]
    results = run([str(options.binary.resolve()), *flags])
    if options.only != "cpu" and not options.only.startswith("arrays"):
        for peer in "jax_lmm", "jax_heston", "jax_barrier":
            results += run([sys.executable, f"bench/peers/{peer}.py", pattern])
    for device in {result["name"].split("/")[1] for result in results if "answer" in result}:
        for peer in "grids", "flows":
            results += run([sys.executable, f"bench/peers/{peer}.py", device, pattern])
    races = [result for result in results if result["name"].startswith("arrays/")]
    if prices := medians([result for result in results if result not in races]):
        check_agreement(prices)
        print_tables(prices)
    if races:
        print_races(races)


if __name__ == "__main__":
    main()
