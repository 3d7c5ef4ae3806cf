import json
import math
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

from command import CommandTest

QUICK = " --paths 1024"
SAVED = Path(__file__).with_name("equity_model_version_1.json")
EUROPEAN = '[[trade]]\ntype = "european"\nside = "put"\nstrike = 95\nexpiry = 1\n'


class Page(HTMLParser):
    """Has the rows of every table under each heading."""

    def __init__(self, text):
        super().__init__()
        self.sections, self.tag = {}, None
        self.feed(text)

    def handle_starttag(self, tag, _attributes):
        self.tag = tag
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, _tag):
        self.tag = None

    def handle_data(self, data):
        if self.tag == "h2":
            self.rows = self.sections[data] = []
        if self.tag in ("td", "th"):
            self.rows[-1][-1] += data


def number(cell):
    return float(cell.replace(",", "") or 0)


class EquityDesk(CommandTest):
    example = "equity_desk"

    def change_job(self, old, new):
        text = self.read("job.toml").decode()
        self.assertIn(old, text)
        self.write("job.toml", text.replace(old, new))

    def use_saved_model(self):
        self.run_command("calibrate job.toml --paths 0 -o model.json")
        self.change_job('calibrate = "chain.csv"', 'file = "model.json"')

    def test_calibrate_finds_the_smile_and_the_forwards_that_made_the_chain(self):
        fit = self.json("calibrate job.toml --paths 16384")
        (index,) = fit["assets"]
        self.assertEqual((index["name"], index["model"]["type"]), ("INDEX", "local-volatility"))
        for expiry in index["expiries"]:
            self.assertAlmostEqual(expiry["dividend_yield"], 0.013, delta=1e-4)
        forwards = {expiry["expiry"]: expiry["forward"] for expiry in index["expiries"]}
        for quote in fit["quotes"]:
            time, k = quote["expiry"], math.log(quote["strike"] / forwards[quote["expiry"]])
            theta = (0.18 - 0.03 * math.exp(-2 * time)) ** 2 * time
            x = 0.9 * k / math.sqrt(theta * (1 + theta))
            ssvi = math.sqrt(theta / 2 * (1 - 0.7 * x + math.sqrt((x - 0.7) ** 2 + 0.51)) / time)
            self.assertAlmostEqual(quote["model"], ssvi, delta=1e-3)
            self.assertEqual("simulated" in quote, 0.1 <= quote["delta"] <= 0.9)
        misses = [quote["simulated"]["value"] - quote["market"] for quote in fit["quotes"] if "simulated" in quote]
        self.assertAlmostEqual(fit["simulated_rms"], math.hypot(*misses) / math.sqrt(len(misses)))
        self.assertLess(fit["simulated_rms"], 0.0015)
        reasons = {quote["strike"]: quote["reason"] for quote in fit["left_out"]}
        self.assertIn("stale", reasons[4600])
        self.assertIn("convex", reasons[4400])

    def test_the_fit_is_shown_as_a_table_and_a_page(self):
        table = self.run_command("calibrate job.toml --paths 0 --report fit.html").stdout
        self.assertRegex(table, r"2025-12-19 +5,1\d\d\.\d\d +1\.30% +18 ")
        self.assertRegex(table, r"not convex.* 2025-12-19 +4400")
        self.assertNotIn("Simulated", table)
        header, first, *_ = Page(self.read("fit.html").decode()).sections["INDEX: Implied volatility"]
        self.assertAlmostEqual(number(first[header.index("100%")]), 15.9, delta=0.2)
        self.assert_refuses("calibrate job.toml --scheme euler", "--scheme", "equity")
        self.assert_refuses("calibrate job.toml -o chain.csv", "chain.csv")

    def test_a_saved_model_gives_the_same_bits(self):
        self.change_job("\nspot_ladder", "\n# ")
        self.change_job("\nvolatility_ladder", "\n# ")
        fresh = self.json("price job.toml" + QUICK)
        self.use_saved_model()
        self.change_job("spot = 5000\n", "")
        saved = self.json("price job.toml" + QUICK)
        self.assertEqual((saved["trades"], saved["greeks"]), (fresh["trades"], fresh["greeks"]))
        self.run_command("calibrate job.toml --paths 0 -o again.json")
        self.assertEqual(self.read("again.json"), self.read("model.json"))

    def test_a_saved_model_is_refused_on_another_day_or_curve(self):
        self.use_saved_model()
        self.write("sofr.csv", self.read("sofr.csv").decode().replace("4.20", "4.21"))
        self.assert_refuses("price job.toml", "model.json", "other rates")
        self.change_job("date = 2025-02-10", "date = 2025-02-11")
        self.assert_refuses("price job.toml", "model.json", "2025-02-10", "2025-02-11")
        self.write("alone.toml", '[model]\nfile = "model.json"\n' + EUROPEAN)
        self.assert_refuses("price alone.toml", "model.json", "[curve]")

    def test_a_model_keeps_the_zero_rates_of_its_table(self):
        rows = [f"{days}D,{strike},0.2,{rate}" for days, rate in ((182, 0.03), (365, 0.04)) for strike in (90, 110)]
        self.write("vols.csv", "\n".join(["expiry,strike,volatility,zero_rate", *rows]))
        self.write("fit.toml", '[model]\ntype = "black-scholes"\nspot = 100\ncalibrate = "vols.csv"\n' + EUROPEAN)
        self.write("saved.toml", '[model]\nfile = "model.json"\n' + EUROPEAN)
        self.run_command("calibrate fit.toml --paths 0 -o model.json")
        fresh, saved = (self.json(f"price {job}.toml" + QUICK) for job in ("fit", "saved"))
        self.assertEqual((saved["trades"], saved["greeks"]), (fresh["trades"], fresh["greeks"]))

    def test_version_1_still_loads(self):
        shutil.copy(SAVED, self.folder / "old.json")
        self.write("old.toml", '[model]\nfile = "old.json"\n[[asset]]\nname = "FLAT"\n' + EUROPEAN)
        price = self.json("price old.toml --paths 16384 --sampler sobol --greeks none")["price"]
        # This is Black's put, on the forward that the rate of 3% and the dividend of 2 in half a year give.
        self.assertAlmostEqual(price["value"], 5.0103, delta=0.01)
        self.write(
            "old.toml",
            '[model]\nfile = "old.json"\ncorrelation = 0\n'
            + "".join(f'[[asset]]\nname = "{name}"\n' for name in ("LOCAL", "HESTON")),
        )
        models = [asset["model"] for asset in self.json("calibrate old.toml --paths 0")["assets"]]
        stored = {asset["name"]: asset["model"] for asset in json.loads(SAVED.read_text())["assets"]}
        self.assertEqual(models, [stored["LOCAL"], stored["HESTON"]])

    def test_the_page_shows_the_risk_that_the_json_has(self):
        for name in "job.toml", "book.csv":
            self.write(name, self.read(name).decode().replace("BOLT", "<B&T>"))
        greeks = self.json("price job.toml --report risk.html" + QUICK)["greeks"]
        text = self.read("risk.html").decode()
        self.assertNotIn("<B&T>", text)
        self.assertIsNone(re.search(r"\b(nan|inf)\b", text))
        page = Page(text).sections
        for title in "Curve risk", "Spot ladder", "Volatility ladder", "INDEX: Local volatility", "INDEX: Fit":
            self.assertIn(title, page)
        self.assertEqual([row[0] for row in page["Greeks"][:4]], ["Asset", "INDEX", "ACME", "<B&T>"])
        for title, greek, scales in (
            ("Correlation risk", "correlation", {1: 1, 2: 1, 3: 1}),
            ("Gamma and cross-gamma", "cross_gamma", {1: 5000, 2: 120, 3: 85}),
        ):
            for (row, column), risk in zip([(1, 2), (1, 3), (2, 3)], greeks[greek], strict=True):
                self.assertEqual(page[title][row][column], page[title][column][row])
                expected = 0.01 * scales[row] * scales[column] * risk["value"]
                self.assertAlmostEqual(number(page[title][row][column]), expected, delta=0.51)
        cells = [number(cell) for row in page["Vega by expiry and strike"][1:] for cell in row[1:]]
        total = sum(quote["value"] for quote in greeks["vol_quotes"]) / 100
        self.assertAlmostEqual(sum(cells), total, delta=0.5 * len(cells))
