"""Each example of a script, against an answer that owes nothing to the script engine. It needs NumPy."""

import math
import tomllib
import unittest

import numpy as np
from command import CommandTest

PATHS = 40_000


def normal_cdf(x):
    return np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2


def years_to(days):
    return (np.array(days, dtype="datetime64[D]") - np.datetime64("2025-02-10")).astype(float) / 365


def market_model(job, steps, random):
    """Yields the bank account and the forwards to come at each point of the grid, by predictor-corrector steps."""
    model = job["model"]
    accrual, shift, volatility = model["accrual"], percent(model["displacement"]), percent(model["volatility"])
    given = job["curve"]["forwards"]
    forwards = np.full((PATHS, model["periods"]), given if isinstance(given, list) else percent(given))
    bank = np.ones(PATHS)
    for _ in range(steps):
        yield bank, forwards
        bank, forwards = bank * (1 + accrual * forwards[:, 0]), forwards[:, 1:]
        times = accrual * np.arange(forwards.shape[1])
        correlation = np.exp(-model.get("correlation_decay", 0) * abs(times[:, None] - times))
        loadings = np.linalg.cholesky(correlation) if "correlation_decay" in model else np.ones((len(times), 1))
        noise = volatility * math.sqrt(accrual) * random.standard_normal((PATHS, loadings.shape[1])) @ loadings.T
        covariance = volatility**2 * accrual * np.triu(correlation)
        undrifted = (forwards + shift) * np.exp(noise - volatility**2 * accrual / 2)
        drift = (accrual * (forwards + shift) / (1 + accrual * forwards)) @ covariance
        predicted = undrifted * np.exp(drift) - shift
        drift += (accrual * (predicted + shift) / (1 + accrual * predicted)) @ covariance
        forwards = undrifted * np.exp(drift / 2) - shift


def percent(text):
    return float(text.removesuffix("%")) / 100


class ScriptExamples(CommandTest):
    example = "scripts"

    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(25)

    def job(self, name):
        return tomllib.loads(self.read(name + ".toml").decode())

    def edit(self, name, old, new):
        text = self.read(name + ".toml").decode()
        self.assertIn(old, text)
        self.write(name + ".toml", text.replace(old, new))

    def trades(self, name):
        result = self.json(f"price {name}.toml --device cpu --greeks none --paths {PATHS}")
        self.assertEqual(result["warnings"], [])
        flows = result["trades"][0]["expected_cash_flows"]
        price = result["trades"][0]["price"]
        self.assertAlmostEqual(sum(flow["value"]["value"] for flow in flows) / price["value"], 1, 4)
        self.assertAlmostEqual(sum(flow["ending"]["value"] for flow in flows), 1, 4)
        return result["trades"]

    def assert_agrees(self, estimate, answer, error=0):
        """The answer is a number, or its value on each path."""
        error = math.hypot(estimate["error"], error, np.std(answer) / math.sqrt(np.size(answer)))
        self.assertAlmostEqual(estimate["value"], np.mean(answer), delta=4 * error + 1e-5 * abs(np.mean(answer)) + 1e-9)

    def assert_flows_agree(self, trade, values, endings):
        self.assert_agrees(trade["price"], sum(values))
        for flow, value, ending in zip(trade["expected_cash_flows"], values, endings, strict=True):
            self.assert_agrees(flow["value"], value)
            self.assert_agrees(flow["ending"], ending)

    def test_an_autocallable_with_memory(self):
        days = "2025-05-12 2025-08-11 2025-11-10 2026-02-10 2026-05-11 2026-08-10 2026-11-10 2027-02-10".split()  # noqa: SIM905
        times = years_to(days)
        volatility, dividend = np.array([0.26, 0.34, 0.22]), np.array([0.02, 0.01, 0.03])
        draws = self.random.multivariate_normal(np.zeros(3), 0.55 + 0.45 * np.eye(3), (5 * PATHS, len(times)))
        motion = np.cumsum(draws * np.sqrt(np.diff(times, prepend=0))[:, None], axis=1)
        worst = np.exp(volatility * motion + np.outer(times, 0.04 - dividend - volatility**2 / 2)).min(axis=2).T
        counts = np.arange(1, 9)[:, None]
        last = np.where(worst >= 1, counts, 8).min(axis=0)
        # With memory, the coupons so far are those of every date up to the last one above the barrier.
        so_far = 0.035 * np.maximum.accumulate(counts * ((worst >= 0.75) & (counts <= last)))
        paid = np.diff(so_far, axis=0, prepend=0) + (counts == last) * np.where(worst >= 0.6, 1, worst)
        (note,) = self.trades("autocallable")
        self.assertEqual([flow["date"] for flow in note["expected_cash_flows"]], days)
        self.assert_flows_agree(note, 1e6 * paid * np.exp(-0.04 * times)[:, None], counts == last)

    def test_a_cliquet(self):
        # The returns are independent, so the distribution of their sum is a convolution.
        step = 1e-4
        edges = np.arange(-400, 500) * step + step / 2
        below = normal_cdf((np.log1p(edges) - (0.03 - 0.01 - 0.2**2 / 2) / 4) / 0.1)
        chances = np.ones(1)
        for _ in range(8):
            chances = np.convolve(chances, np.diff(below, prepend=0, append=1))
        mean = chances @ np.maximum(-0.32 + step * np.arange(len(chances)), 0.01)
        self.assert_agrees(self.trades("cliquet")[0]["price"], 1e6 * math.exp(-0.06) * mean)

    def test_an_accumulator_is_a_strip_of_barrier_options(self):
        strip = [
            f"barrier,{side},{k / 52},{k},90,105,up-out,{size}\n"
            for k in range(1, 27)
            for side, size in (("call", 1000), ("put", -2000))
        ]
        self.write("strip.csv", "type,side,expiry,dates,strike,barrier,knock,notional\n" + "".join(strip))
        self.write(
            "strip.toml", 'trades = "strip.csv"\n' + self.read("accumulator.toml").decode().split("[[trade]]")[0]
        )
        built_in = self.json(f"price strip.toml --device cpu --greeks none --paths {PATHS // 2}")["price"]
        self.assert_agrees(self.trades("accumulator")[0]["price"], built_in["value"], built_in["error"])

    def test_a_variance_swap_that_has_begun(self):
        days = np.arange("2025-02-10", "2025-05-06", dtype="datetime64[D]")
        times = years_to(days[np.is_busday(days, holidays=["2025-02-17", "2025-04-18"])])
        steps = np.diff(times)
        past = np.diff(np.log([5080, 5110, 4965, 5000]))
        squares = sum(past**2) + sum(0.18**2 * steps + ((0.04 - 0.015 - 0.18**2 / 2) * steps) ** 2)
        variance = 252 * squares / (len(past) + len(steps))
        answer = 1e5 * math.exp(-0.04 * times[-1]) * 100 * (variance - 0.2**2) / 0.4
        self.assert_agrees(self.trades("variance_swap")[0]["price"], answer)

    def fixings_and_banks(self, name):
        """The three-month rate at the start of each quarter, and the bank account at its end."""
        fixings = np.array([forwards[:, 0] for _, forwards in market_model(self.job(name), 20, self.random)])
        return fixings, np.cumprod(1 + fixings / 4, axis=0)

    def test_a_callable_range_accrual(self):
        fixings, banks = self.fixings_and_banks("range_accrual")
        paid = 0.055 * ((fixings >= 0.02) & (fixings <= 0.055)).reshape(5, 4, -1).mean(axis=1)
        paid[-1] += 1
        banks = banks[3::4]
        uncalled = (paid / banks).sum(axis=0)
        # With one factor, the issuer's choice depends on the next fixing alone.
        later = paid[-1] / banks[-1]
        for year in 3, 2, 1, 0:
            fixing = fixings[4 * year + 4]
            bins = np.searchsorted(np.quantile(fixing, np.arange(1, 50) / 50), fixing)
            held = np.bincount(bins, later * banks[year]) / np.bincount(bins)
            later = paid[year] / banks[year] + np.where(held[bins] > 1, 1 / banks[year], later)
        self.assert_agrees(self.trades("range_accrual")[0]["price"], 1e6 * later)
        self.edit("range_accrual", "first_call = 1", "first_call = 5")
        self.assert_agrees(self.trades("range_accrual")[0]["price"], 1e6 * uncalled)

    def test_a_target_redemption_note(self):
        fixings, banks = self.fixings_and_banks("target_redemption")
        so_far = np.minimum(np.cumsum(np.maximum(0.13 - 2 * fixings, 0) / 4, axis=0), 0.12)
        so_far[-1] = 0.12
        ends = np.diff(1.0 * (so_far == 0.12), axis=0, prepend=0)
        values = 1e6 * (np.diff(so_far, axis=0, prepend=0) + ends) / banks
        (note,) = self.trades("target_redemption")
        self.assert_agrees(note["price"], values.sum(axis=0))
        # The first year's endings are too rare for their errors to be known.
        for flow, value, ending in zip(note["expected_cash_flows"][-14:], values[-14:], ends[-14:], strict=True):
            self.assert_agrees(flow["value"], value)
            self.assert_agrees(flow["ending"], ending)

    def test_a_cms_spread_option(self):
        values = []
        for bank, forwards in list(market_model(self.job("cms_spread"), 4, self.random))[1:]:
            bonds = np.cumprod(1 / (1 + forwards), axis=1)
            par_rates = (1 - bonds) / np.cumsum(bonds, axis=1)
            values.append(1e7 * np.maximum(par_rates[:, 9] - par_rates[:, 1] - 0.0025, 0) * bonds[:, 0] / bank)
        self.assert_flows_agree(self.trades("cms_spread")[0], values, [0, 0, 1])


if __name__ == "__main__":
    unittest.main()
