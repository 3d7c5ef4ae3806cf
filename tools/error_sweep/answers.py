"""The true price and Greeks of a job's one trade. The Greeks are central differences of the independent prices."""

import math
from typing import NamedTuple

import numpy as np

from . import prices
from .prices import Table

PRICERS = {"barrier": prices.barrier, "bermudan": prices.early_exercise, "american": prices.early_exercise}


class Answer(NamedTuple):
    truth: float
    scale: float  # This is the figure's rough size at the money, which sets the absolute floor of a tolerance.


def deviation_of(model: Table, t: float) -> float:
    """Gives the root of the variance that the log of the spot is expected to accrue by the time t."""
    if model["type"] != "heston":
        return float(model["volatility"] * math.sqrt(t))
    return math.sqrt(
        model["theta"] * t - (model["v0"] - model["theta"]) * math.expm1(-model["kappa"] * t) / model["kappa"]
    )


def equity_answers(model: Table, trade: Table) -> dict[str, Answer]:
    is_heston, spot, deviation = model["type"] == "heston", model["spot"], deviation_of(model, trade["expiry"])
    price = prices.heston if is_heston else PRICERS.get(trade["type"], prices.lognormal)
    key, move = "v0" if is_heston else "volatility", spot * min(deviation, 0.5)
    h, bump = 3e-4 * move, 2e-4 * model[key]
    down, middle, up = price(model, trade, spot + np.array([-h, 0, h]))
    low, high = (price(model | {key: model[key] + s * bump}, trade, np.array([spot]))[0] for s in (-1, 1))
    scale = 1 if trade["type"] == "digital" else move
    return {
        "price": Answer(middle, scale),
        "spot": Answer((up - down) / (2 * h), scale / move),
        "gamma": Answer((up - 2 * middle + down) / h**2, scale / move**2),
        key: Answer((high - low) / (2 * bump), scale / model[key]),
    }


def rates_answers(model: Table, trade: Table, curve: Table) -> dict[str, Answer]:
    def price(shift: float, bump: float) -> float:
        bumped = model | {"volatility": model["volatility"] + bump}
        return prices.rates(bumped, trade, np.array(curve["forwards"]) + shift)

    h, scale = 1e-6, 0.01 * trade["tenor"]
    return {
        "price": Answer(price(0, 0), scale),
        "parallel_delta": Answer((price(h, 0) - price(-h, 0)) / (2 * h), trade["tenor"]),
        "parallel_vega": Answer((price(0, h) - price(0, -h)) / (2 * h), scale / model["volatility"]),
    }


def answers(job: Table) -> dict[str, Answer]:
    """Gives each figure under its key in the command's JSON."""
    model, trade = job["model"], job["trade"][0]
    return rates_answers(model, trade, job["curve"]) if "curve" in job else equity_answers(model, trade)
