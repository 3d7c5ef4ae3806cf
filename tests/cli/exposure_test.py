import csv
import io
import json
import os
import pty
import signal
import subprocess

from command import GRIDSTRIDE, CommandTest

FORWARD = """
model = { type = "black-scholes", spot = 100, rate = 0.03, volatility = 0.25 }
exposure = { dates = [0.5, 1] }
netting_set = [{ id = "=<b>", hazard_rate = 0.02 }]
trade = [
  { id = "@<i>", type = "european", side = "call", expiry = 2, strike = 100 },
  { type = "european", side = "put", expiry = 2, strike = 100, notional = -1 },
]
"""


class Exposure(CommandTest):
    example = "exposure"

    def test_the_example_gives_the_same_numbers_in_each_format(self):
        line = "exposure job.toml --paths 512 --new-trade Unwind -o all.csv --report all.html"
        result = self.json(line)
        alder, birch, _ = sets = result["netting_sets"]
        self.assertAlmostEqual(sum(each["cva"]["value"] for each in sets) / result["cva"]["value"], 1)
        self.assertEqual((alder["profile"][0]["date"], alder["profile"][0]["time"]), ("2025-05-10", 89 / 365))
        self.assertEqual(
            (alder["collateral"]["threshold"], birch["collateral"], birch["recovery"]), (250e3, None, 0.35)
        )
        self.assertEqual([quote["label"] for quote in birch["credit_quotes"]], ["1Y", "2Y", "3Y", "5Y", "7Y", "10Y"])
        self.assertEqual(birch["new_trades"][0]["id"], "Unwind")
        price = self.json("price job.toml --paths 512")
        self.assertEqual(set(result["greeks"]), set(price["greeks"]) - {"time_decay"})

        rows = list(csv.DictReader(io.StringIO(self.read("all.csv").decode())))
        epe = [float(row["value"]) for row in rows if (row["kind"], row["netting_set"]) == ("epe", "Birch Power")]
        self.assertEqual(epe, [point["epe"]["value"] for point in birch["profile"]])
        self.assertFalse([row for row in rows if None in row or None in row.values()])
        page = self.read("all.html").decode()
        for heading in "Netting set Cedar Fund", "New trades", "Credit risk", "Curve risk", "Volatility risk":
            self.assertIn(f"<h2>{heading}</h2>", page)
        self.assertNotIn("change in price", page)

    def test_names_stay_text_and_equity_has_the_greeks_of_its_price(self):
        self.write("forward.toml", FORWARD)
        table = self.run_command("exposure forward.toml --paths 512 -o all.csv --report all.html").stdout
        self.assertRegex(table, r"^CVA: 0\.1\d+ ± ")
        self.assertIn(b",'@<i>,'=<b>,", self.read("all.csv"))
        self.assertNotRegex(self.read("all.html").decode(), "=<b>|<i>")
        greeks = self.json("exposure forward.toml --paths 512")["greeks"]
        self.assertEqual(set(greeks), set(self.json("price forward.toml --paths 512")["greeks"]))

    def test_only_exposure_minds_the_netting_sets_and_no_command_writes_over_their_files(self):
        self.assert_refuses("exposure job.toml --new-trade Unwnd", "--new-trade", "did you mean 'Unwind'")
        for command in "exposure", "price", "calibrate":
            self.assert_refuses(f"{command} job.toml -o cds.csv", "is an input")
        self.write("book.csv", self.read("book.csv").decode().replace("Cedar Fund", "Cedar"))
        self.assert_refuses("exposure job.toml", "book.csv:7", "2y5y payer", "'Cedar'")
        self.run_command("price job.toml --paths 256")

    def test_ctrl_c_prints_the_exposure_so_far(self):
        self.write("forward.toml", FORWARD)
        screen, terminal = pty.openpty()
        command = [GRIDSTRIDE, "exposure", "forward.toml", "--paths", "1e11", "--json"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=terminal) as process:
            os.close(terminal)
            while b"left" not in os.read(screen, 1000):
                pass
            process.send_signal(signal.SIGINT)
            result = json.loads(process.communicate()[0])
        os.close(screen)
        self.assertEqual((process.returncode, result["run"]["partial"]), (130, True))
        self.assertGreater(result["netting_sets"][0]["profile"][0]["pfe"], 0)
