import csv
import re
from html.parser import HTMLParser
from pathlib import Path

from command import CommandTest

QUICK = "price job.toml --paths 64"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


class Desk(CommandTest):
    example = "desk"

    def setUp(self):
        super().setUp()
        # A few quotes are enough here, and quicker.
        vols = self.folder / "vols.csv"
        lines = vols.read_text().splitlines()
        vols.write_text("\n".join(lines[:2] + [line for line in lines if re.match("[124]Y,[12]Y", line)]))

    def test_a_saved_model_prices_as_a_fresh_calibration(self):
        fresh = self.json(QUICK)
        fit = self.json("calibrate job.toml -o model.json --paths 256")
        self.assertEqual(
            [q["label"] for q in fit["quotes"] + fit["smile"]], [q["label"] for q in fresh["greeks"]["vol_quotes"]]
        )
        self.assertLessEqual({"market", "model", "difference", "simulated"}, fit["quotes"][0].keys())
        job = self.folder / "job.toml"
        job.write_text(re.sub(r"calibrate =.*?\n\n", 'file = "model.json"\n\n', job.read_text(), flags=re.DOTALL))
        reloaded = self.json(QUICK)
        self.assertEqual([reloaded["price"], reloaded["greeks"]], [fresh["price"], fresh["greeks"]])

    def test_a_model_of_version_1_gives_back_its_quotes_by_simulation(self):
        self.write("model.json", (Path(__file__).parent / "model_version_1.json").read_text())
        self.write(
            "job.toml", 'curve = { file = "sofr.csv", index = "SOFR", date = 2025-02-10 }\nmodel.file = "model.json"'
        )
        quotes = self.json("calibrate job.toml --paths 16384")["quotes"]
        self.assertEqual([quote["market"] for quote in quotes], [0.0095, 0.0097, 0.0099, 0.0098])
        for quote in quotes:
            self.assertAlmostEqual(quote["simulated"]["value"], quote["model"], delta=5e-5)

    def test_a_book_of_swaps_needs_no_model_and_lists_its_cash_flows(self):
        self.write("job.toml", 'trades = "book.csv"\ncurve = { file = "sofr.csv", index = "SOFR", date = 2025-02-10 }')
        self.write("book.csv", "id,type,side,expiry,tenor,strike,notional\n=1+1,swap,payer,0,2Y,3%,2m|1m\n")
        result = self.json("price job.toml --cash-flows flows.csv --report risk.html")
        self.assertEqual([result["run"]["paths"], result["price"]["error"]], [0, 0])
        flows = list(csv.DictReader((self.folder / "flows.csv").read_text().splitlines()))
        self.assertEqual([float(flow["notional"]) for flow in flows], [2e6, 1e6, 2e6, 1e6])
        self.assertAlmostEqual(sum(float(flow["value"]) for flow in flows), result["price"]["value"], places=6)
        self.assertNotEqual(flows[0]["trade"][0], "=")

    def test_tables_are_per_basis_point(self):
        delta = self.json(QUICK)["greeks"]["parallel_delta"]
        shown = re.search(r"\nDV01 +(\S+)", self.run_command(QUICK).stdout)[1].replace(",", "")
        self.assertAlmostEqual(float(shown), delta["value"] / 1e4, delta=delta["error"] / 1e5)

    def test_the_report_is_one_page_in_which_names_stay_text(self):
        name = "<script>alert(1)</script> & <img src=x>"
        (self.folder / "book.csv").write_text(
            f"id,type,side,expiry,tenor,strike\n{name},bermudan,payer,2026-07-04,2Y,atm\n"
        )
        result = self.json(QUICK + " --report risk.html --ladder --per-trade")
        self.assertEqual(len(result["ladder"]), 9)
        self.assertEqual(result["trades"][0]["greeks"], result["greeks"])
        page = Page((self.folder / "risk.html").read_text())
        self.assertIn(name, page.texts)
        self.assertFalse(page.tags & {"script", "img", "link"} or page.attributes & {"src", "href"})
        self.assertLessEqual(
            {"Curve", "Calibration", "Curve risk", "Smiles", "Volatility risk", "Convergence", "Trades"},
            set(page.texts),
        )

    def test_an_overnight_curve_has_dates(self):
        pillars = self.json("curve sofr.csv --index sofr --date 2025-02-10")["pillars"]
        self.assertEqual([pillars[0]["tenor"], pillars[0]["date"]], ["1M", "2025-03-14"])
