import csv

from command import CommandTest

QUICK = "price job.toml --paths 4096"


class Equity(CommandTest):
    example = "equity"

    def test_json_has_each_models_greeks(self):
        first = ["spot", "gamma", "rate", "dividend"]
        self.assertEqual(list(self.json(QUICK)["greeks"]), [*first, "volatility"])
        self.assertEqual(list(self.json(QUICK + " --greeks delta")["greeks"]), first)
        self.assertEqual(self.json(QUICK + " --greeks none")["greeks"], {})
        heston = self.json("price heston.toml --paths 64 --steps-per-year 12")
        self.assertEqual(list(heston["greeks"]), [*first, "v0", "kappa", "theta", "xi", "rho"])

    def test_closed_forms_stand_beside_the_estimates(self):
        result = self.json(QUICK + " --per-trade -o risk.csv --report risk.html")
        self.assertEqual(["closed_form" in trade for trade in result["trades"]], [True, True, False, False, False])
        self.assertNotIn("closed_form", result)
        call = result["trades"][0]
        self.assertAlmostEqual(call["closed_form"]["price"], call["price"]["value"], delta=4 * call["price"]["error"])
        rows = csv.DictReader((self.folder / "risk.csv").read_text().splitlines())
        found = {(row["kind"], row["label"], row["trade"]): float(row["value"]) for row in rows}
        self.assertEqual(found["closed_form", "gamma", "call 1y"], call["closed_form"]["greeks"]["gamma"])
        self.assertIn("Closed form", (self.folder / "risk.html").read_text())
        table = self.run_command(QUICK).stdout
        self.assertRegex(table, r"call 1y +\d+ +\d+ +878 +monte-carlo\n")
        self.assertRegex(table, r"american put +[\d.]+ +0 +[\d.]+ +finite-differences\n")

    def test_a_target_error_overrides_the_jobs_paths_and_can_be_repeated(self):
        result = self.json("price job.toml --greeks none --target-error 1.2")
        self.assertLess(result["price"]["error"], 1.2)
        self.assertGreater(result["run"]["paths"], 262_144)
        again = self.json(f"price job.toml --greeks none --threads 1 --paths {result['run']['paths']}")
        self.assertEqual(again["trades"], result["trades"])

    def test_flags_choose_the_variance_reduction(self):
        for flags, expected in ("", [False, True]), (" --antithetic --no-control-variates", [True, False]):
            run = self.json(QUICK + " --greeks none" + flags)["run"]
            self.assertEqual([run["antithetic"], run["control_variates"]], expected)

    def test_what_is_for_rates_is_refused(self):
        self.assert_refuses(QUICK + " --scheme euler", "--scheme", "equity")
        self.assert_refuses("calibrate job.toml", "equity")
        self.assert_refuses(QUICK + " --target-error soon", "--target-error")
