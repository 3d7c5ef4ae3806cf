"""The forms of the result of `price` for an equity job with a market."""

import csv
import math
from statistics import NormalDist

from command import CommandTest

MODEL = '[model]\ntype = "black-scholes"\ndate = 2023-06-05\nrate = 0.03\n'
SHARE = "spot = 100\nvolatility = 0.2\n"
CALL = '[[trade]]\ntype = "european"\nside = "call"\nstrike = 100\nexpiry = 2024-06-04\n'
QUICK = "price market.toml --paths 4096 --device cpu"


def call(spot=100, volatility=0.2, rate=0.03):
    """Black and Scholes's price of CALL."""
    high = (math.log(spot / 100) + rate) / volatility + volatility / 2
    return spot * NormalDist().cdf(high) - 100 * math.exp(-rate) * NormalDist().cdf(high - volatility)


class EquityMarket(CommandTest):
    example = "equity"

    def assert_near(self, estimate, expected, within=1e-3):
        self.assertAlmostEqual(estimate["value"], expected, delta=4 * estimate["error"] + within)

    def rows(self):
        rows = csv.DictReader(self.read("risk.csv").decode().splitlines())
        return {(row["kind"], row["label"]): float(row["value"]) for row in rows if not row["trade"]}

    def test_an_asset_in_the_model_has_flat_greeks_and_a_named_one_its_own(self):
        self.write("market.toml", MODEL + SHARE + CALL)
        flat = self.json(QUICK)
        self.assert_near(flat["price"], call())
        self.assertEqual(flat["run"]["date"], "2023-06-05")
        self.write("market.toml", MODEL + '[[asset]]\nname = "A"\n' + SHARE + CALL)
        greeks = self.json(QUICK)["greeks"]
        (asset,) = greeks.pop("assets")
        self.assertEqual(greeks | asset, flat["greeks"] | {"name": "A"})
        self.assertNotIn("spot", greeks)

    def test_ladders_reprice_the_book(self):
        self.write("market.toml", MODEL.replace("date = 2023-06-05\n", "") + SHARE + CALL.replace("2024-06-04", "1"))
        result = self.json(QUICK + " --ladder -o risk.csv")
        self.assertEqual([len(result["spot_ladder"]), len(result["volatility_ladder"])], [10, 6])
        for rung in result["spot_ladder"]:
            self.assert_near(rung["change"], call(spot=100 * (1 + rung["shift"])) - call())
        for rung in result["volatility_ladder"]:
            self.assert_near(rung["change"], call(volatility=0.2 + rung["shift"]) - call())
        self.assertEqual(self.rows()["spot_ladder", "-0.2"], result["spot_ladder"][0]["change"]["value"])
        self.assertRegex(self.run_command(QUICK + " --ladder").stdout, r"Spot shift +Price change +Error\n-20% +-7\.")

    def test_names_stay_text_and_many_assets_are_cut_short(self):
        names = ["@SUM(1,2)", "B\\u001b", "C", "D", "E", "F"]
        assets = "".join(f'[[asset]]\nname = "{name}"\n{SHARE}' for name in names)
        listed = ", ".join(f'"{name}"' for name in names)
        basket = f"underlying = [{listed}]\nweights = [0.3, 0.3, 0.01, 0.13, 0.13, 0.13]\n"
        self.write("market.toml", MODEL + "correlation = 0.5\n" + assets + CALL + basket)
        greeks = self.json(QUICK + " -o risk.csv")["greeks"]
        rows = self.rows()
        self.assertEqual(rows["asset_spot", "'@SUM(1,2)"], greeks["assets"][0]["spot"]["value"])
        self.assertEqual(rows["asset_gamma", "B\\x1b"], greeks["assets"][1]["gamma"]["value"])
        pairs = [value for (kind, _), value in rows.items() if kind == "correlation"]
        self.assertEqual(pairs, [pair["value"] for pair in greeks["correlation"]])
        table = self.run_command(QUICK).stdout
        self.assertNotIn("\x1b", table + self.read("risk.csv").decode())
        self.assertIn("largest 5 of 6 assets", table)
        self.assertNotIn("C: spot", table)
        self.assertIn("C: spot", self.run_command(QUICK + " --full").stdout)

    def test_risk_by_quote_is_per_basis_point_and_per_point_in_the_table(self):
        self.write("zero.csv", "tenor,zero rate\n365D,0.03\n")
        self.write("quotes.csv", "expiry,strike,volatility\n1Y,95,0.2\n1Y,100,0.2\n1Y,105,0.2\n")
        curve = '[curve]\nfile = "zero.csv"\nindex = "ESTR"\ncompounding = "continuous"\n'
        self.write("market.toml", curve + MODEL.replace("rate = 0.03", 'spot = 100\ncalibrate = "quotes.csv"') + CALL)
        result = self.json(QUICK)
        self.assert_near(result["greeks"]["curve_quotes"][0], (call(rate=0.031) - call(rate=0.029)) / 0.002, 0.01)
        self.assertEqual([result["calibration"]["quotes_used"], result["calibration"]["left_out"]], [3, []])
        lines = self.run_command(QUICK).stdout.splitlines()
        for heading, key, unit in ("DV01 per bp", "curve_quotes", 1e-4), ("Vega per point", "vol_quotes", 1e-2):
            first = lines[next(k for k, line in enumerate(lines) if heading in line) + 1]
            self.assertAlmostEqual(float(first.split()[-2]) / unit / result["greeks"][key][0]["value"], 1, delta=0.01)
        self.assert_refuses(QUICK + " -o quotes.csv", "quotes.csv")
