"""Prices by methods that share nothing with gridstride. Their arguments are the tables of a job."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, legendre

Table = dict[str, Any]
Array = Any  # This is a float or a NumPy array of them.
ERFC = np.vectorize(math.erfc, otypes=[float])
WIDTH = 8.5  # A grid reaches this many standard deviations.


def cdf(x: Array) -> Array:
    return ERFC(-x / math.sqrt(2)) / 2


def density(x: Array, deviation: float) -> Array:
    return np.exp(-((x / deviation) ** 2) / 2) / (deviation * math.sqrt(2 * math.pi))


def gauss_legendre(edges: Array, order: int = 12) -> tuple[Array, Array]:
    nodes, weights = legendre.leggauss(order)
    halves = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + halves * (1 + nodes)).ravel(), (halves * weights).ravel()


def sign_of(trade: Table) -> int:
    return 1 if trade.get("side", trade["type"]) in ("call", "cap") else -1


def black(sign: int, forward: Array, strike: float, deviation: Array) -> Array:
    d = np.log(forward / strike) / deviation - deviation / 2
    return sign * (forward * cdf(sign * (d + deviation)) - strike * cdf(sign * d))


def black_scholes(sign: int, spot: Array, strike: float, r: float, q: float, vol: float, t: float) -> Array:
    return math.exp(-r * t) * black(sign, spot * math.exp((r - q) * t), strike, vol * math.sqrt(t))


def lognormal(model: Table, trade: Table, spots: Array) -> Array:
    """Prices a European, a digital or a geometric Asian, each of which pays on one lognormal variable."""
    r, vol, t, n = model["rate"], model["volatility"], trade["expiry"], trade.get("dates", 1)
    median = spots * math.exp((r - model["dividend"] - vol**2 / 2) * t * (n + 1) / (2 * n))
    deviation = vol * math.sqrt(t * (n + 1) * (2 * n + 1) / 6) / n
    if trade["type"] == "digital":
        return math.exp(-r * t) * cdf(sign_of(trade) * np.log(median / trade["strike"]) / deviation)
    return math.exp(-r * t) * black(sign_of(trade), median * math.exp(deviation**2 / 2), trade["strike"], deviation)


def barrier(model: Table, trade: Table, spots: Array) -> Array:
    """Steps back by quadrature in the log of the spot (QUAD), on panels that end at the barrier and the strike."""
    r, q, vol, t, n = model["rate"], model["dividend"], model["volatility"], trade["expiry"], trade["dates"]
    sign, strike, level, dt = sign_of(trade), trade["strike"], math.log(trade["barrier"]), t / n
    drift, deviation = (r - q - vol**2 / 2) * dt, vol * math.sqrt(dt)
    reach = WIDTH * vol * math.sqrt(t) + (abs(r - q) + vol**2 / 2) * t
    edges = math.log(model["spot"]) + np.arange(-reach, reach + 4 * deviation, 4 * deviation)
    x, weights = gauss_legendre(np.union1d(edges, np.clip([level, math.log(strike)], edges[0], edges[-1])))
    step = math.exp(-r * dt) * weights * density(x - np.append(x, np.log(spots))[:, None] - drift, deviation)
    knocked = x <= level if trade["knock"].startswith("down") else x >= level
    knocks_in = trade["knock"].endswith("in")
    european = np.maximum(sign * (np.exp(x) - strike), 0)
    value = european * (knocked == knocks_in)
    for _ in range(n - 1):
        european = step[: len(x)] @ european if knocks_in else 0 * european
        value = np.where(knocked, european, step[: len(x)] @ value)
    return step[len(x) :] @ value


def bermudan_put(spots: Array, r: float, q: float, vol: float, t: float, n: int) -> Array:
    """Steps back by convolution with the normal density, from Black's formula for the last period. The strike is 1."""
    drift, deviation = (r - q - vol**2 / 2) * t / n, vol * math.sqrt(t / n)
    h = min(deviation / 48, 0.005)
    taps, points = (math.ceil((WIDTH * deviation * math.sqrt(k) + abs(drift) * k) / h) for k in (1, n))
    x = np.log(spots).mean() + h * np.arange(-points, points + 1)
    kernel = math.exp(-r * t / n) * h * density(h * np.arange(-taps, taps + 1) - drift, deviation)
    payoff = 1 - np.exp(x)
    value = np.maximum(payoff, black_scholes(-1, np.exp(x), 1, r, q, vol, t / n))
    for _ in range(n - 2):
        value = np.maximum(payoff, np.correlate(value, kernel, "same"))
    return math.exp(-r * t / n) * h * density(x - np.log(spots)[:, None] - drift, deviation) @ value


def american_put(spots: Array, r: float, q: float, vol: float, t: float) -> Array:
    """Solves Kim's equation for the boundary as Andersen, Lake and Offengenden do. The strike is 1, and r > 0."""

    def legs(spot: Array, level: Array, wait: Array) -> tuple[Array, Array]:
        deviation = vol * np.sqrt(wait)
        d = (np.log(spot / level) + (r - q) * wait) / deviation - deviation / 2
        return np.exp(-r * wait) * cdf(d), np.exp(-q * wait) * cdf(d + deviation)

    def integrals(spot: Array, left: Array, panels: int) -> tuple[Array, Array]:
        # The sine takes away the square roots at both ends of the integral.
        angles, weights = gauss_legendre(np.linspace(0, math.pi / 2, panels + 1))
        wait, weights = left[:, None] * np.sin(angles) ** 2, left[:, None] * np.sin(2 * angles) * weights
        cash, share = legs(spot[:, None], boundary(left[:, None] - wait), wait)
        last_cash, last_share = legs(spot, 1, left)
        return last_cash + r * (cash * weights).sum(1), last_share + q * (share * weights).sum(1)

    def boundary(left: Array) -> Array:
        return limit * np.exp(-np.sqrt(np.abs(chebyshev.chebval(2 * np.sqrt(left / t) - 1, series))))

    limit, nodes, series = r / max(r, q), chebyshev.chebpts2(25), np.zeros(1)
    times = t * ((1 + nodes[1:]) / 2) ** 2
    for _ in range(40):
        cash, share = integrals(boundary(times), times, 4)
        series = chebyshev.chebfit(nodes, np.append(0, np.log(cash / share / limit) ** 2), len(nodes) - 1)
    cash, share = integrals(spots, np.full(len(spots), t), 200)
    return 1 - spots + np.where(spots > boundary(t), spots * share - cash, 0)


def early_exercise(model: Table, trade: Table, spots: Array) -> Array:
    """Prices a call as a put, by the symmetry of McDonald and Schroder."""
    r, q, vol, t, strike = model["rate"], model["dividend"], model["volatility"], trade["expiry"], trade["strike"]
    unit, ratios, r, q = (spots, strike / spots, q, r) if sign_of(trade) > 0 else (strike, spots / strike, r, q)
    if r <= 0 <= q:
        return unit * black_scholes(-1, ratios, 1, r, q, vol, t)
    if trade["type"] == "american":
        return unit * american_put(ratios, r, q, vol, t)
    return unit * bermudan_put(ratios, r, q, vol, t, trade["dates"])


def heston(model: Table, trade: Table, spots: Array) -> Array:
    """Prices a European or a digital by Lewis's Fourier integral."""
    kappa, xi, t, strike = model["kappa"], model["xi"], trade["expiry"], trade["strike"]

    def characteristic(u: Array) -> Array:
        b = kappa - model["rho"] * xi * (0.5 + 1j * u)
        d = np.sqrt(b**2 + xi**2 * (u**2 + 0.25))
        g, decay = (b - d) / (b + d), np.exp(-d * t)
        level = kappa * model["theta"] * ((b - d) * t - 2 * np.log((1 - g * decay) / (1 - g)))
        return np.exp((level + model["v0"] * (b - d) * (1 - decay) / (1 - g * decay)) / xi**2)

    end = next(u for u in np.geomspace(1, 1e6, 60) if abs(characteristic(u)) < 1e-15)
    u, weights = gauss_legendre(np.union1d(np.geomspace(0.1, end, 60), np.linspace(0, end, 1000)))
    forwards, discount = spots * math.exp((model["rate"] - model["dividend"]) * t), math.exp(-model["rate"] * t)
    terms = (forwards[:, None] / strike) ** (0.5 + 1j * u) * characteristic(u) * weights / (math.pi * (u**2 + 0.25))
    if trade["type"] == "digital":
        above = (terms * (0.5 - 1j * u)).real.sum(1)
        return discount * (above if sign_of(trade) > 0 else 1 - above)
    return discount * ((forwards if sign_of(trade) > 0 else strike) - strike * terms.real.sum(1))


def rates(model: Table, trade: Table, forwards: Array) -> float:
    """Prices a swap from the curve, and a cap or a floor by Black's formula on the displaced forwards."""
    accrual, shift, strike = model["accrual"], model["displacement"], float(trade["strike"].rstrip("%")) / 100
    i = np.arange(round(trade["expiry"] / accrual), round((trade["expiry"] + trade["tenor"]) / accrual))
    if trade["type"] == "swap":
        payoffs = (forwards[i] - strike) * (1 if trade["side"] == "payer" else -1)
    else:
        payoffs = black(sign_of(trade), forwards[i] + shift, strike + shift, model["volatility"] * np.sqrt(i * accrual))
    return float(accrual * payoffs @ np.cumprod(1 / (1 + accrual * forwards))[i])
