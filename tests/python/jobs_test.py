import ctypes.util
import dataclasses
import datetime
import doctest
import pickle
import subprocess
import tempfile
import tomllib
from pathlib import Path

import gridstride as gs
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from support import COMMAND, EXAMPLES, Quiet, command, library

SHARE = {"type": "black-scholes", "spot": 100, "rate": 0.03, "volatility": 0.2}
CALL = {"type": "european", "side": "call", "expiry": 1, "strike": 100}


def numbers(document):
    return {key: value for key, value in document.items() if key not in ("run", "calibration")}


class Jobs(Quiet):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_a_file_and_its_objects_give_the_commands_bits(self):
        for name in "rates", "equity", "desk":
            file = EXAMPLES / name / "job.toml"
            expected = numbers(command("price", file, "--paths", 512, "--seed", 2**63 + 1))
            self.assertEqual(numbers(gs.price(file, paths=512, seed=2**63 + 1).to_dict()), expected)
            job = tomllib.loads(file.read_text())
            job["trades"] = pd.read_csv(file.with_name(job["trades"]))
            if "curve" in job:
                job["curve"]["file"] = pd.read_csv(
                    file.with_name(job["curve"]["file"]), comment="#", skiprows=int(name == "desk")
                )
            if name == "desk":
                job["curve"]["fixings"] = pd.read_csv(
                    file.with_name("fixings.csv"), skiprows=1, index_col=0, parse_dates=True
                )
                job["model"]["calibrate"] = (
                    pd.read_csv(file.with_name("vols.csv"), skiprows=1, index_col=[0, 1]).astype(str) + "bp"
                )
            self.assertEqual(numbers(gs.price(job, paths=512.0, seed=2**63 + 1).to_dict()), expected)

    def test_a_book_may_be_of_any_plain_objects(self):
        trade = dataclasses.make_dataclass("Trade", [*CALL, "notional", "id"])(
            **CALL, notional=np.float32(1.125), id="# 1"
        )
        frame = pd.DataFrame([CALL | {"notional": 1.125, "dates": pd.NA}], index=["# 1"])
        found = [gs.price(model=SHARE, book=book, paths=99).trades for book in ([trade], frame, iter([vars(trade)]))]
        self.assertEqual(found, [found[0]] * 3)
        self.assertAlmostEqual(found[0][0].closed_form.price, 1.125 * 9.4134, 3)
        asian = CALL | {"type": "asian", "dates": 2, "fixings": [97.25, 101]}
        prices = [gs.price(model=SHARE, book=book, paths=99).price for book in ([asian], pd.DataFrame([asian]))]
        self.assertEqual(*prices)

    def test_what_pandas_makes_keeps_its_meaning(self):
        book = pd.read_csv(EXAMPLES / "equity/book.csv")
        books = book, book.to_dict("records"), book.rename(columns={"id": "trade_id"}).set_index("trade_id")
        found = [gs.price(EXAMPLES / "equity/job.toml", book=each, paths=64).trades for each in books]
        self.assertEqual(found, [found[0]] * 3)
        for year in np.timedelta64(12, "M"), np.timedelta64(365, "D"), pd.Timedelta(days=365):
            self.assertAlmostEqual(
                gs.price(model=SHARE, book=[CALL | {"expiry": year}], paths=9).closed_form.price, 9.4134, 4
            )
        day = {"date": "2025-02-10", "index": "ESTR"}
        self.assertEqual(gs.curve(pd.Series([0.15], ["1Y"], name="rate (%)"), **day).pillars[0].quote, 0.0015)
        self.assert_refused("earlier line", gs.curve, pd.Series([0.01, 0.02], ["1Y", "1Y"]), **day)
        turned = pd.Series([0.009], pd.MultiIndex.from_tuples([("1Y", "3Y")], names=["tenor", "expiry"]))
        fit = gs.calibrate(curve=day | {"file": {"5Y": 0.03}}, model={"calibrate": turned}, paths=0)
        self.assertEqual(fit.quotes[0].label, "3Yx1Y")

    def test_an_equity_market_keeps_the_labels_of_pandas(self):
        model = {"type": "black-scholes", "date": datetime.date(2023, 6, 5), "rate": 0.03}
        asian = {"type": "asian", "side": "call", "strike": 150, "underlying": ["A", "B", "C"]}
        asian["schedule"] = ["2023-05-05", "2023-05-19", "2023-09-05"]
        shares = [{"name": name, "spot": 100 - 25 * k, "volatility": 0.2 + k / 10} for k, name in enumerate("ABC")]
        shares[0]["dividends"] = [{"date": "2023-07-05", "amount": 2}]
        matrix = [[1, 0.5, 0.2], [0.5, 1, -0.1], [0.2, -0.1, 1]]
        settings = {"paths": 256, "spot_ladder": [0.1], "per_trade": True}
        book = [asian | {"weights": [1, 0.5, 0.25], "fixings": [150, 151]}]
        expected = gs.price(model=model | {"correlation": matrix}, assets=shares, book=book, **settings)

        shares[0]["dividends"] = pd.Series([2.0], pd.to_datetime(["2023-07-05"]))
        model["correlation"] = pd.DataFrame(matrix, list("ABC"), list("ABC")).loc[list("CAB"), list("BCA")]
        closes = {"A": [100, 101], "B": 75, "C": 50}
        model["closes"] = pd.DataFrame(closes, pd.to_datetime(["2023-05-05", "2023-05-19"]))
        asian["weights"] = pd.Series({"C": 0.25, "A": 1, "B": 0.5})
        for book in [asian], pd.DataFrame([asian]):
            result = gs.price(model=model, assets=pd.DataFrame(shares).set_index("name"), book=book, **settings)
            self.assertEqual(numbers(result.to_dict()), numbers(expected.to_dict()))
        delta = result.greeks.assets[1].spot.value
        self.assertEqual(result.to_pandas("assets").spot["B"], delta)
        self.assertEqual(result.to_pandas("greeks").value["spot", "B"], delta)
        self.assertAlmostEqual(result.to_pandas().spot_B.sum(), delta, 5)
        self.assertEqual(result.to_pandas("spot_ladder").change[0.1], result.spot_ladder[0].change.value)

    def test_an_equity_calibration_stands_for_its_saved_model(self):
        quotes = {(expiry, strike): 0.3 - strike / 1000 for expiry in ("6M", "1Y") for strike in range(80, 121, 10)}
        model = {"type": "local-volatility", "spot": 100, "rate": 0.03, "calibrate": quotes}
        fit = gs.calibrate(model=model, paths=0)
        assert_allclose(fit.to_pandas().model, list(quotes.values()), atol=1e-3)
        self.assertIn("Local volatility", fit.to_html())
        fresh, saved = (gs.price(model=each, book=[CALL], paths=1024) for each in (model, {"file": fit}))
        self.assertEqual((saved.price, saved.greeks), (fresh.price, fresh.greeks))

    def test_a_chain_may_be_a_frame_or_a_dictionary(self):
        quotes = {(expiry, strike): 0.2 for expiry in ("6M", "1Y") for strike in range(80, 121, 10)}
        rows = pd.DataFrame([(*key, each) for key, each in quotes.items()], columns=["Maturity", "Strike", "Vol"])
        share = {"name": "A", "spot": 100}
        model = {"type": "black-scholes", "rate": 0.03}
        for chain in quotes, pd.Series(quotes), rows:
            flat = gs.price(model=model | share | {"calibrate": chain}, book=[CALL], paths=4096, greeks="none")
            named = gs.price(model=model, assets=[share | {"calibrate": chain}], book=[CALL], paths=4096, greeks="none")
            self.assertAlmostEqual(flat.price.value, 9.4134, delta=4 * flat.price.error + 1e-3)
            self.assertEqual((flat.price, flat.calibration.rms), (named.price, named.calibration.assets[0].rms))

    def test_given_draws_are_replayed(self):
        draws = self.random.normal(size=(50, 1))
        result = gs.price(model=SHARE, book=[CALL], precision="f64", simulation={"normals": draws})
        paid = np.exp(-0.03) * np.maximum(100 * np.exp(0.01 + 0.2 * draws) - 100, 0)
        self.assertAlmostEqual(float(result.price), paid.mean(), 9)

    def test_results_convert_and_pickle(self):
        result = gs.price(EXAMPLES / "rates/job.toml", paths=256, per_trade=True, ladder=[-1e-3, 1e-3])
        trades, greeks = result.to_pandas(), result.to_pandas("greeks")
        assert_allclose(trades.price.sum(), result.price.value, rtol=1e-6)
        assert_allclose(trades.parallel_delta.sum(), greeks.loc["curve_quotes"].value.sum(), rtol=1e-4)
        self.assertEqual(greeks.loc["forwards", 3].error, result.greeks.forwards[3].error)
        self.assertEqual(list(result.to_pandas("ladder").index), [-1e-3, 0, 1e-3])
        again = pickle.loads(pickle.dumps(result))
        self.assertEqual((again, again.to_html(), str(again)), (result, result.to_html(), str(result)))
        self.assertTrue(gs.price(model=SHARE, book=[CALL], paths=9, greeks="none").greeks.to_pandas().empty)

    def test_a_fit_stands_for_its_file(self):
        quotes = {"index": "SOFR", "date": datetime.date(2025, 2, 10), "file": {"1Y": 0.042, "5Y": "4%", "10Y": 0.041}}
        volatilities = {(expiry, tenor): 0.009 for expiry in ("1Y", "2Y") for tenor in ("1Y", "5Y")}
        model = {"calibrate": volatilities, "displacement": 0.03}
        fit = gs.calibrate(curve=quotes, model=model, paths=0)
        assert_allclose(fit.to_pandas().model, 0.009, atol=1e-4)
        fit.save(self.folder / "model.json")
        book = [{"type": "swaption", "side": "payer", "expiry": "1Y", "tenor": "5Y", "strike": "atm"}]
        models = model, {"file": fit}, {"file": self.folder / "model.json"}
        prices = [gs.price(curve=quotes, model=each, book=book, paths=64).price for each in models]
        self.assertEqual(prices, [prices[0]] * 3)
        curve = pickle.loads(pickle.dumps(gs.curve(pd.Series(quotes["file"]), date=quotes["date"], index="SOFR")))
        self.assertAlmostEqual(curve.discount(curve.pillars[1].time), curve.to_pandas().discount["5Y"], 14)

    def test_a_euribor_swap_gives_its_cash_flows_and_its_curve_pickles(self):
        quotes = pd.DataFrame({"index": ["ESTR", "EURIBOR6M"], "tenor": "5Y", "rate": [0.02, 0.025]})
        swap = {"type": "swap", "side": "payer", "expiry": 0, "tenor": "2Y", "strike": 0.01, "index": "EURIBOR6M"}
        curve = {"file": quotes, "index": "ESTR", "date": "2025-02-10"}
        result = gs.price(curve=curve, book=pd.DataFrame([swap | {"notional": [2, 1]}]), cash_flows=True)
        flows = result.to_pandas("cash_flows")
        self.assertEqual(list(flows.notional), [2, 1, 2, 2, 1, 1])
        self.assertAlmostEqual((flows.amount * flows.discount).sum(), result.price.value, 12)
        projection = gs.curve(quotes, index="EURIBOR6M", date="2025-02-10")
        self.assertAlmostEqual(pickle.loads(pickle.dumps(projection)).discount(3), projection.discount(3), 14)

    def test_a_curve_with_futures_pickles_and_so_does_one_of_the_first_release(self):
        market = self.folder / "market.txt"
        market.write_text(
            "20250210 OI_FUTURE/PRICE/USD/2025-06/CME/3M 95.7\n20250210 IR_SWAP/RATE/USD/SOFR/0D/1D/365D 0.04"
        )
        curve = gs.curve(market, futures_volatility="100bp")
        self.assertEqual(pickle.loads(pickle.dumps(curve)).discount(0.7), curve.discount(0.7))
        first = pickle.loads(
            b"\x80\x02cgridstride._native\nCurve\n)\x81X\x00\x00\x00\x00X\n\x00\x00\x002024-01-02"
            b"]G?\xe0\x00\x00\x00\x00\x00\x00G?\xb0\x00\x00\x00\x00\x00\x00\x86a\x87b."
        )
        self.assertAlmostEqual(first.discount(0.5), 1 / (1 + 0.5 / 16), 14)

    def test_a_frame_has_the_checks_and_the_layout_of_a_file(self):
        book = pd.DataFrame([CALL | {"Face": 2.0}, CALL | {"Face": None}])
        self.assert_refused("unknown column 'Face'", gs.price, model=SHARE, book=book)
        layout = {"trades": {"columns": {"notional": "Face"}}}
        self.assert_refused("notional is missing", gs.price, model=SHARE, book=book, layout=layout)
        self.assert_refused("notional is missing", gs.price, model=SHARE, book=[CALL | {"notional": float("nan")}])
        doubled = gs.price(model=SHARE, book=book[:1], layout=layout, paths=64)
        self.assertEqual(doubled.price, gs.price(model=SHARE, book=[CALL | {"notional": 2}], paths=64).price)
        self.assertEqual(doubled.to_dict()["warnings"], [])

    def test_errors_name_their_cause_and_doubts_warn(self):
        self.assert_refused("did you mean 'volatility'", gs.price, model=SHARE | {"volatilty": 1}, book=[CALL])
        self.assert_refused(r"\[\[trade\]\] 2.*strike", gs.price, model=SHARE, book=[CALL, CALL | {"strike": "high"}])
        self.assert_refused("finite", gs.price, model=SHARE | {"rate": float("nan")}, book=[CALL])
        self.assert_refused("absent.toml", gs.price, "absent.toml")
        self.assert_refused("cannot hold a object", gs.price, model=SHARE | {"rate": object()})
        loop = {}
        loop["model"] = loop
        self.assert_refused("nested", gs.price, loop)
        with self.assertWarnsRegex(gs.GridstrideWarning, "has no dates") as caught:
            gs.price(model=SHARE, book=pd.DataFrame([CALL | {"notional": 1, "dates": 12}]), paths=9)
        self.assertEqual(caught.filename, __file__)

    def test_a_flow_has_the_variables_of_the_commands_file(self):
        xarray = library("xarray")
        library("scipy")
        if not ctypes.util.find_library("netcdf"):
            self.skipTest("there is no netCDF")
        for members in 1, 2:
            job = self.folder / "job.toml"
            job.write_text(
                "domain = {points = [16, 24], size = [3, 5]}\ninitial.random.peak = 4\nscalar.gradient_y = 1\n"
                f"time.end = 0.2\noutput.every = 0.1\nphysics.viscosity = 0.05\nsimulation.members = {members}\n"
            )
            expected = command("flow", job, "-o", self.folder / f"{members}.nc")
            result = gs.flow(job)
            self.assertEqual(result.energy, expected["energy"])
            xarray.testing.assert_equal(result.to_xarray(), xarray.load_dataset(self.folder / f"{members}.nc"))
            self.assertEqual(result.to_pandas().energy.loc[0.2].mean(), result.energy)

    def test_checkpoints_pass_between_python_and_the_command(self):
        np.save(self.folder / "start.npy", start := self.random.normal(size=(16, 16)))
        job = self.folder / "job.toml"
        job.write_text("initial.file = 'start.npy'\nphysics.viscosity = 0.1\ntime = {end = 0.5, step = 0.0625}\n")
        flow = gs.Flow(job, vorticity=start)
        flow.advance(0.5, steps=3)
        self.assertEqual(flow.diagnostics().steps, 3)
        flow.read(out=start)
        flow.save(saved := self.folder / "run.checkpoint")
        flow.advance(0.5)
        assert_array_equal(gs.flow(job, resume=saved).vorticity, flow.read())
        command("flow", job, "--resume", "--checkpoint", saved, "--final", self.folder / "end.npy")
        assert_array_equal(np.load(self.folder / "end.npy"), flow.read())
        self.assert_refused("viscosity", gs.Flow, job, resume=saved, physics={"viscosity": 1})

    def test_a_scene_may_be_a_file_or_objects(self):
        picture = gs.render(EXAMPLES / "render/box.toml", size=(8, 6), samples=2, passes=["depth"])
        pickle.loads(pickle.dumps(picture)).save(self.folder / "own.npy")
        command("render", EXAMPLES / "render/box.toml", "--size", "8x6", "--samples", 2, "-o", self.folder / "box.npy")
        for file in "own.npy", "box.npy":
            assert_array_equal(picture.radiance, np.load(self.folder / file))
        self.assertEqual(picture.passes["depth"].shape, (6, 8))
        lamp = {"vertices": np.array([[0, -9, 0], [0, 9, 0], [9, 0, 0]]), "triangles": [[0, 1, 2]]}
        lamp["material"] = {"color": 0, "emission": [1, 2, 3]}
        radiance = gs.render(mesh=[lamp], camera={"from": (0, 0, 5)}, size=(2, 1), samples=4).radiance
        assert_array_equal(radiance, [[[0, 0, 0], [1, 2, 3]]])
        self.assert_refused("vertex 3", gs.render, mesh=[lamp | {"triangles": [[0, 1, 3]]}])
        for colors in np.full((3, 3), [0.2159, 0.5029, 1]), np.full((3, 4), [128, 188, 255, 255], np.uint8):
            painted = lamp | {"colors": colors, "material": {}}
            shown = gs.render({"mesh": [painted]}, camera={"from": (0, 0, 5)}, size=(2, 1), sky={"color": 1})
            np.testing.assert_allclose(shown.radiance[0, 1], [0.2159, 0.5029, 1], atol=1e-4)
        dark = gs.render(EXAMPLES / "render/vase.obj", sky={"color": 0}, size=(4, 4), samples=1)
        self.assertEqual(dark.radiance.max(), 0)

    def test_the_machine_is_described_and_measured(self):
        self.assertEqual(gs.devices().cpu.name, command("devices")["cpu"]["name"])
        result = gs.probe("accuracy", memory_bytes=1 << 20)
        self.assertEqual(result.to_pandas().value["accuracy", "Sum of tenths, exact"], 0)
        self.assertEqual(gs.bench("sum", repeats=3, memory_bytes=1 << 20).solvers[0].solver, "sum")

    def test_the_package_ships_its_documents_types_and_command(self):
        for name in gs.__all__:
            self.assertTrue(getattr(gs, name).__doc__, name)
        for module in gs._pricing, gs._formulas:
            self.assertEqual(doctest.testmod(module).failed, 0)
        for file in "py.typed", "_native.pyi":
            self.assertTrue(Path(gs.__file__).with_name(file).exists())
        self.assertIn(gs.__version__, subprocess.check_output([COMMAND, "--version"], text=True))
