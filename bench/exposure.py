"""Times counterparty exposure, the CVA and its risk by the command, each run in a fresh process.

The seconds are those of the result's `run`, which leave out starting the GPU and reading the files. A row that fails
does not stop the others, and makes the exit status 1. The rows beside ORE run only when they are named, are on one
core, and need `pip install open-source-risk-engine`.
"""

import argparse
import contextlib
import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import commands
import ore_exposure

ROOT = Path(__file__).resolve().parent.parent
Table = dict[str, Any]
SETS = [f"set{number}" for number in range(10)]
DATES = [quarter / 4 for quarter in range(1, 121)]
COLLATERAL = {"threshold": 0, "margin_period": "10D"}
ONE_CORE = ("--device", "cpu", "--threads", "1", "--greeks", "none")


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(inner)}" for key, inner in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return str(value) if isinstance(value, date) else json.dumps(value)


@dataclass(frozen=True)
class Run:
    result: Table
    # These two are of the whole process.
    cpu_seconds: float
    megabytes: float

    @property
    def seconds(self) -> float:
        return float(self.result["run"]["seconds"])

    @property
    def cva(self) -> str:
        return "{value:,.0f} ± {error:,.0f}".format(**self.result["cva"])


class Timer:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.flags = ["--device", options.device, "--paths", str(options.paths)]
        if options.job is None:
            commands.write_jobs(folder)
        source = (options.job or folder / "desk_simulated.toml").resolve()
        job = tomllib.loads(source.read_text())
        with (source.parent / job["trades"]).open() as file:
            self.book = list(csv.DictReader(file))
        self.market = {key: job[key] for key in ("curve", "model")}
        for table, key in ("curve", "file"), ("curve", "fixings"), ("model", "file"), ("model", "calibrate"):
            if key in job[table]:
                job[table][key] = str(source.parent / job[table][key])

    def dealt(self, book: list[Table], collateral: bool = False) -> Table:
        """Returns a job in which the trades are dealt in turn to the netting sets."""
        with (self.folder / "dealt.csv").open("w") as file:
            table = csv.DictWriter(file, [*book[0], "netting_set"])
            table.writeheader()
            table.writerows(trade | {"netting_set": SETS[k % len(SETS)]} for k, trade in enumerate(book))
        terms = {"hazard_rate": 0.02, "recovery": 0.4} | ({"collateral": COLLATERAL} if collateral else {})
        sets = [{"id": name} | terms for name in SETS]
        return self.market | {"trades": "dealt.csv", "exposure": {"dates": DATES}, "netting_set": sets}

    def run(self, job: Table, *flags: str, cache: str | None = None) -> Run:
        """Runs a job in a fresh process. With no folder for a cache, it finds no kernels that are compiled already."""
        file, output, messages = (self.folder / name for name in ("job.toml", "result.json", "messages.txt"))
        file.write_text("".join(f"{key} = {toml(value)}\n" for key, value in job.items()))
        cache = cache or tempfile.mkdtemp(dir=self.folder)
        environment = os.environ | {"GRIDSTRIDE_CACHE": cache, "CUDA_CACHE_PATH": cache}
        with output.open("w") as stdout, messages.open("w") as stderr:
            command = [self.options.binary.resolve(), "exposure", file, "--json", *flags]
            process = subprocess.Popen(command, stdout=stdout, stderr=stderr, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise RuntimeError(messages.read_text().strip() or f"the status was {os.waitstatus_to_exitcode(status)}")
        return Run(json.loads(output.read_text()), usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)

    def time(self, job: Table, *flags: str) -> tuple[Run, Run]:
        """Returns the first run, and the median of the later ones, which share its cache of kernels."""
        cache = tempfile.mkdtemp(dir=self.folder)
        first, *later = (self.run(job, *flags, cache=cache) for _ in range(1 + self.options.repeats))
        return first, sorted(later or [first], key=lambda run: run.seconds)[len(later) // 2]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_head(*names: str, labels: int = 1) -> None:
    print("\n|", " | ".join(names), "|\n|" + "---|" * labels + "--:|" * (len(names) - labels))


def print_times_head(timer: Timer, ratio: str) -> None:
    work = f"{len(SETS)} sets, {len(DATES)} dates, {timer.options.paths:,} paths, on the {timer.options.device.upper()}"
    print_head(work, "Greeks", "First run, s", "Later runs, s", ratio, "CVA", labels=2)


def print_times(work: str, greeks: str, first: Run, later: Run, base: Run) -> None:
    ratio = later.seconds / base.seconds
    print_row(work, greeks, f"{first.seconds:.3g}", f"{later.seconds:.3g}", f"{ratio:.2f}", later.cva)


def time_book(timer: Timer, collateral: bool = False) -> None:
    print_times_head(timer, "Over the CVA alone")
    job, alone = timer.dealt(timer.book, collateral), None
    for greeks in "none", "all":
        first, later = timer.time(job, *timer.flags, "--greeks", greeks)
        alone = alone or later
        print_times(f"{len(timer.book):,} trades" + ", collateralised" * collateral, greeks, first, later, alone)


def swaps(count: int) -> list[Table]:
    """Returns swaps that start in any week of ten years, and end within thirty."""
    draw, book = random.Random(1), []
    for number in range(count):
        weeks = draw.randint(1, 520)
        terms = {"side": draw.choice(["payer", "receiver"]), "strike": f"{draw.uniform(0.03, 0.05):.4f}"}
        terms |= {"expiry": f"{weeks}W", "tenor": f"{draw.randint(2, 28 - weeks // 52)}Y", "notional": "1000000"}
        book.append({"id": f"s{number}", "type": "swap"} | terms)
    return book


def time_swaps(timer: Timer) -> None:
    print_times_head(timer, "Over 1,000 swaps")
    for greeks in "none", "all":
        fewest = None
        for count in 1000, 10_000:
            first, later = timer.time(timer.dealt(swaps(count)), *timer.flags, "--greeks", greeks)
            fewest = fewest or later
            print_times(f"{count:,} swaps", greeks, first, later, fewest)


@contextlib.contextmanager
def gpu_megabytes(device: str) -> Iterator[list[float]]:
    """Yields a list that afterwards holds the first GPU's memory in use, over what it had before, every 10 ms."""
    samples: list[float] = []
    if device == "cpu" or not shutil.which("nvidia-smi"):
        yield samples
        return
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    before = subprocess.run(query, capture_output=True, text=True, check=False).stdout.strip()
    watcher = subprocess.Popen([*query, "--loop-ms=10"], stdout=subprocess.PIPE, text=True)
    try:
        yield samples
    finally:
        watcher.terminate()
        words = watcher.communicate()[0].split() if before.isdigit() else []
        samples += [(int(word) - int(before)) * 2**20 / 1e6 for word in words if word.isdigit()]


def measure_memory(timer: Timer) -> None:
    print_head(f"Paths of {len(timer.book):,} trades, with all Greeks", "Seconds", "Host's peak, MB", "GPU's peak, MB")
    job, cache = timer.dealt(timer.book), tempfile.mkdtemp(dir=timer.folder)
    # A compiler's memory would count against the first row.
    if timer.options.device == "gpu":
        timer.run(job, *timer.flags, cache=cache)
    for paths in timer.options.paths, 8 * timer.options.paths:
        with gpu_megabytes(timer.options.device) as samples:
            run = timer.run(job, "--device", timer.options.device, "--paths", str(paths), cache=cache)
        print_row(
            f"{paths:,}", f"{run.seconds:.3g}", f"{run.megabytes:,.0f}", f"{max(samples):,.0f}" if samples else ""
        )


def largest_gap(own: list[float], peer: list[float], peak: float) -> str:
    return f"{max((a - b for a, b in zip(own, peer, strict=True)), key=abs) / peak:+.1%}"


def check_agreement(own: Run, peer: Table, tolerance: float) -> None:
    """A run that is fast because it does other work would prove nothing. The tolerance is relative."""
    cva = own.result["cva"]
    if abs(cva["value"] - peer["cva"]) > tolerance * peer["cva"] + 3 * cva["error"]:
        raise RuntimeError(f"the CVA is {own.cva}, and ORE's is {peer['cva']:,.0f}")


def compare_with_ore(timer: Timer) -> None:
    """A profile's gap is gridstride's less ORE's where that is largest, over the peak of the EPE and ENE or the PFE."""
    print_head("Netting set", "CVA", "ORE's CVA", "Gap", "EPE's gap", "ENE's gap", "PFE's gap", "To ORE's own PFE")
    for name, case in ore_exposure.CASES.items():
        ore_exposure.write(timer.folder, case)
        own = timer.run(ore_exposure.job(case), *ONE_CORE, "--paths", "65536", "--sampler", "sobol")
        peer = ore_exposure.run(timer.folder, case, 8192, 32_768, keep_paths=True)
        profile, pfe = own.result["netting_sets"][0]["profile"], ore_exposure.undiscounted_pfe(timer.folder, case)
        peak = max(peer["epe"] + peer["ene"])
        gaps = [largest_gap([point[key]["value"] for point in profile], peer[key], peak) for key in ("epe", "ene")]
        gaps += [largest_gap([point["pfe"] for point in profile], other, max(pfe)) for other in (pfe, peer["pfe"])]
        print_row(name, own.cva, f"{peer['cva']:,.0f}", f"{own.result['cva']['value'] / peer['cva'] - 1:+.2%}", *gaps)
        # ORE's regression lets a coupon move after it has fixed, which adds 5% to the CVA under collateral.
        check_agreement(own, peer, 0.07 if case.collateral else 0.02)


def time_beside_ore(timer: Timer) -> None:
    """ORE's seconds are of one run, without its start-up. gridstride's are those of its whole process.

    ORE trains on as many paths as it simulates, and gridstride on its default for so short a run, which is a quarter.
    """
    paths = 8192
    print_head("Trades", "Dates", f"{paths:,} paths, one core", "CPU seconds", "Over gridstride's", "CVA", labels=3)
    for case in ore_exposure.MIXED, ore_exposure.desk_set(100), ore_exposure.desk_set(1000):
        ore_exposure.write(timer.folder, case)
        job, flags = ore_exposure.job(case), [*ONE_CORE, "--paths", str(paths)]
        own, double = (timer.time(job, *flags, "--precision", precision)[1] for precision in ("f32", "f64"))
        rows = [("gridstride, f32", own.cpu_seconds, own.cva), ("gridstride, f64", double.cpu_seconds, double.cva)]
        for graph in False, True:
            peer = ore_exposure.run(timer.folder, case, paths, paths, graph)
            check_agreement(own, peer, 0.02)
            name = "ORE, American Monte Carlo" + " on a graph" * graph
            rows.append((name, peer["cpu_seconds"], f"{peer['cva']:,.0f}"))
        for name, seconds, cva in rows:
            ratio = seconds / own.cpu_seconds
            print_row(f"{len(case.trades):,}", str(case.quarters), name, f"{seconds:.3g}", f"{ratio:.3g}", cva)


ROWS: dict[str, Callable[[Timer], None]] = {
    "book": time_book,
    "collateral": lambda timer: time_book(timer, collateral=True),
    "swaps": time_swaps,
    "memory": measure_memory,
    "ore-profiles": compare_with_ore,
    "ore-speed": time_beside_ore,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(ROWS), help="the rows to run")
    parser.add_argument(
        "--job", type=Path, help="a pricing job with a CSV book; the default is the desk of commands.py"
    )
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--paths", type=int, default=2**17)
    parser.add_argument("--repeats", type=int, default=3, help="the median of this many later runs is shown")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/gridstride")
    options = parser.parse_args()
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        timer = Timer(options, Path(folder))
        for row in options.only or [row for row in ROWS if not row.startswith("ore-")]:
            try:
                ROWS[row](timer)
            except (RuntimeError, subprocess.SubprocessError) as failure:
                print(f"{row} failed: {failure}", file=sys.stderr)
                failed = True
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
