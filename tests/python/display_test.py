"""Results in pandas and in a notebook."""

import pickle
import re
from xml.etree import ElementTree

import gridstride as gs
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.stats import norm
from support import EXAMPLES, Quiet

SHARE = gs.BlackScholes(spot=100, rate=0, volatility=0.2)
BOOK = pd.DataFrame({"type": "european", "side": "call", "expiry": 1, "strike": [90, 100, 110]})


def delta(strike):
    return norm.cdf(np.log(100 / strike) / 0.2 + 0.1)


def call(strike):
    return 100 * delta(strike) - strike * norm.cdf(np.log(100 / strike) / 0.2 - 0.1)


class Frames(Quiet):
    def test_results_join_back_to_a_book_with_any_index(self):
        named = BOOK.assign(id=["a", "b", "c"])
        for book in [
            BOOK,
            BOOK.iloc[::-1],
            BOOK[BOOK.strike > 90],
            named,
            named.set_index("id"),
            named.assign(desk="x").set_index(["desk", "id"]),
            BOOK.set_axis(pd.Index([7, 5, 6], name="trade_id")),
            BOOK.set_axis(["c", "b", "a"]),
            BOOK.set_axis(pd.date_range("2025-01-06", periods=3)),
        ]:
            result = pickle.loads(pickle.dumps(gs.price(model=SHARE, book=book, paths=64, per_trade=True)))
            pd.testing.assert_index_equal(result.to_pandas().index, book.index)
            joined = book.join(result.to_pandas())
            assert_allclose(joined.closed_form, call(joined.strike), 1e-12)
            assert_allclose(joined.spot_closed_form, delta(joined.strike), 1e-12)
        self.assertAlmostEqual(result.to_pandas("greeks").closed_form["spot", ""], delta(BOOK.strike).sum(), 12)

    def test_each_trade_of_a_frame_with_no_ids_has_its_own(self):
        self.assertEqual(list(gs.closed_form(model=SHARE, book=BOOK).to_pandas().id), ["trade 1", "trade 2", "trade 3"])

    def test_trades_go_by_id_on_request_or_without_a_frame(self):
        named = BOOK.assign(id=["a", "b", "c"])
        by_id = gs.price(model=SHARE, book=named, paths=64).to_pandas(index="id")
        self.assertEqual(list(by_id.index), ["a", "b", "c"])
        pd.testing.assert_frame_equal(by_id, gs.price(model=SHARE, book=named.to_dict("records"), paths=64).to_pandas())

    def test_a_blank_row_or_a_further_trade_moves_no_label(self):
        book = BOOK.assign(id=["a\nb", "c", "d"]).reindex([0, 9, 1, 2])
        job = {"model": SHARE, "trades": book, "trade": [gs.European(side="call", expiry=1, strike=120, id="more")]}
        found = gs.price(job, paths=64).to_pandas().closed_form
        self.assertEqual(list(found.index), [0, 1, 2, "more"])
        assert_allclose(found, call(np.array([90, 100, 110, 120])), 1e-12)

    def test_payments_and_shares_of_cva_have_the_books_index(self):
        curve = gs.CurveQuotes(index="SOFR", date="2025-02-10", file={"5Y": 0.04})
        swaps = pd.DataFrame({"type": "swap", "side": "payer", "expiry": 0, "tenor": [1, 3], "strike": 0.01}, [8, 4])
        result = gs.price(curve=curve, book=swaps, cash_flows=True)
        values = result.to_pandas("cash_flows").value.groupby(level=0).sum()
        assert_allclose(values[swaps.index], result.to_pandas().price, 1e-12)
        book = BOOK.assign(netting_set=["x", "y", "x"]).set_axis([5, 3, 4])
        sets = {"x": gs.NettingSet(hazard_rate=0.01), "y": gs.NettingSet(hazard_rate=0.02)}
        shares = gs.exposure(model=SHARE, book=book, netting_sets=sets, dates=[0.5], paths=8192).to_pandas("trades")
        lost = 0.6 * (1 - np.exp(-0.5 * np.array([0.01, 0.02, 0.01])))
        assert_allclose(book.join(shares).cva, lost * call(book.strike), 0.08)


class Notebooks(Quiet):
    def test_a_result_shows_its_plots_with_a_style_that_stays_its_own(self):
        result = gs.price(EXAMPLES / "rates/job.toml", paths=256)
        style, body = result._repr_html_().removeprefix("<style>").split("</style>")
        selectors = [each for rule in re.findall(r"([^{}]+)\{", style) for each in rule.split(",")]
        self.assertTrue(all(each.strip().startswith(".gridstride") for each in selectors))
        self.assertIn("<details open><summary>Curve risk</summary>", body)
        self.assertEqual(body.count("<svg"), result.to_html().count("<svg"))
        plots = result.plot("risk")
        self.assertEqual(plots.titles, ["Curve risk", "Volatility risk"])
        self.assertEqual(
            [ElementTree.fromstring(svg).tag for svg in plots.svg], ["{http://www.w3.org/2000/svg}svg"] * 2
        )
        self.assert_refused("they are: Curve, ", result.plot, "smile")
        self.assertEqual(gs.curve(EXAMPLES / "rates/treasury.csv").plot().titles, ["Curve"])

    def test_a_long_book_is_cut_and_names_stay_text(self):
        name = "<img src=x></tr></table><h2>"
        book = [gs.European(side="call", expiry=1, strike=100, id=f"{name}{k}") for k in range(1000)]
        result = gs.closed_form(
            model=gs.BlackScholes(rate=0), assets={"<img>": {"spot": 1, "volatility": 1}}, book=book
        )
        for shown in result._repr_html_(), result.greeks._repr_html_():
            self.assertNotIn("<img", shown)
            self.assertIn("img", shown)
        self.assertIn("975 more rows", result._repr_html_())
        self.assertLess(len(result._repr_html_()), 20_000)
