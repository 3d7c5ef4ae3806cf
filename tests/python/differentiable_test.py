"""A price under PyTorch and JAX, against closed forms and bumped prices. A library that is absent is skipped."""

import gridstride as gs
import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import norm
from support import EXAMPLES, Quiet, library

CALL = gs.European(side="call", expiry=1, strike=100)
ACCURATE = {"paths": 16384, "sampler": "sobol", "precision": "f64", "device": "cpu"}
CURVE = gs.CurveQuotes(index="SOFR", date="2025-02-10", file={"1Y": 0.042, "5Y": 0.04, "10Y": 0.041})


def call_price(price, x, strike=100, **settings):
    model = gs.BlackScholes(spot=x[0], rate=x[1], dividend=x[2], volatility=x[3])
    return price(model=model, book=CALL.replace(strike=strike), **ACCURATE | settings)


def exact_call(x, strike=100):
    """Returns Black and Scholes's price, and its gradient."""
    spot, rate, dividend, volatility = x
    share, bond = spot * np.exp(-dividend), strike * np.exp(-rate)
    d1 = np.log(share / bond) / volatility + volatility / 2
    held, owed = share * norm.cdf(d1), bond * norm.cdf(d1 - volatility)
    return held - owed, [held / spot, owed, -held, share * norm.pdf(d1)]


POINT = [100, 0.03, 0.01, 0.2]


class Differentiable:
    """A subclass has its library's `array`, and its `grad`, `jacobian`, `forward`, `vmap` and `compiled`."""

    def assert_matches_bumps(self, function, point, step=1e-5, rtol=1e-3):
        """function(price, x) is differentiated, and is also bumped on the same draws through the plain price()."""
        gradient = np.asarray(self.grad(lambda x: function(gs.differentiable_price, x))(self.array(point)))
        bumps = step * np.eye(len(point))
        moved = np.array([[function(gs.price, point + sign * bump).price for sign in (1, -1)] for bump in bumps])
        expected = (moved[:, 0] - moved[:, 1]) / (2 * step)
        assert_allclose(gradient, expected, rtol, rtol * abs(expected).max())

    def test_a_call_has_its_closed_forms_gradient_in_every_mode(self):
        def squared(x):
            return call_price(gs.differentiable_price, x) ** 2

        price, gradient = exact_call(POINT)
        assert_allclose(self.compiled(squared)(self.array(POINT)), price**2, 1e-3)
        for derivative in self.grad(squared), self.forward(squared), self.grad(self.compiled(squared)):
            assert_allclose(derivative(self.array(POINT)), 2 * price * np.array(gradient), 2e-3)

    def test_a_batch_may_vary_what_has_no_greek(self):
        def price(x, strike):
            return call_price(gs.differentiable_price, x, strike)

        points, strikes = [POINT, [90, 0.01, 0, 0.3]], [100.0, 80.0]
        expected = [exact_call(*pair)[1] for pair in zip(points, strikes, strict=True)]
        assert_allclose(self.vmap(self.grad(price))(self.array(points), self.array(strikes)), expected, 2e-3)
        total = self.grad(lambda x: self.vmap(price)(x, self.array(strikes)).sum())
        assert_allclose(total(self.array(points)), expected, 2e-3)

    def test_each_trade_has_its_row_of_the_jacobian(self):
        def prices(x):
            model = gs.BlackScholes(spot=x[0], rate=x[1], dividend=x[2], volatility=x[3])
            book = [CALL, CALL.replace(strike=90)]
            return gs.differentiable_price(model=model, book=book, per_trade=True, **ACCURATE)

        for derivative in self.jacobian(prices), self.forward(prices):
            assert_allclose(derivative(self.array(POINT)), [exact_call(POINT, each)[1] for each in (100, 90)], 2e-3)

    def test_an_exchange_option_has_margrabes_greeks(self):
        def price(x, correlation):
            assets = {"A": gs.Asset(spot=x[0], volatility=x[1]), "B": gs.Asset(spot=x[2], volatility=0.2)}
            book = CALL.replace(strike=0, underlying=["A", "B"], weights=[1, -1])
            model = gs.BlackScholes(rate=0.03, correlation=correlation)
            return gs.differentiable_price(model=model, assets=assets, book=book, **ACCURATE)

        x, vega = self.array([100, 0.2, 100]), 100 * norm.pdf(0.1)
        assert_allclose(self.grad(price)(x, 0.5), [norm.cdf(0.1), vega / 2, -norm.cdf(-0.1)], 5e-3)
        for written in lambda rho: rho, lambda rho: [[1, rho], [rho, 1]], lambda rho: {"B": {"A": rho}}:
            found = self.grad(lambda rho, written=written: price(x, written(rho)))(self.array(0.5))
            assert_allclose(found, -0.2 * vega, 5e-3)
        found = self.grad(lambda matrix: price(x, matrix))(self.array([[1 - 1e-8, 0.5], [0.5, 1]]))
        assert_allclose(found, [[0, -0.1 * vega], [-0.1 * vega, 0]], 5e-3)

    def test_forwards_and_volatilities_may_be_vectors_or_one_number(self):
        def price(price, forwards, volatility):
            model = gs.LiborMarketModel(periods=4, accrual=0.5, volatility=volatility)
            book = gs.Cap(expiry=0.5, tenor=1.5, strike=0.04)
            return price(curve=gs.CurveQuotes(forwards=forwards), model=model, book=book, **ACCURATE)

        point = np.array([0.03, 0.035, 0.04, 0.05, 0.3, 0.2, 0.1])
        self.assert_matches_bumps(lambda how, x: price(how, x[:4], x[4:]), point, rtol=5e-3)
        self.assert_matches_bumps(lambda how, x: price(how, x[0], x[1:]), np.array([0.04, 0.2]), rtol=5e-3)

    def test_the_gradient_by_quotes_goes_through_the_bootstrap_and_the_fit(self):
        def swaption(price, x):
            curve = CURVE.replace(file={"10Y": x[0], "12M": x[1], 5: x[2]})
            model = gs.LiborMarketModel(calibrate={("24M", "5Y"): x[3], ("1Y", "5Y"): x[4]})
            return price(curve=curve, model=model, book=gs.Swaption(side="payer", expiry="15M", tenor=5, strike=0.04))

        def option(price, x):
            quotes = {(expiry, strike): 0.2 for expiry in ("6M", "1Y") for strike in (90, 100, 110)}
            quotes |= {("1Y", 100): x[2], ("6M", 110): x[3]}
            model = gs.BlackScholes(spot=100 * x[0], rate=x[1], date="2025-02-10", calibrate=quotes)
            return price(model=model, book=CALL, **ACCURATE)

        self.assert_matches_bumps(swaption, np.array([0.041, 0.042, 0.04, 0.009, 0.0095]))
        self.assert_matches_bumps(option, np.array([1, 0.03, 0.2, 0.2]), step=1e-4, rtol=5e-3)

    def test_a_derivative_that_the_greeks_do_not_give_is_refused(self):
        def by_spot(spot, **arguments):
            return gs.differentiable_price(model=gs.BlackScholes(spot=spot, rate=0, volatility=0.2), **arguments)

        def by_quote(rate):
            book = gs.Swap(side="payer", expiry=0, tenor=5, strike="atm")
            return gs.differentiable_price(curve=CURVE.replace(file={"5Y": rate / 2500}), book=book)

        for words, function in [
            (r"by book\['strike'\]", lambda x: call_price(gs.differentiable_price, POINT, x, paths=64)),
            ("moves with it", lambda x: by_spot(x, book=CALL.replace(strike="95%"), paths=64)),
            ("moves with it", lambda x: by_spot(x, book=gs.Asian(side="put", strike=99, schedule=[0, 1]), paths=64)),
            ("moves with it", by_quote),
            ("greeks='all'", lambda x: by_spot(x, book=CALL, paths=64, greeks="none")),
            ("only once", self.grad(lambda x: by_spot(x, book=CALL, paths=64))),
            ("only once", self.forward(lambda x: by_spot(x, book=CALL, paths=64))),
        ]:
            for derivative in self.grad, self.forward:
                self.assert_refused(words, derivative(function), self.array(100))

    def test_a_job_file_takes_arrays_over_it(self):
        def heston(price, x):
            model = gs.Heston(spot=100 * x[0], v0=x[1], kappa=2, theta=x[2], xi=x[3], rho=x[4])
            return price(EXAMPLES / "equity/heston.toml", model=model, book=CALL, **ACCURATE)

        self.assert_matches_bumps(heston, np.array([1, 0.04, 0.05, 0.3, -0.5]), rtol=5e-3)


class Torch(Differentiable, Quiet):
    def setUp(self):
        super().setUp()
        self.torch = torch = library("torch")
        self.array = lambda values: torch.tensor(values, dtype=torch.float64)
        self.grad, self.jacobian, self.forward = torch.func.grad, torch.func.jacrev, torch.func.jacfwd
        self.vmap = torch.func.vmap
        self.compiled = lambda function: function

    def test_backward_reaches_parameters_of_single_precision_through_compiled_code(self):
        x = self.torch.nn.Parameter(self.torch.tensor(POINT))
        price = self.torch.compile(lambda x: 2 * call_price(gs.differentiable_price, x), backend="aot_eager")(x)
        price.backward()
        self.assertEqual(price.dtype, self.torch.float32)
        assert_allclose(x.grad / 2, exact_call(POINT)[1], 2e-3)
        hessian = self.torch.autograd.functional.hessian
        self.assert_refused("only once", hessian, lambda x: call_price(gs.differentiable_price, x, paths=64), x)


class Jax(Differentiable, Quiet):
    def setUp(self):
        super().setUp()
        self.jax = jax = library("jax")
        self.array = lambda values: jax.numpy.array(values, float)
        self.grad, self.jacobian, self.forward = jax.grad, jax.jacrev, jax.jacfwd
        self.vmap = lambda function: jax.jit(jax.vmap(function))
        self.compiled = jax.jit

    def test_a_compiled_loop_finds_an_implied_volatility_in_single_precision(self):
        def newton(step, volatility):
            price = self.jax.value_and_grad(lambda x: call_price(gs.differentiable_price, [*POINT[:3], x], seed=step))
            value, vega = price(volatility)
            return volatility - (value - float(exact_call(POINT)[0])) / vega

        with self.jax.checking_leaks():
            found = self.jax.lax.fori_loop(1, 5, newton, self.jax.numpy.float32(0.5))
        self.assertEqual(found.dtype, np.float32)
        assert_allclose(found, 0.2, 1e-3)


class WithoutArrays(Quiet):
    def test_plain_numbers_are_sent_to_price(self):
        self.assert_refused("use price", call_price, gs.differentiable_price, POINT)
