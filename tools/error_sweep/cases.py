"""Draws the jobs of the sweep. Each has one trade and its own seed, so that no two share their noise."""

import math
from random import Random
from typing import NamedTuple

from .answers import deviation_of
from .prices import Table

FAMILIES = [
    *(("Black-Scholes", kind) for kind in ("European", "digital", "Asian", "barrier", "Bermudan", "American")),
    *(("Heston", kind) for kind in ("European", "digital")),
    *(("LMM", kind) for kind in ("cap", "floor", "swap")),
]
HESTON = [
    (0.0253, 1.81, 0.0817, 0.96, -0.73),
    (0.04, 2, 0.05, 0.3, -0.7),
    (0.012, 8, 0.04, 1.8, -0.7),
    (0.4, 4, 0.08, 1.5, -0.8),
    (0.04, 0.5, 0.04, 1, -0.9),
    (0.04, 0.3, 0.04, 1.5, 0.8),
]
EXPIRIES = [1 / 365, 7 / 365, 1 / 12, 0.25, 0.5, 1, 1, 2, 3, 5, 10, 20, 30]
RUNS = {"Default": 14, "Sobol": 2, "Few paths": 2, "Target error": 2}


class Case(NamedTuple):
    number: int
    family: str
    run: str
    job: Table


def short(x: float) -> float:
    return float(f"{x:.6g}")


def equity_job(random: Random, name: str, kind: str, z: float, quick: bool) -> Table:
    t, side = random.choice([t for t in EXPIRIES if t <= 1 or not quick]), random.choice(["call", "put"])
    early = kind in ("bermudan", "american")
    rate, dividend = random.choice([0.01 if early else -0.005, 0.02, 0.04, 0.07]), random.choice([0, 0.015, 0.05])
    model: Table = {"type": name, "spot": random.choice([1.1, 100, 5000]), "rate": rate, "dividend": dividend}
    if name == "heston":
        model |= zip(("v0", "kappa", "theta", "xi", "rho"), random.choice(HESTON), strict=True)
    else:
        model["volatility"] = random.choice([0.08, 0.15, 0.2, 0.3, 0.5, 0.8])
    trade: Table = {"type": kind, "side": side, "expiry": t}
    deviation, carry = deviation_of(model, t), (rate - dividend) * t
    if kind in ("asian", "barrier", "bermudan"):
        trade["dates"] = random.choice([2, 4, 12] if quick else [2, 4, 12, 52, 250])
    if kind == "asian":
        trade["average"], deviation, carry = "geometric", deviation / math.sqrt(3), carry / 2
    if kind == "barrier":
        trade["knock"] = random.choice(["down-out", "up-out", "down-in", "up-in"])
        distance = random.uniform(0.1, 2.5) * (1 if trade["knock"].startswith("up") else -1)
        trade["barrier"], z, carry = short(model["spot"] * math.exp(distance * deviation)), z / 2, 0
    if early:
        # Far in the money the option is exercised at once, which tests little.
        z, carry = z / 2 if (z < 0) == (side == "call") else z, 0
    trade["strike"] = short(model["spot"] * math.exp(carry + z * deviation))
    return {"model": model, "trade": [trade], "simulation": {}}


def rates_job(random: Random, kind: str, z: float, quick: bool) -> Table:
    # The curve runs from a short rate to a long one, and the displacement keeps both positive.
    first, last, shift = random.choice(
        [(0.043, 0.038, 0.03), (-0.005, 0.01, 0.03), (0.02, 0.035, 0.01), (0.05, 0.05, 0)]
    )
    accrual = random.choice([0.25, 0.25, 0.5, 1])
    expiry = max(accrual, random.choice([0.25, 1, 2] if quick else [0.25, 1, 2, 5, 10, 20, 30]))
    tenor = random.choice([1, 2] if quick else [1, 5, 10]) if kind == "swap" or random.random() < 0.3 else accrual
    forwards = [
        short(last + (first - last) * math.exp(-i * accrual / 4)) for i in range(round((expiry + tenor) / accrual))
    ]
    volatility = short(random.uniform(0.005, 0.013) / (last + shift))
    strike = (forwards[-1] + shift) * math.exp(z * volatility * math.sqrt(expiry)) - shift
    trade = {"type": kind, "expiry": expiry, "tenor": tenor, "strike": f"{100 * min(strike, 0.5):.4f}%"}
    if kind == "swap":
        trade["side"] = random.choice(["payer", "receiver"])
    model = {"type": "lmm", "periods": len(forwards), "accrual": accrual, "volatility": volatility}
    model |= {
        "displacement": shift,
        "factors": min(random.choice([1, 3]), len(forwards) - 1),
        "correlation_decay": 0.05,
    }
    # A curve of forwards needs an accrual, which would fix the steps if the job did not hand the choice back.
    return {"curve": {"forwards": forwards}, "model": model, "trade": [trade], "simulation": {"steps_per_period": 0}}


def draw_case(seed: int, number: int, quick: bool = False) -> Case:
    """Draws a case from the seed and its number alone. A quick one has few paths and few steps."""
    random, (name, kind) = Random(f"{seed} {number}"), FAMILIES[number % len(FAMILIES)]
    z = random.choice([-1, 1]) * (random.uniform(3, 4.5) if random.random() < 0.06 else random.uniform(0, 3))
    job = (
        rates_job(random, kind, z, quick) if name == "LMM" else equity_job(random, name.lower(), kind.lower(), z, quick)
    )
    run, simulation = random.choices(list(RUNS), list(RUNS.values()))[0], job["simulation"]
    simulation["seed"] = random.randrange(1, 2**31)
    if run == "Sobol":
        simulation["sampler"] = "sobol"
    if run == "Few paths":
        simulation["paths"] = random.choice([1000, 4096])
    elif run == "Target error":
        simulation["paths"] = 32_768 if quick else 1_000_000
    elif quick:
        simulation["paths"] = 16_384
    return Case(number, f"{name} {kind}", run, job)
