"""Times ranks against as many threads and measures their messages, for the tables in docs/reference/speed.md."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scaling import Traffic, print_model

ROOT = Path(__file__).resolve().parent.parent
MPIRUN = str(ROOT / "scripts/mpirun-here")
GILES = """curve = { forwards = 0.05 }
model = { type = "lmm", periods = 80, accrual = 0.25, volatility = 0.2 }
simulation = { scheme = "euler" }
""" + "".join(
    f'[[trade]]\ntype = "swaption"\nside = "payer"\nexpiry = 10\ntenor = {tenor}\nstrike = {strike}\nnotional = 100\n'
    for tenor in (1, 2, 5, 7, 10)
    for strike in (0.045, 0.05, 0.055)
)
TURBULENCE = """domain = { points = [2048, 2048] }
physics = { viscosity = 1e-4 }
initial = { random = { peak = 16 } }
time = { step = 1e-4 }
"""
SPHERES = str(ROOT / "examples/render/spheres.toml")


class Runner:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = str(binary.resolve())
        self.folder = folder
        (folder / "giles.toml").write_text(GILES)
        (folder / "flow.toml").write_text(TURBULENCE)

    def run(self, line: list[str], ranks: int, threads: int, *mpirun_flags: str) -> dict[str, Any]:
        start = [MPIRUN, "-n", str(ranks), "--bind-to", "none", *mpirun_flags] if ranks > 1 else []
        words = [*start, self.binary, *line, "--device", "cpu", "--threads", str(threads), "--json"]
        result: dict[str, Any] = json.loads(subprocess.check_output(words, cwd=self.folder))
        return result

    def race(self, name: str, line: list[str], answer: str, count: int, repeats: int) -> None:
        """The two take turns, so that a passing load slows both."""
        pairs = [(self.run(line, 1, count), self.run(line, count, 1)) for _ in range(repeats)]
        if any(threads[answer] != ranks[answer] for threads, ranks in pairs):
            sys.exit(f"{name}: ranks and threads give different answers")
        threads, ranks = (statistics.median(run["run"]["seconds"] for run in runs) for runs in zip(*pairs, strict=True))
        print(f"| {name} | {threads:.3g} | {ranks:.3g} | {threads / ranks:.0%} |", flush=True)

    def traffic(self, line: list[str], count: int) -> Traffic:
        """What all ranks send to others, as Open MPI's monitor counts it."""
        settings = {
            "pml": "ob1,monitoring",
            "pml_monitoring_enable": "1",
            "pml_monitoring_enable_output": "3",
            "pml_monitoring_filename": "sent",
        }
        self.run(line, count, 1, *(word for setting in settings.items() for word in ("--mca", *setting)))
        files = (self.folder / f"sent.{rank}.prof" for rank in range(count))
        rows = [row.split() for file in files for row in file.read_text().splitlines() if row.startswith("E\t")]
        return Traffic(count, sum(int(row[3]) for row in rows), sum(int(row[5]) for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=8)
    parser.add_argument("--repeats", type=int, default=3, help="the median of this many runs is shown; 0 skips them")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/gridstride")
    options = parser.parse_args()
    count = options.ranks
    picture = ["render", SPHERES, "--size", "1200x800", "-o", "spheres.npy", "--samples"]
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(options.binary, Path(folder))
        if options.repeats > 0:
            print(f"| Work | {count} threads, s | {count} ranks, s | Speed over the threads' |\n|---|--:|--:|--:|")
            for name, line, answer in (
                ("Giles' book with all Greeks", ["price", "giles.toml", "--paths", str(count << 19)], "greeks"),
                ("`spheres.toml`", [*picture, str(2 * count)], "noise"),
                ("20 steps of a flow on 2,048² in f64", ["flow", "flow.toml", "--end", "20e-4"], "enstrophy"),
            ):
                runner.race(name, line, answer, count, options.repeats)
        one, three = (runner.traffic(["flow", "flow.toml", "--end", end], count) for end in ("1e-4", "3e-4"))
        print_model(
            price=runner.traffic(["price", "giles.toml", "--paths", "8192"], count),
            picture=runner.traffic([*picture, "1"], count),
            step=Traffic(count, (three.bytes - one.bytes) // 2, (three.messages - one.messages) // 2),
        )


if __name__ == "__main__":
    main()
