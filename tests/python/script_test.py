import datetime
import doctest
import functools
import inspect
import pickle
import re
import tomllib

import gridstride as gs
import numpy as np
import pandas as pd
from gridstride.script import pay, spot
from support import EXAMPLES, Quiet, command

MARKET = {"type": "black-scholes", "date": "2025-02-10", "rate": 0, "correlation": 0}
ASSETS = {"7203": {"spot": 100, "volatility": 0.2}, "B": {"spot": 50, "volatility": 0.2}}
DAYS = [datetime.date(2025, 8, 11), datetime.date(2026, 2, 10)]


def calls(
    dates: list[float] | np.ndarray = DAYS,
    *,
    name: str = "7203",
    strike: float = 7203 / 72.03,
) -> None:
    """A strip of calls."""
    for t in dates:
        pay(max(spot(name, t) - strike, 0), t)


def past_spread(t):
    pay(spot("7203", t) - spot("B", t), 1)


def priced(script, as_frame=False, **keys):
    book = [{"type": "script", "script": script, **keys}]
    return gs.price(
        model=MARKET, assets=ASSETS, book=pd.DataFrame(book) if as_frame else book, paths=256, greeks="none"
    )


class Scripts(Quiet):
    def test_a_job_of_objects_gives_the_commands_bits(self):
        for name in "autocallable", "variance_swap":
            file = EXAMPLES / "scripts" / f"{name}.toml"
            job = tomllib.loads(file.read_text())
            expected = command("price", file, "--paths", 256)["trades"]
            for script in file.with_suffix(".payoff"), {"text": file.with_suffix(".payoff").read_text()}:
                book = [job["trade"][0] | {"script": script}]
                for given in book, pd.DataFrame(book):
                    self.assertEqual(gs.price(job, book=given, paths=256).to_dict()["trades"], expected)

    def test_a_function_takes_its_terms_from_any_objects_or_its_defaults(self):
        text = "for t in dates:\n    pay(max(spot('7203', t) - strike, 0), t)"
        expected = priced({"text": text}, terms={"dates": DAYS, "strike": 7203 / 72.03}).trades
        self.assertEqual(priced(calls).trades, expected)
        stamps = pd.DatetimeIndex(DAYS)
        for dates in stamps, pd.Series(stamps, index=["a", "b"]), np.array(DAYS, "M8[ns]"), np.array([182, 365]) / 365:
            for as_frame in False, True:
                self.assertEqual(priced(calls, as_frame, terms={"dates": dates}).price, expected[0].price)

    def test_a_series_is_a_list_whatever_its_terms_name(self):
        terms = {"weights": pd.Series({"A": 2, "B": 3}), "rows": pd.DataFrame([[1, 7203]]), "on": np.True_}
        found = priced({"text": "pay(sum(weights) + rows[0][1] if on else 0, 1)"}, terms=terms)
        self.assertAlmostEqual(found.price.value, 7208, 2)

    def test_fixings_go_by_their_labels(self):
        for t, index in ("2025-02-07", pd.DatetimeIndex(["2025-02-06", "2025-02-07"])), (-0.5, [-1.0, -0.5]):
            fixings = pd.DataFrame({"B": [np.nan, 48], "7203": [97, 98]}, index=index)
            for as_frame in False, True:
                self.assertAlmostEqual(
                    priced(past_spread, as_frame, terms={"t": t}, fixings=fixings).price.value, 50, 4
                )

    def test_an_error_names_the_functions_own_line(self):
        @(lambda function: function)
        def ahead(
            t=1,
        ):
            # It is paid too early.
            pay(spot("B", t), t / 2)

        line = inspect.currentframe().f_lineno - 2
        self.assert_refused(re.escape(f"{__file__}:{line}:"), priced, ahead)

    def test_what_has_no_source_of_its_own_is_refused(self):
        typed = {}
        exec("def note():\n    pay(1, 1)", typed)
        self.assert_refused("has not kept the source", priced, typed["note"])
        self.assert_refused("cannot be a lambda", priced, lambda: pay(1, 1))
        self.assert_refused("no decorator", priced, functools.wraps(calls)(typed["note"]))
        self.assert_refused("not a partial", priced, functools.partial(calls))
        self.assertRaisesRegex(RuntimeError, "only inside a script", calls)

    def test_the_result_has_the_expected_cash_flows(self):
        result = pickle.loads(pickle.dumps(priced(calls, id="strip")))
        last = result.trades[0].expected_cash_flows[-1]
        self.assertIsInstance(last, gs.ExpectedCashFlow)
        self.assertEqual((last.time, last.date, last.ending.value), (1, "2026-02-10", 1))
        flows = result.to_pandas("expected_cash_flows")
        self.assertEqual(list(flows.index), ["strip"] * 2)
        self.assertAlmostEqual(flows.value.sum(), result.price.value, 4)

    def test_the_docstring_runs(self):
        self.assertEqual(doctest.testmod(gs.script), (0, 4))
