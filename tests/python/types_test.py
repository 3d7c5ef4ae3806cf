"""The typed classes and results are held to what the readers accept and what the reports write."""

import dataclasses
import json
import math
import pickle
import re
import subprocess
import sys
import tempfile
import types
import typing
from pathlib import Path

import gridstride as gs
import numpy as np
import pandas as pd
from support import EXAMPLES, Quiet, library

SHARE = gs.BlackScholes(spot=100, rate=0.03, volatility=0.2)
CALL = gs.European(side="call", expiry=1, strike=100)
CURVE = gs.CurveQuotes(index="SOFR", date="2025-02-10", file={"1Y": 0.042, "5Y": 0.04, "10Y": 0.041})
SWAP = gs.Swap(side="payer", expiry=0, tenor="5Y", strike=0.04)
EQUITY = {"model": SHARE, "trade": [CALL], "netting_set": [gs.NettingSet(id="bank", hazard_rate=0.01)]}
RATES = {"curve": CURVE, "trade": [SWAP]}
EQUITY_TRADES = gs.European, gs.Digital, gs.Asian, gs.Barrier, gs.Bermudan, gs.American, gs.ScriptedTrade
RATES_TRADES = gs.Swap, gs.Fra, gs.Swaption, gs.Straddle, gs.BermudanSwaption, gs.CancellableSwap, gs.ScriptedTrade
RATES_TRADES += gs.Cap, gs.Floor, gs.Collar
# No key is near enough to this for a reader to suggest it, so the reader lists them all.
ODD = {"qqqqqqqqqqqq": 1}
TYPOS = """
import gridstride as gs
model = gs.BlackScholes(spot=100, rate="3%", volatility=0.2)
result = gs.price(model=model, book=[gs.European(side="call", expiry="1Y", strike=100)])
total: float = 2 * result.price + result.greeks.spot.value + result.trades[0].closed_form.price
print(gs.devices().cpu.cores, gs.exposure().netting_sets[0].profile[0].epe.error)
result.greeks.detla  # wrong
result.trades[0].price.eror  # wrong
result.run.path  # wrong
gs.exposure().netting_sets[0].profile[0].ep  # wrong
gs.calibrate().quotes[0].markt  # wrong
gs.Heston(spot=100, kapa=2)  # wrong
gs.European(side="cal", expiry=1, strike=100)  # wrong
gs.Barrier(side="call", expiry=1, strike=100, barrier=90)  # wrong
model.spot = 101  # wrong
"""


def keys_of(*classes):
    return {field.name for each in classes for field in dataclasses.fields(each)}


def matches(value, hint):
    if isinstance(hint, types.UnionType):
        return any(matches(value, each) for each in typing.get_args(hint))
    if typing.get_origin(hint) is list:
        return isinstance(value, list) and all(matches(each, typing.get_args(hint)[0]) for each in value)
    if typing.get_origin(hint) is typing.Literal:
        return value in typing.get_args(hint)
    return hint is typing.Any or type(value) is hint


class Inputs(Quiet):
    def expected(self, job, call=gs.price):
        with self.assertRaisesRegex(gs.InputError, "expected one of: ") as caught:
            call(job)
        return set(str(caught.exception).partition("expected one of: ")[2].split(", "))

    def test_the_classes_have_exactly_the_keys_that_the_readers_accept(self):
        script = gs.ScriptedTrade(script={"text": "pay(1, 1)"}, terms={"dates": ODD})
        for classes, jobs in [
            ((gs.BlackScholes, gs.Heston, gs.LocalVolatility, gs.SavedModel), [EQUITY | {"model": {**SHARE, **ODD}}]),
            ((gs.Asset,), [EQUITY | {"model": gs.BlackScholes(rate=0), "asset": [ODD]}]),
            ((gs.LiborMarketModel,), [RATES | {"model": ODD}]),
            ((gs.CurveQuotes,), [RATES | {"curve": ODD}]),
            (EQUITY_TRADES, [EQUITY | {"trade": [ODD]}]),
            (RATES_TRADES, [RATES | {"trade": [ODD]}]),
            ((gs.Schedule,), [EQUITY | {"trade": [script]}]),
            ((gs.Simulation,), [EQUITY | {"simulation": ODD}, RATES | {"simulation": ODD}]),
            ((gs.Layout,), [RATES | {"layout": ODD}]),
            ((gs.FileLayout,), [RATES | {"layout": {"curve": ODD}}]),
            ((gs.NettingSet,), [EQUITY | {"netting_set": [ODD]}]),
            ((gs.Collateral,), [EQUITY | {"netting_set": [{"id": "bank", "hazard_rate": 0.01, "collateral": ODD}]}]),
            ((gs.ExposureSettings,), [EQUITY | {"exposure": ODD}]),
            ((gs.Credit,), [EQUITY | {"exposure": {"own_credit": ODD}}]),
        ]:
            # A script has the index of the rates trades under either model.
            own = keys_of(*classes) - ({"index"} if classes is EQUITY_TRADES else set())
            with self.subTest(classes[0].__name__):
                self.assertEqual(own, set().union(*(self.expected(job, gs.exposure) for job in jobs)))

    def test_every_type_has_a_class_and_is_in_the_help(self):
        models = gs.BlackScholes, gs.Heston, gs.LocalVolatility, gs.LiborMarketModel
        odd = {"type": "qqqqqqqqqqqq"}
        for classes, job in [
            (EQUITY_TRADES, EQUITY | {"trade": [odd]}),
            (RATES_TRADES, RATES | {"trade": [odd]}),
            (models, {"model": odd}),
        ]:
            self.assertEqual({each.type for each in classes}, self.expected(job))
            for each in classes:
                self.assertRegex(gs.price.__doc__, rf'\b{each.__name__}\b.*"{each.type}"')

    def test_typed_trades_give_the_bits_of_their_dictionaries_in_a_list_or_a_frame(self):
        terms = {"side": "put", "expiry": "1Y", "strike": 95}
        book = [
            gs.Digital(**terms, notional=-3),
            gs.Asian(**terms, dates=4, average="geometric"),
            gs.Barrier(**terms, barrier="80%", knock="down-in", monitoring="continuous"),
            gs.Bermudan(side="put", strike=95, schedule=[0.5, 1]),
            gs.ScriptedTrade(script={"text": "pay(spot(t[0]), 1)"}, terms={"t": gs.Schedule(last=1, count=2)}),
        ]
        written = [
            {"type": "digital", **terms, "notional": -3},
            {"type": "asian", **terms, "dates": 4, "average": "geometric"},
            {"type": "barrier", **terms, "barrier": "80%", "knock": "down-in", "monitoring": "continuous"},
            {"type": "bermudan", "side": "put", "strike": 95, "schedule": [0.5, 1]},
            {"type": "script", "script": {"text": "pay(spot(t[0]), 1)"}, "terms": {"t": {"last": 1, "count": 2}}},
        ]
        model = {"type": "black-scholes", "spot": 100, "rate": 0.03, "volatility": 0.2}
        expected = gs.price(model=model, book=written, paths=256).trades
        for each in book, pd.DataFrame(book), pickle.loads(pickle.dumps(book)):
            self.assertEqual(gs.price(model=SHARE, book=each, simulation=gs.Simulation(paths=256)).trades, expected)

    def test_typed_rates_trades_keep_their_parities(self):
        terms = {"expiry": "1Y", "tenor": "4Y", "strike": 0.045}
        payer = gs.Swaption(side="payer", **terms)
        book = [payer, payer.replace(side="receiver"), gs.Swap(side="payer", **terms), gs.Straddle(**terms)]
        book += [gs.Cap(**terms), gs.Floor(**terms).replace(strike=0.03), gs.Collar(**terms, floor_strike=0.03)]
        book += [gs.BermudanSwaption(side="payer", **terms), gs.CancellableSwap(side="receiver", **terms)]
        model = gs.LiborMarketModel(volatility=0.2)
        result = gs.price(curve=CURVE, model=model, book=book, simulation={"paths": 4096, "training_paths": 8192})
        payer, receiver, swap, straddle, cap, floor, collar, bermudan, _ = result.to_pandas().price
        np.testing.assert_allclose([payer - receiver, payer + receiver, cap - floor], [swap, straddle, collar], 0, 2e-3)
        self.assertGreater(bermudan, payer)

    def test_a_key_that_a_class_leaves_out_keeps_the_files_value(self):
        file = EXAMPLES / "equity/job.toml"
        typed, written = (gs.price(file, model=each, paths=64) for each in (gs.BlackScholes(spot=90), {"spot": 90}))
        self.assertEqual(typed.trades, written.trades)
        self.assertEqual(repr(CALL.replace(strike=90)), "European(side='call', strike=90, expiry=1)")


class Results(Quiet):
    def check_fields(self, record, seen):
        hints = typing.get_type_hints(type(record))
        for key in record.to_dict():
            self.assertTrue(key in hints and matches(record[key], hints[key]), (type(record), key, record[key]))
            seen.add((type(record), key))
            for each in record[key][:50] if isinstance(record[key], list) else [record[key]]:
                if isinstance(each, gs.Record):
                    self.check_fields(each, seen)

    def test_every_key_of_a_result_has_a_typed_field(self):
        short = {"paths": 64, "per_trade": True, "simulation": {"training_paths": 8192}}
        chain = {(expiry, strike): 0.2 for expiry in ("6M", "1Y") for strike in range(80, 121, 10)}
        chain["1Y", 105] = 0.9
        fitted = gs.LocalVolatility(spot=100, rate=0.03, date="2025-02-10", calibrate=chain)
        heston = gs.Heston(spot=100, rate=0.03, v0=0.04, kappa=2, theta=0.04, xi=0.3, rho=-0.5)
        assets = {"A": gs.Asset(spot=100, calibrate=chain), "B": gs.Asset(spot=90, volatility=0.3)}
        market = {"model": gs.BlackScholes(rate=0.03, correlation=0.5), "assets": assets}
        swaptions = {"curve": CURVE, "model": gs.LiborMarketModel(calibrate={("1Y", "5Y"): 0.009})}
        sets = [gs.NettingSet(id="bank", cds={"5Y": 0.01}, collateral=gs.Collateral(threshold=1, own_threshold="inf"))]
        swaps = [SWAP, gs.BermudanSwaption(side="payer", expiry="1Y", tenor="2Y", strike="atm")]
        swaps.append(gs.Swaption(side="payer", expiry="1Y", tenor="5Y", strike="atm"))
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "market.txt").write_text("20250210 IR_SWAP/RATE/USD/SOFR/0D/1D/5Y 0.04")
        results = [
            gs.price(**swaptions, book=swaps, ladder=[1e-3], cash_flows=True, **short),
            gs.price(EXAMPLES / "scripts/autocallable.toml", **short),
            gs.price(model=heston, book=CALL, target_error=1, per_trade=True),
            gs.price(model=SHARE, book=CALL, **short),
            gs.price(model=fitted, book=CALL, spot_ladder=[0.1], volatility_ladder=[0.01], **short),
            gs.price(**market, book=CALL.replace(underlying=["A", "B"]), **short),
            gs.exposure(model=SHARE, book=[CALL, CALL], netting_sets=sets, new_trades="trade 2", dates=[0.5], paths=64),
            gs.calibrate(**swaptions, paths=64),
            gs.calibrate(model=fitted, paths=64),
            gs.calibrate(model=gs.Heston(spot=100, rate=0.03, calibrate=chain), paths=0),
            gs.calibrate(**market, paths=0),
            gs.curve(folder / "market.txt"),
        ]
        seen = set()
        for result in results:
            self.check_fields(result, seen)
        # Nor does a class declare a key that no result has.
        declared = {key for kind, _ in seen for key in typing.get_type_hints(kind) if not key.startswith("_")}
        self.assertEqual(declared, {key for _, key in seen})

    def test_mypy_refuses_each_typo_and_nothing_else(self):
        library("mypy")
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "typos.py").write_text(TYPOS)
        settings = "[mypy]\ncache_dir = /dev/null\n[mypy-numpy.*,pandas.*,torch.*,jax.*,xarray.*,cupy.*]\n"
        (folder / "mypy.ini").write_text(settings + "follow_imports = skip\nfollow_imports_for_stubs = true\n")
        done = subprocess.run([sys.executable, "-m", "mypy", "typos.py"], cwd=folder, capture_output=True, check=False)
        wrong = [number for number, line in enumerate(TYPOS.split("\n"), 1) if line.endswith("# wrong")]
        self.assertEqual([int(line) for line in re.findall(rb"typos.py:(\d+): error", done.stdout)], wrong, done.stdout)

    def test_an_estimate_is_a_number_that_keeps_its_error(self):
        price = gs.price(model=SHARE, book=CALL, paths=1024).price
        value = price.value
        self.assertEqual((price + 1, 2 / price, -price, price**2), (value + 1, 2 / value, -value, value**2))
        self.assertIs(type(sum([price, price])), float)
        self.assertTrue(9 < price < 10 and price == value and not price != value and {value: 1}[price])  # noqa: SIM202
        self.assertEqual((math.log(price), json.dumps(price)), (math.log(value), json.dumps(value)))
        self.assertEqual((f"{price:.2f}", f"{price}"), (f"{value:.2f}", f"{value:.8g} ± {price.error:.2g}"))
        np.testing.assert_array_equal(np.array([price, price]) * price, [value * value] * 2, strict=True)
        table = pd.DataFrame({"listed": [price, price]}).assign(filled=price)
        pd.testing.assert_frame_equal(table, pd.DataFrame({"listed": [value] * 2, "filled": value}))
        again = pickle.loads(pickle.dumps(price))
        self.assertEqual((float(again), again.error), (value, price.error))

    def test_an_estimate_that_the_first_release_pickled_keeps_its_value(self):
        fields = (
            b"X\x05\x00\x00\x00valueG@#\x00\x00\x00\x00\x00\x00X\x05\x00\x00\x00errorG?\xd0\x00\x00\x00\x00\x00\x00"
        )
        state = b"}(X\x05\x00\x00\x00_data}(" + fields + b"u" + fields + b"u"
        first = pickle.loads(b"\x80\x02cgridstride\nEstimate\n)\x81" + state + b"b.")
        self.assertEqual((float(first), first.error, str(first)), (9.5, 0.25, "9.5 ± 0.25"))
