"""Closed forms and implied volatilities, against quadrature and published values."""

import gridstride as gs
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.stats import norm
from support import Quiet

SHARE = gs.BlackScholes(spot=100, rate=0.03, volatility=0.2)
CALL = gs.European(side="call", expiry=1, strike=100)
CURVE = gs.CurveQuotes(index="SOFR", date="2025-02-10", file={"1Y": 0.05, "2Y": 0.04, "10Y": 0.03})


def mean_payoff(level, sign, strike):
    """The mean over a standard normal z of the payoff on level(z)."""
    return quad(lambda z: max(sign * (level(z) - strike), 0) * np.exp(-z * z / 2), -10, 10, limit=200)[0] * norm.pdf(0)


class Formulas(Quiet):
    def test_prices_match_quadrature(self):
        for side, sign in ("call", 1), ("Put", -1):
            found = gs.black_scholes(side, spot=100, strike=110, expiry=4, volatility=0.25, rate=0.05, dividend=0.02)
            paid = mean_payoff(lambda z: 100 * np.exp(0.12 - 0.125 + 0.5 * z), sign, 110)
            self.assertAlmostEqual(found, np.exp(-0.2) * paid, 5)
            terms = {"forward": -0.002, "strike": 0.001, "expiry": 4, "discount": 4.5}
            paid = mean_payoff(lambda z: 0.028 * np.exp(-0.08 + 0.4 * z) - 0.03, sign, 0.001)
            self.assertAlmostEqual(gs.black(side, **terms, volatility=0.2, displacement=0.03), 4.5 * paid, 7)
            paid = mean_payoff(lambda z: -0.002 + 0.02 * z, sign, 0.001)
            self.assertAlmostEqual(gs.bachelier(side, **terms, volatility=0.01), 4.5 * paid, 7)

    def test_volatilities_come_back_from_far_strikes_at_any_scale(self):
        away = np.linspace(-8, 8, 33)[:, None, None]
        volatility, expiry = np.array([0.01, 0.2, 1.5])[:, None], np.array([1 / 365, 1, 10])
        terms = {"side": np.where(away < 0, "put", "call"), "expiry": expiry, "discount": 0.9}
        for forward in 1e-4, 1, 1e9:
            terms |= {"forward": forward, "strike": forward * np.exp(away * volatility * np.sqrt(expiry))}
            found = gs.implied_volatility(gs.black(**terms, volatility=volatility), **terms)
            assert_allclose(found, np.broadcast_to(volatility, found.shape), 1e-9)
            terms["strike"] = forward * (1 + away * volatility * np.sqrt(expiry))
            prices = gs.bachelier(**terms, volatility=forward * volatility)
            assert_allclose(gs.implied_volatility(prices, **terms, formula="bachelier"), forward * found, 1e-9)

    def test_a_chain_keeps_its_labels_and_its_gaps(self):
        chain = pd.DataFrame({"side": ["call", "put", "call"], "price": [9.4134034, None, 1]}, list("xyz"))
        terms = {"spot": 100, "strike": 100, "expiry": 1, "rate": 0.03}
        found = gs.implied_volatility(chain.price, chain.side, **terms, errors="nan")
        pd.testing.assert_series_equal(found, pd.Series([0.2, np.nan, np.nan], list("xyz")))
        self.assert_refused("position 2.*below the intrinsic", gs.implied_volatility, chain.price, chain.side, **terms)
        self.assert_refused("different labels", gs.implied_volatility, chain.price, chain.side[::-1], **terms)

    def test_bad_terms_are_refused(self):
        terms = {"spot": 100, "strike": 100, "expiry": 1}
        self.assertEqual(gs.implied_volatility(10, "call", **terms | {"strike": 90}), 0)
        self.assert_refused("infinite volatility", gs.implied_volatility, 100, "call", **terms)
        self.assert_refused("either spot", gs.implied_volatility, 5, "call", **terms, discount=0.9)
        self.assert_refused("side is 'buy'", gs.black_scholes, "buy", **terms, volatility=0.2)
        for words, change in [
            ("as a decimal", {"volatility": 20}),
            ("as a decimal", {"rate": 3}),
            ("plain numbers", {"expiry": np.timedelta64(30, "D")}),
            ("above 0", {"spot": -1}),
            ("broadcast", {"spot": [1, 2], "strike": [1, 2, 3]}),
        ]:
            self.assert_refused(words, gs.black_scholes, "call", **terms | {"volatility": 0.2} | change)


class Books(Quiet):
    def test_heston_has_the_value_of_fang_and_oosterlee(self):
        model = gs.Heston(spot=100, rate=0, v0=0.0175, kappa=1.5768, theta=0.0398, xi=0.5751, rho=-0.5711)
        result = gs.closed_form(model=model, book=[CALL, CALL.replace(expiry=10)])
        assert_allclose(result.to_pandas().price, [5.785155450, 22.318945791], atol=1e-6)
        self.assertEqual((result.run.paths, result.price.error, result.trades[0].method), (0, 0, "exact"))

    def test_each_asset_on_a_curve_has_blacks_price_and_greeks(self):
        assets = {"A": gs.Asset(spot=100, volatility=0.2), "B": gs.Asset(spot=50, volatility=0.3, dividend=0.02)}
        book = [gs.European(side="call", expiry=1.5, strike=60, underlying=name, notional=-2) for name in "BA"]
        market = {"model": gs.BlackScholes(correlation=0.5), "assets": assets, "curve": CURVE}
        result = gs.closed_form(**market, book=book, per_trade=True)
        discount = gs.curve(CURVE.file, index="SOFR", date=CURVE.date).discount(1.5)
        forward, deviation = 50 * np.exp(-0.03) / discount, 0.3 * np.sqrt(1.5)
        d1 = np.log(forward / 60) / deviation + deviation / 2
        price = discount * (forward * norm.cdf(d1) - 60 * norm.cdf(d1 - deviation))
        vega, rho = discount * forward * norm.pdf(d1) * np.sqrt(1.5), 1.5 * 60 * discount * norm.cdf(d1 - deviation)
        trade, greeks = result.trades[0], result.greeks.assets[1]
        found = [trade.price, greeks.spot, greeks.volatility, trade.greeks.rate, trade.greeks.assets[0].spot]
        assert_allclose(found, -2 * np.array([price, np.exp(-0.03) * norm.cdf(d1), vega, rho, 0]), 1e-12)
        self.assertEqual(result.price, trade.price + result.trades[1].price)

    def test_a_quoted_swaption_has_bacheliers_price(self):
        swaption = gs.Swaption(side="payer", expiry="1Y", tenor="5Y", strike="atm")
        model = gs.LiborMarketModel(calibrate={("1Y", "5Y"): 0.009})
        trade = gs.closed_form(curve=CURVE, model=model, book=swaption).trades[0]
        self.assertAlmostEqual(trade.price, trade.annuity * 0.009 * norm.pdf(0), 12)
        bermudan = gs.BermudanSwaption(side="payer", expiry="1Y", tenor="5Y", strike="atm", id="B")
        self.assert_refused(
            "'B': it has no closed", gs.closed_form, curve=CURVE, model=model, book=[swaption, bermudan]
        )

    def test_a_trade_with_no_formula_is_refused(self):
        terms = {"side": "put", "expiry": 1, "strike": 100, "id": "X"}
        for model, trade in [
            (SHARE, gs.Asian(**terms, dates=4)),
            (SHARE, gs.American(**terms)),
            (SHARE, gs.Barrier(**terms, barrier=90, knock="down-in", dates=4)),
            (SHARE, gs.European(**terms | {"strike": "100%"}, start=0.5)),
            (SHARE.replace(dividends={0.5: 2}), gs.European(**terms)),
            (SHARE.replace(dividend={0.5: 0.01, 1: 0.03}), gs.Asian(**terms, dates=4, average="geometric")),
        ]:
            self.assert_refused("trade 'X': .*closed form", gs.closed_form, model=model, book=trade)
