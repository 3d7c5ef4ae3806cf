"""A sample of the sweep that scripts/check-errors runs. It needs NumPy, and tools on the PYTHONPATH."""

import os
import unittest

from error_sweep.answers import answers
from error_sweep.cases import draw_case
from error_sweep.scores import Score, score_case
from error_sweep.sweep import report


def price(model, **trade):
    return answers({"model": {"spot": 100, "dividend": 0} | model, "trade": [trade]})["price"].truth


def black_scholes(rate, volatility, spot=100):
    return {"type": "black-scholes", "spot": spot, "rate": rate, "volatility": volatility}


class ErrorBars(unittest.TestCase):
    def test_the_truth_lies_inside_them(self):
        cases = [draw_case(1, number, quick=True) for number in range(110)]
        text, passed = report([score_case(os.environ["GRIDSTRIDE"], "cpu", case) for case in cases], worst=5)
        self.assertTrue(passed, "\n" + text)

    def test_the_sweep_fails_on_narrow_bars_a_far_figure_or_a_failed_job(self):
        def passes(*figures):
            return report([[Score(draw_case(1, 11 * n), "price", *f, 1, 1)] for n, f in enumerate(figures)])[1]

        self.assertTrue(passes(*[(1.1, 0.1)] * 95, *[(1.3, 0.1)] * 5, (1.0004, 0)))
        self.assertFalse(passes(*[(1.1, 0.1)] * 80, *[(1.3, 0.1)] * 20))
        for figure in (1.5, 0.1), (1.001, 0), (float("nan"), 0.1):
            self.assertFalse(passes(figure))
        self.assertFalse(report(["The job failed."])[1])


class PublishedPrices(unittest.TestCase):
    def test_fang_and_oosterlees_heston_calls(self):
        model = {
            "type": "heston",
            "rate": 0,
            "v0": 0.0175,
            "kappa": 1.5768,
            "theta": 0.0398,
            "xi": 0.5751,
            "rho": -0.5711,
        }
        for expiry, published in (1, 5.785155450), (10, 22.318945791):
            self.assertAlmostEqual(price(model, type="european", side="call", expiry=expiry, strike=100), published, 6)

    def test_fang_and_oosterlees_bermudan_put(self):
        found = price(black_scholes(0.1, 0.2), type="bermudan", side="put", expiry=1, strike=110, dates=10)
        self.assertAlmostEqual(found, 10.479520, delta=1e-4)

    def test_broadie_glasserman_and_kous_discrete_barriers(self):
        call = {"type": "barrier", "side": "call", "expiry": 0.2, "strike": 100, "dates": 50, "knock": "down-out"}
        for level, published in (85, 6.322), (95, 4.907), (99, 2.337):
            self.assertAlmostEqual(price(black_scholes(0.1, 0.3), **call, barrier=level), published, delta=1e-3)

    def test_an_american_put_is_the_limit_of_bermudans(self):
        model, put = black_scholes(0.06, 0.2, spot=36), {"side": "put", "expiry": 1, "strike": 40}
        coarse, fine = (price(model, type="bermudan", dates=dates, **put) for dates in (50, 200))
        self.assertAlmostEqual(coarse, 4.478, delta=1e-3)  # This is the first put of Longstaff and Schwartz.
        self.assertAlmostEqual(price(model, type="american", **put), (4 * fine - coarse) / 3, delta=2e-4)


if __name__ == "__main__":
    unittest.main()
