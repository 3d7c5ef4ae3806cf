import re
from html.parser import HTMLParser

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
        vols.write_text("\n".join(",".join(line.split(",")[:4]) for line in lines[:2] + lines[6:10]))

    def test_a_saved_model_prices_as_a_fresh_calibration(self):
        fresh = self.json(QUICK)
        fit = self.json("calibrate job.toml -o model.json --paths 256")
        self.assertEqual([q["label"] for q in fit["quotes"]], [q["label"] for q in fresh["greeks"]["vol_quotes"]])
        self.assertLessEqual({"market", "model", "difference", "simulated"}, fit["quotes"][0].keys())
        job = self.folder / "job.toml"
        job.write_text(re.sub(r"calibrate =.*?\n\n", 'file = "model.json"\n\n', job.read_text(), flags=re.DOTALL))
        reloaded = self.json(QUICK)
        self.assertEqual([reloaded["price"], reloaded["greeks"]], [fresh["price"], fresh["greeks"]])

    def test_tables_are_per_basis_point(self):
        delta = self.json(QUICK)["greeks"]["parallel_delta"]
        shown = re.search(r"\nDV01 +(\S+)", self.run_command(QUICK).stdout)[1].replace(",", "")
        self.assertAlmostEqual(float(shown), delta["value"] / 1e4, delta=delta["error"] / 1e5)

    def test_the_report_is_one_page_in_which_names_stay_text(self):
        name = "<script>alert(1)</script> & <img src=x>"
        (self.folder / "book.csv").write_text(
            f"id,type,side,expiry,tenor,strike\n{name},swaption,payer,2026-07-04,2Y,atm\n"
        )
        result = self.json(QUICK + " --report risk.html --ladder --per-trade")
        self.assertEqual(len(result["ladder"]), 9)
        self.assertEqual(result["trades"][0]["greeks"], result["greeks"])
        page = Page((self.folder / "risk.html").read_text())
        self.assertIn(name, page.texts)
        self.assertFalse(page.tags & {"script", "img", "link"} or page.attributes & {"src", "href"})
        self.assertLessEqual(
            {"Curve", "Calibration", "Curve risk", "Volatility risk", "Convergence", "Trades"}, set(page.texts)
        )

    def test_an_overnight_curve_has_dates(self):
        pillars = self.json("curve sofr.csv --index sofr --date 2025-02-10")["pillars"]
        self.assertEqual([pillars[0]["tenor"], pillars[0]["date"]], ["1M", "2025-03-14"])
