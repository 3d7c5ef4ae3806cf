"""Times whole jobs by the command, each in a fresh process, as a user meets them.

The figures are those of the result's `run`, which leave out starting the GPU and reading the files.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MARKET = ROOT / "examples/desk"
TODAY = date(2025, 2, 10)
Result = dict[str, Any]

HESTON = """
trade = [{ type = "asian", side = "call", expiry = 1, strike = 100, dates = 252 }]

[model]
type = "heston"
spot = 100
rate = 0.04
dividend = 0.015
v0 = 0.0253
kappa = 1.8115
theta = 0.0817
xi = 0.9612
rho = -0.7309
"""


def giles_job(factors: int, scheme: str) -> str:
    trades = ", ".join(
        f'{{ type = "swaption", side = "payer", expiry = 10, tenor = {tenor}, strike = {strike}, notional = 100 }}'
        for tenor in (1, 2, 5, 7, 10)
        for strike in (0.045, 0.05, 0.055)
    )
    return (
        f"trade = [{trades}]\ncurve = {{ forwards = 0.05 }}\n"
        f'simulation = {{ scheme = "{scheme}" }}\n'
        f"[model]\nperiods = 80\naccrual = 0.25\nvolatility = 0.2\nfactors = {factors}\n"
        f"correlation_decay = {0 if factors == 1 else 0.1}\n"
    )


def desk_book() -> str:
    """Returns 50 Bermudans and 950 swaptions, swaps, caps and floors, which start on any day of ten years."""
    draw = random.Random(1)
    lines = ["id,type,side,expiry,tenor,strike,notional"]
    for number in range(1000):
        kind = "bermudan" if number < 50 else draw.choice(["swaption", "swap", "cap", "floor"])
        days = draw.randint(20, 3650)
        is_strip = kind in ("cap", "floor")
        side = "" if is_strip else draw.choice(["payer", "receiver"])
        tenor = draw.randint(1, 10) if is_strip else draw.randint(2, 29 - days // 365)
        strike = draw.uniform(0.03, 0.05)
        lines.append(f"t{number},{kind},{side},{TODAY + timedelta(days)},{tenor}Y,{strike:.4f},1000000")
    return "\n".join(lines) + "\n"


def desk_job(volatility: str) -> str:
    return (
        f'trades = "book.csv"\n[curve]\nfile = {json.dumps(str(MARKET / "sofr.csv"))}\nindex = "SOFR"\n'
        f"date = {TODAY}\n[model]\n{volatility}\nfactors = 3\ncorrelation_decay = 0.05\n"
    )


def write_jobs(folder: Path) -> None:
    files = {
        "giles.toml": giles_job(1, "euler"),
        "three_factors.toml": giles_job(3, "predictor-corrector"),
        "book.csv": desk_book(),
        "desk_simulated.toml": desk_job("volatility = 0.13\ndisplacement = 0.03"),
        "desk_quoted.toml": desk_job(f"calibrate = {json.dumps(str(MARKET / 'vols.csv'))}"),
        "heston_market.toml": HESTON,
    }
    for name, text in files.items():
        (folder / name).write_text(text)


class Timer:
    def __init__(self, options: argparse.Namespace, own_jobs: Path) -> None:
        self.options = options
        self.folders = [*options.jobs, own_jobs]

    def price(self, binary: Path, job: str, flags: str) -> Result:
        """Returns the result of the median run."""
        file = next(folder / f"{job}.toml" for folder in self.folders if (folder / f"{job}.toml").exists())
        results: list[Result] = []
        for _ in range(self.options.repeats):
            done = subprocess.run([binary, "price", file, "--json", *flags.split()], capture_output=True, check=False)
            if done.returncode != 0:
                sys.exit(f"{job} {flags}: {done.stderr.decode()}")
            results.append(json.loads(done.stdout))
        return sorted(results, key=lambda result: result["run"]["seconds"])[len(results) // 2]

    def print_row(self, job: str, flags: str, device: str) -> Result:
        result = self.price(self.options.binary, job, f"{flags} {device}")
        run, price = result["run"], result["price"]
        cells = [job, f"`{flags}`", f"{run['seconds']:.3g}", f"{run['paths'] / run['seconds'] / 1e6:.4g}"]
        cells.append(f"{price['value']:.6g} ± {price['error']:.2g}")
        if self.options.baseline:
            other = self.price(self.options.baseline, job, f"{flags} {device}")
            cells.append(f"{other['run']['seconds'] / run['seconds']:.2f}")
        print("|", " | ".join(cells), "|", flush=True)
        return result

    def print_head(self, device: str) -> None:
        names = [f"Job, on {device}", "Flags", "Seconds", "Million paths a second", "Price"]
        names += ["Speed over the baseline's"] if self.options.baseline else []
        print("\n|", " | ".join(names), "|\n|---|---|" + "--:|" * (len(names) - 2))


def time_gpu(timer: Timer) -> None:
    device = "--device gpu"
    timer.print_head("the GPU")
    for flags in "--paths 1e9 --greeks none", "--paths 4e8 --greeks delta", "--paths 4e8":
        timer.print_row("giles", flags, device)
    timer.print_row("three_factors", "--paths 1e8", device)
    timer.print_row("desk_simulated", "--paths 1048576", device)
    timer.print_row("desk_simulated", "--paths 131072 --per-trade", device)
    price = timer.print_row("desk_quoted", "--paths 131072", device)["price"]["value"]
    timer.print_row("desk_quoted", f"--target-error {abs(price) / 1e4:.0f}", device)
    for flags in "--paths 67108864", "--paths 67108864 --greeks none --sampler sobol":
        timer.print_row("heston_market", flags, device)


def time_cpu(timer: Timer) -> None:
    device = "--device cpu --threads 1 --instruction-set avx2"
    timer.print_head("one AVX2 core")
    timer.print_row("giles", "--paths 2e5 --precision f64", device)
    timer.print_row("desk_simulated", "--paths 131072", device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["gpu", "cpu"])
    parser.add_argument("--repeats", type=int, default=3, help="the median of this many runs is shown")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/gridstride")
    parser.add_argument("--baseline", type=Path, help="another build of the command, to time beside this one")
    parser.add_argument(
        "--jobs", type=Path, action="append", default=[], help="a folder whose jobs replace those of the same names"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_jobs(Path(folder))
        timer = Timer(options, Path(folder))
        trial = [options.binary, "price", Path(folder) / "giles.toml", "--device", "gpu", "--paths", "1"]
        if options.only == "gpu" or (
            options.only is None and subprocess.run(trial, capture_output=True, check=False).returncode == 0
        ):
            time_gpu(timer)
        if options.only != "gpu":
            time_cpu(timer)


if __name__ == "__main__":
    main()
