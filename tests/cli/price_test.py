import csv
import json
import os
import pty
import signal
import subprocess

from command import GRIDSTRIDE, CommandTest

QUICK = "price job.toml --paths 64"


class Price(CommandTest):
    def test_json_has_every_greek_and_the_run(self):
        result = self.json(QUICK + " --seed 5 --precision F64 --device cpu")
        self.assertAlmostEqual(sum(t["price"]["value"] for t in result["trades"]), result["price"]["value"], places=5)
        self.assertEqual([len(result["greeks"][key]) for key in ("forwards", "volatility")], [80, 79])
        self.assertEqual(result["greeks"]["curve_quotes"][-1]["label"], "30Y")
        expected = {"seed": 5, "paths": 64, "precision": "f64", "device": "cpu", "partial": False}
        self.assertLessEqual(expected.items(), result["run"].items())

    def test_the_table_leads_with_the_price_and_shows_the_largest_risks(self):
        table = self.run_command(QUICK).stdout
        self.assertRegex(table, r"^Book price on Treasury par yields of 2023-10-06: 1,\d{3},\d{3} ± [\d,]+")
        self.assertLess(len(table.splitlines()), 40)
        risks = sorted(self.json(QUICK)["greeks"]["curve_quotes"], key=lambda risk: abs(risk["value"]))
        shown = [line.split()[0] for line in table.split("\n\n")[2].splitlines()[1:]]
        self.assertCountEqual(shown, [risk["label"] for risk in risks[-5:]])
        self.assertIn(f"\n{risks[-6]['label']} ", self.run_command(QUICK + " --full").stdout)

    def test_csv_holds_the_same_numbers_and_keeps_names_as_text(self):
        (self.folder / "book.csv").write_text('id,type,expiry,tenor,strike\n"=SUM(1,2)",cap,1,2,4%\n')
        result = self.json(QUICK + " -o risk.csv")
        rows = list(csv.DictReader((self.folder / "risk.csv").read_text().splitlines()))
        self.assertEqual(float(rows[0]["value"]), result["price"]["value"])
        self.assertEqual(rows[1]["label"], "'=SUM(1,2)")

    def test_a_failed_run_leaves_the_old_output(self):
        (self.folder / "risk.csv").write_text("old")
        self.run_command(QUICK + " -o risk.csv --device gpu:99", status=1)
        self.assertEqual((self.folder / "risk.csv").read_text(), "old")

    def test_bad_flags_are_status_2(self):
        self.assert_refuses(QUICK + " --greeks al", "did you mean 'all'")
        self.assert_refuses(QUICK + " --pathz 3", "--pathz")
        self.assert_refuses(QUICK + " -o book.csv", "an input")
        self.assert_refuses(QUICK + " -o absent/risk.csv", "cannot write")
        self.assert_refuses("price absent.toml", "absent.toml")

    def test_a_long_run_shows_a_bar_and_ctrl_c_prints_the_estimate_so_far(self):
        screen, terminal = pty.openpty()
        command = [GRIDSTRIDE, "price", "job.toml", "--paths", "1e11", "--json"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=terminal) as process:
            os.close(terminal)
            shown = os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
            result = json.loads(process.communicate()[0])
        os.close(screen)
        self.assertIn(b"s left", shown)
        self.assertEqual(process.returncode, 130)
        self.assertTrue(result["run"]["partial"])
        self.assertGreater(result["price"]["error"], 0)


class Curve(CommandTest):
    def test_lists_the_pillars_shortest_first(self):
        pillars = self.json("curve treasury.csv --date 2023-10-06")["pillars"]
        self.assertEqual([pillars[0]["tenor"], pillars[-1]["tenor"]], ["1M", "30Y"])
        self.assertAlmostEqual(pillars[0]["discount"], 1 / (1 + pillars[0]["quote"] / 12), places=14)

    def test_a_book_is_no_curve(self):
        self.assert_refuses("curve book.csv", "book.csv")
