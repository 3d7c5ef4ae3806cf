"""Scripted trades in jobs and books, and their reports. With no interest, a script that pays a term shows its value."""

import csv
import json

from command import EXAMPLES, CommandTest

QUICK = "price job.toml --device cpu --greeks none --paths 256"
SHARES = """
[model]
type = "black-scholes"
date = 2025-02-10
rate = 0
correlation = 0
[[asset]]
name = "7203"
spot = 100
volatility = 0.2
[[asset]]
name = "B"
spot = 50
volatility = 0.2
"""
SOFR = f"""
[curve]
file = "{EXAMPLES / "desk/sofr.csv"}"
index = "SOFR"
date = 2025-02-10
[model]
volatility = 0.15
displacement = 0.02
"""
GRID = "[curve]\nforwards = 0.04\n[model]\nperiods = 8\naccrual = 0.25\nvolatility = 0.2\n"
CALL = "[[trade]]\ntype = 'european'\nside = 'call'\nexpiry = 1\nstrike = 50\nunderlying = 'B'\n"
EACH_DATE = "for t in dates:\n    pay(1, t)\n"


class ScriptCase(CommandTest):
    example = "scripts"

    def job(self, script, keys="", market=SHARES):
        self.write("a.payoff", script)
        self.write("job.toml", f"{market}[[trade]]\ntype = 'script'\nscript = 'a.payoff'\n{keys}\n")

    def book(self, text, market=SHARES):
        self.write("book.csv", text)
        self.write("job.toml", f"trades = 'book.csv'\n{market}")

    def assert_prices(self, *expected):
        result = self.json(QUICK)
        for trade, price in zip(result["trades"], expected, strict=True):
            self.assertAlmostEqual(trade["price"]["value"], price, delta=1e-6 * abs(price))
        return result


class ScriptedTrades(ScriptCase):
    def test_terms_are_numbers_flags_dates_names_and_lists(self):
        terms = (
            "a = '4.5%', b = '25bp', on = true, off = false, day = 2026-02-10, text = '2027-02-10', tenor = '18M', "
            "name = '7203', number = 7203, rows = [[1, 2], ['3']], none = [], cap = inf"
        )
        amounts = {
            "min(a + b, cap)": 0.0475,
            "1 if on and not off else 2": 1,
            "day + 10 * text + 100 * tenor": 171,
            "spot(name, 0) + number": 7303,
            "rows[0][1] + rows[1][0] + len(none)": 5,
        }
        self.job("".join(f"pay({amount}, {t})\n" for t, amount in enumerate(amounts, 1)), f"terms = {{ {terms} }}")
        flows = self.json(QUICK)["trades"][0]["expected_cash_flows"]
        for flow, amount in zip(flows, amounts.values(), strict=True):
            self.assertAlmostEqual(flow["value"]["value"] / amount, 1, 5)

    def test_schedules(self):
        for market, schedule, expected in [
            (SHARES, "first = 2025-05-10, last = 2025-11-10, frequency = '3M', calendar = 'nyse'", "05-12 08-11 11-10"),
            (SHARES, "last = 2025-02-18, frequency = 'daily', calendar = 'nyse'", "02-11 02-12 02-13 02-14 02-18"),
            (SOFR, "first = 2025-05-31, last = 2025-11-30, frequency = 'quarterly'", "05-30 08-29 11-28"),
            (SOFR, "first = 0.25, last = 0.75, frequency = '3M'", [0.25, 0.5, 0.75]),
            (GRID, "last = 1, count = 4", [0.25, 0.5, 0.75, 1]),
            (GRID, "first = '6M', last = '18M', count = 3", [0.5, 1, 1.5]),
        ]:
            with self.subTest(schedule):
                self.job(EACH_DATE, f"terms.dates = {{ {schedule} }}", market)
                flows = self.json(QUICK)["trades"][0]["expected_cash_flows"]
                if isinstance(expected, str):
                    self.assertEqual(" ".join(flow["date"][5:] for flow in flows), expected)
                else:
                    self.assertEqual([flow["time"] for flow in flows], expected)

    def test_fixings_in_any_layout_come_before_the_closes(self):
        self.write("closes.csv", "date,7203,B\n2025-02-07,91,41\n")
        market = SHARES.replace("rate = 0", "rate = 0\ncloses = 'closes.csv'")
        for fixings, price in {
            "{}": 91041,
            "{ 7203 = { 2025-02-07 = 98 } }": 98041,
            "{ 2025-02-07 = { 7203 = 98, B = 48 } }": 98048,
            "[{ name = 'B', date = 2025-02-07, value = 48 }]": 91048,
            "[{ date = 2025-02-07, 7203 = 98, B = 48 }]": 98048,
            "{ B = [[2025-02-07, 48]] }": 91048,
            "'7203=2025-02-07=98|B=7 Feb 2025=48'": 98048,
        }.items():
            with self.subTest(fixings):
                keys = f"terms.t = 2025-02-07\nfixings = {fixings}"
                self.job("pay(1000 * spot('7203', t) + spot('B', t), 1)", keys, market)
                self.assert_prices(price)

    def test_past_rates_and_a_position(self):
        keys = "notional = '2m'\nposition = 'sell'\nfixings = { rate = { '-0.1' = '3%' }, 10y = { '-0.1' = 0.05 } }"
        self.job("pay(swap_rate(-0.1, 10) - rate(-0.1, -0.1, 0.15), 0.25)", keys, GRID)
        self.assert_prices(-2e6 * 0.02 / 1.01)

    def test_a_book_names_scripts_from_its_own_folder(self):
        (self.folder / "desk").mkdir()
        self.write("desk/a.payoff", "for t in dates:\n    pay(coupon, t)\n")
        self.write(
            "desk/book.csv",
            "id,type,script,terms,notional\n"
            "a,script,a.payoff,coupon=4; dates=0.5|1.0,1\n"
            "b,script,a.payoff,coupon=2.5%; dates=[13/01/2026],$200\n"
            'c,script,a.payoff,"{ coupon = 1, dates = { last = 1, count = 12 } }",-1\n'
            'd,script,a.payoff,"{""coupon"": 3, ""dates"": [""2026-01-13""]}",1\n',
        )
        self.write("job.toml", f"trades = 'desk/book.csv'\n{SHARES}")
        self.assert_prices(8, 5, -12, 3)
        self.assert_refuses(QUICK + " -o desk/a.payoff", "a.payoff")

    def test_a_book_mixes_scripts_with_other_trades(self):
        self.write("a.payoff", "pay(x, 1)")
        self.book(
            "type;side;expiry;strike;underlying;script;terms\neuropean;call;0;40,5;B;;\nscript;;1;;;a.payoff;x=1,250\n"
        )
        (warning,) = self.assert_prices(9.5, 1.25)["warnings"]
        self.assertIn("the type script has no expiry", warning)

    def test_a_script_in_the_job_has_the_jobs_lines(self):
        trade = "[[trade]]\ntype = 'script'\nscript.text = '" + "''\nx = 2\npay({}, 1)\n''" + "'\n"
        self.write("job.toml", trade.format("x") + SHARES)
        self.assert_prices(2)
        self.write("job.toml", trade.format("y") + SHARES)
        self.assert_refuses(QUICK, "job.toml:5")

    def test_what_is_wrong_or_unused_is_refused(self):
        for keys, words in {
            "side = 'put'": "the type script has no side",
            "terms = [1]": "terms must be a table",
            "terms.x = nan": "term 'x'",
            "terms.x = '10m'": "months or millions",
            "terms.x = '1.2.3.4'": "is not a number",
            "terms.x = '01/02/2026'": "month first",
            "terms.x = 'x=1'\nfixings = 'closes.csv'": "is a file",
            "terms.x = { last = 1, frequncy = '3M' }": "did you mean 'frequency'",
            "terms.x = { last = 1, count = 1e9 }": "count is",
            "terms.x = { first = 2, last = 1, frequency = '3M' }": "its first is after its last",
            "fixings = [98, 99, 100, 101]": "needs a date or negative years",
            "fixings = { B = { 2025-03-01 = 50 } }": "after today",
            "fixings = { C = { 2025-02-07 = 50 } }": "none of the job's assets",
            "fixings = [['B', -1, 50], ['B', -1, 51]]": "given twice",
        }.items():
            with self.subTest(keys):
                self.job("pay(1, 1)", keys)
                self.assert_refuses(QUICK, "job.toml:", words)
        self.write("a.payoff", "#" * 2**20 + "\npay(1, 1)")
        self.book("type,script\nscript,a.payoff\n")
        self.assert_refuses(QUICK, "a.payoff", "limit")
        self.write("job.toml", SHARES + CALL + "terms.x = 1")
        self.assert_refuses(QUICK, "terms goes with the type script")
        self.book("type,side,expiry,tenor,strike,script\nswap,payer,0,1,4%,a.payoff\n", GRID)
        self.assert_refuses(QUICK, "book.csv:2", "script goes with the type script")
        self.book("type,script\nscript,absent.payoff\n")
        self.assert_refuses(QUICK, "book.csv:2", "absent.payoff: cannot open it")


class ExpectedCashFlows(ScriptCase):
    def rows(self, name):
        return list(csv.DictReader(self.read(name).decode().splitlines()))

    def test_every_report_has_them(self):
        script = "for t in dates:\n    pay(spot('B', t), t)\n"
        self.job(script, "id = '=<b>'\nterms.dates = { last = 2026-02-10, frequency = '1M' }", SHARES + CALL)
        result = self.json(QUICK + " --cash-flows flows.csv --report risk.html")
        self.assertNotIn("expected_cash_flows", result["trades"][0])
        self.assertIn("only scripted trades", result["warnings"][0])
        last = result["trades"][1]["expected_cash_flows"][-1]
        self.assertEqual((last["time"], last["date"], last["ending"]["value"]), (1, "2026-02-10", 1))

        row = self.rows("flows.csv")[-1]
        self.assertEqual((row["trade"], row["kind"], row["date"]), ("'=<b>", "expected", "2026-02-10"))
        self.assertEqual({"value": json.loads(row["value"]), "error": json.loads(row["value_error"])}, last["value"])
        self.run_command(QUICK + " -o risk.csv")
        row = [row for row in self.rows("risk.csv") if row["kind"] == "cash_flow_amount"][-1]
        self.assertEqual((row["label"], row["trade"]), ("2026-02-10", "'=<b>"))
        self.assertEqual(float(row["value"]), last["amount"]["value"])

        page = self.read("risk.html").decode()
        self.assertIn("Expected cash flows", page)
        self.assertNotIn("=<b>", page)
        self.assertRegex(self.run_command(QUICK).stdout, r"2025-08-10 .*\n5 more .*\n2026-02-10 ")
        self.assertIn("\n2025-09-10 ", self.run_command(QUICK + " --full").stdout)

    def test_they_stand_beside_a_swaps_payments(self):
        swap = "[[trade]]\ntype = 'swap'\nside = 'payer'\nexpiry = 0\ntenor = 1\nstrike = 0.04\n"
        self.job(EACH_DATE, "terms.dates = [2026-02-10]", SOFR + swap)
        result = self.json(QUICK + " --cash-flows flows.csv")
        rows = self.rows("flows.csv")
        self.assertEqual(sorted(row["kind"] for row in rows), ["expected", "fixed", "floating"])
        self.assertAlmostEqual(sum(float(row["value"]) for row in rows), result["price"]["value"], 5)
